"""A result's tables as DataFrames."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from liftgate.errors import InputError
from liftgate.reporting.segments import where_of
from liftgate.schemas.result import Estimate, Group, Mistake, Record, Report, Segment
from liftgate.text import listing, quoted

_ENDS = ("value", "low", "high")


def _ends(name: str, estimate: Estimate) -> dict[str, Any]:
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def _flat(record: Record) -> dict[str, Any]:
    row: dict[str, Any] = {}
    for name, value in record:
        row |= _ends(name, value) if isinstance(value, Estimate) else {name: value}
    return row


def _group(group: Group) -> dict[str, Any]:
    row: dict[str, Any] = {"rows": group.rows, "positives": group.positives, "weak": group.weak}
    for name, estimate in group.metrics.items():
        row |= _ends(name, estimate)
    return row


def _segment(segment: Segment) -> dict[str, Any]:
    row = {"where": where_of(segment), **segment.model_dump(include={"kind", "rows", "positives", "cost"})}
    for name, estimate in segment.metrics.items():
        row |= _ends(name, estimate) | {f"{name}_against": segment.against[name]}
    return row


def _frame(rows: Iterable[dict[str, Any]], *index: str) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows))
    return frame.set_index(list(index)) if index and len(frame) else frame


def _metrics(report: Report) -> pd.DataFrame:
    rows = (
        {"metric": name, **{end: getattr(estimate, end) for end in _ENDS}}
        | {dummy: values[name] for dummy, values in report.baselines.items()}
        for name, estimate in report.metrics.items()
    )
    return _frame(rows, "metric").astype(float)


def _champion(report: Report) -> pd.DataFrame:
    if report.champion is None:
        return pd.DataFrame()
    theirs = report.champion.metrics
    rows = (
        {"metric": name, "champion": theirs[name].value, **_ends("difference", difference)}
        for name, difference in report.champion.difference.items()
    )
    return _frame(rows, "metric").astype(float)


def _confusion(report: Report) -> pd.DataFrame:
    if cells := report.confusion:
        frame = pd.DataFrame(
            [[cells.tp, cells.fn], [cells.fp, cells.tn]], ["positive", "negative"], ["flagged", "not flagged"]
        )
    else:
        names = report.predicted_classes
        frame = pd.DataFrame(
            [[row.get(name, 0) for name in names] for row in report.matrix.values()],
            list(report.matrix),
            names,
        )
    return frame.rename_axis(index="truth", columns="prediction")


_TABLES: dict[str, Callable[[Report], pd.DataFrame]] = {
    "metrics": _metrics,
    "rules": lambda report: _frame(map(_flat, report.rules)),
    "findings": lambda report: _frame(map(_flat, report.findings)),
    "alarms": lambda report: _frame(
        map(_flat, [*report.monitor.alarms, *report.monitor.recovered] if report.monitor else ())
    ),
    "segments": lambda report: _frame(map(_segment, report.segments)),
    "drift": lambda report: _frame(
        (
            {"column": name, **one.model_dump(include={"of", "distance", "low", "high", "moved"})}
            for name, one in report.drift.items()
        ),
        "column",
    ),
    "estimated": lambda report: _frame(map(_flat, report.estimated_periods), "period"),
    "mistakes": lambda report: pd.DataFrame(
        map(dict, report.mistakes or ()), columns=list(Mistake.model_fields)
    ),
    "confusion": _confusion,
    "classes": lambda report: _frame(
        ({"class": name, **_group(one)} for name, one in report.classes.items()), "class"
    ),
    "slices": lambda report: _frame(
        (
            {"column": column, "slice": value, **_group(group)}
            for column, groups in report.slices.items()
            for value, group in groups.items()
        ),
        "column",
        "slice",
    ),
    "champion": _champion,
    "candidates": lambda report: _frame(map(_flat, report.candidates), "name"),
    "cutoffs": lambda report: _frame(map(_flat, report.cutoffs)),
    "calibration": lambda report: _frame(map(_flat, report.calibration.bins if report.calibration else ())),
}


def frame_of(report: Report, table: str) -> pd.DataFrame:
    if table not in _TABLES:
        raise InputError(
            f"There is no table {quoted(table)}. The tables are {listing(_TABLES, len(_TABLES))}."
        )
    return _TABLES[table](report)
