"""A column as counts in bins, and the counts of several such on one set of bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from liftgate.schemas.result import Histogram, ScoreSketch
from liftgate.statistics.arrays import Floats, Mask, dot
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.features import FEWEST_ROWS, Feature, codes_of, edges_of

_BINS = 50
_MOST_CATEGORIES = 100


def effective_size(design: SamplingDesign, rows: int) -> float:
    """Kish's size. A cluster counts as one row, since a column may well be the same throughout it."""
    weights = design.row_weight
    if design.cluster is not None:
        totals = np.asarray(np.bincount(design.cluster, weights), float)
        return float(totals.sum() ** 2 / dot(totals, totals))
    if weights is None:
        return rows
    return float(
        weights.sum() ** 2 / dot(weights, weights if design.count is None else weights / design.count)
    )


def counts_on(edges: Floats, values: Floats, weights: Floats | None, ordered: Floats | None = None) -> Floats:
    """The weight in each bin, and last that of the missing values. `ordered` is the values sorted, if at hand."""
    if weights is not None:
        return np.asarray(np.bincount(codes_of(values, edges), weights, len(edges) + 2), float)
    # A sort is several times quicker than a binary search for each value.
    ordered = np.sort(values) if ordered is None else ordered
    ends = ordered.searchsorted(np.append(edges, np.nan).astype(values.dtype))
    return np.diff(ends, prepend=0, append=len(values)).astype(float)


def category_counts(feature: Feature, weights: Floats | None) -> Floats:
    """The weight of each name, and last that of the missing values."""
    return np.roll(np.bincount(feature.values() + 1, weights, len(feature.names) + 1), -1).astype(float)


def histogram_of(feature: Feature, design: SamplingDesign, fewest_rows: int = FEWEST_ROWS) -> Histogram:
    """It names no category that fewer rows hold, and has no edge with fewer beyond it."""
    values = feature.values()
    size = effective_size(design, len(values))
    if feature.is_category:
        rows, counts = (category_counts(feature, weights) for weights in (design.count, design.row_weight))
        commonest = np.argsort(-rows[:-1], kind="stable")[:_MOST_CATEGORIES]
        named = commonest[rows[commonest] >= fewest_rows]
        kept = _tidy([*counts[named], np.delete(counts[:-1], named).sum()])
        names = [feature.names[place] for place in named]
        return Histogram(kind="category", names=names, counts=kept, missing=counts[-1], size=size)
    ordered = np.sort(values)
    edges = edges_of(feature.kind, ordered, _BINS, fewest_rows)
    *known, missing = _tidy(counts_on(edges, values, design.row_weight, ordered))
    return Histogram(kind="number", edges=edges.tolist(), counts=known, missing=missing, size=size)


def histogram_of_scores(
    scores: Floats, is_positive: Mask, is_labelled: Mask, design: SamplingDesign
) -> Histogram:
    """The positives have edges of their own, since rare ones would otherwise share a bin or two."""
    ordered = np.sort(scores)
    edges = np.union1d(
        *(edges_of("number", own, _BINS, 1) for own in (ordered, np.sort(scores[is_positive])))
    )
    counts = counts_on(edges, scores, design.row_weight, ordered)[:-1]
    positives, unlabelled = (
        counts_on(edges, scores[rows], design.take(rows).row_weight)[:-1]
        for rows in (is_positive, ~is_labelled)
    )
    return Histogram(
        kind="number",
        edges=edges.tolist(),
        counts=_tidy(counts),
        size=effective_size(design, len(scores)),
        positives=_tidy(positives),
        negatives=_tidy(np.maximum(counts - positives - unlabelled, 0)),
    )


def histogram_of_sketch(sketch: ScoreSketch, rows: float, size: float) -> Histogram:
    """The scores of a result that has no profile. A sketch's bins end with their scores, so each edge lies above."""
    edges = np.nextafter(sketch.scores[:-1], np.inf).tolist()
    counts, positives = (rows * np.diff([0, *shares]) for shares in (sketch.shares, sketch.positives))
    negatives = np.maximum(counts - positives, 0) if sketch.positives else []
    return Histogram(
        kind="number",
        edges=edges,
        counts=_tidy(counts),
        size=size,
        positives=_tidy(positives),
        negatives=_tidy(negatives),
    )


def _tidy(counts: Any) -> list[float]:
    return [float(f"{count:.9g}") for count in counts]


def total_of(histogram: Histogram) -> float:
    return sum(histogram.counts) + histogram.missing


def pooled_size(histograms: Sequence[Histogram]) -> float:
    return sum(map(total_of, histograms)) ** 2 / sum(total_of(one) ** 2 / one.size for one in histograms)


def shared_edges(histograms: Sequence[Histogram]) -> Floats:
    """Evenly spaced ones among all their edges, and no more than twice what any one has."""
    edges = np.sort([edge for one in histograms for edge in one.edges])
    distinct, most = np.unique(edges), 2 * max(len(one.edges) for one in histograms)
    return (
        distinct
        if len(distinct) <= most
        else np.unique(edges[np.linspace(0, len(edges) - 1, most).astype(int)])
    )


def rebinned(own_edges: Sequence[float], counts: Sequence[float], edges: Floats) -> Floats:
    """The counts on other edges, with each bin's rows spread evenly over it."""
    under = np.cumsum(counts)
    at_edges = np.interp(edges, own_edges, under[:-1]) if own_edges else np.full(len(edges), under[-1] / 2)
    return np.diff(at_edges, prepend=0, append=under[-1])


def bounds_under(histogram: Histogram, edges: Floats) -> Floats:
    """The least and the most that can lie under each of these edges. They are equal at the histogram's own."""
    under, own = np.cumsum([0, *histogram.counts]), np.array(histogram.edges)
    return np.array([under[own.searchsorted(edges, "right")], under[own.searchsorted(edges) + 1]])
