"""Which slice or window each row belongs to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from liftgate.dataset.labels.spellings import (
    FEWEST_ROWS_NAMED,
    folds_of,
    may_differ,
    one_or_several,
    spellings_read_as_one,
)
from liftgate.dataset.parsing.features import has_leading_zeros
from liftgate.errors import InputError, as_given
from liftgate.execution.partitions import Partitions
from liftgate.schemas.findings import Assumption, info
from liftgate.schemas.labels import key_order, spelling
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Finding, Provenance
from liftgate.schemas.roles import named
from liftgate.sources.numbers import NumberStyle, to_scores
from liftgate.sources.table import Chunks
from liftgate.statistics.arrays import Floats, Places, concatenated
from liftgate.statistics.bins import even_edges
from liftgate.text import quoted, suggestion

MAX_SLICES = 5000
MAX_CLASS_SLICES = 50_000
MISSING = "(missing)"
RARE = "(rare value"
"""Starts the name that stands for a value which no report may quote."""
CROSS = " × "
_MOST_UNBINNED = 20
_BINS = 5
_REMARK = re.compile(r"@|.{21}|\S+ \S+ \S+ ", re.DOTALL)
_PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_NAMES = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


@dataclass(frozen=True, repr=False)
class Grouping:
    """One way of slicing the rows: each row's place among the slices' names."""

    codes: Partitions[Places]
    names: list[str]
    findings: tuple[Finding, ...] = ()
    edges: Sequence[datetime] = ()
    """For windows of time: where each starts and the last one ends, by the clock of the run's zone."""
    is_automatic: bool = False
    """Whether its bins were chosen from these rows, so that another run's would differ."""


def slice_columns(options: TableOptions) -> dict[str, list[str]]:
    """Each slicing, whether asked for or named by a rule, with the columns that it crosses."""
    ruled = [rule.slice for rule in options.rules if rule.slice]
    windows = [options.time] if options.every and options.time else []
    return {text: [name.strip() for name in text.split("*")] for text in (*options.slice, *ruled, *windows)}


def value_columns(options: TableOptions) -> set[str]:
    """The columns that are sliced by their values, and not into windows of time."""
    sliced = {name for names in slice_columns(options).values() for name in names}
    return sliced - {options.time} if options.every else sliced


def groupings(
    rows: Partitions[Chunks], origin: Provenance, classes: int, options: TableOptions
) -> dict[str, Grouping]:
    columns = named(origin.columns, "slice")
    if stray := [name for name in options.bins if name not in columns]:
        raise InputError(
            f"--bins names {as_given(stray[0], 'a column')}, which is no --slice.{suggestion(stray[0], columns)}"
        )
    single = {name: _by_value(rows, role, name, options) for name, role in columns.items()}
    if options.every:
        single[str(options.time)] = _by_window(rows, origin.period, options)
    found = {
        text: _crossed([single[name] for name in names]) for text, names in slice_columns(options).items()
    }
    slices = sum(len(grouping.names) for grouping in found.values())
    _refuse_many(slices, "the slices and windows")
    if classes * slices > MAX_CLASS_SLICES:
        raise InputError(
            f"{classes:,} classes in each of {slices:,} slices are more than the {MAX_CLASS_SLICES:,} pairs that "
            "are judged. Slice by fewer or coarser columns, or pick one class with --positive."
        )
    return found


def _refuse_many(slices: int, what: str) -> None:
    if slices > MAX_SLICES:
        raise InputError(
            f"{what} would make {slices:,} slices, and at most {MAX_SLICES:,} are judged. Slice by fewer or coarser "
            "columns; for ids that group rows, use --cluster."
        )


class _Coded(NamedTuple):
    """One partition's values, as places among its own distinct ones."""

    codes: Places
    distinct: "pd.Series[Any]"


def _coded(*chunks: Any) -> _Coded:
    found = [pd.factorize(values, use_na_sentinel=False) for values in chunks]
    lookups, distinct = _united(
        [pd.Series(np.asarray(own) if own.dtype == "category" else own) for _, own in found]
    )
    return _Coded(
        concatenated([lookup.take(codes) for lookup, (codes, _) in zip(lookups, found, strict=True)]),
        distinct,
    )


def _united(lists: list["pd.Series[Any]"]) -> tuple[list[Places], "pd.Series[Any]"]:
    """Where each list's values are among the distinct values of them all."""
    if len(lists) == 1:
        places, distinct = np.arange(len(lists[0])), lists[0]
    else:
        places, distinct = pd.factorize(pd.concat(lists), use_na_sentinel=False)
    small = places.astype(np.min_scalar_type(len(distinct)))
    return np.split(small, np.cumsum(list(map(len, lists)))[:-1]), pd.Series(distinct)


