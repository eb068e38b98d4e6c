"""The period that a run's rows cover."""

from datetime import datetime, time, timedelta
from typing import Any

from liftgate.dataset.dataset import ColumnChunks
from liftgate.execution.partitions import Partitions

Period = tuple[datetime, datetime]


def period_of_rows(times: Partitions[ColumnChunks] | None, window: Period | None) -> Period | None:
    """The window that the source named, or the rows' own days where a query has taken them from outside it."""
    if window is None or times is None:
        return window
    first, last = first_and_last(times)
    if window[0] <= first and last < window[1]:
        return window
    return _start_of_day(first), _start_of_day(last + timedelta(1))


def first_and_last(times: Partitions[ColumnChunks]) -> Period:
    ends = [end.to_pydatetime(warn=False) for own in times.collect(_ends) for end in own]
    return min(ends), max(ends)


def _start_of_day(moment: datetime) -> datetime:
    return datetime.combine(moment, time(), moment.tzinfo)


def _ends(times: ColumnChunks) -> list[Any]:
    return [end for chunk in times if len(chunk) for end in (chunk.min(), chunk.max())]
