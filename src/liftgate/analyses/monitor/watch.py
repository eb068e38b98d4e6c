"""The monitor: this run's periods join the stored ones, and all of them are searched for a fall.

It is a pure function of the periods in order, so one long file, a backfill and daily runs give the same alarms.
"""

from collections.abc import Hashable, Mapping, Sequence
from datetime import datetime
from itertools import chain
from typing import Literal, NamedTuple

from liftgate.analyses.analysis import Section
from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.monitor import findings as say
from liftgate.analyses.monitor.alarms import by_place, describe
from liftgate.analyses.monitor.comparison import Comparison, compare
from liftgate.analyses.monitor.frame import Frame, frame_of
from liftgate.analyses.monitor.pieces import pieces_of
from liftgate.analyses.monitor.search import Search, search
from liftgate.analyses.monitor.timeline import SeriesKey, tabulate
from liftgate.analyses.monitor.tracks import shown_periods, tracks_of
from liftgate.dataset.groupings import RARE, slice_columns
from liftgate.history.figures import zone_of
from liftgate.history.past import Past
from liftgate.history.periods import Piece, Series, latest_end, merged
from liftgate.schemas.findings import warning
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Alarm, Finding, Monitor, MonitorReference, Report
from liftgate.statistics.monitoring.episodes import is_watched

_MOST_RECOVERED = 50


class Watch(NamedTuple):
    section: Section = Section()
    pieces: Sequence[Piece] = ()
    """What history is to keep of this run."""
    alarms: Sequence[Alarm] = ()
    comparisons: Sequence[Comparison] = ()
    is_pinned: bool = False
    """Whether the comparisons are with periods that this run has not judged again."""
    fault: str | None = None
    """Why no drop from the reference can be measured, where one should be."""
    reference: Sequence[Piece] = ()
    """The reference's periods, unless it is approved predictions."""
    later: Sequence[Piece] = ()
    """The periods since. Both hold stored ones and this run's."""
    own: Sequence[Piece] = ()
    usual: Mapping[str, tuple[float, float]] = {}
    """Each figure of all the rows that this run has: its value in the reference, and the size behind that."""


def applies(options: TableOptions, past: Past) -> bool:
    has_history = past.is_kept or past.pieces or past.fault
    return bool(options.every or options.reference or past.approved is not None or has_history)


def watched_slicings(options: TableOptions) -> list[str]:
    """Any that is crossed with the windows has each of its slices in one period only."""
    slicings = slice_columns(options)
    return [name for name in slicings if not (options.every and options.time in slicings[name])]


def watch(evaluation: Evaluation, figures: Report, options: TableOptions, past: Past) -> Watch:
    """`figures` holds what the analyses have found, with no verdict yet."""
    columns = watched_slicings(options)
    automatic = {name for name in columns if evaluation.dataset.slices[name].is_automatic}
    own = pieces_of(evaluation, figures, options.every, columns)
    pieces = merged(past.pieces, own)
    frame, key_of = (
        frame_of(pieces, own, past, options.reference, _now(figures)),
        _series_key(options, columns),
    )
    found = search(tabulate(frame.pieces, key_of), frame.reference)
    monitor, findings = _monitor(found, own, past, options)

    if fault := past.fault or frame.fault:
        findings.append(warning("no_reference", fault))
    if monitor.status != "learning":
        findings += say.on_what_is_not_watched(
            figures, found.timeline, columns, automatic if past.is_kept else set()
        )
    findings += say.on_rows_not_counted(own, past.pieces, pieces)
    compared = (
        ([], False) if options.max_drop is None else compare(frame, found, own, key_of, options.confidence)
    )
    kept = [piece.without(automatic) for piece in own] if past.is_kept else []
    watched = Watch(Section(findings, monitor=monitor), kept, monitor.alarms, *compared, fault, own=own)
    return _with_periods(watched, frame, found)


