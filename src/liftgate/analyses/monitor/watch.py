"""The monitor: this run's periods join the stored ones, and all of them are searched for a fall.

It is a pure function of the periods in order, so one long file, a backfill and daily runs give the same alarms.
"""

from collections.abc import Hashable, Iterator, Sequence
from typing import Literal, NamedTuple

from liftgate.analyses.analysis import Section
from liftgate.analyses.evaluation import Evaluation
from liftgate.analyses.monitor import findings as say
from liftgate.analyses.monitor.alarms import by_place, describe, episodes_of
from liftgate.analyses.monitor.comparison import Comparison, compare
from liftgate.analyses.monitor.frame import Frame, frame_of
from liftgate.analyses.monitor.pieces import pieces_of
from liftgate.analyses.monitor.timeline import SeriesKey, Timeline, tabulate
from liftgate.analyses.monitor.tracks import shown_periods, tracks_of
from liftgate.dataset.groupings import RARE, slice_columns
from liftgate.history.figures import has_steady_flags, zone_of
from liftgate.history.past import Past
from liftgate.history.periods import Piece, Series, merged
from liftgate.schemas.findings import info, warning
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Alarm, Finding, Monitor, MonitorReference, Report
from liftgate.statistics.monitoring.sequential import FEWEST_REFERENCE_PERIODS, REFERENCE_PERIODS
from liftgate.text import listing

_MOST_RECOVERED = 50
# A recovery is news for this many periods.
_RECENT = 7


class Watch(NamedTuple):
    section: Section = Section()
    pieces: Sequence[Piece] = ()
    """What history is to keep of this run."""
    alarms: Sequence[Alarm] = ()
    comparisons: Sequence[Comparison] = ()
    fault: str | None = None
    """Why no drop from the reference can be measured, where one should be."""


def applies(options: TableOptions, past: Past) -> bool:
    has_history = past.is_kept or past.pieces or past.fault
    return bool(options.every or options.reference or past.approved or has_history)


def watched_slicings(options: TableOptions) -> list[str]:
    """Any that is crossed with the windows has each of its slices in one period only."""
    slicings = slice_columns(options)
    return [name for name in slicings if not (options.every and options.time in slicings[name])]


def watch(evaluation: Evaluation, figures: Report, options: TableOptions, past: Past) -> Watch:
    """`figures` holds what the analyses have found, with no verdict yet."""
    columns = watched_slicings(options)
    automatic = {name for name in columns if evaluation.dataset.slices[name].is_automatic}
    own = pieces_of(evaluation, figures, columns)
    pieces = merged(past.pieces, own)
    judged_at = figures.provenance.judged_at.astimezone(zone_of(figures)).replace(tzinfo=None)
    frame = frame_of(pieces, past, options.reference, horizon=max(judged_at, own[-1].period.end))
    key_of = _series_key(options, columns)
    timeline = tabulate(frame.pieces, key_of)
    monitor, findings = _monitor(timeline, frame, past, own, options)

    fault = past.fault
    if frame.lacks_reference:
        fault = "No period lies in the dates of --reference, so the first periods after them take its place."
    if fault:
        findings.append(warning("no_reference", fault))
    if len(timeline.periods) > FEWEST_REFERENCE_PERIODS:
        findings += _on_what_is_not_watched(figures, timeline, columns, automatic if past.is_kept else set())
    if own[0].is_whole_run and own[0] not in pieces:
        findings.append(_NOT_COUNTED)
    comparisons = [] if options.max_drop is None else compare(frame, own, key_of, options.confidence)
    kept = [piece.without(automatic) for piece in own] if past.is_kept else []
    return Watch(Section(findings, monitor=monitor), kept, monitor.alarms, comparisons, fault)


_NOT_COUNTED = info(
    "period_not_counted",
    "The monitor does not count this run, since an earlier one had some of the same rows.",
    "With --time and --every it tells the new rows apart.",
)


def _series_key(options: TableOptions, columns: list[str]) -> SeriesKey:
    def key_of(series: Series) -> Hashable | None:
        if series.column and (series.column not in columns or RARE in str(series.value)):
            return None
        names = (name and options.key_of(name) for name in (series.value, series.of_class))
        return series.metric, series.column, *names

    return key_of


def _monitor(
    timeline: Timeline, frame: Frame, past: Past, own: Sequence[Piece], options: TableOptions
) -> tuple[Monitor, list[Finding]]:
    reference, tail = frame.reference, (1 - options.confidence) / 2
    episodes = episodes_of(timeline, reference)
    standing = [episode for episode in episodes if episode.recovered is None]
    ended = sorted(set(episodes) - set(standing), key=lambda one: (-(one.recovered or 0), one.series))
    places = by_place([describe(episode, timeline, reference, tail) for episode in standing])
    recovered = [describe(episode, timeline, reference, tail) for episode in ended[:_MOST_RECOVERED]]
    recent = len(timeline.periods) - max(_RECENT, len(own))
    lately = by_place([fall for fall in recovered if (fall.episode.recovered or 0) >= recent])

    falls = [fall for own_falls in places for fall in own_falls]
    is_learning = len(timeline.periods) <= (reference.named or FEWEST_REFERENCE_PERIODS)
    status: Literal["learning", "steady", "dropped"] = "learning" if is_learning else "steady"
    status = "dropped" if falls else status
    periods = len(timeline.periods) - reference.is_exact
    about = _about_reference(timeline, frame, past, min((one.since for one in standing), default=periods))
    leading = [*falls, *(fall for own_falls in lately for fall in own_falls)]
    monitor = Monitor(
        status=status,
        summary=say.summary(status, about, periods),
        headline=say.headline(falls[0].alarm) if falls else None,
        alarms=[fall.alarm for fall in falls],
        recovered=[fall.alarm for fall in recovered],
        reference=about,
        periods=periods,
        until=max(piece.period.end for piece in (own[-1], *frame.pieces[-1:])),
        shown=list(map(timeline.name, shown_periods(timeline, reference))),
        tracks=tracks_of(timeline, reference, leading, tail),
    )
    can_accept = not (options.reference or past.approved) and past.has_folder
    return monitor, [*say.on_alarms(places, can_accept), *say.on_recoveries(lately)]


def _about_reference(timeline: Timeline, frame: Frame, past: Past, first_fallen: int) -> MonitorReference:
    if past.approved:
        source = past.approved.provenance.source
        return MonitorReference(periods=0, is_automatic=False, source=source)
    named = frame.reference.named
    periods = named or min(first_fallen, REFERENCE_PERIODS)
    ends = {"first": timeline.name(0), "last": timeline.name(periods - 1)} if periods else {}
    return MonitorReference(periods=periods, is_automatic=not named, **ends)


def _on_what_is_not_watched(
    figures: Report, timeline: Timeline, columns: list[str], automatic: set[str]
) -> Iterator[Finding]:
    if not has_steady_flags(figures):
        text = "The monitor watches the ranking alone, since the cutoff is chosen anew from each run's rows."
        yield info("decisions_not_watched", text, "To watch recall and false positives too, give --cutoff.")
    if automatic:
        text = f"History keeps no slices of {listing(sorted(automatic))}, since each run cuts them anew."
        yield info("slices_not_kept", text, "To watch them from run to run, give --bins.")
    unwatched = set(columns) - {series.column for series in timeline.series}
    if timeline.left_out or unwatched:
        text = "There are too many slices and periods for the monitor to watch them all."
        yield warning("slices_not_watched", text, "Use fewer slices, or a longer --every.")
