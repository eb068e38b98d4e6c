"""How many independent rows each class is worth, when rows are weighted or clustered."""

from dataclasses import replace

import numpy as np
from scipy import special

from liftgate.statistics.influence import Pair, Side, row_values, sides_of
from liftgate.statistics.sample import Sample
from liftgate.statistics.tally import Counts, Floats, Mask, Tally, dot


def effective_sizes(sample: Sample, flags: Mask, counts: Counts, tally: Tally) -> tuple[float, float]:
    """The least that each class is worth for its flags, for ROC-AUC or for PR-AUC."""
    sides = sides_of(sample)
    families = row_values(sample, flags, tally, with_losses=False)
    shared = _shared_doubt(sides, families, counts) if sample.design.cluster is not None else 1.0
    sizes = [0.0, 0.0]
    for place, side in enumerate(sides):
        if side.rows:
            unseen = _unseen_weight(families["flags"][place], sides[1 - place], families["flags"][1 - place])
            sizes[place] = max(
                _worth(side, [pair[place] for pair in families.values()]) / shared / unseen, 1.0
            )
    return sizes[0], sizes[1]


def _unseen_weight(flags: Floats, other: Side, other_flags: Floats) -> float:
    """Where a class is all flagged or all unflagged, how much heavier a row of the other kind would be.

    Rows are often sampled by their score, so the other class shows it.
    """
    if other.design.mass is None or np.ptp(flags) or not other.rows or not np.ptp(other_flags):
        return 1.0
    weights = other.design.mass / (1 if other.design.count is None else other.design.count)
    return max(float(weights[other_flags != flags[0]].mean() / weights[other_flags == flags[0]].mean()), 1.0)


def _kish(side: Side) -> float:
    parts = side.units(np.ones(side.rows))
    return 1 / dot(parts, parts)


def _worth(side: Side, families: list[Floats]) -> float:
    as_rows = replace(side, design=replace(side.design, cluster=None))
    if_independent, if_alike = _kish(as_rows) / _copies(side, families[0]), _kish(side)
    sizes = []
    for values in families:
        centred = side.centred(values)
        parts = side.units(centred)
        squares = parts * parts
        if np.ptp(values) < 1e-12 or squares.sum() < 1e-24:
            continue
        size = float(np.average(centred * centred, weights=side.design.mass) / squares.sum())
        # A variance that rests on a few units is itself unsure, as Student's t allows for. But rows can be
        # no more alike than identical, so the allowance stops at one row for each cluster.
        freedom = max(squares.sum() ** 2 / dot(squares, squares), 1)
        sure = size * (special.ndtri(0.975) / special.stdtrit(freedom, 0.975)) ** 2
        sizes.append(max(sure, min(size, if_alike)))
    # Where all of a class is flagged alike, nothing shows how far a cluster's flags go together.
    if np.ptp(families[0]) == 0 or not sizes:
        sizes.append(if_alike)
    return float(min(if_independent, *sizes))


def _copies(side: Side, flags: Floats) -> int:
    """How many times over each cluster holds its rows. Copies are no new evidence, even by luck."""
    if side.design.cluster is None:
        return 1
    cells = np.bincount(2 * side.design.cluster + flags.astype(np.intp), side.design.count)
    return int(np.gcd.reduce(cells.astype(np.int64)))


def _shared_doubt(sides: tuple[Side, Side], families: dict[str, Pair], counts: Counts) -> float:
    """How much the variance grows because a cluster that is hard for one class is hard for the other too."""
    ratios = [1.0]
    if not all(side.rows for side in sides):
        return 1.0
    for name, pair in families.items():
        first, second = (side.units(side.centred(values)) for side, values in zip(sides, pair, strict=True))
        if name == "flags" and counts.tp and counts.fp:
            first, second = first * (counts.positives / counts.tp), second * (-counts.negatives / counts.fp)
        if (apart := dot(first, first) + dot(second, second)) > 1e-24:
            ratios.append(1 + 2 * dot(first, second) / apart)
    return max(ratios)
