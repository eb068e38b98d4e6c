"""A result's own figures as periods: for a run that is one period, and for runs that were stored without any."""

import math
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from liftgate.history.periods import WHOLE_RUN, Piece, Series, Span
from liftgate.schemas.result import Group, Report
from liftgate.schemas.roles import base_of
from liftgate.statistics.monitoring.watched import CORRECT, FALSE_FLAGS, FOUND, RANKING, Watched

_Cell = tuple[Series, tuple[float, float, float]]


def figures_to_watch(report: Report, is_pooled: bool) -> list[Watched]:
    """Those of one class against the rest, or with `is_pooled` that of many classes together."""
    if is_pooled:
        return [CORRECT]
    has_scores = "score" in map(base_of, report.provenance.columns)
    return [*([RANKING] if has_scores else []), *([FOUND, FALSE_FLAGS] if has_steady_flags(report) else [])]


def has_steady_flags(report: Report) -> bool:
    """Whether every run flags by the same rule. A cutoff that follows the rows would move recall by itself."""
    assert report.decisions
    return report.decisions.source in ("cutoff", "prediction", "two_values", "highest")


def pieces_of_result(report: Report) -> list[Piece]:
    """A piece for each of its windows, or one for the run."""
    if report.windows is None:
        return [piece_of_run(report, report.provenance.period)]
    pieces = []
    for name, group in report.slices[report.windows].items():
        every, period = _period_of_window(name)
        pieces.append(
            _piece(every, period, period.in_utc(zone_of(report)), group.rows, [*_cells(report, group)])
        )
    return pieces


def piece_of_run(report: Report, window: tuple[datetime, datetime] | None) -> Piece:
    """Its period is the window, or else the day that the run judged."""
    overall = Group(
        rows=report.rows or 0, positives=report.positives, confusion=report.confusion, metrics=report.metrics
    )
    cells = [*_cells(report, overall)]
    for name, group in report.classes.items():
        cells += _cells(report, group, of_class=name)
    for column in report.slices.keys() - {report.windows}:
        for value, group in report.slices[column].items():
            cells += _cells(report, group, column, value)
    cells.sort(key=lambda cell: (not cell[0].is_overall, cell[0].column or ""))
    return _piece(WHOLE_RUN, *_spans_of_run(report, window), overall.rows, cells)


def _spans_of_run(report: Report, window: tuple[datetime, datetime] | None) -> tuple[Span, Span]:
    """By the clock, and in UTC."""
    zone = zone_of(report)
    day = datetime.combine(report.provenance.judged_at.astimezone(zone), time(), zone)
    seen = Span(*(window or (day, day + timedelta(1)))).in_utc()
    start, end = (end.astimezone(zone).replace(tzinfo=None) for end in seen)
    # When the clocks go back, an hour's window ends at the time at which it started.
    is_days = start.time() == end.time() == time() and start < end
    return Span(start, end if is_days else start + (seen.end - seen.start)), seen


def zone_of(report: Report) -> ZoneInfo:
    return ZoneInfo(report.provenance.options.get("timezone", "UTC"))


def _piece(every: str, period: Span, seen: Span, rows: int, cells: list[_Cell]) -> Piece:
    series, figures = zip(*cells, strict=True)
    return Piece(every, period, seen, rows, series, np.array(figures).T)


def _period_of_window(name: str) -> tuple[str, Span]:
    """From a name such as 2027-W05."""
    year, _, rest = name.partition("-")
    if rest.startswith("W"):
        start = datetime.combine(date.fromisocalendar(int(year), int(rest[1:]), 1), time())
        return "week", Span(start, start + timedelta(weeks=1))
    every = "quarter" if "Q" in name else {4: "year", 7: "month", 10: "day"}.get(len(name), "hour")
    period = pd.Period(name, "h" if every == "hour" else None)
    return every, Span(period.start_time.to_pydatetime(), (period + 1).start_time.to_pydatetime())


def _cells(
    report: Report,
    group: Group,
    column: str | None = None,
    value: str | None = None,
    of_class: str | None = None,
) -> Iterator[_Cell]:
    for figure in figures_to_watch(report, is_pooled=group.confusion is None):
        yield Series(figure.name, column, value, of_class), _summary(figure, group, _size_ratios(report))


def _size_ratios(report: Report) -> tuple[float, float]:
    """What a positive and a negative are worth, with weights, clusters or copies."""
    if not (report.effective_rows and report.positives and report.rows and report.rows > report.positives):
        return 1, 1
    sizes = report.effective_rows
    return sizes["positives"] / report.positives, sizes["negatives"] / (report.rows - report.positives)


def _summary(figure: Watched, group: Group, ratios: tuple[float, float]) -> tuple[float, float, float]:
    if figure is CORRECT:
        return _share(group.metrics[CORRECT.name].value or 0, group.rows)
    assert group.confusion
    cells, found = group.confusion, group.positives or 0
    positives, negatives = found * ratios[0], (group.rows - found) * ratios[1]
    if figure is FOUND:
        return _share(cells.tp / (cells.tp + cells.fn or 1), positives)
    if figure is FALSE_FLAGS:
        return _share(cells.fp / (cells.fp + cells.tn or 1), negatives)
    area = group.metrics[RANKING.name]
    variance = math.nan if area.se is None else area.se**2
    return area.value or 0, positives * negatives / (positives + negatives), variance


def _share(value: float, size: float) -> tuple[float, float, float]:
    return value, size, value * (1 - value) / (size - 1) if size > 1.5 else math.nan
