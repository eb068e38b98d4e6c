"""From a sample to its evidence. A whole file, a class, a slice and a champion all take this one path."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from liftgate.schemas.options import Options
from liftgate.schemas.result import Decisions, Estimate
from liftgate.statistics.decisions import decide, has_two_values, score_range
from liftgate.statistics.effective import effective_sizes
from liftgate.statistics.evidence import Evidence
from liftgate.statistics.losses import probability_losses
from liftgate.statistics.metrics import METRICS, measure
from liftgate.statistics.sample import Places, Sample
from liftgate.statistics.tally import (
    Counts,
    Mask,
    Ranking,
    count_at,
    count_flags,
    rank,
    tally_decisions,
    tally_scores,
)


@dataclass(frozen=True, repr=False)
class Assessed:
    sample: Sample
    ranking: Ranking | None
    decisions: Decisions
    cutoff: float | None
    """On the scale where higher means positive. None where the flags are the sample's own."""
    evidence: Evidence
    _measured: dict[str, Estimate] = field(default_factory=dict, init=False)

    @cached_property
    def flags(self) -> Mask:
        scores = self.sample.scores
        if self.cutoff is None or scores is None:
            return np.asarray(self.sample.flags)
        with np.errstate(over="ignore"):
            return np.asarray(scores >= scores.dtype.type(self.cutoff))

    def estimate(self, name: str, with_interval: bool = True) -> Estimate:
        if not with_interval:
            return measure(METRICS[name], self.evidence, with_interval=False)
        if name not in self._measured:
            self._measured[name] = measure(METRICS[name], self.evidence)
        return self._measured[name]

    def within(self, places: Places) -> "Assessed":
        """The same model on some of the rows, flagging at the same cutoff."""
        sample = self.sample.take(places)
        ranking = _rank(sample)
        counts = _saved(sample) if ranking is None or self.cutoff is None else count_at(ranking, self.cutoff)
        assert counts is not None
        return _gather(
            sample,
            ranking,
            counts,
            self.decisions,
            self.cutoff,
            bool(self.evidence.losses),
            self.evidence.confidence,
        )


def assess(sample: Sample, options: Options) -> Assessed:
    ranking = _rank(sample)
    counts, decisions = decide(ranking, _saved(sample), options)
    cutoff = decisions.cutoff and (-decisions.cutoff if options.lower_is_positive else decisions.cutoff)
    are_probabilities = False
    if ranking and not (options.lower_is_positive or has_two_values(ranking)):
        least, most = score_range(ranking)
        are_probabilities = least >= 0 and most <= 1
    return _gather(sample, ranking, counts, decisions, cutoff, are_probabilities, options.confidence)


def _rank(sample: Sample) -> Ranking | None:
    return None if sample.score is None else rank(sample.positive, sample.score, sample.design.mass)


def _saved(sample: Sample) -> Counts | None:
    return (
        None if sample.flagged is None else count_flags(sample.positive, sample.flagged, sample.design.mass)
    )


def _gather(
    sample: Sample,
    ranking: Ranking | None,
    counts: Counts,
    decisions: Decisions,
    cutoff: float | None,
    are_probabilities: bool,
    confidence: float,
) -> Assessed:
    tally = tally_scores(ranking) if ranking else tally_decisions(counts)
    losses = probability_losses(ranking) if ranking and are_probabilities else {}
    found = Assessed(sample, ranking, decisions, cutoff, Evidence(counts, tally, losses, confidence))
    if sample.design.is_simple:
        return found
    sizes = effective_sizes(sample, found.flags, counts, tally)
    return replace(found, evidence=replace(found.evidence, effective=sizes))
