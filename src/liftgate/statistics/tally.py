"""The counts that every curve, metric and interval is computed from."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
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
    weights: tuple[Floats, Floats] | None = None
    """What each of those counts for, where that is not 1."""

    @property
    def sides(self) -> tuple[Floats, Floats]:
        return self.positives, self.negatives

    @cached_property
    def _running(self) -> list[Floats]:
        return [np.concatenate([[0], np.cumsum(weights)]) for weights in self.weights or ()]

    def mass_under(self, side: int, places: Any) -> Any:
        """What the positives (side 0) or the negatives (side 1) before these places count for."""
        return places if self.weights is None else self._running[side][places]

    @cached_property
    def totals(self) -> tuple[Any, Any]:
        return self.mass_under(0, len(self.positives)), self.mass_under(1, len(self.negatives))

    @property
    def rows(self) -> Any:
        return sum(self.totals)

    def mirrored(self) -> "Ranking":
        """The same model seen as a detector of negatives."""
        weights = self.weights and (self.weights[1][::-1], self.weights[0][::-1])
        return Ranking(-self.negatives[::-1], -self.positives[::-1], weights)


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

    def scaled(self, positive: float, negative: float) -> "Tally":
        """The same shape, with each class's counts multiplied by its factor."""
        steps = self.found * positive, self.tp * positive, self.fp * negative, self.tied * negative
        return Tally(*steps, self.positives * positive, self.negatives * negative)


def dot(first: Floats, second: Floats, third: Floats | None = None) -> float:
    """The sum of the products. Not by BLAS, whose threads make it depend on the machine and gain nothing."""
    return float(
        np.einsum("i,i", first, second) if third is None else np.einsum("i,i,i", first, second, third)
    )


def rank(positive: Sequence[Mask], scores: Sequence[Floats], mass: Floats | None = None) -> Ranking:
    """Sort each class by itself: a plain sort is vectorised, and several times faster than an argsort.

    The rows come in chunks, which are never put together but into the two sorted arrays.
    """
    if mass is not None:
        return _rank_weighted(np.concatenate(positive), np.concatenate(scores), mass)
    rows, positives = sum(map(len, positive)), sum(map(np.count_nonzero, positive))

    kind = np.result_type(*{chunk.dtype for chunk in scores})

    def sorted_class(is_positive: bool) -> Floats:
        picked = np.empty(positives if is_positive else rows - positives, kind)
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
        return Ranking(sorted_class(True), sorted_class(False))
    with ThreadPoolExecutor(1) as pool:
        negatives = pool.submit(sorted_class, False)
        return Ranking(sorted_class(True), negatives.result())


def _rank_weighted(positive: Mask, scores: Floats, mass: Floats) -> Ranking:
    first, second = (
        rows[np.argsort(scores[rows])] for rows in (np.flatnonzero(positive), np.flatnonzero(~positive))
    )
    return Ranking(scores[first], scores[second], (mass[first], mass[second]))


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
        up_to = np.searchsorted(negatives, scores[ties], side="right")
        tied[ties] = ranking.mass_under(1, up_to) - ranking.mass_under(1, below[ties])
    totals = [float(total) for total in ranking.totals]
    tp = totals[0] - ranking.mass_under(0, starts[::-1])
    fp = totals[1] - ranking.mass_under(1, below[::-1])
    found = tp.copy()
    found[1:] -= tp[:-1]
    return Tally(found, tp, fp, tied[::-1], *totals)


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


def count_flags(positive: Sequence[Mask], flagged: Sequence[Mask], mass: Floats | None = None) -> Counts:
    if mass is not None:
        return Counts(
            *np.bincount(2 * np.concatenate(positive) + np.concatenate(flagged), mass, 4)[::-1].tolist()
        )
    hits = map(np.logical_and, positive, flagged)
    tp, positives, flags = (int(sum(map(np.count_nonzero, masks))) for masks in (hits, positive, flagged))
    return Counts(tp, positives - tp, flags - tp, sum(map(len, positive)) - positives - flags + tp)


def count_at(ranking: Ranking, cutoff: float) -> Counts:
    """The confusion matrix of `score >= cutoff`."""
    # In the scores' own precision a float32 0.7 reaches a cutoff of 0.7, as it does in the user's code.
    with np.errstate(over="ignore"):
        mark = ranking.positives.dtype.type(cutoff)
    return Counts(*(cell.item() for cell in count_along(ranking, mark)))


def count_along(ranking: Ranking, cutoffs: Any) -> Counts:
    fn, tn = (
        ranking.mass_under(side, np.searchsorted(scores, cutoffs))
        for side, scores in enumerate(ranking.sides)
    )
    return Counts(ranking.totals[0] - fn, fn, ranking.totals[1] - tn, tn)
