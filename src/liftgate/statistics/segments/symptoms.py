"""What a search looks for, and the test that most symptoms are made of."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats, Mask, Places, dot
from liftgate.statistics.design import SamplingDesign

FEWEST_IN_GROUP = 5


class Test(NamedTuple):
    """Both functions give a z value, which is high where the rows inside do worse than those outside."""

    screen: Callable[[Floats, Floats], Floats]
    """A quick one for many segments at once. It takes their sums, and the rest's, by summand and group."""
    confirm: Callable[[Mask, Mask], float]
    """One that allows for weights and clusters. It takes the rows, and gives 0 for a gap too small to matter."""


class Symptom(NamedTuple):
    """A segment has it if every one of its tests says so."""

    share: float
    """Its part of the chance of a false report."""
    tests: tuple[Test, ...]
    matters: Callable[[Mask, Mask], bool] = lambda _inside, _outside: True
    suits: Callable[[Places], bool] = lambda _: True
    """Whether it says anything of the column that has these bins."""


class Question(NamedTuple):
    rows: "Grouped"
    summands: list[Floats]
    """What is summed in every segment and group. The first is each row's weight."""
    symptoms: list[Symptom]


@dataclass(frozen=True, repr=False)
class Grouped:
    """Rows in groups, such as their classes. Each group is compared with itself, so their mix does not matter."""

    groups: Places
    size: int
    design: SamplingDesign

    @cached_property
    def weights(self) -> Floats:
        return np.ones(len(self.groups)) if self.design.row_weight is None else self.design.row_weight

    @cached_property
    def heaviness(self) -> Floats:
        return self.heaviness_of(self.weights)

    def heaviness_of(self, weights: Floats) -> Floats:
        """Each group's Σw² / Σw, which turns its total weight into an effective size."""
        return self.sums(weights**2) / np.maximum(self.sums(weights), 1e-300)

    @property
    def has_every_group(self) -> bool:
        return bool(np.bincount(self.groups, minlength=self.size).all())

    def sums(self, values: Floats, rows: Mask | None = None) -> Floats:
        return np.asarray(
            np.bincount(self.groups, values if rows is None else values * rows, self.size), float
        )

    def by_level(self, levels: Places, rows: Mask | None = None) -> Floats:
        """The weight in each group and level."""
        width = int(levels.max()) + 1
        weights = self.weights if rows is None else self.weights * rows
        sums = np.bincount(self.groups * width + levels, weights, self.size * width)
        return np.asarray(sums, float).reshape(-1, width)

    def design_effect(self, influence: Floats) -> float:
        """How many times weights and clusters raise the variance of a weighted sum (Kish 1965).

        The influence values are those under the null hypothesis, so a few clusters can never confirm a segment.
        """
        design, parts = self.design, self.weights * influence
        as_counted = dot(parts, influence)
        if not as_counted or (design.cluster is None and not design.is_weighted):
            return 1.0
        variance = dot(parts, parts)
        if design.cluster is not None:
            by_cluster = np.asarray(np.bincount(design.cluster, parts), float)
            variance = max(variance, dot(by_cluster, by_cluster))
        return variance / as_counted


def shortfall(
    rows: Grouped,
    values: Floats,
    signs: Sequence[int],
    least: float = 0.0,
    is_skewed: bool = False,
    summand: int = 1,
) -> Test:
    """Whether the groups' mean values, added up with these signs, are lower inside than outside by `least`.

    The weighted values must be the question's `summand`. Those that are not normal scores may be skewed, and
    a segment is then held to its own variance where that is the larger.
    """
    used = np.flatnonzero(signs)
    sign, total = np.take(signs, used), np.maximum(rows.sums(rows.weights), 1e-300)
    centred = values - (rows.sums(rows.weights * values) / total)[rows.groups]
    weighted = rows.weights * centred
    # A group whose values are all alike still gets a little, so that nothing is divided by 0.
    variance = np.maximum(rows.sums(weighted * centred) / total, 1e-6)[used]
    heaviness = rows.heaviness[used]

    def screen(inside: Floats, outside: Floats) -> Floats:
        gap, spread, is_enough = 0.0, 0.0, True
        for group, own_sign, own_variance, heavy in zip(used, sign, variance, heaviness, strict=True):
            for side, sums in ((1, outside), (-1, inside)):
                weight = np.maximum(sums[0, group], 1e-9)
                gap += side * own_sign * sums[summand, group] / weight
                spread += own_variance * heavy / weight
                is_enough &= weight >= FEWEST_IN_GROUP * heavy
        return np.where(is_enough & (gap >= least), gap / np.sqrt(spread), 0)

    def confirm(inside: Mask, outside: Mask) -> float:
        gap, spread, slopes = 0.0, 0.0, np.zeros(len(values))
        for side, own in ((1, outside), (-1, inside)):
            weight = rows.sums(rows.weights, own)[used]
            if not weight.all():
                return 0.0
            mean = rows.sums(weighted, own)[used] / weight
            own_variance = rows.sums(weighted * centred, own)[used] / weight - mean**2 if is_skewed else 0
            gap += side * float((sign * mean).sum())
            spread += float((np.maximum(variance, own_variance) / weight).sum())
            by_group = np.zeros(rows.size)
            by_group[used] = side * sign / weight
            slopes += by_group[rows.groups] * own
        if gap < least:
            return 0.0
        return gap / math.sqrt(spread * rows.design_effect(slopes * centred))

    return Test(screen, confirm)
