"""Keeping a change out of a reference that is still growing, where it would come to look normal."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from liftgate.schemas.result import Histogram
from liftgate.statistics.arrays import Floats
from liftgate.statistics.drift.categories import counts_by_digest
from liftgate.statistics.drift.distance import LEAST_GAIN
from liftgate.statistics.drift.histograms import rebinned, shared_edges, total_of

# A period that is left out by mistake only makes the reference a little smaller.
_BEYOND_CHANCE = 3.5
_MOST_CATEGORIES = 20


def without_changes(
    periods: Sequence[Histogram], key_of: Callable[[str], str], least: float
) -> list[Histogram]:
    """The periods in order, less each whose shares are clearly, and by `least` or more, unlike those kept before it."""
    kind = next((one.kind for one in periods if any(one.counts)), periods[0].kind)
    alike = [one for one in periods if one.kind == kind and total_of(one)]
    if len(alike) < 2:
        return alike or list(periods)
    shares = _of_categories(alike, key_of) if kind == "category" else _of_ranges(alike)
    kept, sums, size = [alike[0]], shares[0] * alike[0].size, alike[0].size
    for one, own in zip(alike[1:], shares[1:], strict=True):
        usual, error = sums / size, np.sqrt(1 / size + 1 / one.size)
        turn = 2 * np.abs(np.arcsin(np.sqrt(own)) - np.arcsin(np.sqrt(usual)))
        gaps = own - usual
        distance = np.abs(gaps).sum() / 2 if kind == "category" else np.ptp([0, *gaps[:-1], -gaps[-1]])
        # Missing values, and categories that the first period lacked, matter however few they are.
        small = slice(-2 if kind == "category" else -1, None)
        has_jumped = (own >= np.maximum(2 * usual, usual + LEAST_GAIN)) & (turn > _BEYOND_CHANCE * error)
        if not (has_jumped[small].any() or (distance >= least and turn.max() > _BEYOND_CHANCE * error)):
            kept.append(one)
            sums, size = sums + own * one.size, size + one.size
    return kept


def _of_ranges(periods: Sequence[Histogram]) -> Floats:
    """For each period the share under each edge, and then that of the missing values."""
    edges = shared_edges(periods)
    rows = [[*np.cumsum(rebinned(one.edges, one.counts, edges))[:-1], one.missing] for one in periods]
    return _as_shares(rows, periods)


def _of_categories(periods: Sequence[Histogram], key_of: Callable[[str], str]) -> Floats:
    """For each period the share of the first one's commonest values, of the rest, and of the missing."""
    counts = [counts_by_digest(one, key_of) for one in periods]
    first = [digest for digest, _ in Counter(counts[0]).most_common(_MOST_CATEGORIES)]
    rows = []
    for one, own in zip(periods, counts, strict=True):
        common = [own.get(digest, 0) for digest in first]
        rows.append([*common, sum(one.counts) - sum(common), one.missing])
    return _as_shares(rows, periods)


def _as_shares(counts: list[list[float]], periods: Sequence[Histogram]) -> Floats:
    return np.asarray(np.clip(np.array(counts) / [[total_of(one)] for one in periods], 0, 1))
