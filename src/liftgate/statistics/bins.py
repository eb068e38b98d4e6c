"""Where to cut a column of numbers into ranges."""

import math
from typing import Any

import numpy as np

from liftgate.statistics.arrays import Floats


def even_edges(numbers: Floats, bins: int) -> list[float]:
    """Edges for up to `bins` ranges of about equal size. A heavy tie gets a range, and the rest share the others."""
    values = np.sort(numbers[~np.isnan(numbers)])
    edges: list[float] = []
    start = 0
    for left in range(bins, 1, -1):
        end = int(values.searchsorted(values[start + (len(values) - start) // left]))
        end = max(end, int(values.searchsorted(values[start], "right")))
        if end == len(values):
            break
        edges.append(_shortest_near(values, start, end))
        start = int(values.searchsorted(edges[-1]))
    return edges or [float(values[0])]


def _shortest_near(values: Floats, start: int, end: int) -> float:
    """The value at `end`, with as few digits as leave the range from `start` about its size."""
    for digits in range(4, 17):
        edge = float(f"{values[end]:.{digits}g}")
        place = values.searchsorted(edge)
        if abs(place - end) <= (end - start) / 50 and place < len(values):
            return edge
    return float(values[end])


def round_edges(ordered: Floats, bins: int, fewest_rows: int, are_whole: bool = False) -> Floats:
    """Edges with few digits, for ranges of about equal size that never split a tie.

    A heavy tie gets a range of its own. No range has under `fewest_rows`, so that no edge gives a rare value away.
    """
    size = len(ordered)
    bins = min(bins, size // (fewest_rows + fewest_rows // 3))
    if size < 2 * fewest_rows:
        return np.empty(0)
    targets, leeway = np.arange(1, max(bins, 2)) * size // max(bins, 2), size // (8 * max(bins, 2))
    first, last = np.maximum(targets - leeway - 1, 0), np.minimum(targets + leeway, size - 1)
    is_tie = ordered[first] == ordered[last]
    ties = np.union1d(ordered[first[is_tie]], heavy_ties(ordered, bins, fewest_rows))
    around_ties = np.concatenate([ordered.searchsorted(ties), ordered.searchsorted(ties, "right")])
    around_ties = around_ties[(around_ties > 0) & (around_ties < size)]
    under = ordered[np.concatenate([first[~is_tie], around_ties - 1])]
    over = ordered[np.concatenate([last[~is_tie], around_ties])]
    found = np.sort([roundest(low, high, are_whole) for low, high in zip(under, over, strict=True)])
    edges, start = [], 0
    for edge, end in zip(found, ordered.searchsorted(found.astype(ordered.dtype)), strict=True):
        if end - start >= fewest_rows and size - end >= fewest_rows:
            edges.append(edge)
            start = end
    return np.array(edges)


def heavy_ties(ordered: Floats, bins: int, fewest_rows: int) -> Floats:
    """The values that fill half a range by themselves, and that at least `fewest_rows` hold."""
    least = max(fewest_rows, len(ordered) // (2 * max(bins, 1)), 2)
    values = np.unique(ordered[::least])
    return values[ordered.searchsorted(values, "right") - ordered.searchsorted(values) >= least]


def roundest(low: np.floating[Any], high: np.floating[Any], is_whole: bool = False) -> float:
    """A number with few digits that is over `low`, and no more than `high`, in their own precision."""
    in_precision, top = type(low), float(high)
    coarsest = -math.floor(math.log10(max(top / 2 - float(low) / 2, 1e-290))) - 2
    for decimals in () if is_whole else range(coarsest, coarsest + 5):
        nearest = round(top, decimals)
        for edge in (nearest, round(nearest - 10.0**-decimals, decimals)):
            if abs(edge) <= float(np.finfo(in_precision).max) and low < in_precision(edge) <= high:
                return edge + 0.0
    return top
