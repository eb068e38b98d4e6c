"""All that a metric may know about one model on one set of rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, cast

from liftgate.statistics.counts import Counts
from liftgate.statistics.losses import LossFunction, MeanLoss
from liftgate.statistics.tally import Tally


@dataclass(frozen=True)
class Evidence:
    counts: Counts
    """The confusion matrix at the model's cutoff."""
    tally: Tally
    """The counts at every cutoff."""
    mean_loss: Callable[[LossFunction], MeanLoss] | None = None
    """None unless the scores are probabilities."""
    confidence: float = 0.95
    effective: tuple[float, float] | None = None
    """The effective sample sizes of the positives and the negatives, where those are not their totals."""
    _cache: dict[Any, Any] = field(default_factory=dict, init=False, compare=False)

    @property
    def has_probabilities(self) -> bool:
        return self.mean_loss is not None

    @property
    def tail(self) -> float:
        """The chance that each end of an interval may leave out."""
        return (1 - self.confidence) / 2

    @property
    def sizes(self) -> tuple[float, float]:
        """The sample sizes that an interval must use: of the positives, and of the negatives."""
        return self.effective or (self.counts.positives, self.counts.negatives)

    @property
    def effective_rows(self) -> float:
        """The effective sample size of a mean over both classes."""
        totals = zip((self.counts.positives, self.counts.negatives), self.sizes, strict=True)
        return float(self.counts.rows**2 / sum(total**2 / size for total, size in totals if total))

    @property
    def effective_size_ratio(self) -> tuple[float, float]:
        """Each class's effective sample size, divided by its total."""
        return self.sizes[0] / (self.counts.positives or 1), self.sizes[1] / (self.counts.negatives or 1)

    @property
    def effective_tally(self) -> Tally:
        """The tally with each class scaled to its effective sample size."""
        return self.tally.scaled(*self.effective_size_ratio) if self.effective else self.tally

    def scaled(self, factor: float) -> "Evidence":
        """The same rates on `factor` times as many rows."""
        if self.effective:
            return replace(self, effective=(self.sizes[0] * factor, self.sizes[1] * factor))
        counts = Counts(*(cell * factor for cell in self.counts))
        return replace(self, counts=counts, tally=self.tally.scaled(factor, factor))


def cached[Outcome](compute: Callable[[Evidence], Outcome]) -> Callable[[Evidence], Outcome]:
    """For a pass over the tally that several figures need: it is made once, and kept as long as the evidence."""

    def look_up(evidence: Evidence) -> Outcome:
        if compute not in evidence._cache:
            evidence._cache[compute] = compute(evidence)
        return cast(Outcome, evidence._cache[compute])

    return look_up
