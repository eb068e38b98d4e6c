"""Whether a column to explain by holds numbers, dates, categories or ids, once all its chunks are in."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from liftgate.addresses import shown_if_url
from liftgate.dataset.parsing.features import as_days, as_numbers, as_times, compact_feature, days_of_numbers
from liftgate.schemas.labels import MISSING_WORDS, spelling
from liftgate.schemas.options import TableOptions
from liftgate.sources.numbers import NumberStyle, to_scores
from liftgate.statistics.arrays import Floats
from liftgate.statistics.features import MISSING_CODE, Feature
from liftgate.text import words_of

_FEWEST_IDS, _MOST_CODES = 20, 100
_FEW_WORDS = 0.05
_TIME_WORDS = {"at", "date", "day", "dt", "epoch", "time", "timestamp", "ts"}
_FIRST_ROWS = 20_000
_LONGEST_NAME = 200


def settled(name: str, chunks: list["pd.Series[Any]"], style: NumberStyle, options: TableOptions) -> Feature:
    feature = _feature([_compacted(chunk, style, options) for chunk in chunks], style, options)
    if feature.kind == "number" and np.any(feature.chunks[0][:_FIRST_ROWS] > 1e7):
        days = days_of_numbers(feature.values(), bool(_TIME_WORDS & set(words_of(name))), options)
        return feature if days is None else Feature("date", [days])
    return feature


def _compacted(values: "pd.Series[Any]", style: NumberStyle, options: TableOptions) -> "pd.Series[Any]":
    """A join undoes the compact form of a column whose chunks differ."""
    return (
        values if values.dtype.kind == "f" else pd.Series(compact_feature(values, style, options), copy=False)
    )


def _feature(chunks: list["pd.Series[Any]"], style: NumberStyle, options: TableOptions) -> Feature:
    if any(chunk.dtype.kind == "M" for chunk in chunks):
        return Feature("date", [_days(chunk, options) for chunk in chunks])
    coded = [chunk for chunk in chunks if _is_categorical(chunk)]
    codes, texts = _united(coded) if coded else ([], pd.Series([], dtype="string"))
    numbers = as_numbers(texts, style)
    are_numbers = numbers is not None and _are_mostly_numbers(codes, texts, numbers)
    if len(coded) < len(chunks):
        cells, coded_cells = (sum(chunk.count() for chunk in own) for own in (chunks, coded))
        if are_numbers or coded_cells < _FEW_WORDS * cells:
            return Feature("number", [_numbers(chunk, style) for chunk in chunks])
        # One file's codes may all be digits, or all missing, where another's are words.
        return _feature(
            [chunk if _is_categorical(chunk) else _as_codes(chunk) for chunk in chunks], style, options
        )
    if are_numbers:
        lookup = np.append(compact_feature(pd.Series(numbers), style, options), np.float32(np.nan))
        return Feature("number", [lookup[own] for own in codes])
    if (times := as_times(texts, options)) is not None:
        lookup = np.append(as_days(times, options), np.float32(np.nan))
        return Feature("date", [lookup[own] for own in codes])
    return _of_categories(codes, texts, options)


def _as_codes(numbers: "pd.Series[Any]") -> "pd.Series[Any]":
    codes, distinct = pd.factorize(numbers)
    names = pd.Index(
        [np.format_float_positional(value, trim="-") for value in distinct.to_numpy()], dtype="string"
    )
    return pd.Series(pd.Categorical.from_codes(codes, names))


def _are_mostly_numbers(codes: list[Any], texts: "pd.Series[Any]", numbers: Floats) -> bool:
    """A few words stand for missing numbers only if they are not what most rows hold."""
    is_blank = texts.str.strip().str.lower().isin(["", "none", *MISSING_WORDS]).to_numpy(bool)
    is_word = np.isnan(numbers) & ~is_blank
    sizes = _sizes(codes, len(texts))
    return bool(2 * sizes[is_word].sum() <= sizes.sum())


def _sizes(codes: list[Any], values: int) -> Any:
    return sum((np.bincount(own + 1, minlength=values + 1)[1:] for own in codes), np.zeros(values, int))


def _is_categorical(chunk: "pd.Series[Any]") -> bool:
    return isinstance(chunk.dtype, pd.CategoricalDtype)


def _united(chunks: list["pd.Series[Any]"]) -> tuple[list[Any], "pd.Series[Any]"]:
    """Each chunk's places among the distinct texts of them all."""
    texts = [pd.Series(chunk.cat.categories).astype("string") for chunk in chunks]
    places, distinct = pd.factorize(pd.concat(texts))
    lookups = np.split(places, np.cumsum(list(map(len, texts)))[:-1])
    small = np.min_scalar_type(-len(distinct) - 2)
    codes = [
        np.append(lookup, MISSING_CODE).astype(small)[chunk.cat.codes.to_numpy()]
        for lookup, chunk in zip(lookups, chunks, strict=True)
    ]
    return codes, pd.Series(distinct, dtype="string")


def _numbers(chunk: "pd.Series[Any]", style: NumberStyle) -> Any:
    """Where another chunk has shown that the column is of numbers, whatever is not one is missing."""
    if not _is_categorical(chunk):
        return chunk.to_numpy()
    numbers = to_scores(chunk.astype("string"), replace(style, decimal_mark=style.decimal_mark or "."))
    return np.where(np.isinf(numbers), np.nan, numbers).astype(np.float32)


def _days(chunk: "pd.Series[Any]", options: TableOptions) -> Any:
    times = chunk if chunk.dtype.kind == "M" else as_times(chunk.astype("string"), options)
    return np.full(len(chunk), np.nan, np.float32) if times is None else as_days(times, options)


def unless_ids(feature: Feature, is_named_as_id: bool, options: TableOptions) -> Feature | None:
    """None for ids and free text. A few whole numbers that are named as ids become categories."""
    if feature.is_category:
        rows = len(feature.values()) - np.count_nonzero(feature.is_missing())
        most = min(max(rows / 2, _FEWEST_IDS), _MOST_CODES if is_named_as_id else np.inf)
        return feature if len(feature.names) <= most else None
    first = feature.chunks[0][:_FIRST_ROWS]
    known = first[~np.isnan(first)]
    if feature.kind == "date" or not len(known) or (known % 1).any():
        return feature
    if is_named_as_id:
        if len(np.unique(known)) > _MOST_CODES:
            return None
        return unless_ids(
            _of_categories(*_united([_as_codes(pd.Series(feature.values()))]), options), True, options
        )
    # Amounts may all differ too, but they leave gaps.
    is_row_number = len(known) > _MOST_CODES and len(np.unique(known)) == len(known) > np.ptp(known) / 2
    return None if is_row_number else feature


def _of_categories(codes: list[Any], texts: "pd.Series[Any]", options: TableOptions) -> Feature:
    if len(texts) > max(sum(map(len, codes)) / 2, _FIRST_ROWS):
        # Ids or free text, whose spellings are not worth comparing.
        return Feature("category", codes, texts.tolist(), texts.tolist())
    spelled = [shown_if_url(spelling(text))[:_LONGEST_NAME] for text in texts]
    keys = list(map(options.key_of, spelled))
    # A category is named by its commonest spelling.
    sizes = _sizes(codes, len(texts))
    names = {keys[place]: spelled[place] for place in np.argsort(sizes, kind="stable") if keys[place]}
    order = sorted(names)
    place = {key: number for number, key in enumerate(order)}
    lookup = np.array([*(place.get(key, MISSING_CODE) for key in keys), MISSING_CODE], codes[0].dtype)
    return Feature("category", [lookup[own] for own in codes], [names[key] for key in order], order)
