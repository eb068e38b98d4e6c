"""Whether scores mean something else in a segment: the intercept and the slope of Cox (1958, Biometrika 45)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.levels import fit_log_odds, mid_shares, normal_scores
from liftgate.statistics.segments.symptoms import FEWEST_IN_GROUP, Grouped, Test

_LEAST_LOG_ODDS = math.log(1.5)
_LEAST_FLATTENING = 0.3


@dataclass(frozen=True, repr=False)
class Calibration:
    """The chance of a positive at each level of the scores. The groups are the negatives and the positives."""

    rows: Grouped
    levels: Places

    @cached_property
    def ranks(self) -> Floats:
        """Each level's normal score, where the classes count alike."""
        return normal_scores(mid_shares(self.rows.by_level(self.levels)).mean(axis=0))

    @cached_property
    def log_odds(self) -> Floats:
        negatives, positives = self.rows.by_level(self.levels)
        return fit_log_odds(self.ranks, positives, negatives)[0]

    @cached_property
    def summands(self) -> list[Floats]:
        """The question's third and fourth: each row's overlap weight, and that times its log odds.

        A row's overlap weight is the chance of the other class. Wherever the scores mean what they do overall, it
        makes the two classes' totals and scores alike (Li, Morgan and Zaslavsky 2018, JASA 113, 390–400).
        """
        log_odds = self.log_odds[self.levels]
        overlap = self.rows.weights * np.abs(self.rows.groups - special.expit(log_odds))
        return [overlap, overlap * log_odds]

    @cached_property
    def _heaviness(self) -> Floats:
        return self.rows.heaviness_of(self.summands[0])

    def log_odds_ratio(self, inside: Mask, least_z: float) -> float | None:
        """How far the log odds of a positive differ inside at the same score. None unless they clearly do."""
        change, z = self._change(inside, ~inside, of_slope=False)
        return change if z >= least_z and abs(change) >= _LEAST_LOG_ODDS else None

    def excess(self, sign: int) -> Test:
        """There are more positives than the scores say, or with a sign of −1 fewer."""

        def screen(inside: Floats, _outside: Floats) -> Floats:
            negatives, positives = inside[2]
            spread = (positives + negatives) / 2 * self._heaviness.sum()
            return np.asarray(sign * (positives - negatives) / np.sqrt(np.maximum(spread, 1e-9)))

        def confirm(inside: Mask, outside: Mask) -> float:
            change, z = self._change(inside, outside, of_slope=False)
            return z if sign * change >= _LEAST_LOG_ODDS else 0.0

        return Test(screen, confirm)

    def flattening(self) -> Test:
        """A higher score says less than it does elsewhere, whatever the share of positives."""
        overlap, weighted = self.summands
        log_odds = self.log_odds[self.levels]
        variance = np.average((log_odds - weighted.sum() / overlap.sum()) ** 2, weights=overlap) + 1e-9

        def screen(inside: Floats, _outside: Floats) -> Floats:
            totals = np.maximum(inside[2], 1e-9)
            negatives, positives = inside[3] / totals
            spread = variance * (self._heaviness[0] / totals[0] + self._heaviness[1] / totals[1])
            is_enough = np.minimum(*inside[0]) >= FEWEST_IN_GROUP * self.rows.heaviness.min()
            return np.where(is_enough, (negatives - positives) / np.sqrt(spread), 0)

        def confirm(inside: Mask, outside: Mask) -> float:
            change, z = self._change(inside, outside, of_slope=True)
            return z if -change >= _LEAST_FLATTENING else 0.0

        return Test(screen, confirm)

    def _change(self, inside: Mask, outside: Mask, of_slope: bool) -> tuple[float, float]:
        """How far the intercept or the slope differs inside, and the root of the deviance that this explains."""
        negatives, positives = np.hstack([self.rows.by_level(self.levels, own) for own in (outside, inside)])
        ranks, is_inside = np.tile(self.ranks, 2), np.repeat([0.0, 1.0], len(self.ranks))
        log_odds = np.tile(self.log_odds - self.log_odds.mean(), 2)
        shared, term = ([is_inside], log_odds) if of_slope else ([], np.ones(len(ranks)))
        fitted, _, without = fit_log_odds(ranks, positives, negatives, *shared)
        _, changes, with_term = fit_log_odds(ranks, positives, negatives, *shared, is_inside * term)

        chance = special.expit(fitted)
        information = (positives + negatives) * chance * (1 - chance) + 1e-12
        if of_slope:
            sides = zip(np.split(term, 2), np.split(information, 2), strict=True)
            term = np.concatenate([own - np.average(own, weights=weights) for own, weights in sides])
        leverage = term * (is_inside - np.average(is_inside, weights=information * term**2 + 1e-12))
        cells = self.levels + inside * len(self.ranks)
        influence = (self.rows.groups - chance[cells]) * leverage[cells] * (inside | outside)
        return float(changes[-1]), math.sqrt(max(without - with_term, 0) / self.rows.design_effect(influence))
