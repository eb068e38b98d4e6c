"""What scikit-learn's dummy classifiers score on average, in closed form rather than from one draw."""

from collections.abc import Callable
from dataclasses import dataclass

from liftgate.statistics.counts import Counts
from liftgate.statistics.evidence import Evidence
from liftgate.statistics.losses import guess_losses
from liftgate.statistics.metrics import Metric, measure
from liftgate.statistics.tally import tally_decisions


@dataclass(frozen=True)
class Dummy:
    label: str
    meaning: str
    flag_rate: Callable[[float], float]
    """The share of rows that it flags at a given prevalence."""
    is_sure: bool = True
    """Whether its probabilities are 0 and 1, rather than one half."""


DUMMIES = {
    "most_frequent": Dummy("Most frequent", "always guesses the larger class", lambda p: float(p > 0.5)),
    "stratified": Dummy("Stratified", "flags at random, as often as positives occur", lambda p: p),
    "uniform": Dummy("Uniform", "tosses a coin", lambda _: 0.5, is_sure=False),
    "always_positive": Dummy("Always positive", "flags every row", lambda _: 1.0),
}


def dummy_values(
    metrics: list[Metric], model: Evidence, rate: float, is_sure: bool
) -> tuple[dict[str, float | None], str | None]:
    """The metrics of flagging this share of the model's rows at random."""
    seen = model.counts
    counts = Counts(
        *(size * share for size in (seen.positives, seen.negatives) for share in (rate, 1 - rate))
    )
    wrong = (counts.fn + counts.fp) / seen.rows
    losses = guess_losses(1.0, wrong) if is_sure else guess_losses(0.5, 1.0)
    evidence = Evidence(counts, tally_decisions(counts), losses)
    found = {metric.name: measure(metric, evidence, with_interval=False) for metric in metrics}
    # Rounded, since expected counts are fractions and leave dust where the value is exactly 0.
    values = {name: one.value and round(one.value, 14) + 0.0 for name, one in found.items()}
    return values, next((one.reason for one in found.values() if one.reason), None)
