"""What the monitor tells the reader."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from liftgate.analyses.monitor.alarms import Fall
from liftgate.analyses.monitor.timeline import Timeline
from liftgate.history.figures import has_steady_flags
from liftgate.history.periods import WHOLE_RUN, Piece
from liftgate.reporting.alarms import day, in_a_sentence, move_of, place_of, title_of, value_text
from liftgate.schemas.findings import alarm, info, warning
from liftgate.schemas.result import Alarm, Finding, MonitorReference, Report
from liftgate.statistics.monitoring.episodes import LEARNING_PERIODS
from liftgate.statistics.monitoring.watched import WATCHED
from liftgate.text import count, joined, listing

_MOST_PLACES = 3
_MOST_NAMED = 5


def headline(leading: Alarm) -> str:
    return f"{in_a_sentence(title_of(leading))} {move_of(leading)}"


def summary(status: str, reference: MonitorReference, timeline: Timeline) -> str:
    if status == "learning":
        if not reference.periods:
            return "The new reference has no period yet."
        if reference.is_automatic and reference.periods > LEARNING_PERIODS:
            return "Too few periods have both classes for their ranking to be watched."
        so_far = f"The reference has {count(reference.periods, 'period')}"
        if reference.is_automatic:
            return f"{so_far}. Watching starts with period {LEARNING_PERIODS + 1}."
        return f"{so_far}, and no later one has been judged."
    against = "the approved predictions"
    if reference.first and reference.last:
        against = f"the reference of {day(reference.first)} to {day(reference.last)}"
    if status == "dropped":
        return f"The model is worse than in {against}."
    steady = f"Up to {day(timeline.name(-1))}, the model is not clearly worse than in {against}."
    if not reference.is_automatic and len(timeline.periods) <= LEARNING_PERIODS:
        return f"{steady} With so few periods, only a deep fall would show."
    return steady


def on_alarms(places: list[list[Fall]], timeline: Timeline, can_accept: bool) -> Iterator[Finding]:
    """One finding for each of the first few places that fell, and one for the rest.

    Slices that merely share in a general fall come after all the rows, and are only named.
    """
    overall = [number for number, falls in enumerate(places) if falls[0].series.is_overall]
    detailed = min([_MOST_PLACES, *(number + 1 for number in overall)])
    remedy = "run `liftgate accept`" if can_accept else "name a new --reference"
    action = f"Find what changed then: the model, its cutoff, its inputs or the labels. If that was meant, {remedy}."
    for number, falls in enumerate(places[:detailed]):
        yield alarm("dropped", " ".join(_sentences(falls, timeline)), "" if number else action)
    if rest := [place_of(falls[0].alarm) or "the rows as a whole" for falls in places[detailed:]]:
        yield alarm("dropped", f"The model has also got worse for {_named(rest)}.")


def _sentences(falls: list[Fall], timeline: Timeline) -> Iterator[str]:
    first, *others = (fall.alarm for fall in falls)
    title = title_of(first) + ("" if place_of(first) else " over all the rows")
    start, end = timeline.periods[falls[0].episode.periods.start]
    when = "in the period from" if end - start > timedelta(1) else "on"
    yield f"{title} {move_of(first)}, starting {when} {day(first.since)}."
    if first.latest != first.after:
        yield f"It has since improved to {value_text(first.metric, first.latest)}."
    if others:
        yield f"Its {joined([f'{in_a_sentence(WATCHED[one.metric].label)} {move_of(one)}' for one in others])}."
    if first.explains is not None:
        yield f"This slice explains {_rough_share(first.explains)} of the overall change."


def _rough_share(share: float) -> str:
    """It is a ratio of two noisy falls, so a tenth is as fine as it is known."""
    return {0: "little", 10: "nearly all"}.get(round(share * 10), f"about {round(share * 10)}0%")


def on_recoveries(places: Sequence[list[Fall]]) -> Iterator[Finding]:
    if not places:
        return
    first = places[0][0].alarm
    others = [place_of(falls[0].alarm) or "the rows as a whole" for falls in places[1:]]
    assert first.recovered
    text = (
        f"{title_of(first)} has recovered. It was {value_text(first.metric, first.after)} after "
        f"{day(first.since)}, and was back near {value_text(first.metric, first.before)} by {day(first.recovered)}."
    )
    yield info("recovered", text + (f" Alarms have also ended for {_named(others)}." if others else ""))


def _named(places: list[str]) -> str:
    more = [f"{len(places) - _MOST_NAMED:,} more"] if len(places) > _MOST_NAMED else []
    return joined([*places[:_MOST_NAMED], *more])


def on_rows_not_counted(
    own: Sequence[Piece], stored: Sequence[Piece], kept: Sequence[Piece]
) -> Iterator[Finding]:
    rows = {(piece.every, piece.seen): piece.rows for piece in kept}
    left_out = [piece for piece in own if rows.get((piece.every, piece.seen)) != piece.rows]
    has_absorbed = any(piece.period != own[0].period for piece in set(stored) - set(kept))
    if own[0].every == WHOLE_RUN and (left_out or has_absorbed):
        text = "The monitor gains no period from this run, since an earlier one had some of the same rows."
        yield info("period_not_counted", text, "With --time and --every it tells the new rows apart.")
    elif late := sum(piece.rows for piece in left_out if piece.rows < max(one.rows for one in own) / 2):
        text = f"The monitor leaves out {count(late, 'row')} of periods that an earlier run saw more fully."
        yield info("period_not_counted", text, "To count them, judge those periods again as a whole.")


def on_what_is_not_watched(
    figures: Report, timeline: Timeline, columns: list[str], not_kept: set[str]
) -> Iterator[Finding]:
    if not has_steady_flags(figures):
        text = "The monitor watches the ranking alone, since the cutoff may change from run to run."
        yield info("decisions_not_watched", text, "To watch recall and false positives too, give --cutoff.")
    if not_kept:
        text = f"History keeps no slices of {listing(sorted(not_kept))}, since each run cuts them anew."
        yield info("slices_not_kept", text, "To watch them from run to run, give --bins.")
    if timeline.left_out or set(columns) - {series.column for series in timeline.series}:
        text = "There are too many slices and periods for the monitor to watch them all."
        yield warning("slices_not_watched", text, "Use fewer slices, or a longer --every.")
