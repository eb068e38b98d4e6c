"""The rules against a drop since the model's last pass, and since its reference."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from liftgate.analyses.monitor.watch import Watch
from liftgate.gate.scopes import placed
from liftgate.history.past import Past
from liftgate.reporting.alarms import move_of, place_of
from liftgate.schemas.findings import info
from liftgate.schemas.result import Alarm, Estimate, Finding, Report, Rule, Status
from liftgate.statistics.metrics.of_counts import LR_PLUS, SPECIFICITY
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.metrics.record import Metric
from liftgate.statistics.monitoring.watched import FALSE_FLAGS, WATCHED
from liftgate.statistics.performance import Performance
from liftgate.text import moment, number, quoted, rough_percent

# Neither moves with the share of positives, as lift does.
_WATCHED = (LR_PLUS, ROC_AUC)
_OUTCOMES = {
    "pass": "has not dropped by more than {}.",
    "fail": "has dropped by more than {}, which chance does not explain.",
    "inconclusive": "has dropped by more than {}, though chance could explain it.",
}


def drop_rules(
    now: Performance, max_drop: float, past: Past, watch: Watch
) -> tuple[list[Rule], list[Finding]]:
    rules = [*_since_reference(watch, max_drop), *_of_alarms(watch.alarms, max_drop)]
    if watch.fault:
        rules.append(_unmeasured(watch.fault, "reference"))
    if past.last_pass:
        return [*_since_last_pass(past.last_pass, now, max_drop), *rules], []
    if past.has_passed:
        reason = "The last pass cannot be opened, so no drop can be measured. Upgrade liftgate, or remove that run."
        return [_unmeasured(reason, "last_pass"), *rules], []
    if rules:
        return rules, []
    text = "There is no earlier pass of this model to measure a drop from."
    return [], [info("no_earlier_pass", text, "`liftgate run` keeps each one.")]


def _unmeasured(reason: str, against: str) -> Rule:
    return Rule(
        kind="drop", metric=LR_PLUS.name, against=against, threshold=0, status="inconclusive", reason=reason
    )


def _since_reference(watch: Watch, max_drop: float) -> Iterator[Rule]:
    for metric, label, before, now in watch.comparisons:
        if rule := _drop_rule(metric, before, now, max_drop, "reference", "in the reference"):
            yield placed(rule, label)


def _of_alarms(alarms: Sequence[Alarm], max_drop: float) -> Iterator[Rule]:
    """An alarm has shown that its fall is real, over more periods than one run has, and in any slice."""
    for alarm in alarms:
        figure = WATCHED[alarm.metric]
        if figure.share_lost(alarm.before, alarm.after) <= max_drop:
            continue
        name, estimate = alarm.metric, Estimate(value=alarm.after, low=alarm.low, high=alarm.high)
        threshold = figure.no_skill + (alarm.before - figure.no_skill) * (1 - max_drop)
        if figure == FALSE_FLAGS:
            name, threshold = SPECIFICITY.name, 1 - alarm.before / (1 - max_drop)
            estimate = Estimate(value=1 - alarm.after, low=1 - alarm.high, high=1 - alarm.low)
        reason = f"{figure.label} {move_of(alarm)}, a drop of more than {rough_percent(max_drop)} from the reference."
        rule = Rule(
            kind="drop",
            metric=name,
            against="reference",
            threshold=threshold,
            status="fail",
            reason=reason,
            estimate=estimate,
        )
        yield placed(rule, alarm.of_class, place_of(alarm) if alarm.slice else None)


def _since_last_pass(then: Report, now: Performance, max_drop: float) -> Iterator[Rule]:
    """With many classes each is watched by itself, since one infinite LR+ would hide any drop in the average."""
    before = {label: group.metrics for label, group in then.classes.items()} or {"": then.metrics}
    after = now.classes if now.is_multiclass else {"": now.model}
    when = f"at the last pass on {moment(then.provenance.judged_at)}"
    for label, metrics in before.items():
        if label not in after:
            lead = f"Class {quoted(label)}: " if label else ""
            remedy = "If that is meant, run `liftgate accept`."
            yield _unmeasured(f"{lead}What the last pass judged is not judged now. {remedy}", "last_pass")
            continue
        for metric in _WATCHED:
            rule = _drop_rule(
                metric, metrics[metric.name], after[label].estimate(metric), max_drop, "last_pass", when
            )
            if rule:
                yield placed(rule, label)


def _drop_rule(
    metric: Metric, then: Estimate, now: Estimate, max_drop: float, against: str, when: str
) -> Rule | None:
    """Fails when a drop of more than `max_drop` is beyond chance, and is inconclusive when it may be chance.

    A ratio drops toward 0, and an area toward what guessing scores.
    """
    if then.value is None or then.low is None or now.value is None or now.high is None:
        return None
    bottom = 0.0 if metric.is_ratio else then.no_skill or 0.0
    reference = then.low if math.isinf(then.value) else then.value
    threshold = bottom + (reference - bottom) * (1 - max_drop)
    status: Status = "pass"
    if now.value < threshold:
        # The runs are independent, so their margins add in squares (MOVER): for a ratio, on the log scale.
        figures = np.array([now.value or now.high, now.high, then.low, reference, threshold])
        with np.errstate(divide="ignore"):
            value, high, low, before, floor = np.log(figures) if metric.is_ratio else figures
        status = "fail" if value + math.hypot(high - value, before - low) < floor else "inconclusive"
    allowed = rough_percent(max_drop) + ("" if metric.is_ratio else " of its lead over guessing")
    compared = f"{metric.label} {number(now.value)}, against {number(then.value)} {when}"
    return Rule(
        kind="drop",
        metric=metric.name,
        against=against,
        threshold=threshold,
        status=status,
        reason=f"{compared}, {_OUTCOMES[status].format(allowed)}",
        estimate=now,
    )