def recall(figures: Report, options: TableOptions, past: Past) -> Watch:
    """For a run that has no labels, and so adds no period: the reference, and any alarm that still stands."""
    frame = frame_of(past.pieces, (), past, options.reference, _now(figures))
    found = search(tabulate(frame.pieces, _series_key(options, watched_slicings(options))), frame.reference)
    monitor, findings = _monitor(found, (), past, options)
    if fault := past.fault or frame.fault:
        findings.append(warning("no_reference", fault))
    news = [finding for finding in findings if finding.code != "recovered"]
    section = Section(news, monitor=monitor if monitor.periods else None)
    return _with_periods(Watch(section, alarms=monitor.alarms), frame, found)


def _now(figures: Report) -> datetime:
    return figures.provenance.judged_at.astimezone(zone_of(figures)).replace(tzinfo=None)


def _with_periods(watched: Watch, frame: Frame, found: Search) -> Watch:
    timeline, pieces = found.timeline, frame.pieces[frame.reference.is_exact :]
    reference = {timeline.periods[place] for place in found.shared_reference}
    return watched._replace(
        reference=[piece for piece in pieces if piece.period in reference],
        later=[piece for piece in pieces if piece.period not in reference],
        usual={
            series.metric: found.in_reference(series)
            for series in timeline.series
            if series.is_overall and any(series in piece.series for piece in watched.own[-1:])
        },
    )


def _series_key(options: TableOptions, columns: list[str]) -> SeriesKey:
    def key_of(series: Series) -> Hashable | None:
        if series.column and (series.column not in columns or RARE in str(series.value)):
            return None
        names = (name and options.key_of(name) for name in (series.value, series.of_class))
        return series.metric, series.column, *names

    return key_of


def _monitor(
    found: Search, own: Sequence[Piece], past: Past, options: TableOptions
) -> tuple[Monitor, list[Finding]]:
    timeline, tail = found.timeline, (1 - options.confidence) / 2
    places = by_place([describe(one, found, tail) for one in found.episodes if one.recovered is None])
    ended = sorted((one for one in found.episodes if one.recovered), key=lambda one: -(one.recovered or 0))
    recovered = [describe(episode, found, tail) for episode in ended[:_MOST_RECOVERED]]
    # A recovery is news in the run that first sees its period.
    new = {piece.period for piece in own} - {piece.period for piece in past.pieces}
    new.update(timeline.periods[-1:])
    lately = by_place([fall for fall in recovered if timeline.periods[fall.episode.recovered or 0] in new])

    falls = list(chain.from_iterable(places))
    still_shown = by_place([fall for fall in recovered if fall.episode.recovered in shown_periods(found)])
    status = _status(found, has_alarm=bool(falls))
    reference = _about_reference(found, past)
    monitor = Monitor(
        status=status,
        summary=say.summary(status, reference, timeline),
        headline=say.headline(falls[0].alarm) if falls else None,
        alarms=[fall.alarm for fall in falls],
        recovered=[fall.alarm for fall in recovered],
        reference=reference,
        periods=len(timeline.periods) - found.reference.is_exact,
        until=latest_end(own),
        shown=list(map(timeline.name, shown_periods(found))),
        tracks=tracks_of(found, [*falls, *chain.from_iterable(still_shown)], tail),
    )
    can_accept = past.has_folder and not options.reference
    return monitor, [*say.on_alarms(places, timeline, can_accept), *say.on_recoveries(lately)]


def _status(found: Search, has_alarm: bool) -> Literal["learning", "steady", "dropped"]:
    if has_alarm:
        return "dropped"
    timeline = found.timeline
    overall = [series for series in timeline.series if series.is_overall]
    has_rows = [timeline.of(slice(None), series).size > 0 for series in overall]
    return "steady" if any(is_watched(own, found.reference) for own in has_rows) else "learning"


def _about_reference(found: Search, past: Past) -> MonitorReference:
    if found.reference.is_exact and past.approved is not None:
        return MonitorReference(periods=0, is_automatic=False, source=past.approved.provenance.source)
    names = list(map(found.timeline.name, found.shared_reference))
    ends = {"first": names[0], "last": names[-1]} if names else {}
    return MonitorReference(periods=len(names), is_automatic=not found.reference.named, **ends)
