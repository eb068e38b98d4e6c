"""Brier score and log loss, for scores that are probabilities."""

import math
from dataclasses import dataclass, replace

import numpy as np

from liftgate.statistics.intervals import Interval, beta_quantile
from liftgate.statistics.tally import Ranking

# scikit-learn's floor under a probability, which keeps one sure mistake from making log loss infinite.
_FLOOR = float(np.finfo(float).eps)
_BLOCK = 1 << 15


@dataclass(frozen=True)
class Loss:
    """A loss over rows: its mean, its mean square, and the most that one row could cost."""

    mean: float
    mean_square: float
    worst: float
    rows: float

    def scaled(self, factor: float) -> "Loss":
        return replace(self, rows=self.rows * factor)


def loss_interval(loss: Loss, tail: float) -> Interval:
    """Each end adds one row that the sample may have missed: a perfect one, or the worst one."""

    def end(extra: int, level: float) -> float:
        mean = (loss.rows * loss.mean / loss.worst + extra) / (loss.rows + 1)
        square = (loss.rows * loss.mean_square / loss.worst**2 + extra) / (loss.rows + 1)
        return loss.worst * beta_quantile(mean, (square - mean**2) / (loss.rows + 2), level)

    return end(0, tail), end(1, 1 - tail)


def probability_losses(ranking: Ranking) -> dict[str, Loss]:
    sums = np.zeros(4)
    least = 0.5
    for scores, is_positive in ((ranking.positives, True), (ranking.negatives, False)):
        for start in range(0, len(scores), _BLOCK):
            block = scores[start : start + _BLOCK].astype(float, copy=False)
            least = min(least, block[0], 1 - block[-1])
            right, wrong = (block, 1 - block) if is_positive else (1 - block, block)
            squared, logged = wrong * wrong, np.log(np.clip(right, _FLOOR, 1 - _FLOOR))
            sums += squared.sum(), (squared * squared).sum(), -logged.sum(), (logged * logged).sum()
    brier, brier_square, log, log_square = (float(total) / ranking.rows for total in sums)
    return {
        "brier": Loss(brier, brier_square, 1.0, ranking.rows),
        # Log loss has no ceiling, so take the surest score in the data as if it had been wrong.
        "log_loss": Loss(log, log_square, -math.log(max(least, _FLOOR)), ranking.rows),
    }


def guess_losses(doubt: float, share: float, rows: float) -> dict[str, Loss]:
    """The losses of a guess that is off by `doubt` in `share` of the rows, and exact in the rest."""
    costs = {"brier": doubt**2, "log_loss": -math.log(max(1 - doubt, _FLOOR))}
    return {name: Loss(share * cost, share * cost**2, cost, rows) for name, cost in costs.items()}
