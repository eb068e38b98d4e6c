"""What the scores would do at other cutoffs. None of it moves the gate."""

from dataclasses import replace

import numpy as np

from liftgate.analyses.analysis import Analysis, Section
from liftgate.analyses.evaluation import Evaluation
from liftgate.schemas.result import CutoffRow
from liftgate.statistics.counts import Counts
from liftgate.statistics.metrics.of_counts import LR_PLUS
from liftgate.statistics.metrics.record import measure
from liftgate.statistics.ranking import Ranking

_FLAG_RATES = np.array([0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75])
_DEPTHS = np.geomspace(1e-5, 1, 400)


def analyse(evaluation: Evaluation, *, cost_fp: float | None, cost_fn: float | None) -> Section:
    model = evaluation.overall.model
    own = model.evidence.counts
    if not (model.ranking and own.positives and own.negatives):
        return Section()
    thresholds = _other_thresholds(model.ranking, own) | {own: model.flagging.threshold}

    def row(counts: Counts, threshold: float | None) -> CutoffRow:
        cost = None
        if cost_fp is not None and cost_fn is not None:
            cost = (cost_fp * counts.fp + cost_fn * counts.fn) / counts.rows
        return CutoffRow(
            cutoff=None if threshold is None else evaluation.dataset.oriented(threshold),
            is_gate=counts == own,
            flagged=counts.flagged / counts.rows,
            lr_plus=measure(LR_PLUS, replace(model.evidence, counts=counts)),
            precision=counts.tp / counts.flagged if counts.flagged else None,
            recall=counts.tp / counts.positives,
            cost=cost,
        )

    return Section(
        cutoffs=sorted(
            map(row, thresholds, thresholds.values(), strict=True), key=lambda found: found.flagged
        )
    )


def _other_thresholds(ranking: Ranking, own: Counts) -> dict[Counts, float]:
    """By their confusion matrices, the thresholds that flag about round shares of rows, other than the gate's own."""
    thresholds = ranking.scores_at(
        [((1 - _DEPTHS) * (size - 1)).round().astype(int) for size in ranking.sizes]
    )
    along = ranking.count_along(thresholds)
    # Rounded, so that weights summed in another order choose the same thresholds.
    flag_rates, own_rate = (along.flagged / ranking.rows).round(12), own.flagged / ranking.rows
    wanted = _FLAG_RATES[np.abs(_FLAG_RATES - own_rate) > 0.05 * own_rate]
    nearest = {int(np.abs(flag_rates - rate).argmin()) for rate in wanted}
    found = {Counts(*(cell[place].item() for cell in along)): float(thresholds[place]) for place in nearest}
    return {
        counts: threshold for counts, threshold in found.items() if not np.allclose(counts, own, 1e-12, 0)
    }


ANALYSIS = Analysis("cutoffs", analyse, lambda dataset: dataset.has_binary_scores, needs_rows=False)
