"""Deterministic intervals. `tail` is the chance that each end may leave out: 0.025 for a 95% interval."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy import special

from liftgate.statistics.tally import Counts, Floats

Interval = tuple[float, float]
Formula = Callable[[Counts], Floats]


def clopper_pearson(hits: float, total: float, tail: float) -> Interval:
    misses = total - hits
    low = special.betaincinv(hits, misses + 1, tail) if hits else 0.0
    high = special.betainccinv(hits + 1, misses, tail) if misses else 1.0
    return float(low), float(high)


def beta_quantile(mean: float, variance: float, level: float) -> float:
    """A quantile of the Beta distribution with this mean and variance.

    For a plain share with one made-up row against it, this is an end of the Clopper-Pearson interval.
    """
    if not 0 < mean < 1 or variance <= 0:
        return min(max(mean, 0.0), 1.0)
    size = max(mean * (1 - mean) / variance - 1, 1e-3)
    return float(special.betaincinv(mean * size, (1 - mean) * size, level))


# A melded interval is a quantile of a metric whose two rates are drawn from their Clopper-Pearson Beta
# distributions. Written as functions of two normal scores, the rates are integrated along diagonals of
# that plane. Each metric rises along a diagonal and crosses a given value smoothly from one diagonal to
# the next, whichever rate is the less certain, so a few diagonals give five digits for any metric.
_STEP = 0.0125
_REACH = 600
_ALONG = np.arange(-340, 201)
_ACROSS = np.arange(-9, 10)[:, None] * 28
_ALONG_SCORES = _ALONG * _STEP * np.sqrt(2)
_WEIGHTS = special.softmax(-((_ACROSS[:, 0] * _STEP) ** 2))
_DEGREE = 27
_BASIS = chebyshev.chebvander(np.linspace(-1, 1, 2 * _REACH + 1), _DEGREE)


def melded(formula: Formula, counts: Counts, tail: float, higher_is_better: bool = True) -> Interval:
    """The melded Clopper-Pearson interval of a metric that improves with recall and with specificity."""
    sign = 1 if higher_is_better else -1
    mirror = Counts(counts.fn, counts.tp, counts.tn, counts.fp)
    worst = _pessimistic_tables(counts)
    fn, tp, tn, fp = _pessimistic_tables(mirror)
    with np.errstate(divide="ignore", invalid="ignore"):
        bad = sign * _lower_quantile(sign * formula(worst), tail)
        good = -sign * _lower_quantile(-sign * formula(Counts(tp, fn, fp, tn)), tail)
    return (bad, good) if higher_is_better else (good, bad)


@lru_cache(maxsize=4)
def _pessimistic_tables(counts: Counts) -> Counts:
    """Confusion matrices over the grid, with recall and specificity each doubted by one more miss."""
    tp, fn = _split(counts.tp, counts.fn)[:, _REACH + _ALONG + _ACROSS]
    tn, fp = _split(counts.tn, counts.fp)[:, _REACH + _ALONG - _ACROSS]
    return Counts(tp, fn, fp, tn)


def _split(hits: float, misses: float) -> Floats:
    """Hits and misses at each normal score of the grid, for a rate from Beta(hits, misses + 1)."""
    if hits == 0:
        logits = np.full(len(_BASIS), -np.inf)
    elif hits <= misses:
        logits = _beta_logits(hits, misses + 1)
    else:
        # Floats resolve a rate near 0 far better than one near 1.
        logits = -_beta_logits(misses + 1, hits)[::-1]
    return np.asarray((hits + misses) * special.expit(np.stack([logits, -logits])))


def _beta_logits(a: float, b: float) -> Floats:
    """Beta quantiles on the logit scale, where they are smooth enough to interpolate from a few."""

    def exact(places: Any) -> Any:
        beyond = special.ndtr(-np.abs(places) * _REACH * _STEP)
        lower = places < 0
        ends = special.betaincinv(a, b, beyond[lower]), special.betainccinv(a, b, beyond[~lower])
        return special.logit(np.concatenate(ends))

    return np.asarray(_BASIS @ chebyshev.chebinterpolate(exact, _DEGREE))


def _lower_quantile(values: Floats, tail: float) -> float:
    middle = values[len(values) // 2]
    if not middle[0] < middle[-1]:
        return float(middle[0])
    # Interpolation is nearly exact on scales that straighten the lines: a ratio grows exponentially.
    straight = np.arcsinh(values)
    marks = straight[len(values) // 2]
    crossings = np.stack([np.interp(marks, diagonal, _ALONG_SCORES) for diagonal in straight])
    reached = special.ndtri(np.minimum(_WEIGHTS @ special.ndtr(crossings), 1 - 1e-12))
    return float(np.sinh(np.interp(special.ndtri(tail), reached, marks)))
