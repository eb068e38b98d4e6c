"""Every rule of a run, and the one verdict that they add up to."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.explain.drift import Drifted
from liftgate.analyses.monitor.watch import Watch
from liftgate.gate.assumptions import assumed_by_configured_rules, withhold_passes
from liftgate.gate.built_in import champion_rules, default_rules
from liftgate.gate.configured import configured_rules
from liftgate.gate.drift import NO_LABELS, drift_rule
from liftgate.gate.drops import drop_rules
from liftgate.history.past import Past
from liftgate.schemas.findings import warning
from liftgate.schemas.options import Options, TableOptions
from liftgate.schemas.result import WORST_FIRST, Finding, Rule, Status


class Ruling(NamedTuple):
    verdict: Status
    rules: list[Rule]
    rows_needed: int | None
    findings: list[Finding]


def apply_gate(
    evaluation: Evaluation | None, options: TableOptions, past: Past, watch: Watch, drifted: Drifted | None
) -> Ruling:
    """Judge every rule. `evaluation` is None for rows with no labels. `past` and `watch` serve those against a drop."""
    on_drift = [] if options.max_drift is None else [drift_rule(drifted, options.max_drift)]
    if evaluation is None:
        return Ruling(_verdict([NO_LABELS, *on_drift]), [NO_LABELS, *on_drift], None, [])
    overall = evaluation.overall
    configured, on_cutoffs = withhold_passes(
        configured_rules(evaluation, options), assumed_by_configured_rules(overall, options)
    )
    rules, on_rows = withhold_passes(
        [*default_rules(overall, options), *champion_rules(overall, options), *configured],
        evaluation.dataset.assumptions,
    )
    on_drops: list[Finding] = []
    if options.max_drop is not None:
        against_drops, on_drops = drop_rules(overall, options.max_drop, past, watch)
        rules += against_drops
    rules += on_drift
    findings = [*on_rows, *on_cutoffs, *_on_lax_options(options), *on_drops]
    return Ruling(_verdict(rules), rules, _rows_to_settle(rules), findings)


def _verdict(rules: Iterable[Rule]) -> Status:
    return min((rule.status for rule in rules if rule.severity == "block"), key=WORST_FIRST.index)


def _rows_to_settle(rules: Iterable[Rule]) -> int | None:
    """None unless more rows would settle every rule that blocks."""
    needed = [rule.rows_needed for rule in rules if rule.severity == "block" and rule.status != "pass"]
    return max(filter(None, needed), default=None) if all(needed) else None


def _on_lax_options(options: Options) -> Iterator[Finding]:
    if options.evidence == "estimate":
        yield warning("estimates_alone", "The rules compare estimates alone, so a model can pass by luck.")
    if options.min_lr < 1 or (options.min_lift is not None and options.min_lift < 1):
        text = "A threshold is under 1, which is what guessing scores: guessing can pass that rule."
        yield warning("threshold_under_guessing", text)
