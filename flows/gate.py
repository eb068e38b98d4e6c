"""The quality gate: the order of its steps, and what it needs around it to run."""

import contextlib
import logging
import os
import sys
import threading
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, Unpack

from filelock import FileLock, Timeout
from prefect import Flow
from prefect.client.schemas.objects import FlowRun, State
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.states import Cancelled

from liftgate import runs
from liftgate.addresses import shown
from liftgate.config.python import as_keywords
from liftgate.config.recipients import reporting_settings
from liftgate.config.secrets import holds_secret, storable
from liftgate.errors import InputError, LiftgateError, errors_reworded
from liftgate.files import storage_errors
from liftgate.flows.server import prefect_api
from liftgate.history.model import ModelHistory
from liftgate.history.past import NewPeriods
from liftgate.reporting.message import subject
from liftgate.result import Result
from liftgate.schemas.keywords import RunKeywords
from liftgate.schemas.options import Settings
from liftgate.schemas.values import duration_text
from liftgate.tasks import outputs
from liftgate.tasks.deadline import OutOfTimeError
from liftgate.tasks.pipeline import task_runner
from liftgate.text import listing, moment, printable

_PARAMETERS = ("source", "config", "options")
_SECONDS_TO_EXIT = 60
_notices = logging.getLogger("liftgate.notices")


class _GateFlow(Flow[..., Any]):
    """A flow that brings a closed server of its own where Prefect would start an open one."""

    def __call__(  # type: ignore[override]
        self,
        source: str | Path | None = None,
        config: str | Path | None = None,
        **options: Unpack[RunKeywords],
    ) -> Result:
        try:
            return self.for_command(config, {"source": source, **options})
        except InputError as error:
            # Not in full, since a parent flow would store it.
            raise error.reworded(as_keywords(error.message)) from None

    def for_command(self, config: str | Path | None, given: dict[str, Any]) -> Result:
        """Run the flow. Its errors spell options as the command does."""
        with contextlib.ExitStack() as stack:
            # Prefect can fail before the flow starts, and an earlier pass must not outlive that.
            settings = runs.withdraw_verdict(config, given)
            try:
                with errors_reworded():
                    stack.enter_context(prefect_api())
            except LiftgateError as error:
                _report_without_prefect(error, settings)
                raise
            result: Result = super().__call__(config=config, **given)
            return result

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """What Prefect stores of the parameters. The run itself gets them whole."""
        options = {"options": storable(parameters["options"])} if "options" in parameters else {}
        return super().serialize_parameters(storable(parameters) | options)

    def to_deployment(self, *arguments: Any, **how: Any) -> Any:
        how["parameters"] = _deployable(how.get("parameters"))
        return super().to_deployment(*arguments, **how)

    async def ato_deployment(self, *arguments: Any, **how: Any) -> Any:
        how["parameters"] = _deployable(how.get("parameters"))
        return await super().ato_deployment(*arguments, **how)

    def with_options(self, **changes: Any) -> Flow[..., Any]:
        changed = super().with_options(**changes)
        changed.__class__ = _GateFlow
        return changed


def _deployable(parameters: dict[str, Any] | None) -> dict[str, Any]:
    """Prefect takes a flow's further keywords only under their own name, "options"."""
    if holds_secret(parameters):
        raise InputError(
            "Prefect stores a deployment's options as they are, and one holds a secret. Put it in the "
            "configuration, or write '${VARIABLE}' in single quotes."
        )
    own = {key: value for key, value in (parameters or {}).items() if key in _PARAMETERS}
    loose = {key: value for key, value in (parameters or {}).items() if key not in _PARAMETERS}
    return own | {"options": own.get("options", {}) | loose} if loose else own


def _gate_flow(function: Callable[..., Any]) -> _GateFlow:
    return _GateFlow(
        function, name="quality-gate", persist_result=False, retries=0, validate_parameters=False
    )


# Editors see the typed keywords of `_GateFlow.__call__`. Prefect reads this signature, and cannot use those.
@_gate_flow
def quality_gate(source: str | Path | None = None, config: str | Path | None = None, **options: Any) -> Any:
    """Judge a model's predictions, write and send its reports, and fail unless it passes.

    Parameters
    ----------
    source : str or Path, optional
        The predictions: a file, a folder, a pattern or a URL.
    config : str or Path, optional
        The configuration file. By default liftgate.toml in the working folder, if there is one.
    **options
        The command's options, with underscores. They override the configuration.

    Returns
    -------
    Result
        That of a pass.

    Raises
    ------
    GateError
        For a fail or an inconclusive verdict.
    InputError, RunError
        If no verdict was reached, or a report of a pass could not be delivered.

    Examples
    --------
    >>> from liftgate.flows import quality_gate
    >>> quality_gate(confusion="tp=90,fn=10,fp=10,tn=190", name="Churn", out="reports/churn")
    <liftgate.Result 'Churn': pass>
    """
    given = {"source": source, **options}
    context = FlowRunContext.get()
    if not (context and context.flow_run and context.flow_run.deployment_id):
        return _run(config, given, is_scheduled=False)
    out = reporting_settings(config, given).out
    with storage_errors(out):
        out.mkdir(parents=True, exist_ok=True)
    try:
        # The system frees a file lock however its holder dies, which is not so of Prefect's concurrency slots.
        turn = FileLock(out / ".scheduled.lock").acquire(blocking=False)
    except Timeout:
        return Cancelled(message="The last run of this model is still going.")
    with turn:
        return _run(config, given, is_scheduled=True)


