"""The metrics of all the rows, and what a reader should know before trusting them."""

from collections.abc import Iterator

from liftgate.analyses.analysis import Analysis, Section
from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.summary import summary_of
from liftgate.dataset.dataset import Dataset
from liftgate.schemas.findings import info, warning
from liftgate.schemas.formulas import MetricSpec
from liftgate.schemas.result import Finding, OwnMetric
from liftgate.statistics.assessment import Assessment
from liftgate.statistics.copies import NO_COPIES
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.metrics.record import Metric
from liftgate.statistics.performance import Performance
from liftgate.text import brief, count, joined, quoted


def analyse(evaluation: Evaluation, *, metrics: list[MetricSpec]) -> Section:
    overall, model = evaluation.overall, evaluation.overall.model
    group = overall.group()
    fields = {}
    if not overall.is_multiclass:
        sizes = model.evidence.effective
        fields = {
            "positive_class": next(iter(overall.classes)),
            "decisions": evaluation.decisions(model.flagging),
            "effective_rows": {"positives": sizes[0], "negatives": sizes[1]} if sizes else None,
            "scores": model.score_sketch,
        }
    return Section(
        [*_on_copies(evaluation), *_on_scores(model), *_on_design(overall), *_on_ranking(evaluation)],
        summary=summary_of(overall),
        rows=group.rows,
        positives=group.positives,
        confusion=group.confusion,
        metrics=group.metrics,
        own_metrics={spec.name: _described(spec, overall.metrics[spec.name]) for spec in metrics},
        **fields,
    )


def _described(spec: MetricSpec, metric: Metric) -> OwnMetric:
    formula = None if callable(spec.formula) else spec.formula
    return OwnMetric(
        label=metric.label, meaning=metric.meaning, higher_is_better=metric.higher_is_better, formula=formula
    )


def _independent_rows(model: Assessment) -> str:
    positives, negatives = map(round, model.evidence.sizes)
    return f"{count(positives, 'independent positive')} and {count(negatives, 'negative')}"


def _on_copies(evaluation: Evaluation) -> Iterator[Finding]:
    model = max(evaluation.overall.classes.values(), key=lambda one: max(one.copies))
    if model.copies == NO_COPIES:
        return
    seen = "Rows repeat the same score and label as only copies do"
    action = "If each row is a separate observation, pass --independent."
    if repeats := evaluation.dataset.repeats:
        seen = f"Rows share their value of {quoted(repeats.column)}"
        action = f"If it groups related rows, name it with --cluster. {action}"
    rows = "fewer rows" if evaluation.overall.is_multiclass else _independent_rows(model)
    times = (
        f"about {brief(max(model.copies), 2)} times over" if max(model.copies) >= 1.1 else "in a few cases"
    )
    yield warning("copied_rows", f"{seen}, {times}, so the intervals are those of {rows}.", action)


def _on_scores(model: Assessment) -> Iterator[Finding]:
    if not model.ranking:
        yield info(
            "no_scores", "No scores are judged, so the predictions stand in as a score with two levels."
        )
    elif model.ranking.has_two_values:
        text = "The score has only two values: these are decisions, not scores, and rank no further."
        yield info("two_valued_score", text)


def _on_design(overall: Performance) -> Iterator[Finding]:
    summary = overall.model.summary
    causes = [
        name for name, has in (("weights", summary.is_weighted), ("clusters", summary.is_clustered)) if has
    ]
    if causes:
        sizes = "" if overall.is_multiclass else f": they are those of {_independent_rows(overall.model)}"
        yield info("sampling_design", f"The intervals allow for the {joined(causes)}{sizes}.")


def _on_ranking(evaluation: Evaluation) -> Iterator[Finding]:
    area = evaluation.overall.estimate(ROC_AUC)
    if area.value is None or area.high is None:
        return
    if area.value < 0.45 or area.high < 0.5:
        action = f"{_remedy_for_direction(evaluation.dataset)} Check --positive too."
        yield warning("worse_than_guessing", "The model ranks worse than guessing.", action)
    if area.value == 1:
        action = "Check that the label did not leak into the model."
        yield warning("perfect_separation", "The classes are separated perfectly.", action)


def _remedy_for_direction(dataset: Dataset) -> str:
    if dataset.is_from_estimator:
        return "Its direction is the estimator's own."
    if not dataset.has_scores:
        return "If another prediction flags a row, name it with --predicted-positive."
    if dataset.is_negated:
        return "If high scores mean positive, leave out --lower-is-positive."
    return "If low scores mean positive, pass --lower-is-positive."


ANALYSIS = Analysis("metrics", analyse, needs_rows=False)
