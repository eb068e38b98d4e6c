"""The shares of rows that a column's ranges or categories have, in the reference and now."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from liftgate.schemas.result import Histogram, OneOf, Range, Share
from liftgate.statistics.arrays import Places
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.histograms import (
    bounds_under,
    category_counts,
    counts_on,
    rebinned,
    shared_edges,
    total_of,
)
from liftgate.statistics.features import FEWEST_ROWS, Feature, codes_of

_COARSE_BINS = 10
_MOST_NEW = 20


class Event(NamedTuple):
    """Some of a column's values, and their share of the rows."""

    where: OneOf | Range
    least: float
    most: float
    """The bounds of its share in the reference, which histograms with unlike bins leave a little open."""
    now: float
    is_new: bool = False
    matters_if_small: bool = False
    """True for missing and unseen values, which a model may handle badly however few they are."""

    @property
    def before(self) -> float:
        """The nearest to its present share that the reference can have had."""
        return min(max(self.now, self.least), self.most)


class Shares(NamedTuple):
    events: list[Event]
    gainers: Event | None
    """For categories, all those whose share has grown. It is picked by the data, so chance gives it more."""
    bins: list[Share]
    """A few that cover all the rows."""
    codes: Callable[[], Places]
    """Each present row's place among those bins."""


def shares_of_numbers(
    column: str, feature: Feature, design: SamplingDesign, reference: Sequence[Histogram]
) -> Shares:
    edges, total = shared_edges(reference), sum(map(total_of, reference))
    counts = counts_on(edges, feature.values(), design.row_weight)
    now, missing = counts / counts.sum(), sum(one.missing for one in reference) / total
    bounds = np.sum([bounds_under(one, edges) for one in reference], axis=0) / total
    events = [Event(OneOf(column=column, values=[None]), missing, missing, now[-1], matters_if_small=True)]
    for edge, least, most, under in zip(edges.tolist(), *bounds, np.cumsum(now), strict=False):
        over = (1 - missing - most, 1 - missing - least, 1 - now[-1] - under)
        events.append(Event(Range.model_construct(column=column, low=edge, high=None), *over))
        events.append(Event(Range.model_construct(column=column, low=None, high=edge), least, most, under))

    before = np.append(
        np.sum([rebinned(one.edges, one.counts, edges) for one in reference], axis=0) / total, missing
    )
    tenths = np.arange(1, _COARSE_BINS) / _COARSE_BINS * (1 - missing)
    cuts = (
        np.unique(np.abs(np.cumsum(before)[:-2, None] - tenths).argmin(axis=0))
        if len(edges)
        else edges.astype(int)
    )
    ends = [None, *edges[cuts].tolist(), None]
    wheres = [*(Range(column=column, low=low, high=high) for low, high in pairwise(ends)), events[0].where]
    coarse = (np.add.reduceat(own, [0, *(cuts + 1), len(own) - 1]) for own in (before, now))
    return Shares(events, None, _bins(wheres, *coarse), lambda: codes_of(feature.values(), edges[cuts]))


def shares_of_categories(
    column: str,
    feature: Feature,
    design: SamplingDesign,
    reference: Sequence[Histogram],
    key_of: Callable[[str], str],
) -> Shares:
    kept = [dict(zip(map(key_of, one.names), one.counts, strict=False)) for one in reference]
    names = {key_of(name): name for one in reference for name in one.names}
    known = len(names)
    rows, counts = (category_counts(feature, weights) for weights in (design.count, design.row_weight))
    for place in np.argsort(-rows[:-1], kind="stable")[: known + _MOST_NEW]:
        if rows[place] >= FEWEST_ROWS:
            names.setdefault(feature.keys[place], feature.names[place])
    rare, missing = len(names), len(names) + 1
    place_of = {key: place for place, key in enumerate(names)}
    lookup = np.array([*(place_of.get(key, rare) for key in feature.keys), missing])
    now, total = np.bincount(lookup, counts, missing + 1) / counts.sum(), sum(map(total_of, reference))

    # A value that a histogram does not name may be among its rare ones, though with fewer rows than any that it names.
    named = np.array([[own.get(key, 0) for key in names] for own in kept]).reshape(len(kept), -1)
    unnamed = np.array([one.counts[-1] for one in reference])
    room = np.minimum(unnamed, [max(min(one.counts[:-1], default=np.inf), FEWEST_ROWS) for one in reference])

    def event(places: Sequence[int], **traits: bool) -> Event:
        own = [place for place in places if place < rare]
        least = named[:, own].sum() + (missing in places) * sum(one.missing for one in reference)
        hidden = unnamed if rare in places else np.minimum(room * (named[:, own] == 0).sum(axis=1), unnamed)
        values = [*(spelled[place] for place in own), *([None] if missing in places else [])]
        where = OneOf(column=column, values=values)
        return Event(
            where, least / total, (least + hidden.sum()) / total, float(now[list(places)].sum()), **traits
        )

    spelled = list(names.values())
    events = [event([place]) for place in range(known)]
    events += [event([place], is_new=True, matters_if_small=True) for place in range(known, rare)]
    events += [
        event(range(known, missing), is_new=True, matters_if_small=True),
        event([missing], matters_if_small=True),
    ]
    before = np.array([*named.sum(axis=0), unnamed.sum(), sum(one.missing for one in reference)]) / total
    gainers = event(
        [place for place in np.argsort(before - now) if place != rare and now[place] > before[place]]
    )

    shown = np.sort(np.argsort(-np.maximum(before, now)[:rare], kind="stable")[: 2 * _COARSE_BINS])
    coarse = np.full(missing + 1, len(shown))
    coarse[shown], coarse[missing] = np.arange(len(shown)), len(shown) + 1
    values: list[list[str | None]] = [*([spelled[place]] for place in shown), [], [None]]
    wheres = [OneOf(column=column, values=own) for own in values]
    bins = _bins(wheres, np.bincount(coarse, before), np.bincount(coarse, now))
    return Shares(events, gainers, bins, lambda: coarse[lookup][feature.values()])


def _bins(wheres: Sequence[OneOf | Range], before: Any, after: Any) -> list[Share]:
    return [
        Share(where=where, before=round(then, 6), after=round(now, 6))
        for where, then, now in zip(wheres, before.tolist(), after.tolist(), strict=True)
    ]
