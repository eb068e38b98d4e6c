"""What a segment may ask of one column: a value, a range that is open at one end, or a missing value."""

from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.features import FEWEST_ROWS, Feature, binned

_MOST_CATEGORIES = 50


class Condition(NamedTuple):
    """With no category and no end, it is met by a missing value."""

    column: str
    category: str | None = None
    """Its key, which means the same in any table."""
    low: float | None = None
    high: float | None = None

    def holds(self, feature: Feature) -> Mask:
        values = feature.values()
        if self.category is not None:
            is_known = self.category in feature.keys
            return (
                np.asarray(values == feature.keys.index(self.category))
                if is_known
                else np.zeros(len(values), bool)
            )
        if self.low is not None:
            return np.asarray(values >= values.dtype.type(self.low))
        if self.high is not None:
            return np.asarray(values < values.dtype.type(self.high))
        return feature.is_missing()


class Choices(NamedTuple):
    """The conditions on one column."""

    conditions: list[Condition]
    codes: Places
    """Each row's bin."""
    members: Floats
    """A row for each condition, with 1 for each bin that meets it."""


def choices_of(column: str, feature: Feature, bins: int) -> Choices:
    codes, size, edges, categories = binned(feature, bins, _MOST_CATEGORIES)
    place, missing = np.arange(size), size - 1
    members = {
        Condition(column, category=feature.keys[one]): place == bin_ for bin_, one in enumerate(categories)
    }
    for first_over, edge in enumerate(edges.tolist(), 1):
        members[Condition(column, low=edge)] = (place >= first_over) & (place < missing)
        members[Condition(column, high=edge)] = place < first_over
    members[Condition(column)] = place == missing
    sizes = np.bincount(codes, minlength=size)
    kept = {
        condition: mask
        for condition, mask in members.items()
        if FEWEST_ROWS <= sizes[mask].sum() <= len(codes) - FEWEST_ROWS
    }
    return Choices(list(kept), codes.astype(np.int16), np.array(list(kept.values()), float).reshape(-1, size))


def rows_meeting(conditions: tuple[Condition, ...], features: dict[str, Feature]) -> Mask:
    return np.asarray(np.logical_and.reduce([one.holds(features[one.column]) for one in conditions]))
