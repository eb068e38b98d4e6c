"""Which rows are the present, and what they are set beside."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from liftgate.analyses.explain.traffic import Traffic
from liftgate.analyses.monitor.watch import Watch
from liftgate.history.past import Past
from liftgate.history.periods import Piece
from liftgate.history.profiles import Profile, as_json, from_json, profile_of_result
from liftgate.reporting.alarms import day
from liftgate.schemas.result import Report
from liftgate.sources.header import name_key
from liftgate.statistics.arrays import Places
from liftgate.text import count

_ENOUGH_ROWS = 1000


@dataclass(frozen=True, repr=False)
class Contrast:
    present: Places | None
    """Places in the traffic, or None for all of it."""
    earlier: Places
    """Those of the reference, where this run has its rows."""
    reference: list[Profile]
    """One for each part of it."""
    later: list[Piece]
    """The periods that have labels and are no part of it."""
    words: str
    """Such as "the 2,000 rows since 3 Jan 2027 with the approved predictions"."""


def contrast_of(traffic: Traffic, watch: Watch, past: Past, first: int | None = None) -> Contrast:
    """The present is the periods from the `first` on. The reference is cut off there, since it may still be growing."""
    first = _first_present(traffic, watch) if first is None else first
    present = np.flatnonzero(traffic.periods >= first) if first else None
    rows = f"the {count(len(traffic.periods if present is None else present), 'row')}"
    rows += f" since {day(name_of(traffic.starts[first]))}" if traffic.starts else " of this run"
    if past.approved is not None:
        words = f"{rows} with the approved predictions"
        return Contrast(
            present,
            np.empty(0, int),
            [respelled(profile_of_result(past.approved), traffic.features)],
            list(watch.later),
            words,
        )

    start = (
        traffic.starts[first]
        if traffic.starts
        else min((one.period.start for one in watch.own), default=datetime.max)
    )
    pieces = [piece for piece in watch.reference if piece.period.start < start]
    periods = own_periods(traffic, watch.own, pieces)
    earlier = np.flatnonzero(np.isin(traffic.periods, list(periods.values())))
    stored = [
        respelled(from_json(piece.profile), traffic.features) for piece in pieces if piece not in periods
    ]
    reference = [*stored, *(traffic.profiles([earlier]) if len(earlier) else ())]
    ends = [day(name_of(piece.period.start)) for piece in (*pieces[:1], *pieces[-1:])]
    later = sorted({*watch.reference, *watch.later} - set(pieces), key=lambda piece: piece.seen)
    return Contrast(
        present, earlier, reference, later, f"{rows} with those of {' to '.join(dict.fromkeys(ends))}"
    )


def respelled[Value](by_name: dict[str, Value], names: Collection[str]) -> dict[str, Value]:
    """The reference's columns under the names that they have now, where only case or spaces differ."""
    by_key = {name_key(name): name for name in names if name not in by_name}
    return {name if name in names else by_key.get(name_key(name), name): one for name, one in by_name.items()}


def name_of(start: datetime) -> str:
    return f"{start:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def _first_present(traffic: Traffic, watch: Watch) -> int:
    """The start of the gravest fall, or else that of the fewest latest periods which have enough rows."""
    sizes = np.bincount(traffic.periods)
    if watch.alarms and traffic.starts:
        since = datetime.fromisoformat(watch.alarms[0].since)
        return min(sum(start < since for start in traffic.starts), len(sizes) - 1)
    has_enough = np.cumsum(sizes[::-1])[::-1] >= min(_ENOUGH_ROWS, sizes.sum() / 2)
    return int(np.flatnonzero(has_enough)[-1])


def own_periods(traffic: Traffic, own: Sequence[Piece], pieces: Sequence[Piece]) -> dict[Piece, int]:
    """Those of the pieces that this run made, each with its place among the traffic's periods."""
    made = {(piece.every, piece.seen, piece.rows) for piece in own}
    place = {start: number for number, start in enumerate(traffic.starts)}
    return {one: place.get(one.period.start, 0) for one in pieces if (one.every, one.seen, one.rows) in made}


def with_profiles(pieces: Sequence[Piece], traffic: Traffic | None, figures: Report) -> list[Piece]:
    """This run's pieces, as history is to keep them."""
    if traffic is not None and traffic.starts:
        profiles = traffic.profiles(
            [traffic.by_period[place] for place in own_periods(traffic, pieces, pieces).values()]
        )
    elif len(pieces) == 1:
        profiles = [
            profile_of_result(figures) if traffic is None else figures.profile or traffic.profiles([None])[0]
        ]
    else:
        return list(pieces)
    return [replace(piece, profile=as_json(profile)) for piece, profile in zip(pieces, profiles, strict=True)]
