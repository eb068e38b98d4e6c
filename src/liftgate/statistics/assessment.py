"""From a sample to its evidence. A whole file, a class, a slice and a champion all take this one path."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

from liftgate.execution.partitions import Partitions
from liftgate.schemas.result import Estimate, ScoreSketch
from liftgate.statistics.arrays import Mask
from liftgate.statistics.copies import NO_COPIES
from liftgate.statistics.decisions import Flagging, choose_flagging
from liftgate.statistics.effective import effective_sizes
from liftgate.statistics.evidence import Evidence
from liftgate.statistics.losses import mean_loss
from liftgate.statistics.metrics.record import Metric, measure
from liftgate.statistics.ranking import Ranking, ranking_of
from liftgate.statistics.sample import Sample, SampleSummary, summarise
from liftgate.statistics.shifts import sketch
from liftgate.statistics.sorting import sort_partitions
from liftgate.statistics.tally import tally_decisions, tally_scores


@dataclass(frozen=True, repr=False)
class Assessment:
    """One model on one set of rows, for one class against the rest: sorted, cut and counted."""

    samples: Partitions[Sample]
    summary: SampleSummary
    ranking: Ranking | None
    """None for a model that has no scores."""
    flagging: Flagging
    evidence: Evidence
    copies: tuple[float, float] = NO_COPIES
    """How many times over the positives are written, and the negatives."""
    _cache: dict[str, Estimate] = field(default_factory=dict, init=False)

    @property
    def threshold(self) -> Any:
        """What a row's score is compared with, or None where the rows have their own flags."""
        return _row_threshold(self.ranking, self.flagging)

    @cached_property
    def flags(self) -> Mask:
        return self.samples.local.flags_at(self.threshold)

    @cached_property
    def score_sketch(self) -> ScoreSketch | None:
        return sketch(self.ranking) if self.ranking else None

    def estimate(self, metric: Metric, with_interval: bool = True) -> Estimate:
        if not with_interval:
            return measure(metric, self.evidence, with_interval=False)
        if metric.name not in self._cache:
            self._cache[metric.name] = measure(metric, self.evidence)
        return self._cache[metric.name]

    def on(self, samples: Partitions[Sample]) -> "Assessment":
        """The same model on some of its rows, flagging at the same cutoff."""
        evidence = self.evidence
        part = _counted(
            samples, *_ranked(samples), self.flagging, evidence.has_probabilities, evidence.confidence
        )
        return part.allowing_for(self.copies)

    def allowing_for(self, copies: tuple[float, float]) -> "Assessment":
        """With the intervals of as many rows as there would be without their copies."""
        if copies == NO_COPIES:
            return self
        # Clusters have allowed for the copies that lie within them, so they are not divided again.
        sizes, is_clustered = self.evidence.sizes, self.summary.is_clustered
        alone = (self.summary.positives, self.summary.negatives) if is_clustered else sizes
        positives, negatives = (
            min(size, max(rows / factor, 1)) for size, rows, factor in zip(sizes, alone, copies, strict=True)
        )
        if is_clustered and positives > 0.999 * sizes[0] and negatives > 0.999 * sizes[1]:
            return self
        return replace(self, copies=copies, evidence=replace(self.evidence, effective=(positives, negatives)))


def assess(
    samples: Partitions[Sample],
    *,
    threshold: float | None = None,
    flag_rate: float | None = None,
    is_negated: bool = False,
    confidence: float = 0.95,
) -> Assessment:
    """Sort a sample's scores, choose which rows are flagged, and count them.

    Parameters
    ----------
    samples
        The rows, with scores, flags or both.
    threshold, flag_rate
        Flag the rows whose score reaches the threshold, or this share of all rows. Either needs scores.
    is_negated
        Whether the scores are the model's own times −1, and so are not probabilities.
    confidence
        The level of every interval.
    """
    summary, ranking = _ranked(samples)
    flagging = choose_flagging(ranking, summary.own_counts is not None, threshold, flag_rate, is_negated)
    are_probabilities = ranking is not None and not is_negated and _may_be_probabilities(ranking)
    return _counted(samples, summary, ranking, flagging, are_probabilities, confidence)


def _may_be_probabilities(ranking: Ranking) -> bool:
    return bool(ranking.least >= 0 and ranking.most <= 1 and not ranking.has_two_values)


def _ranked(samples: Partitions[Sample]) -> tuple[SampleSummary, Ranking | None]:
    summary = summarise(samples)
    if not summary.has_scores:
        return summary, None
    partitions = sort_partitions(samples.map(Sample.sorted), summary.rows)
    return summary, ranking_of(partitions, (summary.positives, summary.negatives))


def _counted(
    samples: Partitions[Sample],
    summary: SampleSummary,
    ranking: Ranking | None,
    flagging: Flagging,
    are_probabilities: bool,
    confidence: float,
) -> Assessment:
    threshold = _row_threshold(ranking, flagging)
    counts = summary.own_counts if ranking is None or threshold is None else ranking.count_at(threshold)
    assert counts is not None
    tally = tally_scores(ranking) if ranking else tally_decisions(counts)
    losses = cache(partial(mean_loss, ranking)) if ranking and are_probabilities else None
    evidence = Evidence(counts, tally, losses, confidence)
    if summary.is_weighted or summary.is_clustered:
        evidence = replace(evidence, effective=effective_sizes(samples, summary, threshold, evidence))
    return Assessment(samples, summary, ranking, flagging, evidence)


def _row_threshold(ranking: Ranking | None, flagging: Flagging) -> Any:
    if ranking is None or flagging.threshold is None:
        return None
    return ranking.in_score_precision(flagging.threshold)
