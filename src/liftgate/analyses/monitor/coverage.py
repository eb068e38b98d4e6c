"""The span of time that a run has seen."""

from datetime import datetime, time, timedelta
from typing import Any

import pandas as pd

from liftgate.dataset.dataset import ColumnChunks, Dataset
from liftgate.dataset.periods import first_and_last
from liftgate.history.periods import Span

_DAY = timedelta(1)
# The share of rows at either end whose dates may be mistyped, or just over midnight.
_STRAYS = 0.01


def span_of_run(dataset: Dataset) -> tuple[datetime, datetime] | None:
    """For a run that is one period: the window that its source names, or else the days of nearly all its rows."""
    times = dataset.columns.get("time")
    if dataset.window or not times:
        return dataset.window
    rows = pd.concat(times.collect(_rows_by_day)).groupby(level=0).sum()
    is_inside = (rows.cumsum() > _STRAYS * rows.sum()) & (rows[::-1].cumsum()[::-1] > _STRAYS * rows.sum())
    first, last = rows.index[is_inside][[0, -1]]
    zone = first_and_last(times)[0].tzinfo
    return datetime.combine(first, time(), zone), datetime.combine(last, time(), zone) + _DAY


def _rows_by_day(times: ColumnChunks) -> Any:
    return pd.concat([chunk.dt.tz_localize(None).dt.floor("D").value_counts() for chunk in times])


def time_covered(dataset: Dataset, every: str) -> Span:
    """For a run that is cut into periods: its window if that holds every row, or else the time of its rows.

    That is widened to whole hours, so that a corrected file still covers the one that it corrects.
    """
    first, last = first_and_last(dataset.columns["time"])
    if dataset.window and dataset.window[0] <= first and last < dataset.window[1]:
        return Span(*dataset.window).in_utc()
    # Times that are all dates say nothing of the hour.
    if every != "hour" and first.time() == last.time() == time():
        return Span(first, last + _DAY).in_utc()
    unit = timedelta(minutes=1 if every == "hour" else 60)
    start, end = Span(first, last).in_utc()
    return Span(start - _past_the_hour(first) % unit, end - _past_the_hour(last) % unit + unit)


def _past_the_hour(moment: datetime) -> timedelta:
    return timedelta(minutes=moment.minute, seconds=moment.second, microseconds=moment.microsecond)
