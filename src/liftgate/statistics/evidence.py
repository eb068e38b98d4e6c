"""All that is known about one model on one set of rows."""

from dataclasses import dataclass, field
from functools import cached_property

from liftgate.statistics import areas
from liftgate.statistics.intervals import Interval
from liftgate.statistics.losses import Loss
from liftgate.statistics.tally import Counts, Tally


@dataclass(frozen=True)
class Evidence:
    counts: Counts
    tally: Tally
    losses: dict[str, Loss] = field(default_factory=dict)
    confidence: float = 0.95

    @property
    def tail(self) -> float:
        return (1 - self.confidence) / 2

    # Each of these is a pass over the tally that more than one figure needs.
    @cached_property
    def pr_auc(self) -> float:
        return areas.pr_auc(self.tally)

    @cached_property
    def pr_auc_interval(self) -> Interval:
        return areas.pr_auc_interval(self.tally, self.tail)

    @cached_property
    def roc_auc_spread(self) -> tuple[Interval, float | None]:
        return areas.roc_auc_spread(self.tally, self.tail)

    def scaled(self, factor: float) -> "Evidence":
        """The same rates on `factor` times as many rows."""
        return Evidence(
            Counts(*(cell * factor for cell in self.counts)),
            self.tally.scaled(factor),
            {name: loss.scaled(factor) for name, loss in self.losses.items()},
            self.confidence,
        )
