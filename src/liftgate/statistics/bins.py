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

    A heavy tie gets a range of its own. At least `fewest_rows` lie beyond each outer edge, so that no edge gives
    away an extreme value.
    """
    size = len(ordered)
    if size < 2 * fewest_rows:
        return np.empty(0)
    targets = np.clip(np.arange(bins + 1) * size // bins, fewest_rows, size - fewest_rows)
    leeway = size // (8 * bins)
    first = np.maximum(targets[1:-1] - leeway - 1, fewest_rows - 1)
    last = np.minimum(targets[1:-1] + leeway, size - fewest_rows)
    is_tie = ordered[first] == ordered[last]
    ties = ordered[first[is_tie]]
    around_ties = np.concatenate([ordered.searchsorted(ties), ordered.searchsorted(ties, "right")])
    around_ties = around_ties[(around_ties >= fewest_rows) & (around_ties <= size - fewest_rows)]
    under = ordered[np.concatenate([first[~is_tie], around_ties - 1])]
    over = ordered[np.concatenate([last[~is_tie], around_ties])]
    edges = np.array([_roundest(low, high, are_whole) for low, high in zip(under, over, strict=True)])
    _, distinct = np.unique(ordered.searchsorted(edges.astype(ordered.dtype)), return_index=True)
    return edges[distinct]


def _roundest(low: np.floating[Any], high: np.floating[Any], is_whole: bool) -> float:
    """A number with few digits that is over `low`, and no more than `high`, in their own precision."""
    in_precision, top = type(low), float(high)
    coarsest = -math.floor(math.log10(max(top / 2 - float(low) / 2, 1e-290))) - 2
    for decimals in () if is_whole else range(coarsest, coarsest + 5):
        nearest = round(top, decimals)
        for edge in (nearest, round(nearest - 10.0**-decimals, decimals)):
            if abs(edge) <= float(np.finfo(in_precision).max) and low < in_precision(edge) <= high:
                return edge + 0.0
    return top
