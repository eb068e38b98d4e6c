"""A watched figure over time, with its interval, its reference and its alarms."""

import math
from dataclasses import dataclass
from datetime import datetime

from liftgate.reporting.alarms import day, title_of, value_text
from liftgate.reporting.plots import Mark
from liftgate.schemas.result import Monitor, Report, Track
from liftgate.statistics.monitoring.watched import WATCHED

_FEWEST_PERIODS = 2
_MOST_DOTS = 70
_STEPS = [step * 10.0**power for power in range(-7, 0) for step in (1, 1.5, 2, 2.5, 5)]


@dataclass(frozen=True)
class TimeChart:
    """Its marks lie in the unit square, and its ticks are evenly spaced along the sides."""

    name: str
    title: str
    description: str
    reference: str
    marks: list[Mark]
    x_ticks: list[str]
    y_ticks: list[str]
    has_alarm: bool
    x_label: str = ""
    y_label: str = ""
    right: float = 1.0
    top: float = 1.0


def time_charts(report: Report) -> list[TimeChart]:
    """The leading alarm's comes first."""
    monitor = report.monitor
    if monitor is None or len(monitor.shown) < _FEWEST_PERIODS:
        return []
    drawn = [track for track in monitor.tracks if any(value is not None for value in track.values)]
    return [_chart(monitor, track, place) for place, track in enumerate(drawn)]


def _chart(monitor: Monitor, track: Track, place: int) -> TimeChart:
    times = [datetime.fromisoformat(name) for name in monitor.shown]
    first, length = times[0], (times[-1] - times[0]) or datetime.resolution
    levels = _levels(track)

    def x_of(period: str) -> float:
        return max((datetime.fromisoformat(period) - first) / length, 0)

    def y_of(value: float) -> float:
        return min(max((value - levels[0]) / (levels[-1] - levels[0]), 0), 1)

    subject = (track.metric, track.slice, track.of_class)
    alarms = [
        one
        for one in (*monitor.alarms, *monitor.recovered)
        if (one.metric, one.slice, one.of_class) == subject and (one.recovered or "9") >= monitor.shown[0]
    ]
    marks = []
    if monitor.reference.last and monitor.reference.last > monitor.shown[0]:
        marks.append(_strip(0, x_of(monitor.reference.last), "muted"))
    for alarm in alarms:
        marks += _alarm_marks(
            x_of(alarm.since), x_of(alarm.raised), x_of(alarm.recovered or monitor.shown[-1])
        )
    known = [
        (x_of(name), y_of(value), y_of(low), y_of(high))
        for name, value, low, high in zip(monitor.shown, track.values, track.low, track.high, strict=True)
        if value is not None and low is not None and high is not None
    ]
    band = [*((x, high) for x, _, _, high in known), *((x, low) for x, _, low, _ in reversed(known))]
    line = [(x, y) for x, y, _, _ in known]
    marks.append(Mark("area", band, "accent", opacity=0.16))
    if track.reference is not None:
        height = y_of(track.reference)
        marks.append(Mark("line", [(0, height), (1, height)], "ink", 1.5, (4, 3), label="Reference"))
    marks.append(Mark("line", line, "accent", 1.75 if len(line) <= _MOST_DOTS else 1.25, label="Each period"))
    if len(line) <= _MOST_DOTS:
        marks.append(Mark("dots", line, "accent", 4.5))

    figure, title = WATCHED[track.metric], title_of(track)
    latest = value_text(track.metric, next(value for value in reversed(track.values) if value is not None))
    reference = "" if track.reference is None else value_text(track.metric, track.reference)
    ends = [day(monitor.shown[0]), day(monitor.shown[-1])]
    return TimeChart(
        name=f"monitor_{place + 1}" if place else "monitor",
        title=title,
        description=f"{title} from {ends[0]} to {ends[1]}. The latest is {latest}"
        + (f", and the reference {reference}." if reference else "."),
        reference=reference,
        marks=marks,
        x_ticks=ends,
        y_ticks=[f"{level * 100:.4g}%" if figure.is_share else f"{level:.4g}" for level in levels],
        has_alarm=bool(alarms),
    )


def _strip(left: float, right: float, colour: str) -> Mark:
    return Mark("area", [(left, 0), (left, 1), (right, 1), (right, 0)], colour, opacity=0.1)


def _alarm_marks(since: float, raised: float, end: float) -> list[Mark]:
    return [_strip(since, end, "fail"), Mark("line", [(raised, 0), (raised, 1)], "fail", 2)]


def _levels(track: Track) -> list[float]:
    """Five round values from the bottom up. They span the values and a fall of a quarter, and no more."""
    figure, values = WATCHED[track.metric], [value for value in track.values if value is not None]
    if track.reference is not None:
        lead = track.reference - figure.no_skill
        values += [track.reference, track.reference - (lead / 4 if figure.higher_is_better else -lead / 3)]
    margin = (max(values) - min(values)) / 20
    least, most = max(min(values) - margin, 0), min(max(values) + margin, 1)
    if least == most:
        least, most = max(least - 0.01, 0), min(most + 0.01, 1)
    for step in _STEPS:
        bottom = min(math.floor(least / step + 1e-9) * step, 1 - 4 * step)
        if bottom + 4 * step >= most - 1e-12:
            break
    return [round(bottom + step * place, 12) for place in range(5)]
