"""What history keeps of each period, and how a later run's periods replace earlier ones."""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats


class Span(NamedTuple):
    """From its start up to its end, by the clock of the run's time zone."""

    start: datetime
    end: datetime

    def covers(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end


class Series(NamedTuple):
    """A watched figure of all the rows, of one slice or of one class."""

    metric: str
    column: str | None = None
    value: str | None = None
    of_class: str | None = None

    @property
    def is_overall(self) -> bool:
        return self.column is None and self.of_class is None


@dataclass(frozen=True, eq=False, repr=False)
class Piece:
    """What one run saw of one period. Most are the whole period; several that do not overlap are pooled."""

    period: Span
    seen: Span
    """The part of the period that the run covered."""
    rows: int
    series: tuple[Series, ...]
    figures: Floats
    """The three numbers of a `Summary`, by series."""
    is_whole_run: bool = False
    """Whether the period is the run's own window or date, and not one of several that its rows' times gave."""
    is_stray: bool = False
    """Whether it is a few rows that were filed late or early, and so does not cover its period."""

    def without(self, columns: set[str]) -> "Piece":
        if not columns:
            return self
        kept = [place for place, series in enumerate(self.series) if series.column not in columns]
        return replace(
            self, series=tuple(self.series[place] for place in kept), figures=self.figures[:, kept]
        )


def merged(stored: Sequence[Piece], later: Sequence[Piece]) -> list[Piece]:
    """The pieces that stand after a later run, in order of time. No two overlap, so no row counts twice."""
    covering = [piece.seen for piece in later if not piece.is_stray]
    covered = Span(covering[0].start, covering[-1].end) if covering else None
    added, replaced = [], set[Piece]()
    for piece in later:
        first = bisect.bisect_right(stored, piece.seen.start, key=lambda one: one.seen.end)
        end = bisect.bisect_left(stored, piece.seen.end, key=lambda one: one.seen.start)
        overlapped = stored[first:end]
        is_stalled = bool(first) and _repeats(piece, stored[first - 1])
        if not is_stalled and _replaces(piece, overlapped, covered):
            added.append(piece)
            replaced.update(overlapped)
    kept = [piece for piece in stored if piece not in replaced] if replaced else stored
    return sorted([*kept, *added], key=lambda piece: piece.seen)


def _replaces(piece: Piece, earlier: Sequence[Piece], covered: Span | None) -> bool:
    """A run that saw only part of what an earlier one did must know more of the same period to replace it."""
    if covered and not piece.is_stray and all(covered.covers(one.seen) for one in earlier):
        return True
    return all(one.period == piece.period for one in earlier) and piece.rows >= sum(
        one.rows for one in earlier
    )


def _repeats(piece: Piece, before: Piece) -> bool:
    """A feed that has stalled gives the same rows under a new date."""
    if not (piece.is_whole_run and piece.rows == before.rows and piece.series[0] == before.series[0]):
        return False
    shared = min(len(piece.series), len(before.series))
    return np.allclose(piece.figures[:2, :shared], before.figures[:2, :shared], rtol=1e-12, atol=0)
