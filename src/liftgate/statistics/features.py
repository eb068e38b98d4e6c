"""A column that describes the rows, and its values as a few bins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats, Mask, Places, concatenated
from liftgate.statistics.bins import round_edges

FEWEST_ROWS = 30
"""No report shows a value that fewer rows hold, or a range that has fewer."""
MISSING_CODE = -1
FeatureKind = Literal["number", "date", "category"]


@dataclass(frozen=True, repr=False)
class Feature:
    """It stays in the chunks in which it was read, since a copy of every column would double the memory."""

    kind: FeatureKind
    chunks: list[Any]
    """Numbers, or days since 1970, with NaN for a missing one. For a category, places in `names` or −1."""
    names: Sequence[str] = ()
    keys: Sequence[str] = ()
    """For each name, what all its spellings share."""
    rows: Mask | Places | None = None
    """Which of the chunks' rows it has, unless it has all."""

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    def name_of(self, key: str) -> str:
        return self.names[self.keys.index(key)]

    def values(self) -> Any:
        every = concatenated(self.chunks)
        return every if self.rows is None else every[self.rows]

    def take(self, rows: Mask | Places | slice) -> "Feature":
        """A copy of some of its rows."""
        return replace(self, chunks=[self.values()[rows]], rows=None)

    def where(self, rows: Places) -> "Feature":
        """Some of its rows, with no copy made."""
        if self.rows is None:
            return replace(self, rows=rows)
        return replace(self, rows=(np.flatnonzero(self.rows) if self.rows.dtype == bool else self.rows)[rows])

    def as_presence(self) -> "Feature":
        """Only whether each row has a value."""
        return Feature(
            "category", [np.where(self.is_missing(), MISSING_CODE, 0).astype(np.int8)], ["any"], ["any"]
        )

    def is_missing(self) -> Mask:
        return np.asarray(self.values() == MISSING_CODE if self.is_category else np.isnan(self.values()))


def one_under_another(first: Feature, second: Feature) -> Feature:
    """The same column of two tables. A category is spelled as the second has it."""
    if not second.is_category:
        return Feature(second.kind, [first.values(), second.values()])
    names = dict(zip(second.keys, second.names, strict=True))
    names |= {key: name for key, name in zip(first.keys, first.names, strict=True) if key not in names}
    place = {key: number for number, key in enumerate(names)}
    recoded = np.array([*(place[key] for key in first.keys), MISSING_CODE])[first.values()]
    return Feature(second.kind, [recoded, second.values()], list(names.values()), list(names))


class Binned(NamedTuple):
    """The last bin is for missing values. For a category, the one before it is for all the rare ones."""

    codes: Places
    size: int
    edges: Floats
    """For numbers and dates: where each bin after the first starts."""
    categories: Places
    """For a category: the place of each bin's name."""


def binned(feature: Feature, bins: int, most_categories: int, fewest_rows: int = FEWEST_ROWS) -> Binned:
    """Numbers in about so many ranges of equal size, or the commonest categories."""
    values = feature.values()
    if not feature.is_category:
        edges = edges_of(feature.kind, np.sort(values), bins, fewest_rows)
        return Binned(codes_of(values, edges), len(edges) + 2, edges, np.empty(0, int))
    sizes = np.bincount(values[values != MISSING_CODE], minlength=len(feature.names))
    named = commonest(sizes, most_categories, fewest_rows)
    lookup = np.full(len(feature.names) + 1, len(named))
    lookup[named], lookup[MISSING_CODE] = np.arange(len(named)), len(named) + 1
    return Binned(lookup[values], len(named) + 2, np.empty(0), named)


def edges_of(kind: FeatureKind, ordered: Floats, bins: int, fewest_rows: int = FEWEST_ROWS) -> Floats:
    """The edges for sorted values. Dates are cut at midnight."""
    return round_edges(without_missing(ordered), bins, fewest_rows, are_whole=kind == "date")


def without_missing(ordered: Floats) -> Floats:
    return ordered[: ordered.searchsorted(ordered.dtype.type(np.nan))]


def commonest(sizes: Any, most: int, fewest_rows: float = FEWEST_ROWS) -> Places:
    """The places of the largest sizes, as far as they reach `fewest_rows`."""
    largest = np.argsort(-sizes, kind="stable")[:most]
    return np.asarray(largest[sizes[largest] >= fewest_rows])


def ends_tie(edges: Floats) -> Mask:
    """Which edges are the very next number after the one before, so that the bin between them holds one value."""
    return np.asarray(edges == np.nextafter(np.append(np.nan, edges[:-1]), np.inf))


def in_precision(edges: Floats, dtype: Any) -> Floats:
    """The edges, and then NaN, as the values are stored. Otherwise 0.7 in single precision would be under 0.7."""
    with np.errstate(over="ignore"):
        narrow = np.append(edges, np.nan).astype(dtype)
    after_tie = np.flatnonzero(ends_tie(edges))
    narrow[after_tie] = np.nextafter(narrow[after_tie - 1], narrow.dtype.type(np.inf))
    return np.maximum.accumulate(narrow)


def codes_of(values: Floats, edges: Floats) -> Places:
    """Each value's bin, with the last for a missing one."""
    return in_precision(edges, values.dtype).searchsorted(values, "right")
