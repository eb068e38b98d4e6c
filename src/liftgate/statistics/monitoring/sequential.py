"""The sequential alarm: when a figure fell from its reference, and when it came back.

After each period, the latest 1, 2, 3, 4, 6 … 128 periods are each pooled and compared with the reference. That is a
window-limited likelihood-ratio scan (Lai 1995, Journal of the Royal Statistical Society B 57, 613–658), with a
reference and a noise that are themselves estimated. The threshold is set by simulation: see docs/monitor.md.

A decision rests on the periods up to its own and no later one, so it is the same however the periods arrived.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.monitoring.noise import Noise, Totals, noise_of, totals_of, unit_variance
from liftgate.statistics.monitoring.watched import RANKING, Summary, Watched

REFERENCE_PERIODS = 30
FEWEST_REFERENCE_PERIODS = 5
WINDOWS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
# Until some periods have shown the wobble, it is taken to be at least this many least falls.
_FIRST_WOBBLE = 1.5
_FREEDOM_TO_FORGET_IT = 12
_FEWEST_TO_RECOVER = 3
_Z_TO_RECOVER = 3


class Reference(NamedTuple):
    """Which of the first periods the others are compared with."""

    named: int = 0
    """How many the user named. A series that has no rows in those takes its own first 30, as it does with none."""
    is_exact: bool = False
    """Whether they are the standard itself, as an approved test set is, and not days that wobble around it."""


class Episode(NamedTuple):
    """One fall of one series. Periods are given by their places."""

    series: int
    since: int
    raised: int
    before: float
    after: float
    worst: range
    """The periods that `after` is pooled over."""
    recovered: int | None = None


@dataclass(frozen=True)
class _Tracks:
    """Series side by side, each with only the periods in which it has rows, moved up to the top."""

    figure: Watched
    places: Places
    """Where each of those is among all the periods."""
    lengths: Places
    totals: Totals
    noise: Noise
    named: Places
    is_exact: Mask

    def pooled(self, start: Any, end: Any, series: Any) -> Totals:
        return Totals(*(sums[end, series] - sums[start, series] for sums in self.totals))

    def reference_before(self, start: Any, series: Any) -> Totals:
        """While the reference is still growing, it is all that precedes the window."""
        end = np.where(self.named[series], self.named[series], np.minimum(start, REFERENCE_PERIODS))
        return Totals(*(sums[end, series] for sums in self.totals))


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
    first_start, first_alarm = np.zeros((2, is_used.shape[1]), int)
    searched, episodes = np.flatnonzero(is_used.any(axis=0)), []
    while len(searched):
        tracks = _tracks(periods.take((slice(None), searched)), is_used[:, searched], figure, reference)
        earliest = [_count_before(tracks, first[searched]) for first in (first_start, first_alarm)]
        recovered = []
        for track, raised in _first_alarms(tracks, chance[:, searched], *earliest).items():
            series = int(searched[track])
            episode, back = _episode(tracks, track, raised, int(earliest[0][track]))
            episodes.append(episode._replace(series=series))
            if episode.recovered is not None:
                # The search goes on without the fall, which is neither reference nor noise.
                is_used[episode.since : back, series] = False
                first_start[series], first_alarm[series] = back, episode.recovered + 1
                recovered.append(series)
        searched = np.array(recovered, int)
    return episodes


def _tracks(periods: Summary, is_used: Mask, figure: Watched, reference: Reference) -> _Tracks:
    places = np.argsort(~is_used, axis=0, kind="stable")
    used = Summary(*(np.take_along_axis(np.where(is_used, own, 0), places, 0) for own in periods))
    named = is_used[: reference.named].sum(axis=0)
    is_exact = (named > 0) & reference.is_exact
    totals = totals_of(used)
    noise = noise_of(used, totals, is_exact)
    return _Tracks(figure, places, is_used.sum(axis=0), totals, noise, named, is_exact)


def _count_before(tracks: _Tracks, period: Places) -> Places:
    is_used = np.arange(len(tracks.places))[:, None] < tracks.lengths
    return np.asarray((is_used & (tracks.places < period)).sum(axis=0))


def _first_alarms(
    tracks: _Tracks, chance: Floats, first_start: Places, first_alarm: Places
) -> dict[int, int]:
    """For each track that alarms, the first of its periods at which it does."""
    size, hits, _ = tracks.totals
    periods, width = tracks.places.shape
    starts, every = np.arange(periods)[:, None], np.arange(width)
    first_start = np.maximum(first_start, np.where(tracks.named, tracks.named, FEWEST_REFERENCE_PERIODS))
    with np.errstate(invalid="ignore"):
        before = np.where(starts >= first_start, tracks.reference_before(starts, every).value, np.nan)
    sign = 1 if tracks.figure.higher_is_better else -1
    limit = before - sign * tracks.figure.least_fall(before)
    first = np.full(width, periods)
    for window in (window for window in WINDOWS if window <= periods):
        shortfall = limit[: periods - window + 1] * (size[window:] - size[:-window]) - (
            hits[window:] - hits[:-window]
        )
        # Few windows have fallen far enough to be worth a test.
        start, track = np.nonzero(sign * shortfall > 0)
        last = start + window - 1
        is_open = (last >= first_alarm[track]) & (last < np.minimum(tracks.lengths, first)[track])
        start, last, track = start[is_open], last[is_open], track[is_open]
        allowed = chance[tracks.places[last, track], track] * _allowance(window)
        is_alarm = _is_beyond_chance(tracks, start, last + 1, track, allowed)
        np.minimum.at(first, track[is_alarm], last[is_alarm])
    return {int(track): int(first[track]) for track in np.flatnonzero(first < periods)}


def _allowance(window: int) -> float:
    """What a period's chance of a false alarm is multiplied by, for a window of this length.

    Short windows are skewed and hardly overlap, so they would raise most false alarms. Longer ones overlap so much
    that each may take more than the whole.
    """
    return 1.6 * min(window / 8, 1) ** 2


def _is_beyond_chance(tracks: _Tracks, start: Places, end: Places, track: Places, allowed: Floats) -> Mask:
    before, window = tracks.reference_before(start, track), tracks.pooled(start, end, track)
    distance, freedom = _distance(tracks, before, window, start, track, tracks.is_exact[track])
    # The bound on a fall is √(least² + (z·se)²), so that no number of rows makes a small fall alarm.
    least = tracks.figure.least_fall(before.value) / tracks.figure.fall(before.value, window.value)
    distance = distance * np.sqrt(np.maximum(1 - least**2, 0))
    # Student's tail is slow, and is never the thinner one.
    is_far = special.ndtr(-distance) < allowed
    is_far[is_far] = special.stdtr(freedom[is_far], -distance[is_far]) < allowed[is_far]
    return np.asarray(is_far)


def _distance(
    tracks: _Tracks, first: Totals, second: Totals, seen: Any, track: Any, is_first_exact: Any = False
) -> tuple[Floats, Floats]:
    """How many standard errors apart two pooled values are, and the degrees of freedom of that.

    It is the root of the binomial deviance at their effective sizes, since a figure near 0 or 1 is skewed. The noise
    is what the first `seen` periods show.
    """
    dispersion, measured, freedom = (own[seen, track] for own in tracks.noise)
    assumed = (_FIRST_WOBBLE * tracks.figure.least_fall(first.value)) ** 2
    wobble = measured + assumed * np.maximum(1 - freedom / _FREEDOM_TO_FORGET_IT, 0)
    coin = unit_variance(first.hits, first.size)
    shares = np.where(is_first_exact, 0, first.wobble_share), second.wobble_share
    sizes = [
        1 / (dispersion / own.size + share * wobble / coin)
        for own, share in zip((first, second), shares, strict=True)
    ]
    values = [np.clip(own.value, 0, 1) for own in (first, second)]
    common = np.clip((sizes[0] * values[0] + sizes[1] * values[1]) / (sizes[0] + sizes[1]), 1e-15, 1 - 1e-15)
    deviance = sum(2 * size * _divergence(value, common) for size, value in zip(sizes, values, strict=True))
    if tracks.figure == RANKING:
        # A few positives at the bottom make most of ROC-AUC's shortfall, which is skewed as a gamma variable is.
        # To second order, a gamma deviance is the binomial one times this.
        deviance = deviance * np.cbrt((1.001 - values[0]) / (1.001 - values[1]))
    # Satterthwaite (1946): only the part of the variance that is measured wobble is unsure.
    unsure = measured * (shares[0] + shares[1]) / (coin / sizes[0] + coin / sizes[1])
    return np.sqrt(np.maximum(deviance, 0)), np.maximum(freedom, 1) / np.maximum(unsure, 1e-3) ** 2


def _divergence(value: Floats, expected: Floats) -> Floats:
    return np.asarray(special.rel_entr(value, expected) + special.rel_entr(1 - value, 1 - expected))


def _episode(tracks: _Tracks, track: int, raised: int, first_start: int) -> tuple[Episode, int]:
    """The fall that was raised at this period of the track, and the first period that is back at the reference."""
    starts = np.arange(max(first_start, tracks.named[track] or FEWEST_REFERENCE_PERIODS), raised + 1)
    before, windows = tracks.reference_before(starts, track), tracks.pooled(starts, raised + 1, track)
    distances, _ = _distance(
        tracks, before, windows, starts[-WINDOWS[-1] :][0], track, tracks.is_exact[track]
    )
    likeliest = (distances * np.sign(tracks.figure.fall(before.value, windows.value))).argmax()
    since, level = int(starts[likeliest]), before.value[likeliest]

    recovery = _recovery(tracks, track, since, raised, level)
    end = recovery.start if recovery else int(tracks.lengths[track])
    # A figure may have gone on falling, so its level is that of the latest run of periods that stands out most.
    latest = tracks.pooled(np.arange(since, end), end, track)
    worst = int((tracks.figure.fall(level, latest.value) / np.sqrt(latest.wobble_share)).argmax())
    place = tracks.places[:, track].tolist()
    episode = Episode(
        series=track,
        since=place[since],
        raised=place[raised],
        before=float(level),
        after=float(np.clip(latest.value[worst], 0, 1)),
        worst=range(place[since + worst], place[end - 1] + 1),
        recovered=place[recovery[-1]] if recovery else None,
    )
    return episode, place[end] if recovery else 0


def _recovery(tracks: _Tracks, track: int, since: int, raised: int, level: Floats) -> range | None:
    """The first run of periods that is back at the reference, and either long or clearly better than the fall."""
    windows = np.array([window for window in WINDOWS if window >= _FEWEST_TO_RECOVER])
    ends = np.arange(raised + 1, tracks.lengths[track] + 1)
    row, column = np.nonzero(ends[:, None] - windows > raised)
    start, end = ends[row] - windows[column], ends[row]
    is_near = (
        tracks.figure.fall(level, tracks.pooled(start, end, track).value)
        <= tracks.figure.least_fall(level) / 2
    )
    start, end = start[is_near], end[is_near]
    fallen, lately = tracks.pooled(since, start, track), tracks.pooled(start, end, track)
    distance, _ = _distance(tracks, lately, fallen, since, track)
    is_better = (distance >= _Z_TO_RECOVER) & (tracks.figure.fall(lately.value, fallen.value) > 0)
    found = np.flatnonzero(is_better | (end - start >= REFERENCE_PERIODS))
    if not len(found):
        return None
    at_first = found[end[found] == end[found[0]]]
    best = at_first[distance[at_first].argmax()]
    return range(start[best], end[best])
