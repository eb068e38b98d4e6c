"""ROC and PR curves thinned to a size that does not grow with the data, and which of them leads."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from liftgate.schemas.result import Curve
from liftgate.statistics.tally import Counts, Floats, Tally
from liftgate.text import rough_percent

_MARKS = 90
_DOTS = 300


def leading_curve(counts: Counts, pr_below: float) -> tuple[Literal["roc", "pr"], str]:
    rarer = min(counts.positives, counts.negatives) / counts.rows
    if rarer >= pr_below:
        return "roc", (
            f"The ROC curve leads because neither class is rare: the smaller is {rough_percent(rarer)} of "
            f"rows, not under {rough_percent(pr_below)}."
        )
    kind = "positives" if counts.positives <= counts.negatives else "negatives"
    return "pr", (
        f"The precision-recall curve leads because {kind} are only {rough_percent(rarer)} of rows, under "
        f"{rough_percent(pr_below)}. With so rare a class, a ROC curve can look good while most of the "
        "rows picked for that class are wrong."
    )


def roc_curve(tally: Tally, area: float) -> Curve:
    steps = _kept_steps(tally)
    # Each step is a corner and a rise, which slopes where positives and negatives tie.
    fp = np.column_stack([tally.fp[steps] - tally.tied[steps], tally.fp[steps]]).ravel()
    tp = np.column_stack([tally.tp[steps] - tally.found[steps], tally.tp[steps]]).ravel()
    return _curve(np.r_[0, fp / tally.negatives, 1], np.r_[0, tp / tally.positives, 1], area)


def pr_curve(tally: Tally, area: float) -> Curve:
    steps = _kept_steps(tally)
    tp = tally.tp[steps]
    # A step's precision holds across all the recall that it adds, so the area drawn is average precision.
    recall = np.column_stack([tp - tally.found[steps], tp]).ravel() / tally.positives
    return _curve(recall, np.repeat(tp / (tp + tally.fp[steps]), 2), area)


def _kept_steps(tally: Tally) -> NDArray[np.intp]:
    """The steps on both sides of even marks along each axis, so that no large jump is smoothed away."""
    if len(tally.tp) <= 2 * _MARKS:
        return np.arange(len(tally.tp))
    marks = np.linspace(0, 1, _MARKS)
    by_fp = np.searchsorted(tally.fp, marks * tally.negatives)
    places = [np.searchsorted(tally.tp, marks * tally.positives), by_fp, by_fp - 1]
    return np.unique(np.concatenate(places).clip(0, len(tally.tp) - 1))


def _curve(x: Floats, y: Floats, area: float) -> Curve:
    points = np.column_stack([x.round(4), y.round(5)])
    # Points that would fall on the same dot as the next are left out, but for the two ends.
    dots = np.round(points * [_DOTS, _DOTS / max(points[:, 1].max(), 1e-9)])
    points = points[np.r_[True, np.diff(dots[1:], axis=0).any(axis=1), True]]
    return Curve(x=points[:, 0].tolist(), y=points[:, 1].tolist(), area=area)


def gains_curve(roc: Curve, prevalence: float) -> Curve:
    """The share of positives found by the share of rows flagged, at every third point of the ROC curve."""
    keep = np.r_[0 : len(roc.x) - 1 : 1 if len(roc.x) < _MARKS else 3, -1]
    fpr, tpr = np.take(roc.x, keep), np.take(roc.y, keep)
    return _curve(
        prevalence * tpr + (1 - prevalence) * fpr, tpr, prevalence / 2 + (1 - prevalence) * roc.area
    )
