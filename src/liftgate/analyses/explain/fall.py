"""Whether performance has fallen, and how much of that is only a change in the mix of rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from liftgate.analyses.analysis import Section
from liftgate.analyses.monitor.watch import Watch
from liftgate.execution.partitions import Partitions
from liftgate.reporting.drift import about_mix
from liftgate.schemas.findings import info, warning
from liftgate.schemas.result import Estimate, Mix
from liftgate.statistics.arrays import Mask
from liftgate.statistics.assessment import Assessment
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.distance import Shift
from liftgate.statistics.drift.raking import raked
from liftgate.statistics.drift.shares import Shares
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.metrics.of_counts import RECALL, SPECIFICITY
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.metrics.record import Metric
from liftgate.statistics.monitoring.watched import CORRECT, FALSE_FLAGS, FOUND, RANKING
from liftgate.statistics.performance import Performance
from liftgate.text import listing

# With many classes, accuracy is the recall of the pooled rows.
_MEASURED_AS = {RANKING: ROC_AUC, FOUND: RECALL, FALSE_FLAGS: SPECIFICITY, CORRECT: RECALL}
# A margin of 2.5% becomes one of under 1%, since each figure has its chance.
_FOR_THREE_FIGURES = 1.25


class Fall(NamedTuple):
    name: str
    metric: Metric
    before: float
    model: Assessment
    """On the present rows that have labels."""


def fall_of(present: Performance, watch: Watch) -> Fall | None:
    """The first overall figure that is in alarm, or clearly worse on the `present` rows than in the reference."""
    model = present.pooled or present.model
    in_alarm = {alarm.metric for alarm in watch.alarms if not (alarm.slice or alarm.of_class)}
    for figure, metric in _MEASURED_AS.items():
        usual, size = watch.usual.get(figure.name, (np.nan, 0))
        before, now = usual if figure.higher_is_better else 1 - usual, model.estimate(metric)
        if not size or now.value is None or now.high is None:
            continue
        # The two are independent, so their margins add in squares.
        margin = math.hypot(
            now.high - now.value, before - clopper_pearson(before * size, size, model.evidence.tail)[0]
        )
        is_clear = figure.name in in_alarm or before - now.value > _FOR_THREE_FIGURES * margin
        if is_clear and before - now.value > figure.least_fall(np.array(usual)):
            return Fall(figure.name if figure.higher_is_better else metric.name, metric, before, model)
    return None


def split(fall: Fall, shifts: dict[str, Shift], is_labelled: Mask, expected: dict[str, Estimate]) -> Section:
    """How much of the fall the columns' mix explains.

    `shifts` are those of the columns, and `is_labelled` picks the fall's rows among theirs. `expected` is what those
    rows' scores suggest, which serves where too few of them are like the reference's.
    """
    moved = {name: one.shares for name, one in shifts.items() if one.is_beyond_chance and one.shares}
    now = fall.model.estimate(fall.metric)
    assert now.value is not None
    tried = (
        [_reweighted(fall, list(moved.values()), is_labelled), _at_like_scores(fall, now.value, expected)]
        if moved
        else [now]
    )
    on_like_rows = next((one for one in tried if _tells(one, now.value, fall.before)), None)
    if on_like_rows is None:
        return _too_unlike(list(moved))
    share = min(max(((on_like_rows.value or 0) - now.value) / (fall.before - now.value), 0), 1)
    mix = Mix(
        metric=fall.name,
        before=fall.before,
        after=now.value,
        on_like_rows=on_like_rows,
        columns=list(moved),
        share=share,
    )
    action = "Check that the change of mix is real, and no fault of the source." if share >= 0.5 else ""
    return Section([warning("mix", about_mix(mix), action)], mix=mix)


def _reweighted(fall: Fall, moved: list[Shares], is_labelled: Mask) -> Estimate:
    """The figure once the present rows are weighted until each column that has moved is as it was."""
    sample = fall.model.samples.local
    margins = [(codes[is_labelled], target) for codes, target in (one.margin() for one in moved)]
    own_weights, counts, clusters = sample.design.columns
    weights = raked(np.ones(len(sample.is_positive)) if own_weights is None else own_weights, margins)
    if weights is None:
        return Estimate(reason="too few rows are like the reference's")
    like = replace(sample, design=SamplingDesign(weights, counts, clusters, is_weighted=True))
    return fall.model.on(Partitions([like.take(np.flatnonzero(weights > 1e-12))])).estimate(fall.metric)


def _at_like_scores(fall: Fall, now: float, expected: dict[str, Estimate]) -> Estimate:
    """The reference's figure, less what the rows fall short of their own scores' promise."""
    promise = expected.get(fall.metric.name, Estimate())
    if promise.value is None or promise.low is None or promise.high is None:
        return Estimate(reason="the scores promise nothing")
    value, low, high = (
        min(fall.before - end + now, 1.0) for end in (promise.value, promise.high, promise.low)
    )
    return Estimate(value=value, low=low, high=high, method="at like scores")


def _tells(estimate: Estimate, now: float, before: float) -> bool:
    """An interval that holds both the present figure and the reference's says nothing."""
    return (
        estimate.low is not None
        and estimate.high is not None
        and not (estimate.low < now and estimate.high > before)
    )


def _too_unlike(columns: list[str]) -> Section:
    text = f"Too few rows are like the reference's in {listing(columns, 5)} to say how much of the fall is their mix."
    return Section([info("mix_not_known", text)])
