"""Labelled rows with their features, and a segment's figures on them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from liftgate.schemas.result import Estimate
from liftgate.statistics.arrays import Mask, Places
from liftgate.statistics.features import Feature
from liftgate.statistics.metrics.of_counts import ACCURACY, RECALL, SPECIFICITY
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.metrics.record import Metric
from liftgate.statistics.performance import Performance
from liftgate.statistics.sample import Sample
from liftgate.statistics.segments.sampling import rows_to_search

Values = dict[str, float | None]


@dataclass(frozen=True, repr=False)
class Labelled:
    performance: Performance
    features: dict[str, Feature]

    @property
    def sample(self) -> Sample:
        """With many classes, one whose flags say which rows are right."""
        return (self.performance.pooled or self.performance.model).samples.local

    @property
    def classes(self) -> Places:
        """Each row's class, as a number."""
        if not self.performance.is_multiclass:
            return self.sample.is_positive.view(np.int8)
        codes = np.zeros(len(self.sample.is_positive), np.int16)
        for place, one in enumerate(self.performance.classes.values()):
            codes[one.samples.local.is_positive] = place
        return codes

    @property
    def metrics(self) -> tuple[Metric, ...]:
        """Those that a segment is told by, the leading one first. None moves with the share of positives."""
        return (ACCURACY,) if self.performance.is_multiclass else (ROC_AUC, RECALL, SPECIFICITY)

    def on(self, rows: Mask | Places) -> Performance:
        places = np.flatnonzero(rows) if rows.dtype == bool else rows
        [part] = self.performance.by_slice(lambda samples: [samples.map(Sample.take, places)])
        assert part
        return part

    def take(self, rows: Places) -> "Labelled":
        if len(rows) == len(self.sample.is_positive):
            return self
        return Labelled(self.on(rows), {name: one.where(rows) for name, one in self.features.items()})

    def without(self, names: Collection[str]) -> "Labelled":
        return replace(self, features={name: one for name, one in self.features.items() if name not in names})

    def to_search(self, share: float = 1.0) -> Places:
        """The places of some single observations. A row that has a count may come many times."""
        groups = np.zeros(len(self.classes), np.int8) if self.performance.is_multiclass else self.classes
        return rows_to_search(groups, self.sample.design.count, share)

    def values(self, part: Performance) -> Values:
        return {metric.name: part.estimate(metric, with_interval=False).value for metric in self.metrics}


class Gap(NamedTuple):
    """A model's figures beside those that it is held to, such as its champion's."""

    ours: Values
    theirs: Values

    def of(self, name: str) -> float | None:
        ours, theirs = self.ours[name], self.theirs[name]
        return None if ours is None or theirs is None else ours - theirs


def without_luck(estimate: Estimate, inside: float | None, outside: float | None, real: float) -> Estimate:
    """The estimate, moved toward what the other rows suggest by the share of its gap that is not `real`."""
    if estimate.value is None or estimate.high is None or inside is None or outside is None or real > 0.99:
        return estimate
    luck = max((1 - real) * (outside - inside), 0)
    moved = {"value": min(estimate.value + luck, 1.0), "high": min(estimate.high + luck, 1.0)}
    return estimate.model_copy(update={**moved, "method": f"{estimate.method}, allowing for the search"})
