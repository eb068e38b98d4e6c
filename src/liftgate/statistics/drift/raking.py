"""Weights that give some rows the mix of others (Deming and Stephan 1940, Annals of Mathematical Statistics 11)."""

from collections.abc import Sequence

import numpy as np

from liftgate.statistics.arrays import Floats, Places

_MOST_ROUNDS = 30
_NEAR_ENOUGH = 0.002
_MOST_UNMATCHED = 0.03


def raked(weights: Floats, margins: Sequence[tuple[Places, Floats]]) -> Floats | None:
    """Weights under which each column's bins have their target shares. None if too few rows are like the target's.

    Each margin is the rows' bins in one column, and each bin's target share.
    """
    weights = weights / weights.sum()
    for _ in range(_MOST_ROUNDS):
        furthest = 0.0
        for codes, target in margins:
            shares = np.bincount(codes, weights, len(target))
            reachable = np.where(shares > 0, target, 0)
            if reachable.sum() < 1 - _MOST_UNMATCHED:
                return None
            reachable /= reachable.sum()
            furthest = max(furthest, float(np.abs(shares - reachable).sum()) / 2)
            weights = weights * (reachable / np.where(shares > 0, shares, 1))[codes]
        if furthest < _NEAR_ENOUGH:
            break
    return weights * len(weights) if furthest < _MOST_UNMATCHED else None
