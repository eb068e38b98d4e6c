"""The tasks. Each only calls the step that `liftgate check` also takes."""

from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

from prefect import Task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from liftgate import runs
from liftgate.delivery.folder import write_reports
from liftgate.errors import LiftgateError
from liftgate.evaluation import evaluate_predictions
from liftgate.reading import load as loading
from liftgate.reading import predictions
from liftgate.reporting.render import render_summary
from liftgate.result import Result
from liftgate.schemas.options import Settings
from liftgate.text import slug

P = ParamSpec("P")
R = TypeVar("R")


def _step(function: Callable[P, R]) -> Task[P, R]:
    """A task that keeps rows out of Prefect: nothing hashed, nothing stored, and no crash's own text."""
    return Task(
        runs.errors_reworded()(function),
        cache_policy=NO_CACHE,
        persist_result=False,
        cache_result_in_memory=False,
        retries=0,
    )


@_step
def load(settings: Settings) -> loading.Loaded:
    """Read the columns that are needed."""
    return loading.load(settings)


@_step
def validate(loaded: loading.Loaded, settings: Settings) -> predictions.Predictions:
    """Hold the rows to the Pandera schema, and settle what their values mean."""
    return predictions.validate(loaded, settings)


@_step
def evaluate(rows: predictions.Predictions, settings: Settings) -> Result:
    """Compare the model with the dummies, choose the curve and apply the rules."""
    return evaluate_predictions(rows, settings, runs.model_name(settings))


@_step
def render(result: Result, out: Path) -> None:
    """Write the card, the summary, the JUnit file and result.json."""
    with runs.errors_written(out, result.name):
        write_reports(result, out)


@_step
def publish(result: Result) -> None:
    """Leave the summary in Prefect as a Markdown artifact."""
    key = slug(f"liftgate {result.name}")
    create_markdown_artifact(render_summary(result), key, f"liftgate verdict: {result.verdict}")


@_step
def gate(result: Result, error: LiftgateError | None) -> None:
    """Fail the flow unless the verdict is "pass"."""
    if error:
        raise error
    result.raise_for_verdict()
