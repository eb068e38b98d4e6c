"""The performance to expect of rows that have no labels, if their scores still mean what they did in the reference.

Each row counts as a positive by its calibrated chance, and as a negative by the rest. This is confidence-based
performance estimation (Kivimäki and others 2024, arXiv:2407.08649).
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from liftgate.execution.partitions import Partitions
from liftgate.schemas.result import Estimate, Histogram
from liftgate.statistics.arrays import Floats
from liftgate.statistics.assessment import assess
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.histograms import pooled_size, rebinned, shared_edges, total_of
from liftgate.statistics.levels import area_of, fit_log_odds, mid_shares, normal_scores
from liftgate.statistics.metrics.record import Metric, measure
from liftgate.statistics.sample import Sample

METHOD = "estimated without labels"
_FEWEST_OF_A_CLASS = 10


class Calibrated(NamedTuple):
    """What the scores meant in the reference."""

    edges: Floats
    chances: Floats
    """Of a positive, in each bin."""
    sizes: tuple[float, float]
    """The effective positives and negatives on which they rest."""
    area: float
    """The reference's own ROC-AUC."""


def calibrate(reference: Sequence[Histogram]) -> Calibrated | None:
    """None if the reference has too few labelled rows of a class."""
    labelled = [one for one in reference if one.positives]
    if not labelled:
        return None
    edges, ratio = shared_edges(labelled), pooled_size(labelled) / sum(map(total_of, labelled))
    counts = np.sum(
        [[rebinned(one.edges, own, edges) for own in (one.negatives, one.positives)] for one in labelled],
        axis=0,
    )
    if counts.sum(axis=1).min() < _FEWEST_OF_A_CLASS:
        return None
    negatives, positives = counts
    log_odds, _, _ = fit_log_odds(normal_scores(mid_shares(counts).mean(axis=0)), positives, negatives)
    sizes = float(positives.sum() * ratio), float(negatives.sum() * ratio)
    return Calibrated(edges, special.expit(log_odds), sizes, area_of(counts))


def expected(
    calibrated: Calibrated, counts: Floats, size: float, metrics: Sequence[Metric], confidence: float
) -> dict[str, Estimate]:
    """Each metric, with an interval for what the labels will show.

    `counts` has the rows in each bin: first those that are not flagged, and then those that are. `size` is their
    effective size. The interval adds the reference's sampling error to theirs.
    """
    flagged, level = np.nonzero(counts)
    rows, chance = counts[flagged, level], np.clip(calibrated.chances[level], 1e-9, 1 - 1e-9)
    weights = np.concatenate([rows * chance, rows * (1 - chance)])
    sample = Sample(
        [np.repeat([True, False], len(rows))],
        [np.tile(level, 2).astype(float)],
        [np.tile(flagged, 2).astype(bool)],
        SamplingDesign(weights, is_weighted=True),
    )
    evidence = assess(Partitions([sample]), confidence=confidence).evidence
    own = (size * float(part.sum() / rows.sum()) for part in np.split(weights, 2))
    positives, negatives = (1 / (1 / now + 1 / then) for now, then in zip(own, calibrated.sizes, strict=True))
    evidence = replace(evidence, effective=(max(positives, 1), max(negatives, 1)))
    return {
        metric.name: measure(metric, evidence).model_copy(update={"method": METHOD, "se": None})
        for metric in metrics
    }
