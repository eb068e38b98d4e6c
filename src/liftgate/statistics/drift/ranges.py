"""The ranges of a column of numbers that have gained or lost the most rows."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from liftgate.schemas.result import Histogram, OneOf, Range
from liftgate.statistics.arrays import Floats, Places
from liftgate.statistics.bins import roundest
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.histograms import bounds_under, counts_on, rebinned, shared_edges, total_of
from liftgate.statistics.drift.shares import Event, Shares, bins_of
from liftgate.statistics.features import codes_of, ends_tie, in_precision

_TENTHS = np.arange(1, 10) / 10
# The tails are where a model is surest, so their mix counts for more than their size.
_FOR_RAKING = np.union1d(np.arange(1, 20) / 20, [0.02, 0.98])


def shares_of_ranges(
    column: str, values: Floats, design: SamplingDesign, reference: Sequence[Histogram]
) -> Shares:
    edges, total, ordered = shared_edges(reference), sum(map(total_of, reference)), np.sort(values)
    counts = counts_on(edges, values, design.row_weight, ordered)
    now, missing = counts / counts.sum(), sum(one.missing for one in reference) / total
    # The share under each end of a range: under nothing, under each edge, and under all the numbers.
    under = np.append(0, np.cumsum(now[:-1]))
    bounds = np.sum([bounds_under(one, edges) for one in reference], axis=0) / total
    least, most = (np.concatenate([[0], own, [1 - missing]]) for own in bounds)
    ends = [None, *_as_written(edges, ordered), None]

    def described(start: int, end: int) -> OneOf | Range:
        is_tie = end == start + 1 and end <= len(edges) and ends_tie(edges)[start]
        if is_tie:
            return OneOf(column=column, values=[f"{edges[start - 1]:.12g}"])
        return Range(column=column, low=ends[start], high=ends[end])

    def between(start: int, end: int) -> Event:
        shares = max(least[end] - most[start], 0), most[end] - least[start], under[end] - under[start]
        return Event(described(start, end), *shares)

    # gains[start, end] is how far that range's share is now over the most that it can have been.
    gains = np.triu((under - most)[None, :] - (under - least)[:, None], 1)
    losses = np.triu((least - under)[None, :] - (most - under)[:, None], 1)
    last, single = len(ends) - 1, int(np.diagonal(gains, 1).argmax())
    of_missing = OneOf(column=column, values=[None])
    events = [
        Event(of_missing, missing, missing, now[-1], matters_if_small=True),
        between(single, single + 1),
        between(int(gains[:last, last].argmax()), last),
        between(0, int(gains[0, 1:].argmax()) + 1),
        *(between(*divmod(int(own.argmax()), len(ends))) for own in (gains, losses) if own.any()),
    ]

    known = np.sum([rebinned(one.edges, one.counts, edges) for one in reference], axis=0) / total
    before, cuts = np.append(known, missing), _cuts_near(_TENTHS, known, now[:-1])
    ranges = [described(*pair) for pair in pairwise([0, *(cuts + 1), last])]
    bins = bins_of([*ranges, of_missing], _merged(before, cuts), _merged(now, cuts))

    def margin() -> tuple[Places, Floats]:
        fine = _cuts_near(_FOR_RAKING, known, now[:-1])
        return np.append(fine, len(edges)).searchsorted(codes_of(values, edges)), _merged(before, fine)

    return Shares(events, len(ends) * last // 2, _furthest(under, least, most, edges), bins, margin)


def _furthest(under: Floats, least: Floats, most: Floats, edges: Floats) -> float:
    """A range may end inside a bin, where the rows of the two sides could lie in any order unless it is a tie."""
    is_open = ~np.append(ends_tie(edges), False)
    ahead = max((under - least).max(), (under[1:] - least[:-1])[is_open].max())
    behind = max((most - under).max(), (most[1:] - under[:-1])[is_open].max())
    return float(ahead + behind)


def _cuts_near(shares: Floats, before: Floats, now: Floats) -> Places:
    """The places of the edges that are nearest to these quantiles of the reference, and of any that part it from
    rows which are now beyond it."""
    if len(before) == 1:
        return np.empty(0, int)
    reached = np.cumsum(before)[:-1]
    cuts = set(np.abs(reached[:, None] - shares * before.sum()).argmin(axis=0).tolist())
    for place in np.flatnonzero((before < 0.001) & (now > 0.01)).tolist():
        cuts |= {place - 1, place} - {-1, len(reached)}
    return np.array(sorted(cuts))


def _merged(shares: Floats, cuts: Places) -> Floats:
    """The shares between the cuts, and last that of the missing values."""
    return np.asarray(np.add.reduceat(shares, [0, *(cuts + 1), len(shares) - 1]))


def _as_written(edges: Floats, ordered: Floats) -> list[float]:
    """An edge that is a hair above a tie, as a round number that parts the rows in the same way."""
    written, narrow = edges.tolist(), in_precision(edges, ordered.dtype)
    for place in np.flatnonzero(ends_tie(edges)):
        tie, over = narrow[place - 1], ordered[ordered.searchsorted(narrow[place]) :][:1]
        nearest = np.fmin.reduce([narrow[place + 1], *over, tie + max(abs(tie), narrow.dtype.type(1))])
        written[place] = roundest(tie, nearest) if tie < nearest < np.inf else written[place]
    return list(written)
