"""ROC, PR and gains curves, thinned to a size that does not grow with the data."""

import numpy as np

from liftgate.schemas.result import Curve
from liftgate.statistics.areas import areas_of
from liftgate.statistics.arrays import Floats, Places
from liftgate.statistics.assessment import Assessment
from liftgate.statistics.metrics.of_ranks import PR_AUC, ROC_AUC
from liftgate.statistics.tally import Steps, Tally, tally_scores

_GRID_POINTS = 90
_DOTS = 300


def curves_of(model: Assessment, rare_below: float) -> dict[str, Curve]:
    """The "roc" and "pr" curves, and "pr_negatives" where negatives are under this share. None without scores."""
    evidence, counts = model.evidence, model.evidence.counts
    if not (model.ranking and counts.positives and counts.negatives):
        return {}
    steps = _thinned(evidence.tally)
    curves = {
        "roc": _roc_curve(steps, ROC_AUC.value(evidence)),
        "pr": _pr_curve(steps, PR_AUC.value(evidence)),
    }
    if counts.negatives / counts.rows < min(rare_below, 0.5):
        of_negatives = tally_scores(model.ranking.reversed_classes())
        curves["pr_negatives"] = _pr_curve(_thinned(of_negatives), areas_of(of_negatives).pr)
    return curves


def _roc_curve(steps: Steps, area: float) -> Curve:
    # Each step is a corner and a rise, which slopes where positives and negatives tie.
    fp = np.column_stack([steps.fp - steps.tied, steps.fp]).ravel()
    tp = np.column_stack([steps.tp - steps.found, steps.tp]).ravel()
    return _curve(np.r_[0, fp / steps.bottom[1], 1], np.r_[0, tp / steps.bottom[0], 1], area)


def _pr_curve(steps: Steps, area: float) -> Curve:
    # A step's precision holds across all the recall that it adds, so the area drawn is average precision.
    recall = np.column_stack([steps.tp - steps.found, steps.tp]).ravel() / steps.bottom[0]
    return _curve(recall, np.repeat(steps.tp / (steps.tp + steps.fp), 2), area)


def _thinned(tally: Tally) -> Steps:
    """The steps on both sides of an even grid on each axis, so that no large jump is smoothed away."""
    # Just under each grid point, so that a step which is on one stays on its side however its weights were rounded.
    grid = np.linspace(0, 1 - 1e-12, _GRID_POINTS)
    lengths, by_tp, by_fp = zip(
        *tally.collect(_steps_before, grid * tally.positives, grid * tally.negatives), strict=True
    )
    places = np.arange(min(sum(lengths), 2 * _GRID_POINTS))
    if sum(lengths) > len(places):
        places = np.unique(np.concatenate([sum(by_tp), sum(by_fp), sum(by_fp) - 1]).clip(0, sum(lengths) - 1))
    return tally.take(places, np.array(lengths))


def _steps_before(steps: Steps, tp: Floats, fp: Floats) -> tuple[int, Places, Places]:
    return len(steps.tp), steps.tp.searchsorted(tp), steps.fp.searchsorted(fp)


def _curve(x: Floats, y: Floats, area: float) -> Curve:
    points = np.column_stack([x.round(4), y.round(5)])
    # Points that would fall on the same dot as the next are left out, but for the two ends.
    dots = np.round(points * np.array([_DOTS, _DOTS / max(float(points[:, 1].max()), 1e-9)]))
    points = points[np.r_[True, np.diff(dots[1:], axis=0).any(axis=1), True]]
    return Curve(x=points[:, 0].tolist(), y=points[:, 1].tolist(), area=area)


def gains_curve(roc: Curve, prevalence: float) -> Curve:
    """The share of positives found by the share of rows flagged, at every third point of the ROC curve."""
    keep = np.r_[0 : len(roc.x) - 1 : 1 if len(roc.x) < _GRID_POINTS else 3, -1]
    fpr, tpr = np.take(roc.x, keep), np.take(roc.y, keep)
    return _curve(
        prevalence * tpr + (1 - prevalence) * fpr, tpr, prevalence / 2 + (1 - prevalence) * roc.area
    )
