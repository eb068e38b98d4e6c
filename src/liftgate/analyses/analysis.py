"""What an analysis is."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol

from liftgate.analyses.evaluation import Evaluation
from liftgate.dataset.dataset import Dataset
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Finding, Report


class Section:
    """What an analysis adds to the result: its findings, and values for some of the fields of `Report`."""

    def __init__(self, findings: Iterable[Finding] = (), **fields: Any) -> None:
        if unknown := fields.keys() - Report.model_fields.keys():
            raise TypeError(f"Report has no field {min(unknown)}. Declare it in schemas/result.py.")
        self.findings, self.fields = list(findings), fields


@dataclass(frozen=True)
class Analysis:
    """Both functions name the options that they need as keyword-only parameters, and are given just those."""

    name: str
    """In the flow, the name of its task."""
    analyse: Callable[..., Section]
    """Takes the `Evaluation`."""
    applies: Callable[..., bool] = lambda _: True
    """Takes the `Dataset`."""
    needs_rows: bool = True
    """Whether it must know which row has which score. If no analysis does, a run takes half the memory, and
    `Sample.scores` is None."""

    def applies_to(self, dataset: Dataset, options: TableOptions) -> bool:
        return self.applies(dataset, **_options_for(self.applies, options))

    def run(self, evaluation: Evaluation, options: TableOptions) -> Section:
        return self.analyse(evaluation, **_options_for(self.analyse, options))


def _options_for(function: Callable[..., Any], options: TableOptions) -> dict[str, Any]:
    return {name: getattr(options, name) for name in _keywords(function)}


@cache
def _keywords(function: Callable[..., Any]) -> list[str]:
    return inspect.getfullargspec(function).kwonlyargs


class StepRunner(Protocol):
    """Calls a step's function. The flow's runner does so in a Prefect task of that name."""

    def __call__[Outcome](self, name: str, function: Callable[..., Outcome], *arguments: Any) -> Outcome: ...
