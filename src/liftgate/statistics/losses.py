"""Brier score and log loss, for scores that are probabilities."""

import math
from dataclasses import dataclass

import numpy as np

from liftgate.statistics.intervals import Interval, beta_quantile
from liftgate.statistics.tally import Floats, Ranking, dot

# scikit-learn's floor under a probability, which keeps one sure mistake from making log loss infinite.
_FLOOR = float(np.finfo(float).eps)
_BLOCK = 1 << 15


@dataclass(frozen=True)
class Loss:
    """A loss over rows: its mean, its mean square, and the most that one row could cost."""

    mean: float
    mean_square: float
    worst: float


def loss_interval(loss: Loss, rows: float, tail: float) -> Interval:
    """Each end adds one row that the sample may have missed: a perfect one, or the worst one."""

    def end(extra: int, level: float) -> float:
        mean = (rows * loss.mean / loss.worst + extra) / (rows + 1)
        square = (rows * loss.mean_square / loss.worst**2 + extra) / (rows + 1)
        return loss.worst * beta_quantile(mean, (square - mean**2) / (rows + 2), level)

    return end(0, tail), end(1, 1 - tail)


def row_losses(scores: Floats, is_positive: bool) -> dict[str, Floats]:
    scores = scores.astype(float, copy=False)
    right, wrong = (scores, 1 - scores) if is_positive else (1 - scores, scores)
    surprise = np.maximum(right, _FLOOR)
    return {"brier": wrong * wrong, "log_loss": np.negative(np.log(surprise, out=surprise), out=surprise)}


def probability_losses(ranking: Ranking) -> dict[str, Loss]:
    sums = {"brier": np.zeros(2), "log_loss": np.zeros(2)}
    least = 0.5
    for side, scores in enumerate(ranking.sides):
        for start in range(0, len(scores), _BLOCK):
            block = slice(start, start + _BLOCK)
            least = min(least, float(scores[block][0]), 1 - float(scores[block][-1]))
            for name, losses in row_losses(scores[block], side == 0).items():
                weighted = losses if ranking.weights is None else losses * ranking.weights[side][block]
                sums[name] += weighted.sum(), dot(weighted, losses)
    # Log loss has no ceiling, so take the surest score in the data as if it had been wrong.
    worst = {"brier": 1.0, "log_loss": -math.log(max(least, _FLOOR))}
    return {
        name: Loss(mean / ranking.rows, square / ranking.rows, worst[name])
        for name, (mean, square) in sums.items()
    }


def guess_losses(doubt: float, share: float) -> dict[str, Loss]:
    """The losses of a guess that is off by `doubt` in `share` of the rows, and exact in the rest."""
    costs = {"brier": doubt**2, "log_loss": -math.log(max(1 - doubt, _FLOOR))}
    return {name: Loss(share * cost, share * cost**2, cost) for name, cost in costs.items()}
