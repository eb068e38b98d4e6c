"""The figures that are drawn over time."""

import numpy as np

from liftgate.analyses.monitor.alarms import Fall, subject_of
from liftgate.analyses.monitor.search import Search
from liftgate.history.periods import Series
from liftgate.schemas.result import Track
from liftgate.statistics.arrays import Floats
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.monitoring.noise import dispersion_of, totals_of

_MOST_PERIODS = 400
_MOST_TRACKS = 4


def shown_periods(found: Search) -> range:
    periods = len(found.timeline.periods)
    return range(max(periods - _MOST_PERIODS, int(found.reference.is_exact)), periods)


def tracks_of(found: Search, leading: list[Fall], tail: float) -> list[Track]:
    """Those of the leading falls, and then those of all the rows."""
    overall = [series for series in found.timeline.series if series.is_overall]
    chosen = list(dict.fromkeys([*(fall.series for fall in leading[:2]), *overall]))[:_MOST_TRACKS]
    return [_track(found, series, tail) for series in chosen]


def _track(found: Search, series: Series, tail: float) -> Track:
    every = found.timeline.of(slice(None), series)
    shown = every.take(shown_periods(found))
    sizes = shown.size / dispersion_of(every, totals_of(every))[-1]
    figures = np.full((len(sizes), 3), np.nan)
    for place in np.flatnonzero(sizes):
        value, size = min(shown.value[place], 1), sizes[place]
        figures[place] = value, *clopper_pearson(value * size, size, tail)
    values, low, high = map(_rounded, figures.T)
    [rounded] = _rounded(np.array([found.reference_value(series)]))
    return Track(**subject_of(series), reference=rounded, values=values, low=low, high=high)


def _rounded(values: Floats) -> list[float | None]:
    """They are for drawing, and every stored run holds them."""
    return [None if np.isnan(value) else float(f"{value:.4g}") for value in values]
