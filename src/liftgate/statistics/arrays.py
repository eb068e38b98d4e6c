"""The kinds of array that the statistics work on, and small helpers for them."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Places = NDArray[np.integer[Any]]
"""Indexes into another array."""
Pair = tuple[Floats, Floats]
"""Something for the positives, and for the negatives. Code calls its index a side."""
POSITIVES, NEGATIVES = 0, 1

BLOCK = 1 << 15
"""As many values as fit the cache with the arrays that are made from them."""
_THREADS = min(os.cpu_count() or 1, 4)
_ROWS_WORTH_A_THREAD = 200_000


def dot(first: Floats, second: Floats, third: Floats | None = None) -> float:
    """The sum of the products. Not by BLAS, whose threads make it depend on the machine and gain nothing."""
    return float(
        np.einsum("i,i", first, second) if third is None else np.einsum("i,i,i", first, second, third)
    )


def concatenated(chunks: Sequence[Any]) -> Any:
    return chunks[0] if len(chunks) == 1 else np.concatenate(chunks)


def in_threads[Item, Outcome](
    function: Callable[[Item], Outcome], items: Sequence[Item], rows: int
) -> list[Outcome]:
    """The function of each item, on several cores if the items hold enough rows to gain by it."""
    if rows < _ROWS_WORTH_A_THREAD or len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(function, items))


def sums_by(codes: Places, columns: list[Floats], size: int) -> Floats:
    """Each column summed by code. In blocks, since one long running sum drifts."""
    sums = np.zeros((len(columns), size), np.longdouble)
    block = max(BLOCK // 4, 4 * size)
    for start in range(0, len(codes), block):
        own = codes[start : start + block].astype(np.intp)
        sums += [np.bincount(own, column[start : start + block], size) for column in columns]
    return sums.astype(float)
