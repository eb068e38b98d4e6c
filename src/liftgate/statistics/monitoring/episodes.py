"""Each fall of a figure: when it began and was raised, how far it went, and when it came back."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.monitoring.packed import (
    FEWEST_REFERENCE_PERIODS,
    REFERENCE_PERIODS,
    Packed,
    Reference,
    pack,
)
from liftgate.statistics.monitoring.scan import WINDOWS, first_alarms
from liftgate.statistics.monitoring.watched import Summary, Watched

LEARNING_PERIODS = 5
"""Unless the reference is named, no alarm is raised in the first so many."""
_FEWEST_TO_RECOVER = 3
_Z_TO_RECOVER = 3
_Z_OF_NEW_LEVEL = 3.5
_FALLS_THAT_ARE_A_HABIT = 3


class Level(NamedTuple):
    value: float
    periods: range


class Episode(NamedTuple):
    """One fall of one series. Periods are given by their places."""

    series: int
    periods: range
    """From its likeliest start to the last period before any recovery."""
    raised: int
    recovered: int | None
    before: float
    worst: Level
    latest: Level
    """These two differ if it has got better without recovering."""


def find_episodes(periods: Summary, figure: Watched, reference: Reference, chance: Floats) -> list[Episode]:
    """Every fall of every series.

    Parameters
    ----------
    periods
        One figure, with a row for each period in order and a column for each series.
    figure
        Which figure it is.
    reference
        How the first periods serve as the reference.
    chance
        In the same shape, the chance of a false alarm that each series may take in each period.

    Returns
    -------
    list of Episode
        In order of time for each series. One that still stands has no `recovered`.
    """
    is_used = periods.size > 0
    came_back, recovered_at = np.zeros((2, is_used.shape[1]), int)
    searched, episodes = np.flatnonzero(is_used.any(axis=0)), defaultdict[int, list[Episode]](list)
    while len(searched):
        packed = pack(periods.take(np.s_[:, searched]), is_used[:, searched], figure, reference)
        first_start = np.where(packed.named, packed.named, FEWEST_REFERENCE_PERIODS)
        first_start = np.maximum(first_start, packed.position_of(came_back[searched]))
        first_alarm = np.maximum(
            packed.position_of(recovered_at[searched] + 1), LEARNING_PERIODS * (packed.named == 0)
        )
        alarms = first_alarms(packed, chance[:, searched], first_start, first_alarm)
        found = [
            _episode(packed, column, int(searched[column]), int(first_start[column]), raised)
            for column, raised in alarms.items()
        ]
        for episode in found:
            episodes[episode.series].append(episode)
        ended = [episode for episode in found if episode.recovered is not None]
        for episode in ended:
            has_rows = periods.size[:, episode.series] > 0
            is_used[:, episode.series] = _periods_to_use(has_rows, reference, episodes[episode.series])
            came_back[episode.series], recovered_at[episode.series] = episode.periods.stop, episode.recovered
        searched = np.array([episode.series for episode in ended], int)
    return [episode for own in episodes.values() for episode in own]


def is_watched(has_rows: Mask, reference: Reference) -> bool:
    """Whether a series has come as far as a period in which it could alarm."""
    return bool(has_rows.sum() > (has_rows[: reference.named].sum() or LEARNING_PERIODS))


def reference_periods(has_rows: Mask, reference: Reference, episodes: Iterable[Episode]) -> Places:
    """The places of a series' reference, given where it has rows and where it fell."""
    if has_rows[: reference.named].any():
        return np.flatnonzero(has_rows[: reference.named])
    is_usable = has_rows.copy()
    for episode in episodes:
        is_usable[episode.periods.start : None if episode.recovered is None else episode.periods.stop] = False
    return np.flatnonzero(is_usable)[:REFERENCE_PERIODS]


