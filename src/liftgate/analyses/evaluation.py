"""The work that the analyses and the gate share: each model ranked and counted once, and cut into slices."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from liftgate.dataset.dataset import Dataset
from liftgate.errors import InputError
from liftgate.execution.partitions import Partitions
from liftgate.schemas.options import Options
from liftgate.schemas.result import Decisions
from liftgate.statistics.assessment import Assessment, assess
from liftgate.statistics.copies import NO_COPIES, copies_among
from liftgate.statistics.decisions import Flagging
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.metrics.own import metrics_with
from liftgate.statistics.performance import Performance
from liftgate.statistics.sample import Sample
from liftgate.statistics.slicing import slicer_of
from liftgate.text import number, rough_percent, score_text

Assessor = Callable[..., Assessment]
"""`assess`, with the run's cutoff, direction and confidence filled in."""
_WHY_THIS_CUTOFF = {
    "cutoff": "the cutoff that was given",
    "flag_rate": "the nearest that the scores come to flagging {rate} of rows",
    "two_values": "one of the only two values that it takes",
    "half": "assumed because no cutoff was given",
    "as_many_as_positives": "assumed because it flags about as many rows as there are positives",
}


@dataclass(frozen=True, repr=False)
class Evaluation:
    dataset: Dataset
    overall: Performance
    slices: Mapping[str, Mapping[str, Performance | None]]
    """By column and value. None is a slice that was expected, or whose rows were all left out."""
    assessor: Assessor

    def assess_rival(self, sample: Partitions[Sample]) -> Assessment:
        """Another model on the same rows, made comparable to this one."""
        return _assess_rival(sample, self.overall.model, self.assessor)

    @property
    def champion_name(self) -> str:
        origin, columns = self.dataset.provenance.champion, self.dataset.provenance.columns
        return (
            str(origin.source) if origin else columns.get("champion_score") or columns["champion_prediction"]
        )

    def decisions(self, flagging: Flagging) -> Decisions:
        """How a model's rows were flagged, on its own scale and in words."""
        if flagging.threshold is None:
            return Decisions(source="prediction", reason="Flags are the model's own predictions.")
        cutoff, side = (
            self.dataset.oriented(flagging.threshold),
            "less" if self.dataset.is_negated else "more",
        )
        why = _WHY_THIS_CUTOFF[flagging.source].format(rate=rough_percent(flagging.rate or 0))
        reason = f"Rows are flagged at a score of {score_text(cutoff, 6)} or {side}, {why}."
        return Decisions(source=flagging.source, cutoff=cutoff, reason=reason)


def evaluate_dataset(dataset: Dataset, options: Options) -> Evaluation:
    assessor = partial(
        assess,
        threshold=None if options.cutoff is None else dataset.oriented(options.cutoff),
        flag_rate=options.flag_rate,
        is_negated=dataset.is_negated,
        confidence=options.confidence,
    )
    classes = {name: assessor(sample) for name, sample in dataset.classes.items()}
    # Counts are the user's own account of which rows are copies.
    if not (options.independent or "count" in dataset.provenance.columns):
        classes = {name: _allowing_for_copies(model, dataset) for name, model in classes.items()}

    overall = Performance(classes, metrics_with(options.metrics))
    if dataset.agreement:
        copies = statistics.median(one.copies[1] for one in classes.values())
        overall = replace(overall, pooled=assessor(dataset.agreement.pooled).allowing_for((copies, copies)))
    if dataset.champion:
        overall = replace(overall, rivals=_rivals(overall.model, dataset.champion, assessor))
    slices = {
        column: dict(
            zip(group.names, overall.by_slice(slicer_of(group.codes, len(group.names))), strict=True)
        )
        for column, group in dataset.slices.items()
    }
    return Evaluation(dataset, overall, slices, assessor)


def _allowing_for_copies(model: Assessment, dataset: Dataset) -> Assessment:
    """Copies of rows are no new evidence, even in different clusters."""
    by_score = copies_among(model.ranking, model.summary.is_weighted) if model.ranking else NO_COPIES
    by_id = dataset.repeats.copies if dataset.repeats else NO_COPIES
    return model.allowing_for((max(by_score[0], by_id[0]), max(by_score[1], by_id[1])))


def _rivals(
    model: Assessment, sample: Partitions[Sample], assessor: Assessor
) -> tuple[Assessment, Assessment]:
    """The model and its champion, as they are compared."""
    champion = _assess_rival(sample, model, assessor)
    area = champion.estimate(ROC_AUC)
    if area.high is not None and area.high < 0.45:
        raise InputError(
            f"The champion ranks worse than guessing (ROC-AUC {number(area.value or 0)}), so it is probably read the "
            "wrong way round. --lower-is-positive and --predicted-positive apply to both models: write them alike."
        )
    if (model.ranking is None) == (champion.ranking is None):
        return model, champion
    # Scores would beat bare flags by their finer ranking alone, so both are compared by their flags.
    return _by_flags_alone(model, assessor), _by_flags_alone(champion, assessor)


def _by_flags_alone(model: Assessment, assessor: Assessor) -> Assessment:
    rows = model.samples.local
    flags = Partitions[Sample]([Sample([rows.is_positive], None, [model.flags], rows.design)])
    assessed = assessor(flags, threshold=None, flag_rate=None)
    return replace(assessed, flagging=model.flagging).allowing_for(model.copies)


def _assess_rival(sample: Partitions[Sample], model: Assessment, assessor: Assessor) -> Assessment:
    """It flags by its own predictions, else at the model's cutoff, else as many rows as the model does."""
    if sample.local.flag_chunks is not None:
        return assessor(sample, threshold=None, flag_rate=None).allowing_for(model.copies)
    rival = assessor(sample)
    if not _can_share_cutoff(model, rival):
        counts = model.evidence.counts
        rival = assessor(sample, threshold=None, flag_rate=counts.flagged / counts.rows)
    return rival.allowing_for(model.copies)


def _can_share_cutoff(model: Assessment, rival: Assessment) -> bool:
    """The model's own flags, or a cutoff on another scale, say only how many rows to flag."""
    if model.flagging.threshold is None or not (model.ranking and rival.ranking):
        return False
    ours, theirs = (float(ranking.most) - float(ranking.least) for ranking in (model.ranking, rival.ranking))
    return model.flagging.source not in ("cutoff", "half") or ours / 5 <= theirs <= ours * 5
