"""Pieces as one table, with a row for each period and a column for each series."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from liftgate.history.periods import Piece, Series, Span
from liftgate.statistics.arrays import Places
from liftgate.statistics.monitoring.watched import WATCHED, Summary

MOST_CELLS = 6_000_000
"""Periods times series. Past it, the smallest slices are left out."""

SeriesKey = Callable[[Series], Hashable | None]
"""Gives what all spellings of a series share, or None for one that is not watched."""


@dataclass(frozen=True, repr=False)
class Timeline:
    periods: list[Span]
    series: list[Series]
    summary: Summary
    left_out: int = 0
    """How many series there was no room for."""

    def of(self, periods: Any, series: Series) -> Summary:
        return self.summary.take((periods, self.series.index(series)))

    def name(self, place: int) -> str:
        """A period's start: its date, and its time unless the period is of whole days."""
        start, end = self.periods[place]
        is_days = not (start.hour or start.minute or end.hour or end.minute)
        return f"{start:%Y-%m-%d}" if is_days else f"{start:%Y-%m-%d %H:%M}"


def tabulate(pieces: Sequence[Piece], key_of: SeriesKey) -> Timeline:
    """The pieces must be in order. A series is spelled as the latest of them has it."""
    series, columns = _columns(pieces, key_of)
    periods = list(dict.fromkeys(piece.period for piece in pieces))
    sizes = np.zeros(len(series) + 1)
    for piece in pieces:
        sizes[columns[id(piece.series)]] += piece.figures[1]
    ranks = np.where([one.is_overall for one in series], np.inf, sizes[:-1])
    largest = np.argsort(-ranks, kind="stable")[: MOST_CELLS // max(len(periods), 1)]
    kept = sorted(largest.tolist(), key=lambda place: _order(series[place]))
    # The last column takes whatever is not watched.
    place_of = np.full(len(series) + 1, len(kept))
    place_of[kept] = np.arange(len(kept))

    row_of = {period: row for row, period in enumerate(periods)}
    hits, size, squares = np.zeros((3, len(periods), len(kept) + 1))
    for piece in pieces:
        cells = row_of[piece.period], place_of[columns[id(piece.series)]]
        value, own, variance = piece.figures
        hits[cells] += value * own
        size[cells] += own
        squares[cells] += np.where(own > 0, variance * own**2, 0)
    divisor = np.where(size > 0, size, 1)
    summary = Summary(hits / divisor, size, squares / divisor**2).take((slice(None), slice(-1)))
    return Timeline(periods, [series[place] for place in kept], summary, len(series) - len(kept))


def _columns(pieces: Sequence[Piece], key_of: SeriesKey) -> tuple[list[Series], dict[int, Places]]:
    """Every watched series, and for each distinct layout where its own are among them, with −1 for the others."""
    places: dict[Hashable, int] = {}
    series: list[Series] = []

    @cache
    def place_of(one: Series) -> int:
        key = key_of(one)
        if key is not None and key not in places:
            places[key] = len(series)
            series.append(one)
        return -1 if key is None else places[key]

    # By identity, since many pieces share a layout, and a long tuple is slow to hash.
    layouts = {id(piece.series): piece.series for piece in reversed(pieces)}
    return series, {key: np.array(list(map(place_of, own)), np.intp) for key, own in layouts.items()}


def _order(series: Series) -> tuple[Any, ...]:
    figure = list(WATCHED).index(series.metric)
    return not series.is_overall, series.of_class or "", series.column or "", series.value or "", figure