def _periods_to_use(has_rows: Mask, reference: Reference, ended: list[Episode]) -> Mask:
    """A fall is never part of the reference. Nor is it noise, until falls keep coming and going."""
    last_of_reference = reference_periods(has_rows, reference, ended)[-1]
    is_used = has_rows.copy()
    for episode in ended:
        if len(ended) < _FALLS_THAT_ARE_A_HABIT or episode.periods.start < last_of_reference:
            is_used[episode.periods] = False
    return is_used


def _episode(packed: Packed, column: int, series: int, first_start: int, raised: int) -> Episode:
    since, before = _likeliest_start(packed, column, first_start, raised)
    recovery = _recovery(packed, column, since, raised, before)
    end = recovery.start if recovery else int(packed.lengths[column])
    place = packed.places[:, column].tolist()

    def level(start: int, end: int) -> Level:
        value = np.clip(packed.pooled(start, end, column).value, 0, 1)
        return Level(float(value), range(place[start], place[end - 1] + 1))

    levels = [level(*ends) for ends in pairwise(_changes(packed, column, since, end))]
    return Episode(
        series,
        periods=range(place[since], place[end - 1] + 1),
        raised=place[raised],
        recovered=place[recovery[-1]] if recovery else None,
        before=float(before),
        worst=max(levels, key=lambda one: packed.figure.fall(before, one.value)),
        latest=levels[-1],
    )


def _likeliest_start(packed: Packed, column: int, first_start: int, raised: int) -> tuple[int, Floats]:
    """The start of the window that lies furthest under its reference, and that reference's value."""
    starts = np.arange(first_start, raised + 1)
    before, windows = packed.reference_before(starts, column), packed.pooled(starts, raised + 1, column)
    distances, _ = packed.distance(
        before, windows, packed.noise_around(starts, raised + 1, column), packed.is_exact[column]
    )
    likeliest = (distances * np.sign(packed.figure.fall(before.value, windows.value))).argmax()
    return int(starts[likeliest]), before.value[likeliest]


def _changes(packed: Packed, column: int, since: int, end: int) -> list[int]:
    """Where the fall starts, each later position at which its level clearly moves, and its end.

    This is binary segmentation toward the present, so that a long, mild fall cannot hide a recent collapse.
    """
    starts, noise = [since], packed.noise_around(since, end, column)
    while len(splits := np.arange(starts[-1] + 1, end)):
        earlier, later = packed.pooled(starts[-1], splits, column), packed.pooled(splits, end, column)
        distances, _ = packed.distance(earlier, later, noise)
        is_large = abs(earlier.value - later.value) > packed.figure.least_fall(earlier.value)
        if not (is_large & (distances >= _Z_OF_NEW_LEVEL)).any():
            break
        starts.append(int(splits[(distances * is_large).argmax()]))
    return [*starts, end]


def _recovery(packed: Packed, column: int, since: int, raised: int, before: Floats) -> range | None:
    """The first run of periods that is back at the reference, and either long or clearly better than the fall."""
    figure, windows = packed.figure, np.array([window for window in WINDOWS if window >= _FEWEST_TO_RECOVER])
    ends = np.arange(raised + 1, packed.lengths[column] + 1)
    which_end, which_window = np.nonzero(ends[:, None] - windows > raised)
    start, end = ends[which_end] - windows[which_window], ends[which_end]
    is_near = figure.fall(before, packed.pooled(start, end, column).value) <= figure.least_fall(before) / 2
    start, end = start[is_near], end[is_near]
    fallen, lately = packed.pooled(since, start, column), packed.pooled(start, end, column)
    distance, _ = packed.distance(lately, fallen, packed.noise_around(since, raised + 1, column))
    is_better = (distance >= _Z_TO_RECOVER) & (figure.fall(lately.value, fallen.value) > 0)
    found = np.flatnonzero(is_better | (end - start >= REFERENCE_PERIODS))
    if not len(found):
        return None
    at_first = found[end[found] == end[found[0]]]
    best = at_first[distance[at_first].argmax()]
    return range(start[best], end[best])
