"""Scores as a hundred or so levels, on which ranks and calibration are quick to work out."""

import numpy as np
from scipy import special

from liftgate.statistics.arrays import Floats, Mask, Places

_LEVELS_OF_A_CLASS = 64
_KNOTS = np.array([-1.2, -0.4, 0.4, 1.2])
# The curve is straight unless the rows show a bend. The others only keep a perfect separation finite.
_RIDGE_ON_BENDS, _RIDGE = 2.0, 1e-3
_MOST_STEPS = 50


def levels_of(scores: Floats, is_positive: Mask) -> Places:
    """Each row's level. Both classes are cut evenly, so that a rare one is seen as finely as the other."""
    shares = np.arange(1, _LEVELS_OF_A_CLASS) / _LEVELS_OF_A_CLASS
    by_class = [np.sort(scores[mask]) for mask in (is_positive, ~is_positive) if mask.any()]
    cuts = np.unique(np.concatenate([own[(shares * len(own)).astype(int)] for own in by_class]))
    # A tie that is heavy enough to be a cut is a level by itself.
    codes = cuts.searchsorted(scores) + cuts.searchsorted(scores, "right")
    sizes = np.bincount(codes)
    starts_level = (sizes > 0) & ((np.arange(len(sizes)) % 2 == 1) | (np.append(0, sizes[:-1]) != 1))
    return np.asarray(np.maximum(np.cumsum(starts_level) - 1, 0)[codes])


def mid_shares(counts: Floats) -> Floats:
    """Along the last axis, the share of the total that lies under each level, with its own as half."""
    total = np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return np.asarray((np.cumsum(counts, axis=-1) - counts / 2) / total)


def normal_scores(shares: Floats) -> Floats:
    """Ranks on the scale of a standard normal (van der Waerden 1952), which bounds the pull of any one row."""
    return np.asarray(special.ndtri(np.clip(shares, 1e-3, 1 - 1e-3)))


def area_of(counts: Floats) -> float:
    """ROC-AUC from the negatives and then the positives at each level. NaN without both."""
    if not counts.sum(axis=1).all():
        return np.nan
    return float(np.average(mid_shares(counts[0]), weights=counts[1]))


def fit_log_odds(
    ranks: Floats, positives: Floats, negatives: Floats, *covariates: Floats
) -> tuple[Floats, Floats, float]:
    """A logistic regression on a linear spline in `ranks`, which are normal scores, and on any `covariates`.

    Returns each cell's log odds, the covariates' coefficients, and the penalised deviance.
    """
    bends = np.abs(ranks[:, None] - _KNOTS)
    design = np.column_stack([np.ones(len(ranks)), ranks, bends, *covariates])
    ridge = np.array([_RIDGE] * 2 + [_RIDGE_ON_BENDS] * len(_KNOTS) + [_RIDGE] * len(covariates))

    def deviance(slopes: Floats) -> float:
        odds = np.einsum("ij,j", design, slopes)
        fit = (positives * special.log_expit(odds) + negatives * special.log_expit(-odds)).sum()
        return float((ridge * slopes**2).sum() - 2 * fit)

    slopes, rows = np.zeros(design.shape[1]), positives + negatives
    slopes[0] = np.log((positives.sum() + 0.5) / (negatives.sum() + 0.5))
    least = deviance(slopes)
    for _ in range(_MOST_STEPS):
        chance = special.expit(np.einsum("ij,j", design, slopes))
        gradient = np.einsum("ij,i", design, positives - rows * chance) - ridge * slopes
        curvature = np.einsum("ij,ik", design * (rows * chance * (1 - chance))[:, None], design)
        step = np.linalg.solve(curvature + np.diag(ridge), gradient)
        # Newton's full step can overshoot where the classes are nearly apart.
        while (found := deviance(slopes + step)) > least + 1e-9:
            step /= 2
        slopes, gain, least = slopes + step, least - found, found
        if gain < 1e-5:
            break
    return np.einsum("ij,j", design, slopes), slopes[2 + len(_KNOTS) :], least
