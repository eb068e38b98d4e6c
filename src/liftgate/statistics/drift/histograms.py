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


def histogram_of_categories(
    feature: Feature, design: SamplingDesign, fewest_rows: int = FEWEST_ROWS
) -> Histogram:
    """It names no category that fewer rows hold."""
    rows, counts = (category_counts(feature, weights) for weights in (design.count, design.row_weight))
    commonest = np.argsort(-rows[:-1], kind="stable")[:_MOST_CATEGORIES]
    named = commonest[rows[commonest] >= fewest_rows]
    return Histogram(
        kind="category",
        names=[feature.names[place] for place in named],
        counts=_tidy([*counts[named], np.delete(counts[:-1], named).sum()]),
        missing=counts[-1],
        size=effective_size(design, len(feature.values())),
    )


def histogram_of_numbers(values: Floats, design: SamplingDesign, edges: Floats | None = None) -> Histogram:
    """On these edges, or else on its own."""
    ordered = np.sort(values)
    edges = edges_for(ordered) if edges is None else edges
    *known, missing = _tidy(counts_on(edges, values, design.row_weight, ordered))
    size = effective_size(design, len(values))
    return Histogram(kind="number", edges=edges.tolist(), counts=known, missing=missing, size=size)


def edges_for(ordered: Floats, fewest_rows: int = FEWEST_ROWS) -> Floats:
    return edges_of("number", ordered, _BINS, fewest_rows)


def edges_for_scores(scores: Floats, is_positive: Mask) -> Floats:
    """The positives have edges of their own, since rare ones would otherwise share a bin or two."""
    return np.union1d(*(edges_for(np.sort(own), 1) for own in (scores, scores[is_positive])))


def histogram_of_scores(
    scores: Floats, is_positive: Mask, is_labelled: Mask, design: SamplingDesign, edges: Floats
) -> Histogram:
    whole = histogram_of_numbers(scores, design, edges)
    positives, unlabelled = (
        counts_on(edges, scores[rows], design.take(rows).row_weight)[:-1]
        for rows in (is_positive, ~is_labelled)
    )
    negatives = np.maximum(whole.counts - positives - unlabelled, 0)
    return whole.model_copy(update={"positives": _tidy(positives), "negatives": _tidy(negatives)})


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
    return list(np.round(counts, 6).tolist())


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
