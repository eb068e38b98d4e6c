"""Holding loaded rows to the Pandera schemas, and recording each fault against its file and line."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pandera.pandas as pa
from pandera.config import ValidationDepth, config_context
from pandera.errors import SchemaError

from liftgate.dataset.labels.classes import Classes
from liftgate.dataset.loading.loaded import Loaded
from liftgate.dataset.loading.parts import Part
from liftgate.dataset.parsing.ids import comparable
from liftgate.dataset.parsing.scores import answer_to
from liftgate.dataset.parsing.times import to_times
from liftgate.errors import located
from liftgate.schemas.labels import MISSING_WORDS, class_key
from liftgate.schemas.options import TableOptions
from liftgate.schemas.predictions import MISSING, NOT_FINITE, column_schema, unique_check
from liftgate.schemas.roles import base_of
from liftgate.statistics.arrays import Mask
from liftgate.text import quoted

_BOUNDS = ("in_range", "greater_than_or_equal_to", "less_than_or_equal_to")


class Fault(NamedTuple):
    name: str
    remedy: str


def checked(loaded: Loaded, classes: dict[str, Classes], options: TableOptions) -> Loaded:
    """The parsed table, with its faults among its parts' problems."""
    table = parsed(loaded, classes, options)
    for part, chunk, _ in chunk_ranges(table):
        spellings = part.spellings.get("label", ())
        # A column to explain by may hold anything.
        for role in (role for role in part.columns if base_of(role) != "explain"):
            values = chunk[role]
            schema = column_schema(role, options, spellings, values.dtype)
            for fault, failed in _validate(schema, values).items():
                _report(part, chunk, role, fault, failed)
    if table.chunks and "id" in table.parts[0].columns:
        # An id may repeat in another chunk, so they are checked all together.
        [ids] = comparable([chunk["id"] for chunk in table.chunks])
        unique = unique_check()
        blame(table, failed_rows(unique, ids), "id", *fault_of(unique))
    return table


def parsed(loaded: Loaded, classes: dict[str, Classes], options: TableOptions) -> Loaded:
    """A copy of the table with its times parsed and every missing value null."""
    parts = [
        replace(
            part,
            chunks=[_with_nulls(chunk, classes, options) for chunk in part.chunks],
            problems=deepcopy(part.problems),
        )
        for part in loaded.parts
    ]
    table = replace(loaded, parts=parts)
    if table.chunks and "time" in parts[0].columns:
        return _with_times(table, _parse_times(table, options))
    return table


def _validate(schema: pa.SeriesSchema, values: "pd.Series[Any]") -> dict[Fault, Mask]:
    """The rows that have each fault, if Pandera refuses the column.

    Pandera stops at its first error. Asked for them all, it would write out every null of a column that may have
    none. So the rows at fault are found afterwards, from the same declaration.
    """
    try:
        # The environment can switch Pandera off, which must not open the gate.
        with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
            schema.validate(_values_that_decide(schema, values), inplace=True)
    except SchemaError:
        faults = column_faults(schema, values)
        if not faults:
            # No row explains the refusal, so a parser gave the wrong type. That must not pass either.
            raise
        return faults
    return {}


def _values_that_decide(schema: pa.SeriesSchema, values: "pd.Series[Any]") -> "pd.Series[Any]":
    """As few of a column's values as pass the schema only if they all do."""
    if schema.nullable and schema.checks and values.hasnans:
        # Once for all the checks, and without the index, which is the slow part of `dropna`.
        values = pd.Series(values.array[values.notna().to_numpy()], copy=False)
    if len(values) and schema.checks and all(check.name in _BOUNDS for check in schema.checks):
        # Bounds hold for every number if they do for the extremes, and NumPy's extremes keep any NaN.
        numbers = values.to_numpy()
        return pd.Series(np.array([numbers.min(), numbers.max()]))
    return values


