"""A column as the kind that the reference has, where one stray word, or 1 for true, has made it seem another."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np

from liftgate.schemas.result import Histogram
from liftgate.statistics.features import MISSING_CODE, Feature

_TRUTHS = {"false": 0.0, "true": 1.0}
_MOST_CODES = 1000


def as_in_reference(feature: Feature, reference: Sequence[Histogram]) -> Feature | None:
    """None where numbers have really become text, or the reverse."""
    kinds = {one.kind for one in reference if any(one.counts)}
    if not kinds or ("category" if feature.is_category else "number") in kinds:
        return feature
    if feature.is_category:
        converted = Feature("number", [np.array([*map(_number, feature.keys), np.nan])[feature.values()]])
        return converted if 2 * np.mean(converted.is_missing() & ~feature.is_missing()) < 1 else None
    names = {_number(name.casefold()): name for one in reference for name in one.names}
    values, codes = np.unique(feature.values(), return_inverse=True)
    known = [float(str(value)) for value in values[: _MOST_CODES + 1] if not np.isnan(value)]
    if len(known) > _MOST_CODES or (known and names and names.keys().isdisjoint(known)):
        return None
    texts = [names.get(value, f"{value:.15g}") for value in known]
    return Feature(
        "category", [np.where(codes < len(known), codes, MISSING_CODE)], texts, list(map(str.casefold, texts))
    )


def _number(key: str) -> float:
    with contextlib.suppress(ValueError):
        return _TRUTHS[key] if key in _TRUTHS else float(key)
    return math.nan
