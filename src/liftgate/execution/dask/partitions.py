"""Partitions that Dask's workers hold."""

import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from distributed import Client, Future, KilledWorker, wait
from distributed.comm import CommClosedError

from liftgate.errors import RunError, errors_reworded
from liftgate.execution.partitions import Calls, Partitions

PATIENCE_SECONDS = 60
MAX_PARTITION_CELLS = 12 << 20
_BYTES_PER_CELL = 160
_JOBS_AT_ONCE = 16


@contextmanager
def dask_errors() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise RunError(
            "Dask's workers died again and again on one partition. Give them more memory."
        ) from None
    except (CancelledError, CommClosedError) as error:
        raise RunError("The Dask scheduler was lost, or cancelled the work. Run again.", str(error)) from None


@dataclass(frozen=True, repr=False)
class _Held:
    """Dask cannot look inside, so it neither logs rows and secrets nor takes a tuple for a task."""

    value: Any

    def __sizeof__(self) -> int:
        """What Dask spills by. Arrays are counted without being copied."""
        arrays: list[pickle.PickleBuffer] = []
        rest = pickle.dumps(self.value, 5, buffer_callback=arrays.append)
        return len(rest) + sum(memoryview(array).nbytes for array in arrays)


class _Call:
    """A function with the arguments that are not on the workers already, which are left as None."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function = function
        self.gaps = [place for place, one in enumerate(arguments) if isinstance(one, Future)]
        self.arguments = [None if isinstance(one, Future) else one for one in arguments]


@errors_reworded()
def _make(call: _Call, held: list[_Held]) -> _Held:
    arguments = list(call.arguments)
    for place, one in zip(call.gaps, held, strict=True):
        arguments[place] = one.value
    return _Held(call.function(*arguments))


@dataclass(frozen=True, repr=False)
class DaskPartitions[Partition](Partitions[Partition]):
    """Nothing is ever scattered: every partition has a recipe that goes back to a file, so Dask can make it again."""

    client: Client

    @dask_errors()
    def _keep(self, function: Callable[..., Any], calls: Calls) -> list[Any]:
        held = [[one for one in call if isinstance(one, Future)] for call in calls]
        # Dask estimates how long a task will take by its name.
        name = "-".join(["liftgate", *filter(str.isalpha, function.__name__.strip("<>").split("_"))])
        return list(
            self.client.map(_make, [_Call(function, call) for call in calls], held, key=name, pure=False)
        )

    @dask_errors()
    def _fetch(self, function: Callable[..., Any], calls: Calls) -> list[Any]:
        futures, last_alive = self._keep(function, calls), time.monotonic()
        # Dask itself would wait for ever on a scheduler that has lost its workers, or whose memory is full.
        while not self._are_done(futures):
            if _can_go_on(workers_of(self.client)):
                last_alive = time.monotonic()
            elif time.monotonic() - last_alive > PATIENCE_SECONDS:
                raise RunError(
                    "Dask's workers have left, or have paused for want of memory. Check their logs."
                )
        return [held.value for held in self.client.gather(futures)]

    def _are_done(self, futures: list[Any]) -> bool:
        try:
            with self.client.as_current():
                wait(futures, timeout=2)
        except TimeoutError:
            return False
        return True

    def concurrently[Outcome](self, function: Callable[[Any], Outcome], jobs: Iterable[Any]) -> list[Outcome]:
        pool = ThreadPoolExecutor(_JOBS_AT_ONCE)
        try:
            return list(pool.map(function, jobs))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


def _can_go_on(workers: list[dict[str, Any]]) -> bool:
    """One paused worker can hold up all the rest, since what it holds is needed."""
    is_busy = any(worker["metrics"]["task_counts"].get("executing") for worker in workers)
    return is_busy or {worker["status"] for worker in workers} == {"running"}


def workers_of(client: Client) -> list[dict[str, Any]]:
    return list(client.scheduler_info(n_workers=-1)["workers"].values())


@dask_errors()
def partition_cells(client: Client) -> int:
    """How many values a partition may hold, so that the smallest worker has room to sort and tally it."""
    room = [
        worker["memory_limit"] / worker["nthreads"] for worker in workers_of(client) if worker["memory_limit"]
    ]
    return int(min([MAX_PARTITION_CELLS, *(memory / _BYTES_PER_CELL for memory in room)]))
