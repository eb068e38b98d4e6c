"""All that is known about one model on one set of rows."""

from dataclasses import dataclass, field
from functools import cached_property

from liftgate.schemas.options import Options
from liftgate.statistics import areas
from liftgate.statistics.decisions import has_two_values, score_range
from liftgate.statistics.intervals import Interval
from liftgate.statistics.losses import Loss, probability_losses
from liftgate.statistics.tally import Counts, Ranking, Tally, tally_decisions, tally_scores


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


def gather(counts: Counts, ranking: Ranking | None, options: Options) -> Evidence:
    if ranking is None:
        return Evidence(counts, tally_decisions(counts), {}, options.confidence)
    least, most = score_range(ranking)
    are_probabilities = (
        least >= 0 and most <= 1 and not (options.lower_is_positive or has_two_values(ranking))
    )
    losses = probability_losses(ranking) if are_probabilities else {}
    return Evidence(counts, tally_scores(ranking), losses, options.confidence)