def _run(config: str | Path | None, given: dict[str, Any], is_scheduled: bool) -> Result:
    # A late run still judges the day that it was scheduled for.
    due = flow_run.scheduled_start_time if is_scheduled else None
    settings, error, files = _dated(reporting_settings(config, given), due), None, None
    periods = None
    try:
        runs.withdraw_verdict(config, given)
        settings = _dated(runs.load_and_remember(config, given), due)
        history = ModelHistory(settings)
        result, periods = _judge(settings, history, is_scheduled)
        result = outputs.compare(result, history)
        files = outputs.render(result, settings)
    except LiftgateError as raised:
        error, result = raised, outputs.compare(runs.error_result(settings, raised), ModelHistory(settings))

    undelivered = _deliver(result, files, periods, settings, has_prefect=True)
    if is_scheduled:
        _announce(result, undelivered)
    if isinstance(error, OutOfTimeError):
        _exit_soon()
    outputs.gate(result, error, undelivered)
    return result


def _dated(settings: Settings, due: datetime | None) -> Settings:
    return settings.model_copy(update={"date": settings.date or due})


def _judge(settings: Settings, history: ModelHistory, is_scheduled: bool) -> tuple[Result, NewPeriods]:
    try:
        with errors_reworded():
            return runs.judge_source(settings, history, task_runner(settings, is_scheduled), is_kept=True)
    except OutOfTimeError:
        limit = duration_text(settings.time_limit)
        raise OutOfTimeError(
            f"The run was given up after {limit}. Check its source, or raise time_limit."
        ) from None


def _exit_soon() -> None:
    """A scheduled run has a process of its own, which the work that was given up could keep alive for ever."""
    timer = threading.Timer(_SECONDS_TO_EXIT, os._exit, [4])
    timer.daemon = True
    timer.start()


def _deliver(
    result: Result,
    files: dict[str, str] | None,
    periods: NewPeriods | None,
    settings: Settings,
    has_prefect: bool,
) -> list[str]:
    """Keep and send the result. Each step is tried whatever became of the others; returns what went wrong."""
    undelivered = []

    def attempt(task: Any, *arguments: Any) -> Any:
        try:
            return (task if has_prefect else task.fn)(*arguments)
        except LiftgateError as error:
            undelivered.append(str(error))
            _notices.warning("%s", error)

    files = files or attempt(outputs.render, result, settings)
    run = attempt(outputs.record, result, files, settings, periods) if files else None
    attempt(outputs.notify, result, settings, run)
    if has_prefect:
        attempt(outputs.publish, result)
    if settings.is_tracked:
        # Last, so that a model is never promoted by a run that goes on to fail.
        attempt(outputs.track, result, files or {}, settings, not undelivered)
    return undelivered


def _report_without_prefect(cause: object, settings: Settings) -> tuple[Result, list[str]]:
    result = outputs.compare.fn(runs.error_result(settings, cause), ModelHistory(settings))
    return result, _deliver(result, None, None, settings, has_prefect=False)


@quality_gate.on_crashed
def _report_crash(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """A scheduled run that is killed, or never starts, cannot say so itself. Its runner calls this."""
    if flow_run.deployment_id is None:
        return
    stored = flow_run.parameters
    loose = {key: value for key, value in stored.items() if key not in _PARAMETERS}
    given = {"source": stored.get("source"), **loose, **stored.get("options", {})}
    cause = "The run was killed before it finished. Check the memory and the log of the machine that ran it."
    if loose:
        cause = (
            f"Prefect could not start the run, since the flow has no parameter {listing(map(shown, loose))}. "
            'Put the command\'s options under "options".'
        )
    settings = _dated(reporting_settings(stored.get("config"), given), flow_run.expected_start_time)
    _announce(*_report_without_prefect(cause, settings))


def _announce(result: Result, undelivered: list[str]) -> None:
    """A scheduled run's line in the output of whatever serves it. No console can change the verdict."""
    line = f"{moment(result.provenance.time)}  {subject(result)}. {printable(result.summary)}"
    with contextlib.suppress(OSError, ValueError):
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print("\n".join([line, *undelivered]).encode(encoding, "replace").decode(encoding), flush=True)
