"""The cells of a column to explain by, as numbers, dates or categories."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from liftgate.dataset.parsing.times import to_times
from liftgate.errors import InputError
from liftgate.schemas.options import TableOptions
from liftgate.sources.numbers import NumberStyle, as_text, to_scores
from liftgate.sources.table import PREVIEW_ROWS
from liftgate.statistics.arrays import Floats

# Among many numbers, a word or two such as "?" or "unknown" stand for a missing one.
_MOST_WORDS, _FEWEST_NUMBERS_WITH_WORDS = 3, 20
_CURRENCY = r"^\s*(-?)[$€£¥₹]\s?|\s?[$€£¥₹]\s*$"
_LOOKS_LIKE_DATE = (
    r"^\s*(?:\d{4}-[01]\d$|\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}"
    r"|\d{1,2}[ -]\w{3,9}[ -]\d{2,4}|\w{3,9} \d{1,2}, \d{4})"
)
_EXACT_IN_FLOAT32 = 2**24


def compact_feature(values: "pd.Series[Any]", style: NumberStyle, options: TableOptions) -> Any:
    """One chunk as floats, times or a categorical. What a categorical holds is settled once all the chunks are in."""
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    if values.dtype.kind in "iuf":
        return _narrowed(to_scores(values, style))
    if values.dtype.kind == "M" or isinstance(values.dtype, pd.CategoricalDtype):
        return values.array
    if has_many_values(values):
        if (numbers := as_numbers(values, style)) is not None:
            return _narrowed(numbers)
        if (times := as_times(values, options)) is not None:
            return times.array
    return (values.astype("string") if values.dtype == object else values).astype("category").array


def has_many_values(values: "pd.Series[Any]") -> bool:
    return 2 * values.head(PREVIEW_ROWS).astype("string").nunique() > PREVIEW_ROWS


def _narrowed(numbers: Floats) -> Floats:
    """In half the memory, unless that would blur them: long whole numbers, or those that differ only in late digits."""
    least, most = (float(end.reduce(numbers, initial=np.nan)) for end in (np.fmin, np.fmax))
    if np.isinf([least, most]).any():
        return _narrowed(np.where(np.isinf(numbers), np.nan, numbers))
    largest = max(-least, most)
    is_safe = not (largest > _EXACT_IN_FLOAT32 or largest < 1e-20 or 0 < most - least < largest / 1000)
    return numbers.astype(np.float32, copy=False) if is_safe or numbers.itemsize < 4 else numbers


def has_leading_zeros(values: "pd.Series[Any]") -> bool:
    """They mark codes, such as postcodes."""
    is_text = not pd.api.types.is_numeric_dtype(values)
    return is_text and bool(pc.any(pc.match_substring_regex(as_text(values), r"^\s*0\d")).as_py())


def as_numbers(texts: "pd.Series[Any]", style: NumberStyle) -> Floats | None:
    """None for text that is something else, or whose decimal mark is unclear."""
    if texts.head(PREVIEW_ROWS).astype("string").str.contains("[$€£¥₹]").any():
        texts = texts.astype("string").str.replace(_CURRENCY, r"\1", regex=True)
    first = texts.head(PREVIEW_ROWS)
    if has_leading_zeros(first):
        return None
    for cells in (first, texts):
        try:
            numbers = to_scores(cells, replace(style))
        except InputError:
            return None
        if (is_word := np.isinf(numbers)).any():
            has_enough = len(np.unique(numbers[:PREVIEW_ROWS])) > _FEWEST_NUMBERS_WITH_WORDS
            if cells[is_word].nunique() > _MOST_WORDS or not has_enough:
                return None
    return np.where(is_word, np.nan, numbers) if is_word.any() else numbers


def as_times(texts: "pd.Series[Any]", options: TableOptions) -> Any:
    """None for text that is something else, or whose day and month could be swapped."""
    if not texts.head(PREVIEW_ROWS).astype("string").str.contains(_LOOKS_LIKE_DATE).any():
        return None
    for pattern in dict.fromkeys([None, options.time_format]):
        try:
            times, is_unreadable = to_times(texts, "", pattern, options.timezone)
        except InputError:
            continue
        if texts[is_unreadable].nunique() <= _MOST_WORDS and times.notna().any():
            return times
    return None


def as_days(times: Any, options: TableOptions) -> Floats:
    """Days since 1970, by the clock of the run's zone."""
    index = pd.DatetimeIndex(times)
    local = index if index.tz is None else index.tz_convert(options.timezone).tz_localize(None)
    days = local.to_numpy().astype("datetime64[D]")
    return np.where(np.isnat(days), np.nan, days.astype(np.int64)).astype(np.float32)


def days_of_numbers(numbers: Floats, is_named_as_time: bool, options: TableOptions) -> Floats | None:
    """Dates such as 20270131, or Unix times under a name that says so, as days. None for any other numbers."""
    least, most = (end.reduce(numbers, initial=np.nan) for end in (np.fmin, np.fmax))
    if 1900_00_00 < least <= most < 2200_00_00:
        codes, distinct = pd.factorize(numbers)
        days = as_days(
            pd.to_datetime(distinct.astype(int).astype(str), format="%Y%m%d", errors="coerce"), options
        )
        return None if np.isnan(days).any() else np.append(days, np.float32(np.nan))[codes]
    # From 2001 to 2049, in seconds, milliseconds and so on.
    for unit in (1e9, 1e12, 1e15, 1e18) if is_named_as_time else ():
        if unit <= least <= most < 2.5 * unit:
            return as_days(pd.to_datetime(numbers * (1e9 / unit), unit="s", utc=True), options)
    return None