def _every_value(coded: Partitions[_Coded]) -> tuple[list[Places], "pd.Series[Any]", int]:
    """As `_united` for the partitions, with how many values there are at least. Past the limit, some are left out."""
    heads, sizes = zip(
        *coded.collect(lambda one: (one.distinct.head(MAX_SLICES + 1), len(one.distinct))), strict=True
    )
    lookups, distinct = _united(list(heads))
    return lookups, distinct, max(len(distinct), *sizes)


def _recoded(coded: Partitions[_Coded], lookups: list[Places], places: Any) -> Partitions[Places]:
    own = Partitions[Places]([np.take(places, lookup).astype(np.int16) for lookup in lookups])
    return coded.map(lambda one, lookup: lookup.take(one.codes), own)


def _by_value(rows: Partitions[Chunks], role: str, column: str, options: TableOptions) -> Grouping:
    edges = options.bins.get(column)
    if edges or (edges is None and any(rows.collect(_starts_with_many, role))):
        if (binned := _binned(rows, role, column, options)) is not None:
            return binned
        edges = []
    coded = rows.map(lambda chunks: _coded(*(chunk[role] for chunk in chunks)))
    lookups, distinct, size = _every_value(coded)
    if (
        edges is None
        and size > _MOST_UNBINNED
        and (binned := _binned(rows, role, column, options)) is not None
    ):
        return binned
    _refuse_many(size, quoted(column))
    texts = ["" if pd.isna(value) or value == MISSING else spelling(str(value)) for value in distinct]
    keys = list(map(options.key_of, texts))
    names: dict[str, str] = {}
    for key, text in zip(keys, texts, strict=True):
        names.setdefault(key, key if key.lstrip("-").isdigit() else text)
    folds = {} if options.exact_labels else folds_of(texts)
    doubtful = [found for key, found in folds.items() if may_differ(key, found, len(names))]
    if doubtful and options.exact_labels is None and _is_gated(column, options):
        raise one_or_several(column, doubtful[0]).question()
    ordered = sorted(names, key=key_order)
    place = {key: number for number, key in enumerate(ordered)}
    codes = _recoded(coded, lookups, [place[key] for key in keys])
    public = _without_remarks([names[key] or MISSING for key in ordered], codes, options)
    return Grouping(codes, public, tuple(spellings_read_as_one(column, folds)))


def _without_remarks(names: list[str], codes: Partitions[Places], options: TableOptions) -> list[str]:
    """A long value or an address that few rows hold may be about one person, so no report quotes it."""
    ruled = {value for rule in options.rules for value in rule.values or ()}
    suspects = [place for place, name in enumerate(names) if _REMARK.search(name) and name not in ruled]
    if not suspects:
        return names
    sizes = np.sum(codes.collect(lambda own, size: np.bincount(own, minlength=size), len(names)), axis=0)
    rare = [place for place in suspects if sizes[place] < FEWEST_ROWS_NAMED]
    hidden = {place: f"{RARE} {number})" for number, place in enumerate(rare, 1)}
    return [hidden.get(place, name) for place, name in enumerate(names)]


def _is_gated(column: str, options: TableOptions) -> bool:
    ruled = [
        slice_columns(options)[rule.slice]
        for rule in options.rules
        if rule.slice and rule.severity == "block"
    ]
    return any(column in names for names in ruled)


def _starts_with_many(chunks: Chunks, role: str) -> bool:
    """A quick look, which spares a column of measurements the search for its distinct values."""
    return chunks[0][role].head(1000).nunique() > _MOST_UNBINNED


def _as_numbers(chunks: Chunks, role: str, decimal: str | None) -> Floats | None:
    """None unless all are numbers."""
    # The first few rows show most text for what it is, whichever the decimal mark.
    if all(np.isinf(to_scores(chunks[0][role].head(100), NumberStyle(point))).any() for point in ".,"):
        return None
    style, numbers = NumberStyle(decimal), []
    for values in (chunk[role] for chunk in chunks):
        if has_leading_zeros(values):
            return None
        numbers.append(to_scores(values, style))
        if np.isinf(numbers[-1]).any():
            return None
    return np.asarray(concatenated(numbers), float)


