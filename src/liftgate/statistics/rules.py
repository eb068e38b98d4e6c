"""The rules of the gate, and the verdict that they add up to."""

import bisect
import math
from collections.abc import Iterable

from liftgate.errors import InputError
from liftgate.schemas.options import Options
from liftgate.schemas.result import Estimate, Rule, Status
from liftgate.statistics.evidence import Evidence
from liftgate.statistics.metrics import METRICS, Metric, measure
from liftgate.statistics.tally import Counts
from liftgate.text import brief, count, digits_apart, number, percent

# Row counts with two significant digits, up to a billion: the answer is a forecast, and should look like one.
_ROUND_SIZES = [lead * 10**power for power in range(8) for lead in range(10, 100)]
GATED = ("lr_plus", "pr_auc_lift")


def thresholds(counts: Counts, options: Options) -> dict[str, float]:
    """The floor under each gated metric."""
    lift = options.min_lift
    if lift is None:
        # Twice the odds of guessing, like an LR+ of 2. A flat 2 would fail a perfect model above 50%.
        lift = 2 / (1 + counts.prevalence)
    elif counts.positives and counts.negatives and not _reaches(1 / counts.prevalence, lift):
        raise InputError(
            f"--min-lift {lift:g} cannot be reached: with {percent(counts.prevalence)} positives, a perfect "
            f"model has a lift of {brief(1 / counts.prevalence)}. Lower it, or leave it out for the default."
        )
    return dict(zip(GATED, (options.min_lr, lift), strict=True))


def _reaches(value: float, threshold: float) -> bool:
    return value >= threshold or math.isclose(value, threshold, rel_tol=1e-12)


def status_of(estimate: Estimate, threshold: float, by_interval: bool = True) -> Status:
    if estimate.value is None or estimate.low is None:
        return "inconclusive"
    if not _reaches(estimate.value, threshold):
        return "fail"
    return "pass" if estimate.low >= threshold or not by_interval else "inconclusive"


def verdict_of(statuses: Iterable[Status]) -> Status:
    order: list[Status] = ["fail", "inconclusive", "pass"]
    return min(statuses, key=order.index)


def judge(name: str, threshold: float, evidence: Evidence, by_interval: bool, advice: str = "") -> Rule:
    """Apply one floor. `advice` is added to the reason when the rule does not pass."""
    metric = METRICS[name]
    estimate = measure(metric, evidence)
    status = status_of(estimate, threshold, by_interval)
    reason = _finding(metric, estimate, threshold, status, evidence.confidence, by_interval)
    needed = None
    if status == "inconclusive" and estimate.value is not None:
        needed = _rows_needed(metric, threshold, evidence)
        reason += (
            f" At these rates, about {count(needed, 'labelled row')} would settle it."
            if needed
            else " It is so near the threshold that no practical number of rows would settle it."
        )
    elif status == "inconclusive":
        both = evidence.counts.positives and evidence.counts.negatives
        reason += (
            " More rows will not help until some are flagged." if both else " Add rows of the other class."
        )
    if advice and status != "pass":
        reason += f" {advice}"
    return Rule(metric=name, threshold=threshold, status=status, reason=reason, rows_needed=needed)


def _finding(
    metric: Metric, estimate: Estimate, threshold: float, status: Status, level: float, by_interval: bool
) -> str:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return f"{metric.label} is undefined: {estimate.reason}."
    digits = digits_apart(threshold, estimate.value, estimate.low)
    value, low, high = (number(x, digits) for x in (estimate.value, estimate.low, estimate.high))
    outcome = {
        "pass": "is shown to reach" if by_interval else "reaches, by its estimate alone,",
        "fail": "is under",
        "inconclusive": "is not shown to reach",
    }[status]
    interval = f"{level * 100:g}% interval {low} to {high}"
    return f"{metric.label} {value} ({interval}) {outcome} {brief(threshold, digits)}."


def _rows_needed(metric: Metric, threshold: float, evidence: Evidence) -> int | None:
    """The fewest rows on which the same rates would clear the threshold."""
    rows = evidence.counts.rows

    def clears(size: int) -> bool:
        return status_of(measure(metric, evidence.scaled(size / rows)), threshold) == "pass"

    sizes = [size for size in _ROUND_SIZES if size > rows]
    place = bisect.bisect_left(sizes, True, key=clears)
    return sizes[place] if place < len(sizes) else None
