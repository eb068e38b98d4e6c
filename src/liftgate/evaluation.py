"""From validated predictions to a Result: the one path that every interface takes."""

import platform
from functools import cache
from importlib.metadata import version
from typing import Any

from liftgate import explain
from liftgate.reading.predictions import Predictions
from liftgate.result import Result
from liftgate.schemas.options import Options
from liftgate.schemas.result import Confusion, Curve
from liftgate.statistics import areas, curves
from liftgate.statistics.baselines import baselines
from liftgate.statistics.change import sketch
from liftgate.statistics.decisions import ASSUMED, decide
from liftgate.statistics.evidence import Evidence, gather
from liftgate.statistics.metrics import applicable, measure
from liftgate.statistics.rules import judge, thresholds, verdict_of
from liftgate.statistics.tally import Ranking, count_flags, rank, tally_scores


def evaluate_predictions(rows: Predictions, options: Options, name: str) -> Result:
    ranking = None if rows.score is None else rank(rows.positive, rows.score)
    saved = None if rows.flagged is None else count_flags(rows.positive, rows.flagged)
    counts, decisions = decide(ranking, saved, options)
    floors = thresholds(counts, options)
    evidence = gather(counts, ranking, options)
    metrics = {metric.name: measure(metric, evidence) for metric in applicable(evidence)}

    assumed = "The cutoff was assumed: give the one that you use with --cutoff." * (
        decisions.source in ASSUMED
    )
    rules = [
        judge(metric, floor, evidence, options.evidence == "interval", assumed if metric == "lr_plus" else "")
        for metric, floor in floors.items()
    ]
    verdict = verdict_of(rule.status for rule in rules)
    needed = [rule.rows_needed for rule in rules if rule.status != "pass"]
    dummies, dummy_reasons = baselines(evidence)
    curve, curve_reason = curves.leading_curve(counts, options.pr_below) if ranking else (None, None)
    given = options.model_dump(
        mode="json", include=set(Options.model_fields) - {"card", "name"}, exclude_defaults=True
    )

    return Result(
        verdict=verdict,
        name=name,
        summary=explain.summary(counts),
        rows=counts.rows,
        positives=counts.positives,
        coverage=rows.coverage,
        positive_class=rows.positive_class,
        confidence=options.confidence,
        curve=curve,
        curve_reason=curve_reason,
        decisions=decisions,
        confusion=Confusion(**counts._asdict()),
        metrics=metrics,
        baselines=dummies,
        baseline_reasons=dummy_reasons,
        rules=rules,
        rows_needed=max(filter(None, needed), default=None) if all(needed) else None,
        notes=rows.notes + explain.cautions(metrics, ranking, options),
        card=options.card,
        provenance=rows.provenance.model_copy(update={"options": given, "versions": _versions()}),
        scores=sketch(ranking) if ranking else None,
        curves=_curves(ranking, evidence, curve == "pr") if ranking else {},
    )


def _curves(ranking: Ranking, evidence: Evidence, has_rare_class: bool) -> dict[Any, Curve]:
    tally = evidence.tally
    if not (tally.positives and tally.negatives):
        return {}
    drawn = {
        "roc": curves.roc_curve(tally, areas.roc_auc(tally)),
        "pr": curves.pr_curve(tally, evidence.pr_auc),
    }
    if has_rare_class and tally.positives > tally.negatives:
        mirrored = tally_scores(ranking.mirrored())
        drawn["pr_negatives"] = curves.pr_curve(mirrored, areas.pr_auc(mirrored))
    return drawn


@cache
def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("liftgate", "numpy", "scipy", "pandas", "pandera")}
    return {**packages, "python": platform.python_version()}
