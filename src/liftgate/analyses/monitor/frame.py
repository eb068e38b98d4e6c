"""Which periods a run watches, and which of them are the reference."""

from collections.abc import Sequence
from datetime import datetime, time
from typing import NamedTuple

from liftgate.errors import InputError
from liftgate.history.figures import piece_of_run
from liftgate.history.past import Past
from liftgate.history.periods import Piece, Span
from liftgate.schemas.values import span_of_dates
from liftgate.statistics.monitoring.sequential import Reference

_BEFORE_ALL = Span(datetime(1, 1, 1), datetime(1, 1, 2))


class Frame(NamedTuple):
    pieces: list[Piece]
    reference: Reference
    """Approved predictions are the first piece."""
    lacks_reference: bool = False
    """Whether the dates that were named hold no period."""


def frame_of(pieces: Sequence[Piece], past: Past, reference: str | None, horizon: datetime) -> Frame:
    """`horizon` is the time that the run judges. A run of a past date knows nothing of what came later."""
    known = [piece for piece in pieces if piece.seen.start < horizon]
    if past.approved:
        return Frame([piece_of_run(past.approved, _BEFORE_ALL), *known], Reference(1, is_exact=True))
    if reference:
        dates = span_of_dates(reference)
        if dates is None:
            raise InputError(
                "--reference cannot be a path here. Give two dates, or a table to liftgate.evaluate."
            )
        known = _from(datetime.combine(dates[0], time()), known)
        named = len({piece.period for piece in known if piece.period.start.date() <= dates[1]})
        return Frame(known, Reference(named), lacks_reference=bool(known) and not named)
    return Frame(_from(past.accepted_since(horizon) or datetime.min, known), Reference())


def _from(start: datetime, pieces: list[Piece]) -> list[Piece]:
    return [piece for piece in pieces if piece.seen.end > start]
