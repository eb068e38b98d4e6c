"""Dates and times, in any spelling that can be read only one way."""

import re
import warnings
from typing import Any

import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from liftgate.errors import InputError
from liftgate.schemas.labels import MISSING_WORDS
from liftgate.sources.numbers import as_text, cast_all
from liftgate.text import quoted

_OFFSET = r"\d:\d\d.*(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$"
_UNIX_UNITS: tuple[tuple[float, Any], ...] = ((1e17, "ns"), (1e14, "us"), (1e11, "ms"), (1e8, "s"))


def to_times(values: "pd.Series[Any]", column: str, time_format: str | None, zone: str) -> tuple[Any, Any]:
    """The values as instants in `zone`, and which of them are written but are not times."""
    stamps = None
    if pd.api.types.is_datetime64_any_dtype(values):
        stamps = pd.to_datetime(values)
    elif not time_format:
        stamps = _parse_iso(values)
    if stamps is not None:
        return _in_zone(stamps, zone), pd.Series(False, values.index)
    # Times repeat, so each different one is parsed once.
    codes, distinct = pd.factorize(values.astype("string").str.strip().fillna(""))
    texts = pd.Series(distinct)
    is_blank = texts.str.lower().isin(["", "nat", *MISSING_WORDS])
    times = _parse_all(texts[~is_blank], column, time_format, zone).reindex(texts.index)
    unreadable = times.isna() & ~is_blank
    return times.take(codes).set_axis(values.index), unreadable.take(codes).set_axis(values.index)


def _parse_iso(values: "pd.Series[Any]") -> Any:
    """ISO 8601 throughout, with offsets or without, which Arrow parses ten times as fast. Otherwise None."""
    texts = as_text(values)
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        stamps = cast_all(texts, kind)
        if stamps is not None:
            return stamps.to_pandas().set_axis(values.index)
    return None


def _in_zone(times: Any, zone: str) -> Any:
    if times.dt.tz is None:
        # The hour that summer time skips or repeats still gets a time, at most an hour off.
        times = times.dt.tz_localize(zone, ambiguous=False, nonexistent="shift_forward")
    return times.dt.tz_convert(zone).dt.as_unit("us")


def _parse(texts: Any, pattern: str, zone: str) -> Any:
    has_offset = texts.str.contains(_OFFSET).astype(bool)
    kinds: Any = (
        pd.to_datetime(texts[has_offset == utc], format=pattern, errors="coerce", utc=utc)
        for utc in (False, True)
    )
    return pd.concat([_in_zone(times, zone) for times in kinds]).sort_index()


def _parse_all(texts: Any, column: str, time_format: str | None, zone: str) -> Any:
    if time_format:
        try:
            return _parse(texts, time_format, zone)
        except ValueError, re.error:
            raise InputError("--time-format is not a format. Write one such as %d/%m/%Y.") from None
    if len(texts) and texts.str.fullmatch(r"\d{9,19}(\.\d+)?").all():
        numbers: Any = pd.to_numeric(texts)
        unit: Any = next((unit for least, unit in _UNIX_UNITS if numbers.median() >= least), "s")
        return _in_zone(pd.to_datetime(numbers, unit=unit, utc=True, errors="coerce"), zone)
    as_iso = _parse(texts, "ISO8601", zone)
    if as_iso.notna().all():
        return as_iso
    readings = {pattern: _parse(texts, pattern, zone) for pattern in _likely_formats(texts)}
    fitting = [pattern for pattern, times in readings.items() if times.notna().all()]
    if any(not readings[pattern].equals(readings[fitting[0]]) for pattern in fitting):
        first, second = fitting[:2]
        raise InputError(
            f"the dates in {quoted(column)} could have the day or the month first. "
            f"Say which with --time-format {quoted(first)} or --time-format {quoted(second)}.",
            option="time_format",
        )
    return max([as_iso, *readings.values()], key=lambda times: times.notna().sum())


def _likely_formats(texts: Any) -> list[str]:
    with warnings.catch_warnings(action="ignore"):
        guesses = [
            guess_datetime_format(text, dayfirst=first) for text in texts.head(20) for first in (True, False)
        ]
    # Nobody writes the year first and then the day.
    return [guess for guess in dict.fromkeys(guesses) if guess and not re.match(r"%Y.?%d", guess)]
