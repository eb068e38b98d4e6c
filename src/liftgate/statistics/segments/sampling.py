"""The rows that a search looks at: all of a small table, or a seeded sample. More would find nothing that matters."""

from dataclasses import replace

import numpy as np

from liftgate.statistics.arrays import Floats, Places
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.sample import Sample

_MOST_ROWS = 100_000


def rows_to_search(groups: Places, counts: Floats | None, share: float = 1.0) -> Places:
    """The places of single observations, with a rare group kept whole. A row that has a count may come many times.

    `share` is how much of the search's room they may take.
    """
    random, room = np.random.default_rng(0), int(share * _MOST_ROWS)
    sizes = np.bincount(groups, counts).astype(np.int64)
    most = max(room // len(sizes), room - int(sizes.sum() - sizes.max()))
    drawn = []
    for group, size in enumerate(sizes.tolist()):
        rows = np.flatnonzero(groups == group)
        chosen = np.arange(size) if size <= most else random.choice(size, most, replace=False)
        drawn.append(
            rows[chosen if counts is None else np.cumsum(counts[rows]).searchsorted(chosen, "right")]
        )
    return np.sort(np.concatenate(drawn))


def as_single_rows(sample: Sample, places: Places) -> Sample:
    """The observations that `rows_to_search` gave, each with its own weight and no count."""
    taken = sample.take(places)
    weights, counts, clusters = taken.design.columns
    if counts is None:
        return taken
    is_weighted = taken.design.is_weighted
    return replace(
        taken, design=SamplingDesign(weights / counts if is_weighted else None, None, clusters, is_weighted)
    )
