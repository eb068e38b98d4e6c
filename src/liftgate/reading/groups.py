"""Which slice or window each row belongs to."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from liftgate.errors import InputError
from liftgate.reading.numbers import NumberStyle, to_scores
from liftgate.schemas.labels import class_key, key_order, spelling
from liftgate.schemas.options import TableOptions
from liftgate.statistics.sample import Places
from liftgate.text import quoted, suggestion

MAX_SLICES = 5000
MISSING = "(missing)"
_MOST_UNBINNED = 20
_BINS = 5
_PERIODS = {"hour": "h", "day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_NAMES = {"hour": "%Y-%m-%d %H:00", "day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}


@dataclass(frozen=True, repr=False)
class Grouping:
    codes: Places
    names: list[str]
    note: str = ""


def slice_columns(options: TableOptions) -> dict[str, list[str]]:
    """Each slicing, whether asked for or named by a rule, with the columns that it crosses."""
    ruled = [rule.slice for rule in options.rules if rule.slice]
    windows = [options.time] if options.every and options.time else []
    return {text: [name.strip() for name in text.split("*")] for text in (*options.slice, *ruled, *windows)}


def value_columns(options: TableOptions) -> set[str]:
    """The columns that are sliced by their values, and not into windows of time."""
    return {name for names in slice_columns(options).values() for name in names} - {
        options.every and options.time
    }


def groupings(columns: dict[str, "pd.Series[Any]"], times: Any, options: TableOptions) -> dict[str, Grouping]:
    if stray := [name for name in options.bins if name not in columns]:
        raise InputError(
            f"--bins names {quoted(stray[0])}, which is no --slice.{suggestion(stray[0], columns)}"
        )
    single = {name: _by_value(values, name, options) for name, values in columns.items()}
    if options.every:
        single[str(options.time)] = _by_window(times, options)
    found = {
        text: _crossed([single[name] for name in names]) for text, names in slice_columns(options).items()
    }
    _refuse_many(sum(len(grouping.names) for grouping in found.values()), "the slices and windows")
    return found


def _refuse_many(slices: int, what: str) -> None:
    if slices > MAX_SLICES:
        raise InputError(
            f"{what} would make {slices:,} slices, and at most {MAX_SLICES:,} are judged. Slice by fewer or coarser "
            "columns; for ids that group rows, use --cluster."
        )


def _by_value(values: "pd.Series[Any]", column: str, options: TableOptions) -> Grouping:
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    edges = options.bins.get(column)
    if edges or (edges is None and len(distinct) > _MOST_UNBINNED):
        numbers = _as_numbers(pd.Series(distinct), options.decimal)
        if numbers is not None:
            return _binned(numbers[codes], edges, column)
        if edges:
            raise InputError(
                f"--bins needs {quoted(column)} to hold numbers alone. Remove it, or correct the column."
            )
    _refuse_many(len(distinct), quoted(column))
    texts = ["" if pd.isna(value) or value == MISSING else spelling(str(value)) for value in distinct]
    names: dict[str, str] = {}
    for text in texts:
        names.setdefault(class_key(text), class_key(text) if class_key(text).lstrip("-").isdigit() else text)
    ordered = sorted(names, key=key_order)
    place = {key: number for number, key in enumerate(ordered)}
    lookup = np.array([place[class_key(text)] for text in texts], np.int16)
    return Grouping(lookup[codes], [names[key] or MISSING for key in ordered])


def _as_numbers(distinct: "pd.Series[Any]", decimal: str | None) -> Any:
    """None unless all are numbers. Leading zeros mark codes, such as postcodes."""
    if not pd.api.types.is_numeric_dtype(distinct) and distinct.astype("string").str.match(r"\s*0\d").any():
        return None
    numbers = to_scores(distinct, NumberStyle(decimal)).astype(float)
    return None if np.isinf(numbers).any() else numbers


def _binned(numbers: Any, given: list[float] | None, column: str) -> Grouping:
    edges = np.unique(
        given or [float(f"{edge:.4g}") for edge in np.nanquantile(numbers, np.arange(1, _BINS) / _BINS)]
    )
    texts = [f"{edge:.10g}" for edge in edges]
    names = [
        f"under {texts[0]}",
        *(f"{a} to under {b}" for a, b in pairwise(texts)),
        f"{texts[-1]} and over",
        MISSING,
    ]
    codes = np.where(np.isnan(numbers), len(names) - 1, np.searchsorted(edges, numbers, side="right"))
    if given:
        # A bin that was asked for is expected to have rows.
        return Grouping(codes.astype(np.int16), names if np.isnan(numbers).any() else names[:-1])
    used, codes = _renumbered(codes)
    note = f"{quoted(column)} is cut into fifths. To choose edges or keep each value, use --bins."
    return Grouping(codes, [names[code] for code in used], note)


def _renumbered(codes: Any) -> tuple[Any, Places]:
    """The codes that occur, in order, and the rows' places among them."""
    places, used = pd.factorize(codes, sort=True)
    _refuse_many(len(used), "that")
    return used, places.astype(np.int16)


def _crossed(parts: list[Grouping]) -> Grouping:
    first, *rest = parts
    for other in rest:
        used, codes = _renumbered(first.codes.astype(np.int64) * len(other.names) + other.codes)
        names = [
            f"{first.names[a]} × {other.names[b]}"
            for a, b in (divmod(code, len(other.names)) for code in used)
        ]
        first = Grouping(codes, names, first.note or other.note)
    return first


def _by_window(times: Any, options: TableOptions) -> Grouping:
    every = str(options.every)
    periods = times.dt.tz_localize(None).dt.to_period(_PERIODS[every])
    first, last = periods.min(), periods.max()
    _refuse_many(last.ordinal - first.ordinal + 1, f"{quoted(str(options.time))}, from {first} to {last},")
    # Every window from the first to the last, so that a gap shows. A row with no time is left out later.
    codes = (periods.fillna(first).array.asi8 - first.ordinal).astype(np.int16)
    used = pd.period_range(first, last)
    names = [
        p.start_time.strftime(_NAMES[every]) if every in _NAMES else f"{p.year}-Q{p.quarter}" for p in used
    ]
    return Grouping(
        codes, names, f"The windows of {quoted(str(options.time))} are {every}s in {options.timezone}."
    )
