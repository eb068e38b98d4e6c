"""What the monitor tells the reader."""

from collections.abc import Iterator, Sequence

from liftgate.analyses.monitor.alarms import Fall
from liftgate.reporting.alarms import day, in_a_sentence, move_of, place_of, title_of, value_text
from liftgate.schemas.findings import alarm, info
from liftgate.schemas.result import Alarm, Finding, MonitorReference
from liftgate.statistics.monitoring.sequential import FEWEST_REFERENCE_PERIODS
from liftgate.statistics.monitoring.watched import WATCHED
from liftgate.text import count, joined

_MOST_PLACES = 3
_MOST_NAMED = 5


def headline(leading: Alarm) -> str:
    return f"{in_a_sentence(title_of(leading))} {move_of(leading)}"


def summary(status: str, reference: MonitorReference, periods: int) -> str:
    if status == "learning":
        if reference.periods:
            needed = f"Watching starts after {FEWEST_REFERENCE_PERIODS}" if reference.is_automatic else ""
            so_far = f"The reference has {count(reference.periods, 'period')}"
            return f"{so_far}. {needed}." if needed else f"{so_far}, and no later one has been judged."
        return "The reference has no period yet."
    against = f"the reference, {reference.source}"
    if reference.first and reference.last:
        against = f"the reference of {day(reference.first)} to {day(reference.last)}"
    if status == "dropped":
        return f"It has fallen from {against}."
    return f"Over {count(periods, 'period')}, nothing stands clearly under {against}."


def on_alarms(places: list[list[Fall]], can_accept: bool) -> Iterator[Finding]:
    """One finding for each of the first few places that fell, and one for the rest."""
    for number, falls in enumerate(places[:_MOST_PLACES]):
        first, *others = (fall.alarm for fall in falls)
        title = title_of(first) + ("" if place_of(first) else " over all the rows")
        text = f"{title} {move_of(first)}, starting on {day(first.since)}."
        if others:
            moves = joined([f"{in_a_sentence(WATCHED[one.metric].label)} {move_of(one)}" for one in others])
            text += f" Its {moves}."
        if first.explains is not None:
            text += f" This slice explains {_rough_share(first.explains)} of the overall change."
        remedy = "run `liftgate accept`" if can_accept else "name a new --reference"
        action = f"Find what changed then, in the model or its inputs. If the change was meant, {remedy}."
        yield alarm("dropped", text, "" if number else action)
    if rest := [place_of(falls[0].alarm) or "all the rows" for falls in places[_MOST_PLACES:]]:
        more = [f"{len(rest) - _MOST_NAMED:,} more"] if len(rest) > _MOST_NAMED else []
        yield alarm("dropped", f"It has also fallen for {joined([*rest[:_MOST_NAMED], *more])}.")


def _rough_share(share: float) -> str:
    """It is a ratio of two noisy falls, so a tenth is as fine as it is known."""
    return {0: "little", 10: "about all"}.get(round(share * 10), f"about {round(share * 10)}0%")


def on_recoveries(places: Sequence[list[Fall]]) -> Iterator[Finding]:
    if not places:
        return
    first, others = places[0][0].alarm, sum(map(len, places)) - 1
    assert first.recovered
    text = (
        f"{title_of(first)} has recovered. It was {value_text(first.metric, first.after)} after "
        f"{day(first.since)}, and was back near {value_text(first.metric, first.before)} by {day(first.recovered)}."
    )
    yield info("recovered", text + (f" That ended {count(others, 'more alarm')} too." if others else ""))