def column_faults(schema: pa.SeriesSchema, values: "pd.Series[Any]") -> dict[Fault, Mask]:
    """The rows that have each fault. A row counts under its first: infinity is not also over the limit."""
    faults: dict[Fault, Mask] = {}
    is_settled = values.isna().to_numpy()
    if not schema.nullable and is_settled.any():
        faults[Fault(MISSING, str(schema.description))] = is_settled
    for check in schema.checks:
        failed = failed_rows(check, values) & ~is_settled
        if failed.any():
            fault = fault_of(check)
            faults[fault] = faults.get(fault, False) | failed
            is_settled = is_settled | failed
    return faults


def failed_rows(check: pa.Check, values: "pd.Series[Any]") -> Mask:
    # Calling the check itself would also copy and group the values that fail.
    backend: Any = check.get_backend(values)(check)
    return ~np.asarray(backend.apply(values), np.bool_)


def fault_of(check: pa.Check) -> Fault:
    return Fault(str(check.error), str(check.description))


def chunk_ranges(table: Loaded) -> Iterator[tuple[Part, pd.DataFrame, slice]]:
    """Each chunk with its part, and its place among all the table's rows."""
    start = 0
    for part in table.parts:
        for chunk in part.chunks:
            yield part, chunk, slice(start, start + len(chunk))
            start += len(chunk)


def blame(table: Loaded, failed: Mask, role: str, fault: str, remedy: str) -> None:
    """Record a fault of some among all the table's rows."""
    for part, chunk, rows in chunk_ranges(table):
        if failed[rows].any():
            _report(part, chunk, role, Fault(fault, remedy), failed[rows])


def _report(part: Part, chunk: pd.DataFrame, role: str, fault: Fault, failed: Mask) -> None:
    places = np.flatnonzero(failed)
    cell, remedy = chunk[role].iloc[places[0]], fault.remedy
    answer: dict[str, Any] = {}
    if fault.name == NOT_FINITE:
        # Text that is no number was parsed as infinity, and is quoted as it was written.
        cell = part.unreadable.get(role, cell)
        if base_of(role) not in ("weight", "count"):
            advice, answer = answer_to(str(cell))
            remedy = f"{remedy} {advice}".strip()
    if fault.name == MISSING:
        answer = {} if base_of(role) == "candidate" else {"drop_missing": True}
        words = [text for text in part.spellings.get(role, ()) if class_key(text) in {*MISSING_WORDS, "none"}]
        if words:
            remedy += f" If {quoted(words[0].strip())} is a class, pass --na-is-class."
    finding = f"{quoted(part.columns[role])} {fault.name}"
    sample = "" if pd.isna(cell) else f"{finding}, first where it reads {quoted(str(cell))}."
    part.problems.add(finding, remedy, len(places), chunk.index[places[:10]], sample, answer)


def _with_nulls(chunk: pd.DataFrame, classes: dict[str, Classes], options: TableOptions) -> pd.DataFrame:
    for role in classes.keys() & set(chunk.columns):
        missing = [text for text in chunk[role].cat.categories if options.key_of(text) not in classes[role]]
        if missing:
            chunk = chunk.assign(**{role: chunk[role].cat.remove_categories(missing)})
    return chunk


def _parse_times(table: Loaded, options: TableOptions) -> "pd.Series[Any]":
    written = pd.concat([chunk["time"] for chunk in table.chunks], ignore_index=True)
    with located(table.origin.source):
        times, unreadable = to_times(
            written, table.parts[0].columns["time"], options.time_format, options.timezone
        )
    remedy = "Write every time one way, such as 2027-01-31 14:00, or give that way with --time-format."
    blame(table, unreadable.to_numpy(bool), "time", "is not a date or time", remedy)
    # They are reported now, and must not be reported again as missing.
    return times.mask(unreadable, pd.Timestamp(0, tz=options.timezone))  # type: ignore[no-any-return]


def _with_times(table: Loaded, times: "pd.Series[Any]") -> Loaded:
    timed_chunks = (chunk.assign(time=times.array[rows]) for _, chunk, rows in chunk_ranges(table))
    parts = [replace(part, chunks=list(islice(timed_chunks, len(part.chunks)))) for part in table.parts]
    return replace(table, parts=parts)


# Pandera imports its backends on first use, which two threads must not begin at once.
_validate(pa.SeriesSchema(checks=unique_check()), pd.Series([0]))
