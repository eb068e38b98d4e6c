"""The sequential alarm.

After each period, the latest 1, 2, 3, 4, 6 … 128 periods are each pooled and compared with the reference. That is a
window-limited likelihood-ratio scan (Lai 1995, Journal of the Royal Statistical Society B 57, 613–658), with a
reference and a noise that are themselves estimated. The threshold is set by simulation: see docs/monitor.md.

A decision rests on the periods up to its own and no later one, so it is the same however the periods arrived.
"""

import numpy as np
from scipy import special

from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.monitoring.packed import Packed

WINDOWS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)


def first_alarms(packed: Packed, chance: Floats, first_start: Places, first_alarm: Places) -> dict[int, int]:
    """For each column that alarms, the first position at which it does.

    No window starts before its column's `first_start`, or ends before its `first_alarm`.
    """
    size, hits, _ = packed.totals
    periods, width = packed.places.shape
    starts = np.arange(periods)[:, None]
    with np.errstate(invalid="ignore"):
        before = np.where(
            starts >= first_start, packed.reference_before(starts, np.arange(width)).value, np.nan
        )
    sign = 1 if packed.figure.higher_is_better else -1
    limit = before - sign * packed.figure.least_fall(before)
    first = np.full(width, periods)
    for window in (window for window in WINDOWS if window <= periods):
        hits_at_limit = limit[: periods - window + 1] * (size[window:] - size[:-window])
        # Few windows have fallen far enough to be worth a test.
        start, column = np.nonzero(sign * (hits_at_limit - (hits[window:] - hits[:-window])) > 0)
        last = start + window - 1
        is_open = (last >= first_alarm[column]) & (last < np.minimum(packed.lengths, first)[column])
        start, last, column = start[is_open], last[is_open], column[is_open]
        allowed = chance[packed.places[last, column], column] * _allowance(window)
        is_alarm = (
            special.ndtr(-_greatest_distance(packed, start, last + 1, column, before[start, column]))
            < allowed
        )
        if is_alarm.any():
            tested = (own[is_alarm] for own in (start, last + 1, column, allowed))
            is_alarm[is_alarm] = _is_beyond_chance(packed, *tested)
        np.minimum.at(first, column[is_alarm], last[is_alarm])
    return {int(column): int(first[column]) for column in np.flatnonzero(first < periods)}


def _allowance(window: int) -> float:
    """What a period's chance of a false alarm is multiplied by, for a window of this length.

    Short windows are skewed and hardly overlap, so they would raise most false alarms. Longer ones overlap so much
    that each may take more than the whole.
    """
    return 1.6 * min(window / 8, 1) ** 2


def _greatest_distance(packed: Packed, start: Places, end: Places, column: Places, before: Floats) -> Floats:
    """A quick bound that rules out most windows: a deviance is at most twice Pearson's χ²."""
    window = packed.pooled(start, end, column)
    variance = packed.dispersion[start, column] * np.maximum(before * (1 - before), 1e-15) / window.size
    return np.asarray(abs(window.value - before) * np.sqrt(2 / variance))


def _is_beyond_chance(packed: Packed, start: Places, end: Places, column: Places, allowed: Floats) -> Mask:
    before, window = packed.reference_before(start, column), packed.pooled(start, end, column)
    noise = packed.noise_around(start, end, column)
    distance, freedom = packed.distance(before, window, noise, packed.is_exact[column])
    # The bound on a fall is √(least² + (z·se)²), so that no number of rows makes a small fall alarm.
    least = packed.figure.least_fall(before.value) / packed.figure.fall(before.value, window.value)
    distance = distance * np.sqrt(np.maximum(1 - least**2, 0))
    return np.asarray(special.stdtr(freedom, -distance) < allowed)
