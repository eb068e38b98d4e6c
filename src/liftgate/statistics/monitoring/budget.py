"""Sharing one yearly chance of a false alarm among everything that is watched (Bonferroni)."""

from collections.abc import Sequence

import numpy as np

from liftgate.statistics.arrays import Floats, Mask

YEARLY_CHANCE = 0.05
# Ranking on all the rows shows a small general fall soonest, so it gets half. A slice that breaks falls far.
# A fifth is held back, since with wobble and many slices at once each series errs a little more than its share.
_SHARES = np.array([0.5, 0.15, 0.15])
LEADING, OVERALL, PART = range(3)
"""The tiers of series: the first figure of all the rows, their other figures, and those of slices and classes."""
# Longer periods keep the threshold of months, since so few of them tell little about their noise.
_FEWEST_PERIODS_A_YEAR = 12


def chances(has_rows: Mask, tiers: Sequence[int], days: Floats) -> Floats:
    """The chance of a false alarm that each series may take in each period.

    Only the series that have been seen by then count, so a new slice does not change an earlier decision.

    Parameters
    ----------
    has_rows
        By period and series.
    tiers
        Each series' tier.
    days
        Each period's length.
    """
    tier, is_seen = np.asarray(tiers), np.logical_or.accumulate(has_rows)
    sharing = np.column_stack([is_seen[:, tier == one].sum(axis=1) for one in range(len(_SHARES))])
    periods_a_year = np.maximum(365 / days, _FEWEST_PERIODS_A_YEAR)
    each = YEARLY_CHANCE * _SHARES / np.maximum(sharing, 1) / periods_a_year[:, None]
    return np.asarray(each[:, tier])
