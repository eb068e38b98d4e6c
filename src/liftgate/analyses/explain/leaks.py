"""Columns that give the label away."""

import numpy as np

from liftgate.analyses.explain.labelled import Labelled
from liftgate.schemas.findings import warning
from liftgate.schemas.result import Finding
from liftgate.statistics.leaks import area_alone
from liftgate.text import number, quoted

_ALMOST_PERFECT = 0.98
_MOST_CLASSES = 30
_SHARE_OF_A_SEARCH = 0.2


def leaks_of(rows: Labelled) -> dict[str, Finding]:
    """A finding on each such column, by its name."""
    tried = rows.to_search(_SHARE_OF_A_SEARCH)
    classes, clusters = rows.classes[tried], rows.sample.design.cluster
    commonest = np.argsort(-np.bincount(classes))[:_MOST_CLASSES] if rows.performance.is_multiclass else [1]
    # A cluster stays in one half, or a column that merely tells clusters apart would seem to know their labels.
    units = np.arange(len(tried)) if clusters is None else clusters[tried]
    is_first_half = (np.random.default_rng(0).random(units.max() + 1) < 0.5)[units]
    masks = [classes == one for one in commonest]
    areas = {name: area_alone(one.take(tried), masks, is_first_half) for name, one in rows.features.items()}
    return {
        name: warning(
            "likely_leak",
            f"{quoted(name)} is likely a leak: it alone predicts the label, with a ROC-AUC of {number(area)}.",
            "If it is known only after the outcome, keep it out of the model.",
        )
        for name, area in areas.items()
        if area >= _ALMOST_PERFECT
    }
