"""Whether a column has moved: by more than chance over all the columns, and by enough to matter.

The distance is Kolmogorov–Smirnov's for numbers and the total variation for categories. Both are a share of rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy import special

from liftgate.schemas.result import Drift, Histogram, Share
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.histograms import effective_size, pooled_size
from liftgate.statistics.drift.shares import Event, Shares, shares_of_categories, shares_of_numbers
from liftgate.statistics.features import Feature

LEAST_DISTANCE = 0.1
# For missing and unseen values: they have doubled, and gained this share of the rows.
_LEAST_GAIN = 0.01
_LEAST_RATIO_OF_FLAGS = 1.5


class Shift(NamedTuple):
    drift: Drift
    is_beyond_chance: bool
    shares: Shares | None
    """None where numbers have become text, or the reverse."""


def shift_of(
    column: str,
    feature: Feature,
    design: SamplingDesign,
    reference: Sequence[Histogram],
    key_of: Callable[[str], str],
    chance: float,
    tail: float,
    is_flags: bool = False,
) -> Shift:
    """Set a column's present rows beside the reference's histograms of it.

    Parameters
    ----------
    column, feature, design
        The column's name, its values, and how its rows were sampled.
    reference
        A histogram for each part of the reference.
    key_of
        Gives what all the spellings of a category share.
    chance
        The most often that this column may seem to have moved when it has not.
    tail
        The chance that the true distance is over the interval's high end.
    is_flags
        Whether the column is the model's decisions, where a small share that grows by half matters.
    """
    kinds = {one.kind for one in reference if any(one.counts)}
    if feature.is_missing().all() and kinds == {"category"}:
        feature = Feature("category", [-feature.is_missing().astype(int)])
    kind = "category" if feature.is_category else "number"
    if kinds and kind not in kinds:
        return Shift(Drift(distance=1, low=1, high=1, moved=True), True, None)
    reference = [one for one in reference if one.kind == kind or not any(one.counts)]
    if feature.is_category:
        shares = shares_of_categories(column, feature, design, reference, key_of)
    else:
        shares = shares_of_numbers(column, feature, design, reference)

    sizes = pooled_size(reference), effective_size(design, len(feature.values()))
    limits = [-float(special.ndtri(chance / 4 / len(shares.events)))] * len(shares.events)
    events = list(shares.events)
    if shares.gainers:
        # Every set of categories at once (Scheffé 1953, Biometrika 40, 87–104).
        limits.append(math.sqrt(special.chdtri(len(events), chance / 2)))
        events.append(shares.gainers)
    real = [event for event, limit in zip(events, limits, strict=True) if _z(event, *sizes) > limit]
    large = [event for event in real if _is_large(event, is_flags)]

    distance, error = max(map(_gap, events)), math.sqrt(1 / sizes[0] + 1 / sizes[1]) / 2
    low = max(0, *(_gap(event) - limit * error for event, limit in zip(events, limits, strict=True)))
    furthest = max(max(event.now - event.least, event.most - event.now) for event in events)
    high = min(furthest - float(special.ndtri(tail)) * error, 1)
    drift = Drift(distance=distance, low=low, high=high, moved=bool(large))
    if large:
        told = _most_telling(large, shares.gainers, is_flags)
        change = Share(where=told.where, before=told.before, after=told.now)
        bins = [one for one in shares.bins if one.before or one.after]
        drift = drift.model_copy(update={"change": change, "is_new": told.is_new, "bins": bins})
    return Shift(drift, bool(real), shares)


def _gap(event: Event) -> float:
    return float(abs(event.now - event.before))


def _z(event: Event, then: float, now: float) -> float:
    """By the arcsine transform, which holds for rare values too (Anscombe 1948, Biometrika 35, 246–254)."""

    def angle(share: float, size: float) -> float:
        return math.asin(math.sqrt((min(max(share, 0), 1) * size + 3 / 8) / (size + 3 / 4)))

    turn = (angle(event.now, now) - angle(event.before, then)) * math.copysign(1, event.now - event.before)
    return 2 * turn / math.sqrt(1 / then + 1 / now) if _gap(event) > 1e-9 else 0.0


def _is_large(event: Event, is_flags: bool) -> bool:
    if is_flags and max(event.now, event.before) >= _LEAST_RATIO_OF_FLAGS * min(event.now, event.before):
        return True
    return _gap(event) >= LEAST_DISTANCE or _has_jumped(event)


def _has_jumped(event: Event) -> bool:
    return event.matters_if_small and event.now >= max(2 * event.before, event.before + _LEAST_GAIN)


def _most_telling(events: list[Event], gainers: Event | None, is_flags: bool) -> Event:
    """Missing or new values if they are half of the change, and otherwise the values that have gained the most."""
    furthest = max(map(_gap, events))

    def rank(event: Event) -> tuple[bool, bool, bool, float]:
        is_cause = _has_jumped(event) and 2 * _gap(event) >= furthest
        has_grown = event.now > event.before and 2 * _gap(event) >= furthest
        return is_cause, event is not gainers, has_grown or is_flags, round(_gap(event), 9)

    return max(events, key=rank)
