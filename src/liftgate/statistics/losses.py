"""The mean of a loss over rows whose scores are probabilities, and its interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liftgate.statistics.arrays import BLOCK, POSITIVES, Floats, dot, in_threads
from liftgate.statistics.intervals import Interval, beta_quantile
from liftgate.statistics.ranking import Ranking, SortedScores

# A loss makes only one or two arrays, so more rows fit the cache than for an area.
_ROWS_AT_ONCE = 4 * BLOCK


@dataclass(frozen=True)
class LossFunction:
    of_class: Callable[[Floats, bool], Floats]
    """From the scores of one class, and whether that is the positive one, to a new array of their losses."""
    ceiling: float | None = None
    """The most that a row can cost, if there is such a limit."""

    def __call__(self, scores: Floats, is_positive: bool) -> Floats:
        return self.of_class(scores.astype(float, copy=False), is_positive)

    def at(self, chance: float) -> float:
        """The loss of a row whose true class was given this probability."""
        return float(self(np.array([chance]), True)[0])


@dataclass(frozen=True)
class MeanLoss:
    mean: float
    mean_square: float
    worst: float
    """The most that one row could cost."""


def mean_loss(ranking: Ranking, loss: LossFunction) -> MeanLoss:
    blocks = [block for partition in ranking.partitions.collect(_loss_sums, loss) for block in partition]
    total, squares = map(math.fsum, zip(*blocks, strict=True))
    # With no ceiling, take the surest score in the data as if it had been wrong.
    worst = loss.ceiling or loss.at(min(float(ranking.least), 1 - float(ranking.most)))
    return MeanLoss(total / ranking.rows, squares / ranking.rows, worst)


def _loss_sums(ranked: SortedScores, loss: LossFunction) -> list[tuple[float, float]]:
    """For each block of rows, the sum of the losses and of their squares."""

    def sums(block: tuple[int, slice]) -> tuple[float, float]:
        side, rows = block
        losses = loss(ranked.by_class[side][rows], side == POSITIVES)
        weighted = losses if ranked.weights is None else losses * ranked.weights[side][0, rows]
        return float(weighted.sum()), dot(weighted, losses)

    blocks = [
        (side, slice(start, start + _ROWS_AT_ONCE))
        for side, scores in enumerate(ranked.by_class)
        for start in range(0, len(scores), _ROWS_AT_ONCE)
    ]
    return in_threads(sums, blocks, sum(map(len, ranked.by_class)))


def mean_loss_of_guess(chance: float, share: float, loss: LossFunction) -> MeanLoss:
    """For a guess that gives the true class this probability in `share` of the rows, and is exact in the rest."""
    cost = loss.at(chance)
    return MeanLoss(share * cost, share * cost**2, cost)


def loss_interval(loss: MeanLoss, rows: float, tail: float) -> Interval:
    """The padded Beta interval of a mean loss.

    Losses are scaled by the worst one to lie in [0, 1]. Each end adds one row that the sample may have missed, with
    a loss x of 0 or 1: m = (n·mean + x) / (n + 1), and likewise the mean square s. The end is a quantile of the Beta
    distribution with mean m and variance (s − m²) / (n + 2). For losses of 0 and 1 it is Clopper–Pearson's.
    """

    def end(extra: int, level: float) -> float:
        mean = (rows * loss.mean / loss.worst + extra) / (rows + 1)
        square = (rows * loss.mean_square / loss.worst**2 + extra) / (rows + 1)
        return loss.worst * beta_quantile(mean, (square - mean**2) / (rows + 2), level)

    return end(0, tail), end(1, 1 - tail)
