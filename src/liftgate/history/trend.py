"""A result beside the same model's earlier ones: the trend, and what has moved."""

import math
from collections.abc import Iterator

from liftgate.history.model import ModelHistory
from liftgate.history.store import read_run
from liftgate.schemas.findings import info, warning
from liftgate.schemas.result import Finding, History, PastRun, Report, Standing
from liftgate.statistics.metrics import METRICS
from liftgate.statistics.metrics.of_ranks import PR_AUC
from liftgate.statistics.shifts import prevalence_moved, score_shift
from liftgate.text import count, joined, moment, number, percent, rough_percent

TREND_RUNS = 60
_VERDICT_WORDS = {"pass": "a pass", "fail": "a fail", "inconclusive": "inconclusive", "error": "an error"}


def compare[AnyReport: Report](result: AnyReport, history: ModelHistory) -> AnyReport:
    earlier = history.earlier_runs
    return with_history(result, list(map(read_run, earlier[: TREND_RUNS - 1])), len(earlier))


def with_history[AnyReport: Report](result: AnyReport, recent: list[Report | None], runs: int) -> AnyReport:
    """`recent` holds the latest of the `runs` earlier results, newest first."""
    readable = [run for run in recent if run is not None]
    findings = []
    if len(readable) < len(recent):
        unreadable = count(len(recent) - len(readable), "stored run")
        findings.append(
            info("unreadable_runs", f"Left out of the trend: {unreadable} that cannot be opened.")
        )
    last = next((run for run in readable if run.metrics), None)
    unchanged_since = None
    if last is not None and result.metrics:
        if _same_input(result, last):
            first_seen = last.history.unchanged_since if last.history else None
            unchanged_since = first_seen or last.provenance.judged_at
        findings += _shifts(last, result)
    past = History(
        earlier_runs=runs,
        change=_change(readable[0], result) if readable else "This is the first run of this model.",
        unchanged_since=unchanged_since,
        trend=[*map(_past_run, reversed(readable)), _past_run(result)],
    )
    return result.model_copy(update={"history": past}).with_findings(findings)


def _same_input(now: Report, then: Report) -> bool:
    """By what was judged and not by the file, which a new export or another row order would change."""
    if now.scores and then.scores:
        # A result of version 0.2 has no positives in its sketch.
        is_alike = (now.scores.scores, now.scores.shares) == (then.scores.scores, then.scores.shares)
        same = is_alike and (now.rows, now.positives) == (then.rows, then.positives)
    else:
        same = (now.confusion, now.matrix) == (then.confusion, then.matrix)
    areas = [run.metrics[PR_AUC.name].value or 0 for run in (now, then)]
    return same and math.isclose(*areas, rel_tol=1e-12)


def _shifts(then: Report, now: Report) -> Iterator[Finding]:
    if then.rows is None or now.rows is None or then.positives is None or now.positives is None:
        return
    if prevalence_moved((then.positives, then.rows), (now.positives, now.rows)):
        yield warning(
            "prevalence_moved",
            f"The share of positives has moved from {percent(then.positives / then.rows)} to "
            f"{percent(now.positives / now.rows)} since the last run. PR-AUC, lift and precision move with it.",
        )
    shift = (
        score_shift(then.scores, now.scores, (then.rows, now.rows)) if then.scores and now.scores else None
    )
    if shift:
        yield warning(
            "scores_moved",
            f"The scores have moved since the last run: some cutoff now flags {rough_percent(shift)} of all rows "
            "more or fewer than it did.",
        )


def _change(then: Report, now: Report) -> str:
    also = "also " if then.verdict == now.verdict else ""
    last_run = (
        f"The last run, on {moment(then.provenance.judged_at)}, was {also}{_VERDICT_WORDS[then.verdict]}."
    )
    moves = []
    for name in now.gated_metrics if then.metrics else ():
        before, after = then.metrics[name].value, now.metrics[name].value
        if before is None or after is None:
            continue
        move = (
            f"stayed at {number(after)}"
            if before == after
            else f"went from {number(before)} to {number(after)}"
        )
        moves.append(f"{METRICS[name].label} {move}")
    return f"{last_run} {joined(moves)}." if moves else last_run


def _past_run(run: Report) -> PastRun:
    """The default rules' standing: with many classes, that of the class with the least to spare."""
    known = [rule for rule in run.default_rules if rule.estimate.value is not None]
    standings = {
        rule.metric: Standing(
            **rule.estimate.model_dump(include={"value", "low", "high"}),
            threshold=rule.threshold,
            status=rule.status,
        )
        for rule in sorted(known, key=lambda rule: -(rule.estimate.low or 0) / (rule.threshold or 1))
    }
    return PastRun(time=run.provenance.judged_at, verdict=run.verdict, rules=standings)
