"""The quality gate: the order of its steps, and what it needs around it to run."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.runtime import deployment, flow_run
from prefect.utilities.collections import visit_collection

from liftgate import runs, tasks
from liftgate.errors import LiftgateError
from liftgate.flows.server import prefect_api
from liftgate.result import Result
from liftgate.text import redacted


class _GateFlow(Flow[..., Result]):
    """A flow that brings a closed server of its own where Prefect would start an open one."""

    def __call__(self, source: Any = None, config: Any = None, **options: Any) -> Any:  # type: ignore[override]
        given = {key: value for key, value in options.items() if key not in ("return_state", "wait_for")}
        with ExitStack() as stack:
            # Prefect can fail before the flow starts, and an earlier pass must not outlive that.
            with runs.errors_written(runs.withdraw_verdict(config, {"source": source, **given}), "model"):
                stack.enter_context(prefect_api())
            return super().__call__(source, config, **options)

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What Prefect stores of the parameters. The run itself gets them whole."""
        stored: dict[str, Any] = visit_collection(
            super().serialize_parameters(parameters),
            lambda value: redacted(value) if isinstance(value, str) else value,
            return_data=True,
        )
        return stored

    def with_options(self, **changes: Any) -> Flow[..., Result]:
        changed = super().with_options(**changes)
        changed.__class__ = _GateFlow
        return changed


@partial(_GateFlow, name="quality-gate", persist_result=False, retries=0)
def quality_gate(
    source: str | Path | None = None, config: str | Path | None = None, **options: Any
) -> Result:
    """Judge a model's predictions, write its card, and fail unless it passes.

    Args:
        source: The predictions.
        config: The configuration file, by default liftgate.toml in the working folder if there is one.
        options: The command's options, with underscores. They override the configuration.
    """
    settings = runs.begin(config, {"source": source, **options})
    if settings.date is None and deployment.id is not None:
        # A late run still judges the day that it was scheduled for.
        settings = settings.model_copy(update={"date": flow_run.scheduled_start_time})
    error = None
    try:
        result = tasks.evaluate(tasks.validate(tasks.load(settings), settings), settings)
    except LiftgateError as raised:
        error, result = raised, runs.error_result(runs.model_name(settings), raised)
    tasks.render(result, settings.out)
    tasks.publish(result)
    tasks.gate(result, error)
    return result
