"""The one path from rows to a result: source → Dataset → analyses → monitor → explanation → gate → Result.

The command, Python, estimators, the flow and Dask differ only in how they load, and in how they run each step.
"""

import logging
import platform
from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple

from liftgate.addresses import shown_if_url
from liftgate.analyses import ANALYSES
from liftgate.analyses.analysis import Analysis, Section, StepRunner
from liftgate.analyses.evaluation import Evaluation, evaluate_dataset
from liftgate.analyses.explain.steps import Run, explain, profile_of
from liftgate.analyses.explain.traffic import is_wanted
from liftgate.analyses.explain.unlabelled import may_await_labels, without_labels
from liftgate.analyses.monitor import watch as monitor
from liftgate.dataset.build import build_dataset
from liftgate.dataset.dataset import Dataset
from liftgate.dataset.loading.loaded import Loaded
from liftgate.dataset.unlabelled import build_with_any_labels
from liftgate.errors import InputError
from liftgate.gate.verdict import Ruling, apply_gate
from liftgate.history.past import Past
from liftgate.history.periods import Piece
from liftgate.result import Result
from liftgate.schemas.options import Options, TableOptions
from liftgate.schemas.result import Provenance, Report

# These have places of their own in a result.
_NOT_IN_PROVENANCE = {"card", "name", "rules", "metrics"}


def call_directly[Outcome](name: str, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    return function(*arguments)


class Judged(NamedTuple):
    result: Result
    pieces: Sequence[Piece] = ()
    """The run's periods, for a history that keeps them."""


class Approved(NamedTuple):
    """The predictions that are the reference."""

    result: Report
    rows: Evaluation | None = None
    """Where they were judged in this run, and a fall is to be traced to its segments."""


def run_pipeline(
    load: Callable[[], Loaded],
    options: TableOptions,
    past: Past | None = None,
    step: StepRunner = call_directly,
    approved_rows: Evaluation | None = None,
) -> Judged:
    """Judge the rows that `load` gives.

    Parameters
    ----------
    load
        Reads the rows. It is called here so that nothing else holds them, and they can be freed as they are sorted.
    options
        What the rows mean, and how they are judged.
    past
        What the model has done before.
    step
        Runs each step.
    approved_rows
        Those behind `past.approved`, if they are at hand.
    """
    past = past or Past()
    dataset, options, analyses = step("validate", _validate, step("load", load), options, past)
    logging.getLogger("liftgate.progress").info("Judging")
    evaluation, watch = None, monitor.Watch()
    if dataset.has_labels:
        evaluation = step("evaluate", evaluate_dataset, dataset, options)
        sections = [step(analysis.name, analysis.run, evaluation, options) for analysis in analyses]
    else:
        sections = [without_labels(dataset)]
    figures = Report.model_construct(provenance=_provenance(dataset, options), **_fields(sections))
    if evaluation is None:
        watch = step("monitor", monitor.recall, figures, options, past)
    elif monitor.applies(options, past):
        watch = step("monitor", monitor.watch, evaluation, figures, options, past)
    explained = explain(Run(dataset, evaluation, figures, watch, past, approved_rows), options, step)
    ruling = step("rules", apply_gate, evaluation, options, past, watch, explained.drifted)
    sections = [*explained.sections, *sections, watch.section]
    return Judged(_assemble(dataset, figures.provenance, sections, ruling, options), explained.pieces)


def judge_as_reference(load: Callable[[], Loaded], options: TableOptions) -> Approved:
    """Judge approved predictions, and sum up their columns. Nothing is searched."""
    dataset, options, analyses = _validate(load(), options, Past(), needs_rows=True)
    evaluation = evaluate_dataset(dataset, options)
    sections = [analysis.run(evaluation, options) for analysis in analyses]
    sections += [] if dataset.is_on_dask else [profile_of(dataset, options)]
    ruling = apply_gate(evaluation, options, Past(), monitor.Watch(), None)
    result = _assemble(dataset, _provenance(dataset, options), sections, ruling, options)
    return Approved(result, evaluation if options.explain else None)


def _validate(
    loaded: Loaded, options: TableOptions, past: Past, needs_rows: bool = False
) -> tuple[Dataset, TableOptions, list[Analysis]]:
    """The dataset, the options with those that its rows imply, and the analyses that apply."""
    options = options.model_copy(update={"name": options.name or "model", **loaded.implied})
    if may_await_labels(options, past):
        dataset, options = build_with_any_labels(loaded, options, past.classes)
    elif options.label == "":
        raise InputError("There are no labels to judge the predictions by. Name their column with --label.")
    else:
        dataset = build_dataset(loaded, options)
    analyses = [analysis for analysis in ANALYSES if analysis.applies_to(dataset, options)]
    needs_rows |= is_wanted(dataset, options, past) or any(analysis.needs_rows for analysis in analyses)
    # Dask frees what is no longer needed by itself, and may have to sort a partition again.
    if not (loaded.on_dask or needs_rows):
        dataset = dataset.for_ranking_only()
    return dataset, options, analyses


def _provenance(dataset: Dataset, options: Options) -> Provenance:
    shown = {*Options.model_fields, "where", "by_position"} - _NOT_IN_PROVENANCE
    given = options.model_dump(mode="json", include=shown, exclude_defaults=True)
    about_run = {
        "options": {name: shown_if_url(value) for name, value in given.items()},
        "versions": _versions(),
    }
    return dataset.provenance.model_copy(update=about_run)


def _fields(sections: list[Section]) -> dict[str, Any]:
    return {name: value for section in sections for name, value in section.fields.items()}


def _assemble(
    dataset: Dataset, provenance: Provenance, sections: list[Section], ruling: Ruling, options: Options
) -> Result:
    result = Result(
        verdict=ruling.verdict,
        rules=ruling.rules,
        rows_needed=ruling.rows_needed,
        name=str(options.name),
        coverage=dataset.coverage,
        confidence=options.confidence,
        card=options.card,
        provenance=provenance,
        **_fields(sections),
    )
    of_sections = [finding for section in sections for finding in section.findings]
    return result.with_findings([*ruling.findings, *dataset.findings, *of_sections])


@cache
def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("liftgate", "numpy", "scipy", "pandas", "pandera")}
    return {**packages, "python": platform.python_version()}
