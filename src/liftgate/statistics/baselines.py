"""What scikit-learn's dummy classifiers score on average, in closed form rather than from one draw."""

from collections.abc import Callable
from dataclasses import dataclass

from liftgate.statistics.evidence import Evidence
from liftgate.statistics.losses import guess_losses
from liftgate.statistics.metrics import applicable, why_undefined
from liftgate.statistics.tally import Counts, tally_decisions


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


def baselines(model: Evidence) -> tuple[dict[str, dict[str, float | None]], dict[str, str]]:
    """Each dummy's value for each of the model's metrics, and the reason for any that is undefined."""
    values: dict[str, dict[str, float | None]] = {name: {} for name in DUMMIES}
    reasons = {}
    for name, dummy in DUMMIES.items():
        evidence = _expected(dummy, model.counts)
        for metric in applicable(model):
            reason = why_undefined(metric, evidence.counts)
            # Rounded, since expected counts are fractions and leave dust where the value is exactly 0.
            values[name][metric.name] = None if reason else round(metric.value(evidence), 14) + 0.0
            if reason:
                reasons[name] = reason
    return values, reasons


def _expected(dummy: Dummy, seen: Counts) -> Evidence:
    rate = dummy.flag_rate(seen.prevalence)
    counts = Counts(
        *(size * share for size in (seen.positives, seen.negatives) for share in (rate, 1 - rate))
    )
    doubt, share = (1.0, (counts.fn + counts.fp) / seen.rows) if dummy.is_sure else (0.5, 1.0)
    return Evidence(counts, tally_decisions(counts), guess_losses(doubt, share, seen.rows))
