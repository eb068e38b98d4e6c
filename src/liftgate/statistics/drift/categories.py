"""The categories of a column that have gained or lost rows."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from liftgate.schemas.result import Histogram, OneOf
from liftgate.statistics.arrays import Floats, Places
from liftgate.statistics.design import SamplingDesign
from liftgate.statistics.drift.histograms import category_counts, digest_of, pooled_size, total_of
from liftgate.statistics.drift.shares import Event, Shares, bins_of
from liftgate.statistics.features import FEWEST_ROWS, Feature, commonest

_MOST_NEW, _MOST_DRAWN = 20, 20


@dataclass(frozen=True, repr=False)
class _Table:
    """A cell for each category that the reference has, for each common new one, for the rest, and for the missing."""

    names: list[str | None]
    """None for a cell that no report may name."""
    known: int
    """How many of the cells the reference has."""
    before: Floats
    leeway: Floats
    """How much more each may have had, among the values that a histogram did not count singly."""
    unseen: float
    """The share that values which the reference never had would take by chance."""
    now: Floats
    cell_of: Places
    """By the feature's own codes."""


def counts_by_digest(histogram: Histogram, key_of: Callable[[str], str]) -> dict[str, float]:
    named = zip(histogram.names, histogram.counts, strict=False)
    return {digest_of(key_of(name)): count for name, count in named} | histogram.unnamed


def shares_of_categories(
    column: str,
    feature: Feature,
    design: SamplingDesign,
    reference: Sequence[Histogram],
    key_of: Callable[[str], str],
) -> Shares:
    table = _tabulate(feature, design, reference, key_of)
    rest, missing = len(table.now) - 2, len(table.now) - 1
    uncounted = float(table.before[rest])

    def event(cells: Sequence[int], is_new: bool = False, is_any_set: bool = False) -> Event:
        own = [cell for cell in cells if cell != rest]
        least = float(table.before[own].sum())
        most = least + (
            uncounted + table.unseen if rest in cells else min(float(table.leeway[own].sum()), uncounted)
        )
        names = [table.names[cell] for cell in own if cell != missing]
        values = [*names, None] if missing in own else names
        where = None if None in names else OneOf(column=column, values=values)
        is_urgent = is_new or own == [missing]
        return Event(where, least, most, float(table.now[list(cells)].sum()), is_new, is_urgent, is_any_set)

    gainers = [cell for cell in np.argsort(table.before - table.now) if table.now[cell] > table.before[cell]]
    events = [
        event([missing]),
        *(event([cell], is_new=True) for cell in range(table.known, rest)),
        event(range(table.known, missing), is_new=True),
        *(event([cell]) for cell in range(table.known) if table.names[cell] is not None),
        event(gainers, is_any_set=True),
    ]
    furthest = np.abs(table.now - table.before).sum() / 2 + min(uncounted, table.now[:missing].sum())

    nameable = np.array([name is not None for name in table.names])
    drawn = np.sort(commonest(np.maximum(table.before, table.now) * nameable, _MOST_DRAWN, 1e-9))
    coarse = np.full(missing + 1, len(drawn))
    coarse[drawn], coarse[missing] = np.arange(len(drawn)), len(drawn) + 1
    values: list[list[str | None]] = [*([table.names[cell]] for cell in drawn), [], [None]]
    before, now = (np.asarray(np.bincount(coarse, own), float) for own in (table.before, table.now))
    bins = bins_of([OneOf(column=column, values=own) for own in values], before, now)
    return Shares(
        events, missing + 1, float(furthest), bins, lambda: (coarse[table.cell_of][feature.values()], before)
    )


def _tabulate(
    feature: Feature, design: SamplingDesign, reference: Sequence[Histogram], key_of: Callable[[str], str]
) -> _Table:
    parts, total = [counts_by_digest(one, key_of) for one in reference], sum(map(total_of, reference))
    pooled: Counter[str] = Counter()
    for part in parts:
        pooled.update(part)
    rows, counts = (category_counts(feature, weights) for weights in (design.count, design.row_weight))
    digests = list(map(digest_of, feature.keys))
    common = commonest(rows[:-1], len(rows))
    new = [digests[place] for place in common if digests[place] not in pooled][:_MOST_NEW]
    cells = {digest: cell for cell, digest in enumerate([*pooled, *new])}
    names = {digest_of(key_of(name)): name for one in reference for name in one.names}
    names |= {digests[place]: feature.names[place] for place in common}

    # A value that a histogram did not count has fewer rows there than any that it did.
    uncounted = [
        max(sum(one.counts) - sum(part.values()), 0) for one, part in zip(reference, parts, strict=True)
    ]
    leeway = np.zeros(len(cells) + 2)
    for part, size in zip(parts, uncounted, strict=True):
        if size > 1e-3:
            room = min(size, max(min(part.values(), default=size), FEWEST_ROWS))
            leeway[:-2] += [0 if digest in part else room for digest in cells]
    before = [*(pooled[digest] for digest in cells), sum(uncounted), sum(one.missing for one in reference)]
    cell_of = np.array([*(cells.get(digest, len(cells)) for digest in digests), len(cells) + 1])
    now = np.bincount(cell_of, counts, len(before)) / counts.sum()
    # As many rows bring a new value as the reference has values that came once (Good 1953, Biometrika 40, 237–264).
    once = 1.5 * total / pooled_size(reference)
    unseen = sum(count for count in pooled.values() if count <= once) / total
    spelled = [*map(names.get, cells), None, None]
    return _Table(spelled, len(pooled), np.array(before) / total, leeway / total, unseen, now, cell_of)
