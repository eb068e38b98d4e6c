"""A task for each step of the pipeline, and so for each analysis that runs."""

import copy
import time
from collections.abc import Callable
from functools import cache
from typing import Any

from prefect import Task

from liftgate.analyses.analysis import StepRunner
from liftgate.errors import PassingError
from liftgate.schemas.options import Settings
from liftgate.sources.storage import STDIN
from liftgate.tasks.deadline import by_deadline
from liftgate.tasks.private import private_task

RETRY_SECONDS = (2.0, 10.0)


def task_runner(settings: Settings, is_scheduled: bool) -> StepRunner:
    """Runs each step as a task. A scheduled run is given up at its time limit."""
    deadline = time.monotonic() + settings.time_limit.total_seconds() if is_scheduled else None
    can_reread = STDIN not in (settings.source, settings.labels, settings.champion)

    def run[Outcome](name: str, function: Callable[..., Outcome], *arguments: Any) -> Outcome:
        task = _with_retries(_task(name)) if name == "load" and can_reread else _task(name)
        held = list(arguments)
        try:
            outcome: Outcome = task(lambda: by_deadline(deadline, function, *held))
        finally:
            # Prefect keeps a task's parameters for a while, and the loaded rows must go before they are sorted.
            held.clear()
        return outcome

    return run


@cache
def _task(name: str) -> Task[..., Any]:
    def step(work: Callable[[], Any]) -> Any:
        return work()

    # Prefect names a task, and tells it from others, by its function's name.
    step.__name__ = step.__qualname__ = name
    return private_task(step)


def _with_retries(task: Task[..., Any]) -> Task[..., Any]:
    """The task, run again when a source did not answer. Any other fault would only come back."""

    def is_passing(_task: Any, _run: Any, state: Any) -> bool:
        return isinstance(state.result(raise_on_failure=False), PassingError)

    retrying = copy.copy(task)
    retrying.retries, retrying.retry_delay_seconds = len(RETRY_SECONDS), list(RETRY_SECONDS)
    retrying.retry_condition_fn = is_passing
    return retrying
