"""Series side by side with their empty periods squeezed out, and the test between two runs of their periods.

A position counts a series' own periods, and a place counts all the periods.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from liftgate.statistics.arrays import Floats, Mask, Places
from liftgate.statistics.monitoring.noise import (
    Steps,
    Totals,
    dispersion_of,
    steps_of,
    totals_of,
    unit_variance,
)
from liftgate.statistics.monitoring.watched import RANKING, Summary, Watched

REFERENCE_PERIODS = 30
FEWEST_REFERENCE_PERIODS = 2
# Until this many degrees of freedom have shown the wobble, some of it is assumed: at first, one least fall.
_FREEDOM_TO_KNOW_WOBBLE = 12
_PERIODS_TO_SHOW_NOISE = 10


class Reference(NamedTuple):
    """Which of the first periods the others are compared with."""

    named: int = 0
    """How many the user named. A series that has no rows in those takes its own first 30, as it does with none."""
    is_exact: bool = False
    """Whether they are the standard itself, as an approved test set is, and not days that wobble around it."""


class Noise(NamedTuple):
    dispersion: Floats
    wobble: Floats
    freedom: Floats


@dataclass(frozen=True)
class Packed:
    """Its methods take positions and columns, as numbers or as arrays."""

    figure: Watched
    places: Places
    """By position and column."""
    lengths: Places
    totals: Totals
    dispersion: Floats
    steps: Steps
    named: Places
    is_exact: Mask

    def position_of(self, places: Places) -> Places:
        """For each column, how many of its periods come before its place."""
        is_used = np.arange(len(self.places))[:, None] < self.lengths
        return np.asarray((is_used & (self.places < places)).sum(axis=0))

    def pooled(self, start: Any, end: Any, column: Any) -> Totals:
        return Totals(*(sums[end, column] - sums[start, column] for sums in self.totals))

    def reference_before(self, start: Any, column: Any) -> Totals:
        """While the reference is still growing, it is all that precedes the window."""
        end = np.where(self.named[column], self.named[column], np.minimum(start, REFERENCE_PERIODS))
        return Totals(*(sums[end, column] for sums in self.totals))

    def noise_around(self, start: Any, end: Any, column: Any) -> Noise:
        """What the periods before a window show. If they are few, the steps within the window count too."""
        seen = np.where(start < _PERIODS_TO_SHOW_NOISE, end, start)
        after_step = np.minimum(start + 1, seen)
        steps = Steps(
            *(sums[start, column] + sums[seen, column] - sums[after_step, column] for sums in self.steps)
        )
        of_row = self.dispersion[seen, column] * unit_variance(
            self.totals.hits[seen, column], self.totals.size[seen, column]
        )
        return Noise(self.dispersion[start, column], steps.wobble(of_row), steps.freedom)

    def distance(
        self, first: Totals, second: Totals, noise: Noise, is_first_exact: Any = False
    ) -> tuple[Floats, Floats]:
        """How many standard errors apart two pooled values are, and the degrees of freedom of that.

        It is the root of the binomial deviance at their effective sizes, since a figure near 0 or 1 is skewed.
        """
        unknown = np.maximum(1 - noise.freedom / _FREEDOM_TO_KNOW_WOBBLE, 0)
        assumed = unknown * self.figure.least_fall(first.value) ** 2
        coin = unit_variance(first.hits, first.size)
        shares = np.where(is_first_exact, 0, first.wobble_share), second.wobble_share
        sizes = [
            1 / (noise.dispersion / own.size + share * (noise.wobble + assumed) / coin)
            for own, share in zip((first, second), shares, strict=True)
        ]
        values = [np.clip(own.value, 0, 1) for own in (first, second)]
        deviance = _binomial_deviance(values, sizes)
        if self.figure == RANKING:
            # A few positives at the bottom make most of ROC-AUC's shortfall, which is skewed as a gamma variable is.
            # To second order, a gamma deviance is the binomial one times this.
            deviance = deviance * np.cbrt((1.001 - values[0]) / (1.001 - values[1]))
        # Satterthwaite (1946): only the part of the variance that is measured wobble is unsure.
        unsure = noise.wobble * (shares[0] + shares[1]) / (coin / sizes[0] + coin / sizes[1])
        return np.sqrt(deviance), np.maximum(noise.freedom, 1) / np.maximum(unsure, 1e-3) ** 2


def pack(periods: Summary, is_used: Mask, figure: Watched, reference: Reference) -> Packed:
    places = np.argsort(~is_used, axis=0, kind="stable")
    used = Summary(*(np.take_along_axis(np.where(is_used, own, 0), places, 0) for own in periods))
    named = is_used[: reference.named].sum(axis=0)
    is_exact = (named > 0) & reference.is_exact
    totals = totals_of(used)
    dispersion, steps = dispersion_of(used, totals), steps_of(used, is_exact)
    return Packed(figure, places, is_used.sum(axis=0), totals, dispersion, steps, named, is_exact)


def _binomial_deviance(values: list[Floats], sizes: list[Floats]) -> Floats:
    common = np.clip((sizes[0] * values[0] + sizes[1] * values[1]) / (sizes[0] + sizes[1]), 1e-15, 1 - 1e-15)
    deviance = sum(
        2 * size * (special.rel_entr(value, common) + special.rel_entr(1 - value, 1 - common))
        for size, value in zip(sizes, values, strict=True)
    )
    return np.asarray(np.maximum(deviance, 0))
