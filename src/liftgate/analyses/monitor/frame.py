"""Which periods a run watches, and which of them are the reference."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time
from typing import NamedTuple

from liftgate.errors import InputError
from liftgate.history.figures import piece_of_run
from liftgate.history.past import Past
from liftgate.history.periods import WHOLE_RUN, Piece, Span, standing
from liftgate.schemas.result import Report
from liftgate.schemas.values import span_of_dates
from liftgate.statistics.monitoring.packed import Reference

_BEFORE_ALL = Span(datetime(1, 1, 1), datetime(1, 1, 2))


class Frame(NamedTuple):
    pieces: list[Piece]
    reference: Reference
    """Approved predictions are the first piece."""
    fault: str | None = None
    """Why the reference that was named cannot serve."""


def frame_of(
    pieces: Sequence[Piece], own: Sequence[Piece], past: Past, reference: str | None, now: datetime
) -> Frame:
    """`now` is the time that the run judges, by its zone's clock. A run of a past date knows nothing of later ones."""
    horizon = max(now, own[-1].period.end) if own else now
    every = (own or pieces)[-1].every if own or pieces else WHOLE_RUN
    known = [piece for piece in standing(pieces, every) if piece.period.start < horizon]
    if past.approved is not None:
        return _after_approved(past.approved, known, own)
    if not reference:
        return Frame(_from(past.accepted_since(horizon) or datetime.min, known), Reference())
    dates = span_of_dates(reference)
    if dates is None:
        raise InputError(
            "--reference cannot be a path here. Give two dates, or a table to liftgate.evaluate."
        )
    later = _from(datetime.combine(dates[0], time()), known)
    if named := len({piece.period for piece in later if piece.period.start.date() <= dates[1]}):
        return Frame(later, Reference(named))
    return Frame(
        known, Reference(), "No period lies in the dates of --reference, so the first periods take its place."
    )


def _after_approved(approved: Report, known: list[Piece], own: Sequence[Piece]) -> Frame:
    first = replace(piece_of_run(approved, None), period=_BEFORE_ALL)
    known_there = {series for series, size in zip(first.series, first.figures[1], strict=True) if size}
    if own and not any(series.is_overall and series in known_there for series in own[0].series):
        fault = "The reference has none of this run's figures. Give both the same classes, and scores or predictions."
        return Frame(known, Reference(), fault)
    return Frame([first, *known], Reference(1, is_exact=True))


def _from(start: datetime, pieces: list[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.period.end > start]
