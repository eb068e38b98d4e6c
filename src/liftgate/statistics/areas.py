"""ROC-AUC and PR-AUC, with their intervals.

Clopper-Pearson bounds a share by adding one miss that the sample might have been lucky not to draw.
These intervals do the same for an area: the low end adds a positive below every score and a negative
above every score, the high end the reverse. The padded area and its variance then fix a Beta
distribution, whose quantile is the end. With many rows the padding fades and the usual interval is left.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from liftgate.statistics.intervals import Interval, beta_quantile
from liftgate.statistics.tally import Floats, Tally, dot

_Steps = tuple[Floats, Floats, Floats]
_BLOCK = 1 << 14  # Steps whose working arrays fit the cache together.


def _padding(tally: Tally) -> tuple[float, float]:
    """The weights of the made-up positive and negative: a whole row for a scarce class, a third for a
    plentiful one. Less than this breaks the 5% promise in simulation; more only costs power."""
    prevalence = tally.positives / (tally.positives + tally.negatives)
    return 1 - prevalence * 2 / 3, 1 / 3 + prevalence * 2 / 3


def roc_auc(tally: Tally) -> float:
    """The chance that a positive outscores a negative, with a tie as half."""
    outscored = dot(tally.found, tally.fp) - dot(tally.found, tally.tied) / 2
    return 1 - outscored / (tally.positives * tally.negatives)


def _placement_spreads(tally: Tally, area: float) -> tuple[float, float]:
    """For each class, the squared distances from the area of its rows' shares of pairs won."""
    above = tally.fp - tally.tied
    of_positives = (1 - area) - (above + tally.tied / 2) / tally.negatives
    between = above - np.concatenate([[0.0], tally.fp[:-1]])
    of_between = (tally.tp - tally.found) / tally.positives - area
    of_tied = of_between + tally.found / (2 * tally.positives)
    below_all = (tally.negatives - tally.fp[-1]) * (1 - area) ** 2
    return (
        dot(tally.found, of_positives, of_positives),
        dot(between, of_between, of_between) + dot(tally.tied, of_tied, of_tied) + below_all,
    )


def roc_auc_spread(tally: Tally, tail: float) -> tuple[Interval, float | None]:
    """The interval, and DeLong's standard error where each class has the two rows that it needs."""
    area = roc_auc(tally)
    sizes = (tally.positives, tally.negatives)
    spreads = _placement_spreads(tally, area)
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
        return interval, None
    return interval, math.sqrt(sum(s / (n * (n - 1)) for s, n in zip(spreads, sizes, strict=True)))


def pr_auc(tally: Tally) -> float:
    """Average precision, with tied scores as one step. A trapezoid would reward a constant score."""
    return dot(tally.found, tally.tp / (tally.tp + tally.fp)) / tally.positives


def pr_auc_interval(tally: Tally, prevalence: float, tail: float) -> Interval:
    """The interval at this prevalence, however many rows of each class the tally holds."""
    positive, negative = _padding(tally)
    sizes = tally.positives + positive, tally.negatives + negative
    # Padding must not shift the class balance, on which precision depends.
    weight = ((1 - prevalence) / sizes[1]) / (prevalence / sizes[0])

    def steps(extra_tp: float, extra_fp: float, made_up: tuple[float, float, float]) -> Iterator[_Steps]:
        """The tally in blocks from the bottom up, with the made-up positive's step at the end where it falls."""
        for start in range(0, len(tally.tp), _BLOCK):
            found, tp, fp = (
                column[::-1][start : start + _BLOCK] for column in (tally.found, tally.tp, tally.fp)
            )
            block = [found, tp + extra_tp, fp + extra_fp]
            if start == 0 and extra_fp:
                block = [np.concatenate([[first], rest]) for first, rest in zip(made_up, block, strict=True)]
            if start + _BLOCK >= len(tally.tp) and extra_tp:
                block = [np.concatenate([rest, [last]]) for last, rest in zip(made_up, block, strict=True)]
            yield block[0], block[1], block[2]

    worst, best = steps(0, negative, (positive, *sizes)), steps(positive, 0, (positive, positive, 0))
    return (
        beta_quantile(*_precision_moments(worst, *sizes, weight), tail),
        beta_quantile(*_precision_moments(best, *sizes, weight), 1 - tail),
    )


def _precision_moments(
    from_bottom: Iterable[_Steps], positives: float, negatives: float, weight: float
) -> tuple[float, float]:
    """Average precision and its variance, from how much one more row at each step would move it."""
    sums = np.zeros(5)
    gain = loss = np.zeros(1)
    for found, tp, fp in from_bottom:
        flagged = tp + weight * fp
        precision = tp / flagged
        share = found / flagged
        step_loss = share * precision
        # A row counts in the precision of its own step and of every step below it.
        gain = np.cumsum(share) + gain[-1]
        loss = np.cumsum(step_loss) + loss[-1]
        of_positive = gain - loss + precision
        sums += (
            dot(found, precision),
            dot(found, of_positive),
            dot(found, of_positive, of_positive),
            # The negatives' sums, taken by parts so that their running count is all that is needed.
            dot(fp, step_loss),
            dot(fp, step_loss, 2 * loss - step_loss),
        )

    def variance(total: float, squares: float, size: float) -> float:
        return (squares - total**2 / size) * size / (size + 1) / positives**2

    of_positives, of_negatives = variance(sums[1], sums[2], positives), variance(sums[3], sums[4], negatives)
    return sums[0] / positives, of_positives + weight**2 * of_negatives
