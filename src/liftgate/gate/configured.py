"""The rules that the user wrote, each applied to the classes and slices that it names."""

import math
from collections.abc import Iterator
from dataclasses import replace

from liftgate.addresses import shown_if_url
from liftgate.analyses.evaluation import Evaluation
from liftgate.dataset.groupings import CROSS
from liftgate.errors import InputError
from liftgate.gate.claims import Bound, Claim, judge
from liftgate.gate.scopes import classes_named, judge_on, placed, with_remark
from liftgate.schemas.options import Options
from liftgate.schemas.result import Estimate, Rule
from liftgate.schemas.rules import RuleSpec
from liftgate.statistics.baselines import DUMMIES
from liftgate.statistics.metrics.record import Metric
from liftgate.statistics.performance import Performance
from liftgate.text import brief, count, listing


def configured_rules(evaluation: Evaluation, options: Options) -> Iterator[Rule]:
    overall = evaluation.overall
    for spec in options.rules:
        metric = overall.metrics[spec.metric]
        if overall.is_multiclass and spec.of_class is None and metric.average is None:
            raise InputError(
                f'With many classes, {spec.metric} has no average. Give its rule a class, or "*".'
            )
        claims = _claims(spec, metric)
        for where, rows in _slices_named(spec, evaluation, options):
            if rows is None:
                absent = _absent_slice(evaluation, str(spec.slice))
                yield from (placed(judge(claim, absent, options), None, where) for claim in claims)
                continue
            for label, part in classes_named(spec.of_class, rows, options):
                for claim in claims:
                    yield placed(_apply(claim, part, bool(spec.slice), overall, options), label, where)


def _claims(spec: RuleSpec, metric: Metric) -> list[Claim]:
    """One for a margin over another model, or one for each of min and max."""
    limits: dict[Bound, float | None] = {"min": spec.min, "max": spec.max}
    if spec.over:
        limits = {"min": spec.margin} if metric.higher_is_better else {"max": 0.0 - spec.margin}
    return [
        Claim("configured", metric, limit, bound, spec.over, spec.severity)
        for bound, limit in limits.items()
        if limit is not None
    ]


def _slices_named(
    spec: RuleSpec, evaluation: Evaluation, options: Options
) -> Iterator[tuple[str | None, Performance | None]]:
    """Each slice that the rule covers, with None for one that it names and that has no rows."""
    if spec.slice is None:
        yield None, evaluation.overall
        return
    slices = evaluation.slices[spec.slice]
    by_key = {options.key_of(value): part for value, part in slices.items()}
    for value in spec.values or slices:
        as_crossed = by_key.get(options.key_of(value.replace("*", CROSS)))
        yield f"{spec.slice} = {shown_if_url(value)}", by_key.get(options.key_of(value), as_crossed)


def _absent_slice(evaluation: Evaluation, column: str) -> Estimate:
    others = listing((name for name, part in evaluation.slices[column].items() if part), 5)
    return Estimate(reason=f"the slice has no rows to judge, unlike {others}")


def _apply(claim: Claim, part: Performance, is_slice: bool, overall: Performance, options: Options) -> Rule:
    if is_slice and part.rows < options.min_slice_rows:
        reason = f"the slice has only {count(part.rows, 'row')}, and a rule needs {options.min_slice_rows:,}"
        return judge(claim, Estimate(reason=reason), options)
    if claim.against in DUMMIES:
        return _against_dummy(claim, part, overall, options)
    return judge_on(part, claim, overall, options)


def _against_dummy(claim: Claim, part: Performance, overall: Performance, options: Options) -> Rule:
    dummy = str(claim.against)
    if dummy not in part.baselines:
        raise InputError(f"With many classes there is no {dummy} dummy. Name a class in the rule.")
    level = part.baselines[dummy].values.get(claim.metric.name)
    if level is None:
        # A dummy that flags nothing has no precision, but any other guess has the same one.
        level = part.estimate(claim.metric).no_skill
    if level is None or math.isinf(level):
        return judge(claim, Estimate(reason="the dummy has no value for it"), options)
    rule = judge_on(part, replace(claim, threshold=level + claim.threshold), overall, options)
    return with_remark(rule, f"The {DUMMIES[dummy].label.lower()} dummy scores {brief(level)}.")
