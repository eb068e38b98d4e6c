"""What history keeps of each period, and how a later run's periods replace earlier ones."""

import bisect
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from typing import NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats

WHOLE_RUN = "run"
"""The kind of period that is a run's own window or date, and not one that its rows' times gave."""


class Span(NamedTuple):
    """From its start up to its end."""

    start: datetime
    end: datetime

    def covers(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def in_utc(self, zone: tzinfo | None = None) -> "Span":
        """`zone` is that of ends which name none."""
        return Span(*(end.replace(tzinfo=end.tzinfo or zone).astimezone(UTC) for end in self))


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

    every: str
    """The kind of period, such as "day", or `WHOLE_RUN`."""
    period: Span
    """By the clock of the run's zone, on which a day is always a day."""
    seen: Span
    """The part of it that the run covered. It is in UTC, where no hour comes twice."""
    rows: int
    series: tuple[Series, ...]
    figures: Floats
    """The three numbers of a `Summary`, by series."""
    profile: str = "{}"
    """Its histograms by role, as JSON. Few periods' are ever looked at, so they are parsed only then."""

    def without(self, columns: set[str]) -> "Piece":
        if not columns:
            return self
        kept = [place for place, series in enumerate(self.series) if series.column not in columns]
        return replace(
            self, series=tuple(self.series[place] for place in kept), figures=self.figures[:, kept]
        )


def merged(stored: Sequence[Piece], later: Sequence[Piece]) -> list[Piece]:
    """The pieces that stand after a later run. No two of one kind overlap, and each kind is in order of time.

    A run leaves the other kinds alone, so one look by month does not cost the days.
    """
    if not later:
        return list(stored)
    every, covered = later[0].every, Span(later[0].seen.start, later[-1].seen.end)
    alike, fullest = [piece for piece in stored if piece.every == every], max(piece.rows for piece in later)
    added, replaced, layouts = [], set[Piece](), dict[tuple[int, int], _Layout]()
    for piece in later:
        first, end = _overlap(piece, alike)
        earlier = alike[first:end]
        if _replaces(piece, earlier, covered, fullest) and not (first and _repeats(piece, alike[first - 1])):
            is_again = [one.seen for one in earlier] == [piece.seen]
            added.append(_with_slices_of(earlier[0], piece, layouts) if is_again else piece)
            replaced.update(earlier)
    kept = [piece for piece in stored if piece not in replaced] if replaced else stored
    return sorted([*kept, *added], key=lambda piece: piece.seen)


def standing(pieces: Sequence[Piece], every: str) -> list[Piece]:
    """Those of one kind in order, with those of other kinds wherever they count no row twice."""
    found = [piece for piece in pieces if piece.every == every]
    for piece in (piece for piece in pieces if piece.every != every):
        first, end = _overlap(piece, found)
        if first == end:
            found.insert(first, piece)
    return found


def latest_end(pieces: Sequence[Piece]) -> datetime | None:
    """Where the latest period ends. A few rows with a mistyped date make none."""
    usual = statistics.median(piece.rows for piece in pieces) if pieces else 0
    return max((piece.period.end for piece in pieces if piece.rows >= usual / 10), default=None)


def _overlap(piece: Piece, others: Sequence[Piece]) -> tuple[int, int]:
    """The range of the others that it overlaps. They must be in order, and apart."""
    first = bisect.bisect_right(others, piece.seen.start, key=lambda one: one.seen.end)
    return first, bisect.bisect_left(others, piece.seen.end, key=lambda one: one.seen.start)


def _replaces(piece: Piece, earlier: Sequence[Piece], covered: Span, fullest: int) -> bool:
    """`covered` is the span of the piece's whole run, and `fullest` is the most rows in any of its pieces."""
    rows, is_same_period = (
        sum(one.rows for one in earlier),
        all(one.period == piece.period for one in earlier),
    )
    if not all(covered.covers(one.seen) for one in earlier):
        # It saw only a part of what an earlier run did.
        return is_same_period and piece.rows >= rows
    # Rows that were filed late are few beside both their own period and the file that they came in.
    return 2 * piece.rows >= (min(rows, fullest) if is_same_period else rows)


def _repeats(piece: Piece, before: Piece) -> bool:
    """A feed that has stalled gives the same rows under a new date. A perfect model repeats itself on any rows."""
    if (piece.every, piece.rows, piece.series[0]) != (WHOLE_RUN, before.rows, before.series[0]):
        return False
    shared = min(len(piece.series), len(before.series))
    is_same = np.allclose(piece.figures[:2, :shared], before.figures[:2, :shared], rtol=1e-12, atol=0)
    return is_same and 0 < piece.figures[0, 0] < 1


class _Layout(NamedTuple):
    series: tuple[Series, ...]
    taken: list[int]


def _with_slices_of(earlier: Piece, piece: Piece, layouts: dict[tuple[int, int], _Layout]) -> Piece:
    """A run that leaves out a --slice must not erase it. `layouts` lets a run's pieces go on sharing their series."""
    key = id(earlier.series), id(piece.series)
    if key not in layouts:
        columns = {None, *(series.column for series in piece.series)}
        taken = [place for place, series in enumerate(earlier.series) if series.column not in columns]
        layouts[key] = _Layout((*piece.series, *(earlier.series[place] for place in taken)), taken)
    series, taken = layouts[key]
    if not taken:
        return piece
    return replace(piece, series=series, figures=np.hstack([piece.figures, earlier.figures[:, taken]]))
