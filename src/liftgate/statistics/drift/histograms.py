"""A column as counts in bins, and the counts of several such on one set of bins."""

import hashlib
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from liftgate.schemas.result import Histogram, ScoreSketch
from liftgate.statistics.arrays import Floats, Mask, dot
from liftgate.statistics.bins import heavy_ties, round_edges
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.features import (
    FEWEST_ROWS,
    Feature,
    codes_of,
    commonest,
    ends_tie,
    in_precision,
    without_missing,
)

_BINS = 50
_MOST_NAMED, _MOST_UNNAMED = 100, 300
# A table with counts is cut as if it had up to this many single rows.
_MOST_EXPANDED = 200_000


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
    ends = ordered.searchsorted(in_precision(edges, values.dtype))
    return np.diff(ends, prepend=0, append=len(values)).astype(float)


def category_counts(feature: Feature, weights: Floats | None) -> Floats:
    """The weight of each name, and last that of the missing values."""
    return np.roll(np.bincount(feature.values() + 1, weights, len(feature.names) + 1), -1).astype(float)


@lru_cache(1 << 16)
def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:10]


def histogram_of_categories(
    feature: Feature, design: SamplingDesign, fewest_rows: int = FEWEST_ROWS
) -> Histogram:
    """It names no category that fewer rows hold."""
    rows, counts = (category_counts(feature, weights) for weights in (design.count, design.row_weight))
    named = commonest(rows[:-1], _MOST_NAMED, fewest_rows)
    unnamed = commonest(rows[:-1], len(named) + _MOST_UNNAMED, 1)[len(named) :]
    return Histogram(
        kind="category",
        names=[feature.names[place] for place in named],
        counts=_tidy([*counts[named], np.delete(counts[:-1], named).sum()]),
        unnamed=dict(
            zip((digest_of(feature.keys[place]) for place in unnamed), _tidy(counts[unnamed]), strict=True)
        ),
        missing=counts[-1],
        size=effective_size(design, len(feature.values())),
    )


def histogram_of_numbers(
    values: Floats, design: SamplingDesign, edges: Floats, ordered: Floats | None = None
) -> Histogram:
    *known, missing = _tidy(counts_on(edges, values, design.row_weight, ordered))
    size = effective_size(design, len(values))
    return Histogram(kind="number", edges=edges.tolist(), counts=known, missing=missing, size=size)


def in_order(values: Floats, counts: Floats | None) -> Floats:
    """The values sorted, each as often as its count says, or in that proportion."""
    if counts is None or not len(values):
        return np.sort(values)
    order = np.argsort(values)
    reached = np.cumsum(counts[order])
    size = int(min(reached[-1], _MOST_EXPANDED))
    places = reached.searchsorted((np.arange(size) + 0.5) * (reached[-1] / size))
    return np.asarray(values[order[places]])


def edges_for(ordered: Floats, fewest_rows: int = FEWEST_ROWS) -> Floats:
    """Even ranges, a bin for each heavy tie alone, and loose outer bounds, so that a move anywhere shows."""
    known = without_missing(ordered)
    if not len(known):
        return np.empty(0)
    ties = np.array([float(str(value)) for value in heavy_ties(known, _BINS, fewest_rows)])
    ranges = round_edges(known, _BINS, fewest_rows)
    return np.unique(np.concatenate([ranges, ties, np.nextafter(ties, np.inf), _outer_bounds(known)]))


def _outer_bounds(ordered: Floats) -> list[float]:
    """Round numbers clear of the extremes, which say little more of them than their order of magnitude."""
    least, most = float(ordered[0]), float(ordered[-1])
    decimals = -math.floor(math.log10(max(most / 2 - least / 2 or abs(most), 1e-290) if most or least else 1))
    step = 10.0**-decimals
    bounds = [round(end / step + side) * step for end, side in ((least, -1), (most, 1))]
    return [round(bound, decimals) for bound in bounds if math.isfinite(bound)]


def edges_for_scores(scores: Floats, is_positive: Mask, counts: Floats | None) -> Floats:
    """The positives have edges of their own, since rare ones would otherwise share a bin or two."""
    of_positives = in_order(scores[is_positive], None if counts is None else counts[is_positive])
    return np.union1d(edges_for(in_order(scores, counts), 1), round_edges(of_positives, _BINS, 1))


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
    scores = np.array(sketch.scores[:-1])
    with np.errstate(over="ignore"):
        narrow = scores.astype(np.float32)
    edges = np.nextafter(narrow if (narrow == scores).all() else scores, np.inf).tolist()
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
    """Evenly spaced ones among all their edges, with those of the commonest ties."""
    edges = np.sort([edge for one in histograms for edge in one.edges])
    distinct, most = np.unique(edges), 2 * max(len(one.edges) for one in histograms)
    if len(distinct) <= most:
        return np.asarray(distinct)
    ends, uses = np.unique(edges[np.isin(edges, distinct[ends_tie(distinct)])], return_counts=True)
    of_ties = ends[commonest(uses, most, 1)]
    others = edges[~np.isin(edges, ends)]
    spaced = others[np.linspace(0, len(others) - 1, most).astype(int)]
    return np.asarray(np.unique(np.concatenate([spaced, of_ties, np.nextafter(of_ties, -np.inf)])))


def rebinned(own_edges: Sequence[float], counts: Sequence[float], edges: Floats) -> Floats:
    """The counts on other edges, with each bin's rows spread evenly over it."""
    under = np.cumsum(counts)
    if not own_edges:
        return np.diff(np.full(len(edges), under[-1] / 2), prepend=0, append=under[-1])
    # By place and not by value, since a tie's bin is too narrow to divide by.
    own = np.array(own_edges)
    place = np.clip(own.searchsorted(edges, "right") - 1, 0, len(own) - 1)
    width, inside = np.append(np.diff(own), np.inf)[place], np.maximum(edges - own[place], 0)
    at_edges = under[place] + np.take(counts, place + 1) * np.minimum(inside / width, 1)
    return np.asarray(np.diff(at_edges, prepend=0, append=under[-1]))


def bounds_under(histogram: Histogram, edges: Floats) -> Floats:
    """The least and the most that can lie under each of these edges. They are equal at the histogram's own."""
    under, own = np.cumsum([0, *histogram.counts]), np.array(histogram.edges)
    return np.array([under[own.searchsorted(edges, "right")], under[own.searchsorted(edges) + 1]])
