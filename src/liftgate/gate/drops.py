"""The rules against a drop since the model's last pass, and since its reference."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from liftgate.analyses.monitor.watch import Watch
from liftgate.gate.scopes import placed
from liftgate.history.past import Past
from liftgate.reporting.alarms import place_of, value_text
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
    alarmed = list(_of_alarms(watch.alarms, max_drop))
    # An alarm sees the latest level, which a run of many periods may average away.
    failed = {(rule.metric, rule.of_class, rule.of_slice) for rule in alarmed}
    compared = _since_reference(now, max_drop, past, watch)
    rules = [*alarmed, *(rule for rule in compared if (rule.metric, rule.of_class, None) not in failed)]
    if watch.fault:
        rules.append(_unmeasured(watch.fault, "reference"))
    if past.last_pass is not None:
        when = f"at the last pass on {moment(past.last_pass.provenance.judged_at)}"
        return [*_since_run(past.last_pass, now, max_drop, "last_pass", when), *rules], []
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


def _since_reference(now: Performance, max_drop: float, past: Past, watch: Watch) -> Iterator[Rule]:
    if past.approved is not None:
        rules = list(_since_run(past.approved, now, max_drop, "reference", "for the approved predictions"))
        reason = "Neither LR+ nor ROC-AUC has a value both now and in the reference."
        yield from rules or [_unmeasured(reason, "reference")]
        return
    for metric, label, before, after in watch.comparisons:
        if rule := _drop_rule(metric, before, after, max_drop, "reference", "in the reference"):
            yield placed(rule, label)
    if past.first_pass is not None:
        # Runs that judge the same periods again carry the reference down with them, and periods may lack a metric.
        held = {(one.metric.name, one.of_class) for one in watch.comparisons if watch.is_pinned}
        when = f"at the first pass on {moment(past.first_pass.provenance.judged_at)}"
        rules = list(_since_run(past.first_pass, now, max_drop, "reference", when))
        yield from (rule for rule in rules if (rule.metric, rule.of_class) not in held)


def _of_alarms(alarms: Sequence[Alarm], max_drop: float) -> Iterator[Rule]:
    """An alarm has shown that its fall is real, over more periods than one run has, and in any slice."""
    for alarm in alarms:
        figure = WATCHED[alarm.metric]
        if figure.share_lost(alarm.before, alarm.latest) <= max_drop:
            continue
        name, estimate = alarm.metric, Estimate(value=alarm.latest, low=alarm.low, high=alarm.high)
        threshold = figure.no_skill + (alarm.before - figure.no_skill) * (1 - max_drop)
        if figure == FALSE_FLAGS:
            name, threshold = SPECIFICITY.name, 1 - alarm.before / (1 - max_drop)
            estimate = Estimate(value=1 - alarm.latest, low=1 - alarm.high, high=1 - alarm.low)
        values = (value_text(alarm.metric, value) for value in (alarm.latest, alarm.before))
        cost = "takes more than {} off LR+" if figure == FALSE_FLAGS else "is a drop of more than {}"
        reason = (
            f"{figure.label} is now {', against '.join(values)} in the reference. That "
            f"{cost.format(_allowed(max_drop, figure.no_skill > 0))}."
        )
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


def _since_run(then: Report, now: Performance, max_drop: float, against: str, when: str) -> Iterator[Rule]:
    """With many classes each is watched by itself, since one infinite LR+ would hide any drop in the average."""
    before = {label: group.metrics for label, group in then.classes.items()} or {"": then.metrics}
    after = now.classes if now.is_multiclass else {"": now.model}
    for label, metrics in before.items():
        if label not in after:
            lead = f"Class {quoted(label)}: " if label else ""
            remedy = "If that is meant, run `liftgate accept`, or change any --reference."
            yield _unmeasured(f"{lead}What was judged {when} is not judged now. {remedy}", against)
            continue
        for metric in _WATCHED:
            rule = _drop_rule(
                metric, metrics[metric.name], after[label].estimate(metric), max_drop, against, when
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
    allowed = _allowed(max_drop, is_of_lead=not metric.is_ratio)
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


def _allowed(max_drop: float, is_of_lead: bool) -> str:
    return rough_percent(max_drop) + (" of its lead over guessing" if is_of_lead else "")
