"""The counts that every curve, metric and interval is computed from."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

_ROWS_WORTH_A_THREAD = 200_000
_BLOCK = 1 << 16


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


def rank(positive: Sequence[Mask], scores: Sequence[Floats]) -> Ranking:
    """Sort each class by itself: a plain sort is vectorised, and several times faster than an argsort.

    The rows come in chunks, which are never put together but into the two sorted arrays.
    """
    rows, positives = sum(map(len, positive)), sum(map(np.count_nonzero, positive))

    def sorted_class(is_positive: bool) -> Floats:
        picked = np.empty(
            positives if is_positive else rows - positives, np.result_type(*{s.dtype for s in scores})
        )
        filled = 0
        for labels, values in zip(positive, scores, strict=True):
            # In blocks that fit the cache, and by index: a mask that flips at random is slow to pick with.
            for start in range(0, len(values), _BLOCK):
                places = np.flatnonzero(labels[start : start + _BLOCK] == is_positive)
                picked[filled : filled + len(places)] = values[start : start + _BLOCK].take(
                    places, mode="clip"
                )
                filled += len(places)
        picked.sort()
        return picked

    if rows < _ROWS_WORTH_A_THREAD:
        return Ranking(*map(sorted_class, (True, False)))
    with ThreadPoolExecutor(2) as pool:
        return Ranking(*pool.map(sorted_class, (True, False)))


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


def count_flags(positive: Sequence[Mask], flagged: Sequence[Mask]) -> Counts:
    hits = map(np.logical_and, positive, flagged)
    tp, positives, flags = (int(sum(map(np.count_nonzero, masks))) for masks in (hits, positive, flagged))
    return Counts(tp, positives - tp, flags - tp, sum(map(len, positive)) - positives - flags + tp)


def count_at(ranking: Ranking, cutoff: float) -> Counts:
    """The confusion matrix of `score >= cutoff`."""
    # In the scores' own precision a float32 0.7 reaches a cutoff of 0.7, as it does in the user's code.
    with np.errstate(over="ignore"):
        mark = ranking.positives.dtype.type(cutoff)
    fn, tn = (int(np.searchsorted(scores, mark)) for scores in (ranking.positives, ranking.negatives))
    return Counts(len(ranking.positives) - fn, fn, len(ranking.negatives) - tn, tn)
