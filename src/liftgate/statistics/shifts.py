"""Whether two runs' scores or class balance differ by more than chance. Each run is known only by a summary."""

import math

import numpy as np

from liftgate.schemas.result import ScoreSketch
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.ranking import Ranking

_QUANTILES = 50
# A move must be both beyond chance and large, or a daily report would cry wolf on small and on huge inputs alike.
_TAIL = 0.005
_LEAST_ODDS_RATIO = 1.25
_LEAST_DISTANCE = 0.1


def sketch(ranking: Ranking) -> ScoreSketch:
    """The scores' cumulative distribution, to within 2% of rows."""
    places = [np.linspace(0, size - 1, _QUANTILES + 1).astype(int) for size in ranking.sizes]
    thresholds = np.union1d(ranking.scores_at(places), [ranking.least, ranking.most])
    counts = ranking.count_along(thresholds, "right")
    return ScoreSketch(
        scores=thresholds.tolist(),
        shares=np.round(counts.unflagged / ranking.rows, 6).tolist(),
        positives=np.round(counts.fn / ranking.rows, 9).tolist(),
    )


def score_shift(then: ScoreSketch, now: ScoreSketch, rows: tuple[int, int]) -> float | None:
    """The Kolmogorov–Smirnov distance between two runs' scores, if they have moved.

    By chance it exceeds √(−ln(p) / 2 · (1/m + 1/n)) with a probability of p (Smirnov 1939).
    """
    thresholds = np.union1d(then.scores, now.scores)
    before, after = (
        np.r_[0, s.shares][np.searchsorted(s.scores, thresholds, side="right")] for s in (then, now)
    )
    distance = float(np.abs(before - after).max())
    by_chance = math.sqrt(-math.log(_TAIL) / 2 * (1 / rows[0] + 1 / rows[1])) + 1 / _QUANTILES
    return distance if distance > max(by_chance, _LEAST_DISTANCE) else None


def prevalence_moved(then: tuple[int, int], now: tuple[int, int]) -> bool:
    """Whether the odds of a positive differ by a quarter, with Clopper–Pearson intervals that do not overlap.

    Each run is given as its positives and its rows.
    """
    (few, of_few), (many, of_many) = sorted((then, now), key=lambda run: run[0] / run[1])
    is_large = many * (of_few - few) >= _LEAST_ODDS_RATIO * few * (of_many - many)
    return (
        is_large and clopper_pearson(few, of_few, 5 * _TAIL)[1] < clopper_pearson(many, of_many, 5 * _TAIL)[0]
    )
