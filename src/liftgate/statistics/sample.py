"""One model's rows for one class against the rest."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from liftgate.execution.partitions import Partitions
from liftgate.statistics.arrays import Floats, Mask, Places, concatenated, sums_by
from liftgate.statistics.counts import Counts, total
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.ranking import SortedScores
from liftgate.statistics.sorting import ScoreBuffer, sort_classes, sort_weighted


@dataclass(frozen=True, repr=False)
class Sample:
    """Aligned labels, scores and flags, in the chunks in which they were read. A higher score means positive."""

    label_chunks: list[Mask]
    """Empty for rows that have no labels."""
    score_chunks: list[Floats] | None
    flag_chunks: list[Mask] | None
    """The model's own decisions."""
    design: SamplingDesign = field(default_factory=SamplingDesign)
    buffer: ScoreBuffer | None = None
    """Holds the scores in place of `score_chunks`, after `for_ranking_only`."""

    @cached_property
    def is_positive(self) -> Mask:
        return np.asarray(concatenated(self.label_chunks))

    @cached_property
    def scores(self) -> Floats | None:
        return None if self.score_chunks is None else concatenated(self.score_chunks)

    @cached_property
    def flags(self) -> Mask | None:
        return None if self.flag_chunks is None else concatenated(self.flag_chunks)

    def flags_at(self, threshold: Any) -> Mask:
        """The rows whose score reaches the threshold, or with None those that the model flagged itself."""
        return np.asarray(self.flags if threshold is None else self.scores >= threshold)

    def take(self, places: Places) -> "Sample":
        scores = None if self.scores is None else [self.scores.take(places)]
        flags = None if self.flags is None else [self.flags.take(places)]
        return Sample([self.is_positive.take(places)], scores, flags, self.design.take(places))

    def for_ranking_only(self) -> "Sample":
        """A sample that sorts in half the memory, and no longer tells which row has which score."""
        needs_its_rows = any(column is not None for column in self.design.columns)
        if self.score_chunks is None or needs_its_rows:
            return self
        return replace(self, score_chunks=None, buffer=ScoreBuffer(self.label_chunks, self.score_chunks))

    def sorted(self) -> SortedScores:
        if self.buffer:
            return self.buffer.sorted
        assert self.score_chunks is not None
        if self.design.row_weight is None:
            return sort_classes(self.label_chunks, self.score_chunks)
        return sort_weighted(self.is_positive, concatenated(self.score_chunks), self.design.weight_powers())


def stacked(*samples: Sample) -> Sample:
    """The rows of all these samples, one under another."""

    def chunks(each: list[Any]) -> Any:
        return None if each[0] is None else [chunk for own in each for chunk in own]

    columns = zip(*(sample.design.columns for sample in samples), strict=True)
    row_weight, count, cluster = (None if column[0] is None else concatenated(column) for column in columns)
    return Sample(
        chunks([sample.label_chunks for sample in samples]),
        chunks([sample.score_chunks for sample in samples]),
        chunks([sample.flag_chunks for sample in samples]),
        SamplingDesign(row_weight, count, cluster, samples[0].design.is_weighted),
    )


class SampleSummary(NamedTuple):
    """What is known of a sample without its rows."""

    rows: int
    positives: int
    negatives: int
    """These two count observations, of which a row may stand for many."""
    own_counts: Counts | None
    """The confusion matrix of the model's own flags."""
    has_scores: bool
    is_weighted: bool
    is_clustered: bool


def summarise(samples: Partitions[Sample]) -> SampleSummary:
    each = samples.collect(_summary)
    own_counts = [one.own_counts for one in each if one.own_counts]
    return each[0]._replace(
        rows=sum(one.rows for one in each),
        positives=sum(one.positives for one in each),
        negatives=sum(one.negatives for one in each),
        own_counts=total(own_counts) if own_counts else None,
    )


def _summary(sample: Sample) -> SampleSummary:
    design, rows = sample.design, sum(map(len, sample.label_chunks))
    if design.count is None:
        positives, observations = sum(map(np.count_nonzero, sample.label_chunks)), rows
    else:
        positives, observations = int(design.count[sample.is_positive].sum()), int(design.count.sum())
    return SampleSummary(
        rows,
        int(positives),
        int(observations - positives),
        _own_counts(sample, rows),
        has_scores=sample.score_chunks is not None or sample.buffer is not None,
        is_weighted=design.is_weighted,
        is_clustered=design.cluster is not None,
    )


def _own_counts(sample: Sample, rows: int) -> Counts | None:
    if sample.flag_chunks is None:
        return None
    if sample.design.row_weight is not None:
        return Counts(*by_cell(sample, None, [sample.design.row_weight]).ravel().tolist())
    hits = map(np.logical_and, sample.label_chunks, sample.flag_chunks, strict=True)
    tp, positives, flagged = (
        int(sum(map(np.count_nonzero, masks))) for masks in (hits, sample.label_chunks, sample.flag_chunks)
    )
    return Counts(tp, positives - tp, flagged - tp, rows - positives - flagged + tp)


def by_cell(sample: Sample, threshold: Any, columns: list[Floats]) -> Floats:
    """Each column summed over the tp, the fn, the fp and the tn."""
    return sums_by(3 - 2 * sample.is_positive.view(np.int8) - sample.flags_at(threshold), columns, 4)


def top_scores(classes: list[Sample]) -> Floats:
    """With a sample for each of many classes, each row's highest score."""
    return np.asarray(reduce(np.maximum, (np.asarray(one.scores) for one in classes)))
