"""The counts along the scores, from which every curve and area is computed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from liftgate.execution.partitions import Partitions
from liftgate.statistics.arrays import BLOCK, Floats, Pair, Places, concatenated, in_threads
from liftgate.statistics.counts import Counts
from liftgate.statistics.ranking import Ranking, SortedScores


class Steps(NamedTuple):
    """A batch of the scores, with one step for each score that a positive has, from the highest down.

    Negatives between two steps are interchangeable, so a rare-event tally is far shorter than its data.
    """

    found: Floats
    """Positives at the step."""
    tp: Floats
    """Positives at or above the step, in this batch or any higher."""
    fp: Floats
    """The same for negatives."""
    tied: Floats
    """Negatives at the step."""
    top: tuple[float, float]
    bottom: tuple[float, float]
    """The positives and the negatives above each end of the batch."""
    powers: Pair | None = None
    """For weighted rows, `SamplingDesign.weight_powers` summed for the positives by step and for the negatives by slot.

    A negative's slot is 2i when it lies just above step i, and 2i + 1 when it ties with it.
    """

    def scaled(self, positive: float, negative: float) -> "Steps":
        columns = self.found * positive, self.tp * positive, self.fp * negative, self.tied * negative
        top, bottom = ((tp * positive, fp * negative) for tp, fp in (self.top, self.bottom))
        return Steps(*columns, top, bottom)


@dataclass(frozen=True, repr=False)
class Tally:
    """Each figure is a sum over batches, so it is the same wherever they are kept and however they are cut."""

    batches: Partitions[list[Steps]]
    positives: float
    negatives: float
    scale: tuple[float, float] = (1, 1)

    def scaled(self, positive: float, negative: float) -> "Tally":
        """The same shape, with each class's counts multiplied by its factor."""
        scale = self.scale[0] * positive, self.scale[1] * negative
        return replace(
            self, positives=self.positives * positive, negatives=self.negatives * negative, scale=scale
        )

    def collect[Outcome](self, function: Callable[..., Outcome], *arguments: Any) -> list[Outcome]:
        """The function of each batch, from the top down."""
        return list(chain.from_iterable(self.batches.collect(_each, self.scale, function, arguments)))

    def take(self, places: Places, lengths: Places) -> Steps:
        """The steps at these rising places, given the length of each batch."""
        firsts = np.r_[0, np.cumsum(lengths)][np.r_[0, np.cumsum(self.batches.collect(len))[:-1]]]
        return _joined(
            list(chain.from_iterable(self.batches.collect(_take, Partitions(firsts.tolist()), places)))
        )

    @cached_property
    def steps(self) -> Steps:
        """All of them, on one machine."""
        return _joined(self.batches.local)


def _each[Outcome](
    batches: list[Steps],
    scale: tuple[float, float],
    function: Callable[..., Outcome],
    arguments: tuple[Any, ...],
) -> list[Outcome]:
    def call(steps: Steps) -> Outcome:
        return function(steps if scale == (1, 1) else steps.scaled(*scale), *arguments)

    return in_threads(call, batches, BLOCK * len(batches))


def _take(batches: list[Steps], first: int, places: Places) -> list[Steps]:
    taken = []
    for steps in batches:
        own = places[slice(*places.searchsorted([first, first + len(steps.tp)]))] - first
        taken.append(
            Steps(steps.found[own], steps.tp[own], steps.fp[own], steps.tied[own], steps.top, steps.bottom)
        )
        first += len(steps.tp)
    return taken


def _joined(batches: list[Steps]) -> Steps:
    found, tp, fp, tied = map(concatenated, zip(*(steps[:4] for steps in batches), strict=True))
    return Steps(found, tp, fp, tied, batches[0].top, batches[-1].bottom)


def tally_scores(ranking: Ranking) -> Tally:
    return Tally(
        ranking.partitions.map(_batches, ranking.tops), float(ranking.totals[0]), float(ranking.totals[1])
    )


def _batches(ranked: SortedScores, top: tuple[float, float]) -> list[Steps]:
    """The partition's steps, in batches that fit the cache."""
    positives = ranked.by_class[0]
    thresholds = np.unique(positives[BLOCK::BLOCK]) if len(positives) > BLOCK else positives[:0]
    edges = zip(
        *([0, *side.searchsorted(thresholds).tolist(), len(side)] for side in ranked.by_class), strict=True
    )
    return in_threads(partial(_steps, ranked, top), list(pairwise(edges))[::-1], len(positives))


def _steps(
    ranked: SortedScores, top: tuple[float, float], ends: tuple[tuple[int, int], tuple[int, int]]
) -> Steps:
    low, high = ends
    positives, negatives = (ranked.by_class[side][low[side] : high[side]] for side in (0, 1))
    is_first = np.ones(len(positives), bool)
    is_first[1:] = positives[1:] != positives[:-1]
    [starts] = is_first.nonzero()
    scores = positives[starts]
    below = negatives.searchsorted(scores)
    up_to = below.copy()
    if len(negatives):
        # Smooth scores hardly ever tie, so search again only where one does.
        [ties] = (negatives.take(below, mode="clip") == scores).nonzero()
        up_to[ties] = negatives.searchsorted(scores[ties], "right")

    def above(side: int, places: Any) -> Any:
        return float(top[side]) + ranked.weight_over(side, places)

    tp, fp = above(0, starts[::-1] + low[0]), above(1, below[::-1] + low[1])
    upper, lower = ((above(0, end[0]), above(1, end[1])) for end in (high, low))
    found = tp - np.concatenate(([upper[0]], tp[:-1]))[: len(tp)]
    powers = None
    if ranked.weights is not None and len(ranked.weights[0]) > 1:
        firsts = starts, np.r_[0, np.column_stack([below, up_to]).ravel()]
        by_step, by_slot = (_sums(ranked.weights[i][:, low[i] : high[i]], firsts[i])[:, ::-1] for i in (0, 1))
        powers = by_step, by_slot
    return Steps(found, tp, fp, fp - above(1, up_to[::-1] + low[1]), upper, lower, powers)


def _sums(weights: Floats, firsts: Places) -> Floats:
    """The sum from each of these places up to the next."""
    sums = np.zeros((len(weights), len(firsts)))
    is_used = np.diff(firsts, append=weights.shape[1]) > 0
    sums[:, is_used] = np.add.reduceat(weights, firsts[is_used], axis=1)
    return sums


def tally_decisions(counts: Counts) -> Tally:
    """Decisions as a score with two levels."""
    totals = counts.positives, counts.negatives
    levels = np.array(
        [[counts.tp, counts.tp, counts.fp, counts.fp], [counts.fn, *totals, counts.tn]], dtype=float
    )
    found, tp, fp, tied = levels[levels[:, 0] > 0].T
    return Tally(Partitions([[Steps(found, tp, fp, tied, (0, 0), totals)]]), *totals)