def _binned(rows: Partitions[Chunks], role: str, column: str, options: TableOptions) -> Grouping | None:
    """None for a column that is not numbers."""
    numbers, given = rows.map(_as_numbers, role, options.decimal), options.bins.get(column)
    has_gaps = numbers.collect(lambda values: None if values is None else bool(np.isnan(values).any()))
    if None in has_gaps:
        if given:
            raise InputError(
                f"--bins needs {quoted(column)} to hold numbers alone. Remove it, or correct the column."
            )
        return None
    if not given and _is_gated(column, options):
        raise Assumption(
            "bins",
            f"A rule gates on {quoted(column)}, which has over {_MOST_UNBINNED} numbers. Bins that nobody chose "
            "could hide one that fails.",
            f"Pass --bins {quoted(f'{column}=none', 200)} to judge each value, or give the edges in place of none.",
        ).question()
    if not given and len(rows) > 1:
        raise InputError(f"--dask cannot yet cut {quoted(column)} into fifths. Give its edges with --bins.")
    edges = np.unique(given or numbers.collect(even_edges, _BINS)[0])
    texts = [f"{edge:.15g}" for edge in edges]
    names = [
        f"under {texts[0]}",
        *(f"{a} to under {b}" for a, b in pairwise(texts)),
        f"{texts[-1]} and over",
        MISSING,
    ]
    codes = numbers.map(_bin_codes, edges)
    if given:
        # A bin that was asked for is expected to have rows.
        return Grouping(codes, names if any(has_gaps) else names[:-1])
    used, codes = _renumbered(codes)
    sizes = np.bincount(codes.local)[: len(edges) + 1]
    is_even = len(sizes) == _BINS and 0.75 * sizes.max() <= sizes.min()
    how = "fifths" if is_even else f"{len(sizes)} ranges, as even as its ties allow"
    cut = info(
        "automatic_bins",
        f"{quoted(column)} is cut into {how}.",
        "To choose edges or keep each value, use --bins.",
    )
    return Grouping(codes, [names[code] for code in used], (cut,), is_automatic=True)


def _bin_codes(numbers: Floats, edges: Floats) -> Places:
    codes = edges.searchsorted(numbers, "right").astype(np.int16)
    codes[np.isnan(numbers)] = len(edges) + 1
    return codes


def _renumbered(codes: Partitions[Places]) -> tuple[Any, Partitions[Places]]:
    """The codes that occur, in order, and the rows' places among them."""
    coded = codes.map(_coded)
    lookups, distinct, size = _every_value(coded)
    _refuse_many(size, "that")
    used, places = np.unique(distinct, return_inverse=True)
    return used, _recoded(coded, lookups, places)


def _crossed(parts: list[Grouping]) -> Grouping:
    first, *rest = parts
    for other in rest:
        size = len(other.names)
        used, codes = _renumbered(
            first.codes.map(lambda a, b, size: a.astype(np.int32) * size + b, other.codes, size)
        )
        names = [f"{first.names[a]}{CROSS}{other.names[b]}" for a, b in (divmod(code, size) for code in used)]
        is_automatic = first.is_automatic or other.is_automatic
        first = Grouping(codes, names, first.findings + other.findings, is_automatic=is_automatic)
    return first


def _by_window(
    rows: Partitions[Chunks], covered: tuple[datetime, datetime] | None, options: TableOptions
) -> Grouping:
    every = str(options.every)
    periods = rows.map(_periods, _PERIODS[every])
    ends = [
        end
        for pair in periods.collect(lambda own: (own.min(), own.max()))
        for end in pair
        if end is not pd.NaT
    ]
    first, last = min(ends), max(ends)
    if covered:
        start, end = (
            pd.Period(time.replace(tzinfo=None), _PERIODS[every])
            for time in (covered[0], covered[1] - timedelta(microseconds=1))
        )
        # Rows outside the run's window show that it picks them by another time than this one.
        first, last = (start, end) if start <= first and last <= end else (first, last)
    _refuse_many(last.ordinal - first.ordinal + 1, f"{quoted(str(options.time))}, from {first} to {last},")
    # Every window from the first to the last, so that a gap shows. A row with no time is left out later.
    codes = periods.map(lambda own: (own.fillna(first).array.asi8 - first.ordinal).astype(np.int16))
    used = pd.period_range(first, last)
    names = [
        p.start_time.strftime(_NAMES[every]) if every in _NAMES else f"{p.year}-Q{p.quarter}" for p in used
    ]
    windows = info(
        "windows", f"The windows of {quoted(str(options.time))} are {every}s in {options.timezone}."
    )
    edges = list(pd.period_range(first, last + 1).start_time.to_pydatetime())
    return Grouping(codes, names, (windows,), edges)


def _periods(chunks: Chunks, period: str) -> Any:
    return pd.concat([chunk["time"] for chunk in chunks]).dt.tz_localize(None).dt.to_period(period)
