"""How well one column alone predicts the label."""

import numpy as np

from liftgate.statistics.arrays import Mask, Places
from liftgate.statistics.features import Feature, codes_of, edges_of
from liftgate.statistics.levels import area_of

_BINS = 20
_FEWEST_OF_A_CLASS = 20


def area_alone(feature: Feature, classes: list[Mask], is_first_half: Mask) -> float:
    """The ROC-AUC of guessing a class by the column's value, learned on one half of the rows and tried on the other.

    With many classes it is their mean. NaN if no class has enough rows.
    """
    enough = [mask for mask in classes if min(mask.sum(), (~mask).sum()) >= _FEWEST_OF_A_CLASS]
    if not enough:
        return np.nan
    codes = _codes(feature, enough)
    size = int(codes.max()) + 1
    areas = []
    for is_positive in enough:
        counts = np.bincount((2 * is_first_half + is_positive) * size + codes, minlength=4 * size).reshape(
            2, 2, size
        )
        for learned, tried in (counts, counts[::-1]):
            chance = (learned[1] + is_positive.mean()) / (learned.sum(axis=0) + 1)
            _, level = np.unique(chance, return_inverse=True)
            areas.append(area_of(np.array([np.bincount(level, own) for own in tried])))
    return float(np.mean(areas))


def _codes(feature: Feature, classes: list[Mask]) -> Places:
    values = feature.values()
    if feature.is_category:
        return np.asarray(values + 1, np.intp)
    # A rare class gets edges of its own. They are never shown, so they may lie anywhere.
    parts = [values, *(values[mask] for mask in (classes[0], ~classes[0]))]
    bins = _BINS if len(classes) == 1 else max(_BINS, 3 * len(classes))
    edges = [edges_of("number", np.sort(part), bins, 1) for part in parts]
    return codes_of(values, np.unique(np.concatenate(edges)))
