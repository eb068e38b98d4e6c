"""The figures that are drawn over time."""

import numpy as np

from liftgate.analyses.monitor.alarms import Fall, subject_of
from liftgate.analyses.monitor.timeline import Timeline
from liftgate.history.periods import Series
from liftgate.schemas.result import Track
from liftgate.statistics.arrays import Floats
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.monitoring.noise import dispersion_of, pooled, totals_of
from liftgate.statistics.monitoring.sequential import REFERENCE_PERIODS, Reference

_MOST_PERIODS = 400
_MOST_TRACKS = 4


def shown_periods(timeline: Timeline, reference: Reference) -> range:
    periods = len(timeline.periods)
    return range(max(periods - _MOST_PERIODS, int(reference.is_exact)), periods)


def tracks_of(timeline: Timeline, reference: Reference, leading: list[Fall], tail: float) -> list[Track]:
    """Those of the leading falls, and then those of all the rows."""
    levels = {fall.series: fall.alarm.before for fall in reversed(leading)}
    overall = [series for series in timeline.series if series.is_overall]
    chosen = list(dict.fromkeys([*(fall.series for fall in leading[:2]), *overall]))[:_MOST_TRACKS]
    return [_track(timeline, reference, series, levels.get(series), tail) for series in chosen]


def _track(
    timeline: Timeline, reference: Reference, series: Series, level: float | None, tail: float
) -> Track:
    every = timeline.of(slice(None), series)
    if level is None:
        with_rows = np.flatnonzero(every.size)
        named = with_rows[with_rows < reference.named]
        level = float(pooled(every.take(named if len(named) else with_rows[:REFERENCE_PERIODS]))[0])
    shown = every.take(shown_periods(timeline, reference))
    sizes = shown.size / dispersion_of(every, totals_of(every))[-1]
    figures = np.full((len(sizes), 3), np.nan)
    for place in np.flatnonzero(sizes):
        value, size = min(shown.value[place], 1), sizes[place]
        figures[place] = value, *clopper_pearson(value * size, size, tail)
    values, low, high = map(_rounded, figures.T)
    [rounded] = _rounded(np.array([level]))
    return Track(**subject_of(series), reference=rounded, values=values, low=low, high=high)


def _rounded(values: Floats) -> list[float | None]:
    """They are for drawing, and every stored run holds them."""
    return [None if np.isnan(value) else float(f"{value:.4g}") for value in values]
