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


def contrast_of(traffic: Traffic, watch: Watch, past: Past, first: int) -> Contrast:
    """The present is the periods from the `first` on. The reference is cut off there, since it may still be growing."""
    present = np.flatnonzero(traffic.periods >= first) if first else None
    rows = f"the {count(len(traffic.periods if present is None else present), 'row')}"
    rows += f" since {day(name_of(traffic.starts[first]))}" if traffic.starts else " of this run"
    if past.approved is not None:
        approved = respelled(profile_of_result(past.approved), traffic.features)
        return Contrast(
            present, np.empty(0, int), [approved], list(watch.later), f"{rows} with the approved predictions"
        )

    starts = traffic.starts[first:] or [piece.period.start for piece in watch.own] or [datetime.max]
    pieces = [piece for piece in watch.reference if piece.period.start < starts[0]]
    own = own_periods(traffic, watch, pieces)
    made = dict(zip(own, traffic.profiles_of(list(own.values())), strict=True))
    reference = [
        made[one] if one in made else respelled(from_json(one.profile), traffic.features) for one in pieces
    ]
    earlier = np.flatnonzero(np.isin(traffic.periods, list(own.values())))
    later = sorted({*watch.reference, *watch.later} - set(pieces), key=lambda piece: piece.seen)
    ends = dict.fromkeys(day(name_of(piece.period.start)) for piece in (*pieces[:1], *pieces[-1:]))
    return Contrast(present, earlier, reference, later, f"{rows} with those of {' to '.join(ends)}")


def respelled[Value](by_name: dict[str, Value], names: Collection[str]) -> dict[str, Value]:
    """The reference's columns under the names that they have now, where only case or spaces differ."""
    by_key = {name_key(name): name for name in names if name not in by_name}
    return {name if name in names else by_key.get(name_key(name), name): one for name, one in by_name.items()}


def name_of(start: datetime) -> str:
    return f"{start:%Y-%m-%d %H:%M}".removesuffix(" 00:00")


def first_of_latest(traffic: Traffic) -> int:
    """The first of the latest periods, taking as few as have enough rows."""
    sizes = np.bincount(traffic.periods)
    has_enough = np.cumsum(sizes[::-1])[::-1] >= min(_ENOUGH_ROWS, sizes.sum() / 2)
    return int(np.flatnonzero(has_enough)[-1])


def first_of_fall(traffic: Traffic, watch: Watch) -> int:
    """Where the gravest alarm began, or with none, the first of the latest periods."""
    if not (watch.alarms and traffic.starts):
        return first_of_latest(traffic)
    since = datetime.fromisoformat(watch.alarms[0].since)
    return min(sum(start < since for start in traffic.starts), int(traffic.periods.max()))


def own_periods(traffic: Traffic, watch: Watch, pieces: Sequence[Piece]) -> dict[Piece, int]:
    """Those of the pieces that this run made, each with its place among the traffic's periods."""
    place = {start: number for number, start in enumerate(traffic.starts)}
    # History may hand back a copy of a piece, or keep a fuller one in its place.
    made = {(one.seen, one.rows): place[one.period.start] if place else 0 for one in watch.own}
    return {one: made[one.seen, one.rows] for one in pieces if (one.seen, one.rows) in made}


def with_profiles(watch: Watch, traffic: Traffic | None, figures: Report) -> list[Piece]:
    """This run's pieces, as history is to keep them."""
    if traffic is not None:
        profiles = traffic.profiles_of(list(own_periods(traffic, watch, watch.pieces).values()))
    elif len(watch.pieces) == 1:
        profiles = [profile_of_result(figures)]
    else:
        return list(watch.pieces)
    return [replace(piece, profile=as_json(own)) for piece, own in zip(watch.pieces, profiles, strict=True)]
