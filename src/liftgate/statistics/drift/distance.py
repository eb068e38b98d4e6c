"""Whether a column has moved: by more than chance over all the columns, and by enough to matter.

The distance is Kuiper's (1960) for numbers, and the total variation for categories. Both are a share of rows.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy import special

from liftgate.schemas.result import Drift, Histogram, Share
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.categories import shares_of_categories
from liftgate.statistics.drift.histograms import effective_size, pooled_size
from liftgate.statistics.drift.kinds import as_in_reference
from liftgate.statistics.drift.ranges import shares_of_ranges
from liftgate.statistics.drift.shares import Event, Shares
from liftgate.statistics.features import Feature

LEAST_DISTANCE = 0.1
# For missing and unseen values: they have doubled, and gained this share of the rows.
LEAST_GAIN = 0.01
_LEAST_RATIO_OF_FLAGS = 1.5
_MOST_OF_IT = 0.8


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
    alike = as_in_reference(feature, reference)
    if alike is None:
        return Shift(Drift(distance=1, low=1, high=1, moved=True), True, None)
    kind = "category" if alike.is_category else "number"
    reference = [one for one in reference if one.kind == kind or not any(one.counts)]
    if alike.is_category:
        shares = shares_of_categories(column, alike, design, reference, key_of)
    else:
        shares = shares_of_ranges(column, alike.values(), design, reference)

    def limit(event: Event) -> float:
        if event.is_any_set:
            # Every set of categories at once (Scheffé 1953, Biometrika 40, 87–104).
            return math.sqrt(special.chdtri(shares.tried, chance / 2))
        return -float(special.ndtri(chance / 4 / (shares.tried + 1)))

    sizes = pooled_size(reference), effective_size(design, len(feature.values()))
    real = [event for event in shares.events if _z(event, *sizes) > limit(event)]
    large = [event for event in real if _is_large(event, is_flags)]
    # No share has a larger standard error than a half has.
    error = math.sqrt(1 / sizes[0] + 1 / sizes[1]) / 2
    drift = Drift(
        distance=max(event.gap for event in shares.events),
        low=max(0, *(event.gap - limit(event) * error for event in shares.events)),
        high=min(shares.furthest - float(special.ndtri(tail)) * error, 1),
        moved=bool(large),
    )
    if large:
        told = _most_telling(large)
        change = told.where and Share(where=told.where, before=told.before, after=told.now)
        drift = drift.model_copy(update={"change": change, "is_new": told.is_new, "bins": shares.bins})
    return Shift(drift, bool(real), shares)


def _z(event: Event, then: float, now: float) -> float:
    """By the arcsine transform, which holds for rare values too (Anscombe 1948, Biometrika 35, 246–254)."""

    def angle(share: float, size: float) -> float:
        return math.asin(math.sqrt((min(max(share, 0), 1) * size + 3 / 8) / (size + 3 / 4)))

    turn = (angle(event.now, now) - angle(event.before, then)) * math.copysign(1, event.now - event.before)
    return 2 * turn / math.sqrt(1 / then + 1 / now) if event.gap > 1e-9 else 0.0


def _is_large(event: Event, is_flags: bool) -> bool:
    if is_flags and max(event.now, event.before) >= _LEAST_RATIO_OF_FLAGS * min(event.now, event.before):
        return True
    return event.gap >= LEAST_DISTANCE or _has_jumped(event)


def _has_jumped(event: Event) -> bool:
    return event.matters_if_small and event.now >= max(2 * event.before, event.before + LEAST_GAIN)


def _most_telling(events: list[Event]) -> Event:
    """Missing or new values if they are half of the change, and otherwise the simplest that is most of it."""
    furthest = max(event.gap for event in events)
    causes = [event for event in events if _has_jumped(event) and 2 * event.gap >= furthest]
    nameable = [event for event in events if event.where] or events
    largest = max(event.gap for event in nameable)
    near = [event for event in nameable if event.gap >= _MOST_OF_IT * largest]
    return (causes or [event for event in near if event.now > event.before] or near)[0]
