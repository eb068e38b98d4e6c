"""The differences between two models on the same rows."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from liftgate.schemas.result import Estimate
from liftgate.statistics.arrays import NEGATIVES, POSITIVES, Floats, Pair, dot
from liftgate.statistics.assessment import Assessment
from liftgate.statistics.design import ClassRows, rows_by_class
from liftgate.statistics.evidence import Evidence
from liftgate.statistics.influence import Influence, scored_rows
from liftgate.statistics.intervals import Interval
from liftgate.statistics.metrics.record import Metric

_IDENTICAL = Estimate(value=0, low=0, high=0, se=0, no_skill=0, method="identical on every row")


class _Ends(NamedTuple):
    value: float
    low: float
    high: float


def differences(model: Assessment, champion: Assessment, metrics: Sequence[Metric]) -> dict[str, Estimate]:
    """The model's value minus the champion's for each metric, by name, with its paired standard error."""
    sample, both = model.samples.local, (model, champion)
    classes = rows_by_class(sample.design, sample.is_positive)
    with ThreadPoolExecutor(2) as pool:
        rows = list(pool.map(lambda one: scored_rows(one.samples.local, one.flags, one.evidence.tally), both))

        @cache
        def compare(influence: Influence) -> tuple[bool, Floats]:
            ours, theirs = pool.map(influence, rows)
            return all(map(np.array_equal, ours, theirs, strict=True)), _covariance(classes, ours, theirs)

        @cache
        def rank_alike() -> bool:
            """Two different models often make the same few mistakes on a small sample, or none."""
            ours, theirs = (np.unique(np.concatenate(one.scores), return_inverse=True)[1] for one in rows)
            return np.array_equal(ours, theirs)

        def difference(metric: Metric) -> Estimate:
            ours, theirs = model.estimate(metric), champion.estimate(metric)
            if ours.value is None or theirs.value is None:
                reason = ours.reason or f"for the champion, {theirs.reason}"
                return Estimate(reason=reason, lacks=ours.lacks or theirs.lacks)
            is_identical, covariance = compare(metric.influence)
            if is_identical and ours.value == theirs.value and (metric.depends_on_cutoff or rank_alike()):
                return _IDENTICAL
            # The delta method, from the four class means to the two models' values.
            slopes = np.zeros((2, 4))
            slopes[0, :2], slopes[1, 2:] = metric.gradient(model.evidence), metric.gradient(champion.evidence)
            return _difference(
                metric, _ends(ours), _ends(theirs), slopes @ covariance @ slopes.T, model.evidence
            )

        return {metric.name: difference(metric) for metric in metrics}


def _ends(estimate: Estimate) -> _Ends:
    return _Ends(*(float(getattr(estimate, end)) for end in _Ends._fields))


def _covariance(classes: tuple[ClassRows, ClassRows], ours: Pair, theirs: Pair) -> Floats:
    """The covariance of four means: ours among positives and among negatives, then theirs."""
    matrix, has_clusters = np.zeros((4, 4)), classes[0].clusters > 0
    if not all(own.rows for own in classes):
        return matrix
    if classes[0].design.row_weight is None and not has_clusters:
        return _plain_covariance(ours, theirs)
    sides = POSITIVES, NEGATIVES, POSITIVES, NEGATIVES
    means = zip(sides, (*ours, *theirs), strict=True)
    parts = [classes[side].by_unit(classes[side].centred(values)) for side, values in means]
    unbiased = [math.sqrt(units / max(units - 1, 1)) for units in (own.units for own in classes)]
    for i, j in zip(*np.triu_indices(4), strict=True):
        # Only a cluster can hold rows of both classes.
        if sides[i] == sides[j] or has_clusters:
            matrix[i, j] = matrix[j, i] = dot(parts[i], parts[j]) * unbiased[sides[i]] * unbiased[sides[j]]
    return matrix


def _plain_covariance(ours: Pair, theirs: Pair) -> Floats:
    """The same for plain rows, from sums alone, which spares two copies of every column."""
    matrix = np.zeros((4, 4))
    for side, pair in enumerate(zip(ours, theirs, strict=True)):
        rows, sums = len(pair[0]), [values.sum() for values in pair]
        for i, j in ((0, 0), (0, 1), (1, 1)):
            covariance = (dot(pair[i], pair[j]) - sums[i] * sums[j] / rows) / (rows * max(rows - 1, 1))
            matrix[2 * i + side, 2 * j + side] = matrix[2 * j + side, 2 * i + side] = covariance
    return matrix


def _difference(
    metric: Metric, ours: _Ends, theirs: _Ends, covariance: Floats, evidence: Evidence
) -> Estimate:
    if math.isinf(ours.value) and math.isinf(theirs.value):
        return Estimate(reason="both are infinite")
    value = ours.value - theirs.value
    if math.isinf(value):
        low, high = ours.low - theirs.high, ours.high - theirs.low
        return Estimate(value=value, low=low, high=high, no_skill=0, method="from the far ends")
    se = math.sqrt(max(covariance[0, 0] + covariance[1, 1] - 2 * covariance[0, 1], 0))
    if metric.suits_delong(evidence, max(ours.value, theirs.value)):
        margin = float(special.ndtri(1 - evidence.tail)) * se
        low, high, method = value - margin, value + margin, "paired DeLong"
    else:
        low, high = _mover(ours, theirs, _correlation(covariance, min(evidence.sizes)))
        method = "paired MOVER"
    return Estimate(value=value, low=low, high=high, se=se, no_skill=0, method=method)


def _correlation(covariance: Floats, fewest: float) -> float:
    """The correlation of the two estimates, shrunk where a class has too few rows to show that they move together."""
    spread = math.sqrt(max(covariance[0, 0], 0) * max(covariance[1, 1], 0))
    return float(min(covariance[0, 1] / spread, 1) * max(1 - 2 / fewest, 0)) if spread else 0.0


def _mover(ours: _Ends, theirs: _Ends, correlation: float) -> Interval:
    """The interval of a − b by the method of variance estimates recovery, from those of a and b.

    The low end is a − b − √(u² + v² − 2ruv), where u = a − low(a), v = high(b) − b and r is the correlation. The
    high end mirrors it. Zou and Donner (2008), Statistics in Medicine 27, 1693–1702.
    """

    def margin(u: float, v: float) -> float:
        return math.inf if math.isinf(u + v) else math.sqrt(max(u**2 + v**2 - 2 * correlation * u * v, 0))

    value = ours.value - theirs.value
    return (
        value - margin(ours.value - ours.low, theirs.high - theirs.value),
        value + margin(ours.high - ours.value, theirs.value - theirs.low),
    )
