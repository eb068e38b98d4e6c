"""ROC-AUC and PR-AUC, with their padded Beta intervals.

Clopper–Pearson bounds a share by adding one miss that the sample might have been lucky not to draw. These
intervals do the same for an area: the low end adds a positive below every score and a negative above every score,
and the high end the reverse. The padded area m and its variance v then fix a Beta distribution, whose quantile is
the end. With many rows the padding fades, and the normal interval is left.

The method is liftgate's own. Its error rates are those in docs/simulation.md.
"""

import math
from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats, dot
from liftgate.statistics.intervals import Interval, beta_quantile
from liftgate.statistics.tally import Steps, Tally


class Areas(NamedTuple):
    roc: float
    pr: float


class Uncertainty(NamedTuple):
    interval: Interval
    standard_error: float | None


def _padding(tally: Tally) -> tuple[float, float]:
    """The weights of the made-up positive and negative: a whole row for a scarce class, a third for a
    plentiful one. Less than this breaks the 5% promise in simulation; more only costs power."""
    prevalence = tally.positives / (tally.positives + tally.negatives)
    return 1 - prevalence * 2 / 3, 1 / 3 + prevalence * 2 / 3


def areas_of(tally: Tally) -> Areas:
    """ROC-AUC and average precision.

    ROC-AUC is P(positive > negative) + ½ P(tie), from Hanley and McNeil (1982), Radiology 143, 29–36. Average
    precision is Σ Δrecall · precision, with tied scores as one step, as in scikit-learn. A trapezoid under the PR
    curve would reward a constant score.
    """
    outscored, precision = map(math.fsum, zip(*tally.collect(_area_sums), strict=True))
    return Areas(1 - outscored / (tally.positives * tally.negatives), precision / tally.positives)


def _area_sums(steps: Steps) -> tuple[float, float]:
    found, tp, fp, tied = steps[:4]
    return dot(found, fp) - dot(found, tied) / 2, dot(found, tp / (tp + fp))


def _placement_spreads(steps: Steps, positives: float, negatives: float, area: float) -> tuple[float, float]:
    """For each class, the sum of the squared distances of its placement values from the area."""
    found, tp, fp, tied = steps[:4]
    above, reached = fp - tied, np.concatenate(([steps.top[1]], fp))
    of_positives = (1 - area) - (above + tied / 2) / negatives
    of_between = (tp - found) / positives - area
    of_tied = of_between + found / (2 * positives)
    below_all = (steps.bottom[1] - reached[-1]) * (steps.bottom[0] / positives - area) ** 2
    return (
        dot(found, of_positives, of_positives),
        dot(above - reached[:-1], of_between, of_between) + dot(tied, of_tied, of_tied) + below_all,
    )


def roc_auc_uncertainty(tally: Tally, area: float, tail: float) -> Uncertainty:
    """ROC-AUC's interval, and its standard error where each class has the two rows that it needs.

    The variance is S₁/P + S₀/N, where S is the sample variance of a class's placement values (DeLong, DeLong and
    Clarke-Pearson 1988, Biometrics 44, 837–845). The made-up rows lose every pair, so padding by weights a and b
    shrinks the area by P/(P + a) · N/(N + b).
    """
    sizes = (tally.positives, tally.negatives)
    spreads = [
        max(math.fsum(side), 0) for side in zip(*tally.collect(_placement_spreads, *sizes, area), strict=True)
    ]
    pads = _padding(tally)
    kept = [size / (size + pad) for size, pad in zip(sizes, pads, strict=True)]

    def low_end(area: float) -> float:
        variance = 0.0
        for size, spread, pad, own, other in zip(sizes, spreads, pads, kept, kept[::-1], strict=True):
            padded_spread = other**2 * (spread + pad * own * area**2)
            variance += padded_spread / ((size + pad) * (size + pad + 1))
        return beta_quantile(area * kept[0] * kept[1], variance, tail)

    interval = low_end(area), 1 - low_end(1 - area)
    if min(sizes) < 2:
        return Uncertainty(interval, None)
    variance = sum(spread / (size * (size - 1)) for spread, size in zip(spreads, sizes, strict=True))
    return Uncertainty(interval, math.sqrt(variance))


def pr_auc_interval(tally: Tally, prevalence: float, tail: float) -> Interval:
    """Average precision's interval at this prevalence, however many rows of each class the tally holds.

    The variance is that of the padded rows' influence values, which `precision_influence` defines.
    """
    positive, negative = _padding(tally)
    sizes = tally.positives + positive, tally.negatives + negative
    # Padding must not shift the class balance, on which precision depends.
    weight = ((1 - prevalence) / sizes[1]) / (prevalence / sizes[0])
    with_bad_row, with_good_row = zip(*tally.collect(_padded_sums, positive, negative, weight), strict=True)
    made_up = np.array([(positive, *sizes), (positive, positive, 0)])[:, :, None]
    last, first = (_precision_sums(found, tp, fp, weight) for found, tp, fp in made_up)
    return (
        beta_quantile(*_precision_moments([*with_bad_row, last], *sizes, weight), tail),
        beta_quantile(*_precision_moments([first, *with_good_row], *sizes, weight), 1 - tail),
    )


class _Sums(NamedTuple):
    """One batch's part in average precision and its variance, as if no batch lay below it."""

    found: float
    precision: float
    of_positives: float
    of_positives_squared: float
    of_negatives: float
    of_negatives_squared: float
    gain: float
    loss: float
    """What the batch adds to the values of all rows above it."""


def _padded_sums(steps: Steps, positive: float, negative: float, weight: float) -> tuple[_Sums, _Sums]:
    """The sums under a made-up negative, and under a made-up positive."""
    found, tp, fp = steps.found[::-1], steps.tp[::-1], steps.fp[::-1]
    return _precision_sums(found, tp, fp + negative, weight), _precision_sums(
        found, tp + positive, fp, weight
    )


def _precision_sums(found: Floats, tp: Floats, fp: Floats, weight: float) -> _Sums:
    """From how much one more row at each step would move the area. The steps run from the bottom up."""
    if not len(found):
        return _Sums(*[0.0] * 8)
    flagged = tp + weight * fp
    precision, share = tp / flagged, found / flagged
    step_loss = share * precision
    # A row counts in the precision of its own step and of every step below it.
    gain, loss = share.cumsum(), step_loss.cumsum()
    of_positive = gain - loss + precision
    return _Sums(
        float(found.sum()),
        dot(found, precision),
        dot(found, of_positive),
        dot(found, of_positive, of_positive),
        # The negatives' sums, taken by parts so that their running count is all that is needed.
        dot(fp, step_loss),
        dot(fp, step_loss, 2 * loss - step_loss),
        gain[-1] - loss[-1],
        loss[-1],
    )


def _precision_moments(
    batches: list[_Sums], positives: float, negatives: float, weight: float
) -> tuple[float, float]:
    """Average precision and its variance."""
    area = gain = loss = ours = ours_squared = theirs = theirs_squared = 0.0
    for one in reversed(batches):
        area += one.precision
        ours += one.of_positives + gain * one.found
        ours_squared += one.of_positives_squared + gain * (2 * one.of_positives + gain * one.found)
        theirs += one.of_negatives
        theirs_squared += one.of_negatives_squared + 2 * loss * one.of_negatives
        gain, loss = gain + one.gain, loss + one.loss

    def variance(total: float, squares: float, size: float) -> float:
        return (squares - total**2 / size) * size / (size + 1) / positives**2

    of_negatives = weight**2 * variance(theirs, theirs_squared, negatives)
    return area / positives, variance(ours, ours_squared, positives) + of_negatives
