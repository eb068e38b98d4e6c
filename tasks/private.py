"""Tasks that keep rows out of Prefect."""

from collections.abc import Callable
from typing import Any

from prefect import Task
from prefect.cache_policies import NO_CACHE
from prefect.utilities.annotations import opaque

from liftgate.errors import errors_reworded


class _OpaqueTask[**P, R](Task[P, R]):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        # Prefect would search every number of a result for futures, twice for each task.
        return super().__call__(*map(opaque, arguments), **options)


def private_task[**P, R](function: Callable[P, R]) -> Task[P, R]:
    """A task that keeps rows out of Prefect: nothing hashed, nothing stored, and no crash's own text."""
    return _OpaqueTask(
        errors_reworded()(function),
        cache_policy=NO_CACHE,
        persist_result=False,
        cache_result_in_memory=False,
        retries=0,
    )
