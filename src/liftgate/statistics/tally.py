"""The counts that every curve, metric and interval is computed from."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_ROWS_WORTH_A_THREAD = 200_000


class Counts(NamedTuple):
    """A confusion matrix. Cells may be arrays, so that one formula serves a value and its interval."""

    tp: Any
    fn: Any
    fp: Any
    tn: Any

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def unflagged(self) -> Any:
        return self.fn + self.tn

    @property
    def rows(self) -> Any:
        return self.positives + self.negatives

    @property
    def prevalence(self) -> Any:
        return self.positives / self.rows


@dataclass(frozen=True)
class Ranking:
    """Each class's scores in rising order, where higher means positive."""

    positives: Floats
    negatives: Floats

    @property
    def rows(self) -> int:
        return len(self.positives) + len(self.negatives)

    def mirrored(self) -> "Ranking":
        """The same model seen as a detector of negatives."""
        return Ranking(-self.negatives[::-1], -self.positives[::-1])


@dataclass(frozen=True)
class Tally:
    """One step for each score that a positive has, from the highest down.

    Negatives between two steps are interchangeable, so a rare-event tally is far shorter than its data.
    """

    found: Floats
    """Positives at the step."""
    tp: Floats
    """Positives at or above the step."""
    fp: Floats
    """Negatives at or above the step."""
    tied: Floats
    """Negatives at the step."""
    positives: float
    negatives: float

    def scaled(self, factor: float) -> "Tally":
        steps = (column * factor for column in (self.found, self.tp, self.fp, self.tied))
        found, tp, fp, tied = steps
        return Tally(found, tp, fp, tied, self.positives * factor, self.negatives * factor)


def rank(positive: Mask, scores: Floats) -> Ranking:
    """Sort each class by itself: a plain sort is vectorised, and several times faster than an argsort."""

    def sorted_where(chosen: Mask) -> Floats:
        picked = _pick(scores, chosen)
        picked.sort()
        return picked

    masks = (positive, ~positive)
    if len(scores) < _ROWS_WORTH_A_THREAD:
        return Ranking(*map(sorted_where, masks))
    with ThreadPoolExecutor(2) as pool:
        return Ranking(*pool.map(sorted_where, masks))


def _pick(values: Floats, chosen: Mask, block: int = 1 << 16) -> Floats:
    """`values[chosen]`, in blocks that fit the cache: a mask that flips at random is slow to index with."""
    picked = np.empty(np.count_nonzero(chosen), values.dtype)
    filled = 0
    for start in range(0, len(values), block):
        places = np.flatnonzero(chosen[start : start + block])
        values[start : start + block].take(places, out=picked[filled : filled + len(places)], mode="clip")
        filled += len(places)
    return picked


def tally_scores(ranking: Ranking) -> Tally:
    positives, negatives = ranking.positives, ranking.negatives
    is_first = np.ones(len(positives), bool)
    is_first[1:] = positives[1:] != positives[:-1]
    starts = np.flatnonzero(is_first)
    scores = positives[starts]
    below = np.searchsorted(negatives, scores)
    tied = np.zeros(len(scores))
    if len(negatives):
        # Smooth scores hardly ever tie, so search again only where one does.
        ties = np.flatnonzero(negatives.take(below, mode="clip") == scores)
        tied[ties] = np.searchsorted(negatives, scores[ties], side="right") - below[ties]
    tp = float(len(positives)) - starts[::-1]
    fp = float(len(negatives)) - below[::-1]
    return Tally(np.diff(tp, prepend=0.0), tp, fp, tied[::-1], len(positives), len(negatives))


def tally_decisions(counts: Counts) -> Tally:
    """Decisions as a score with two levels."""
    steps = np.array(
        [
            [counts.tp, counts.tp, counts.fp, counts.fp],
            [counts.fn, counts.positives, counts.negatives, counts.tn],
        ],
        dtype=float,
    )
    found, tp, fp, tied = steps[steps[:, 0] > 0].T
    return Tally(found, tp, fp, tied, counts.positives, counts.negatives)


def count_flags(positive: Mask, flagged: Mask) -> Counts:
    tp, positives, flags = (int(np.count_nonzero(mask)) for mask in (positive & flagged, positive, flagged))
    return Counts(tp, positives - tp, flags - tp, len(positive) - positives - flags + tp)


def count_at(ranking: Ranking, cutoff: float) -> Counts:
    """The confusion matrix of `score >= cutoff`."""
    # In the scores' own precision a float32 0.7 reaches a cutoff of 0.7, as it does in the user's code.
    with np.errstate(over="ignore"):
        mark = ranking.positives.dtype.type(cutoff)
    fn, tn = (int(np.searchsorted(scores, mark)) for scores in (ranking.positives, ranking.negatives))
    return Counts(len(ranking.positives) - fn, fn, len(ranking.negatives) - tn, tn)
