"""This run's figures beside the reference's, for the rule against a drop."""

from collections.abc import Sequence
from typing import NamedTuple

from liftgate.analyses.monitor.frame import Frame
from liftgate.analyses.monitor.search import Search
from liftgate.analyses.monitor.timeline import SeriesKey, Timeline, tabulate
from liftgate.history.periods import Piece, Series, Span
from liftgate.schemas.result import Estimate
from liftgate.statistics.counts import Counts
from liftgate.statistics.evidence import Evidence
from liftgate.statistics.intervals import clopper_pearson
from liftgate.statistics.metrics.of_counts import LR_PLUS
from liftgate.statistics.metrics.of_ranks import ROC_AUC
from liftgate.statistics.metrics.record import Metric, measure
from liftgate.statistics.monitoring.noise import pooled
from liftgate.statistics.monitoring.watched import FALSE_FLAGS, FOUND, RANKING, Watched
from liftgate.statistics.tally import tally_decisions


class Comparison(NamedTuple):
    metric: Metric
    of_class: str | None
    before: Estimate
    now: Estimate


def compare(
    frame: Frame, found: Search, own: Sequence[Piece], key_of: SeriesKey, confidence: float
) -> tuple[list[Comparison], bool]:
    """The comparisons, and whether their reference is all from earlier runs, so that this one cannot have moved it."""
    reference = [found.timeline.periods[place] for place in found.shared_reference]
    if not reference or frame.reference.is_exact:
        return [], False
    reference, later = _apart(reference, own, is_named=frame.reference.named > 0)
    periods = set(reference)
    earlier = [piece for piece in frame.pieces if piece.period in periods]
    before, now = (_estimates(tabulate(pieces, key_of), confidence) for pieces in (earlier, later))
    is_pinned = periods.isdisjoint(piece.period for piece in own)
    return [Comparison(*key, before[key], now[key]) for key in now if key in before], is_pinned


def _apart(reference: list[Span], own: Sequence[Piece], is_named: bool) -> tuple[list[Span], list[Piece]]:
    """The run's periods after the reference, or while that is still growing, the best split that there is."""
    later = [piece for piece in own if piece.period > reference[-1]]
    if later or is_named:
        return reference, later
    if earlier := [period for period in reference if period < own[0].period]:
        return earlier, list(own)
    first_half = reference[: (len(reference) + 1) // 2]
    return first_half, [piece for piece in own if piece.period > first_half[-1]]


def _estimates(timeline: Timeline, confidence: float) -> dict[tuple[Metric, str | None], Estimate]:
    def share(figure: Watched, of_class: str | None) -> tuple[float, float] | None:
        """The hits and the misses, at the effective size."""
        series = Series(figure.name, of_class=of_class)
        if series not in timeline.series:
            return None
        value, size = map(float, pooled(timeline.of(slice(None), series)))
        return (value * size, (1 - value) * size) if size else None

    found = {}
    for name in dict.fromkeys(series.of_class for series in timeline.series):
        if (positives := share(FOUND, name)) and (negatives := share(FALSE_FLAGS, name)):
            counts = Counts(*positives, *negatives)
            found[LR_PLUS, name] = measure(
                LR_PLUS, Evidence(counts, tally_decisions(counts), None, confidence)
            )
        if pairs := share(RANKING, name):
            low, high = clopper_pearson(pairs[0], sum(pairs), (1 - confidence) / 2)
            found[ROC_AUC, name] = Estimate(
                value=pairs[0] / sum(pairs), low=low, high=high, no_skill=RANKING.no_skill
            )
    return found
