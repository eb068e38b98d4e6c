"""Giving up on work that cannot be interrupted."""

import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from liftgate.errors import RunError


class OutOfTimeError(RunError):
    """The work outlasted its deadline, and may still be going."""


def by_deadline[Outcome](deadline: float | None, work: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Do the work in a thread that is left behind at the deadline, a reading of `time.monotonic`.

    Prefect's own time-out needs a signal, which Windows lacks and which a database driver does not heed.
    """
    if deadline is None:
        return work(*arguments)
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work(*arguments))
        except BaseException as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    thread.start()
    thread.join(min(max(deadline - time.monotonic(), 0), threading.TIMEOUT_MAX))
    if not outcome.done():
        raise OutOfTimeError("The run outlasted its time_limit.")
    return outcome.result()
