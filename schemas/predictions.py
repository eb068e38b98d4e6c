"""Pandera schemas for tables of predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pa

MISSING = "is missing"
NOT_FINITE = "is not a finite number"


def _check(holds: Callable[["pd.Series[Any]"], Any], fault: str) -> pa.Check:
    # Unbounded, Pandera keeps every failing value: 600 MB for a million of them.
    return pa.Check(holds, name=fault, error=fault, ignore_na=False, n_failure_cases=5)


def _is_finite_or_missing(scores: "pd.Series[Any]") -> Any:
    return ~np.isinf(scores) if pd.api.types.is_numeric_dtype(scores) else scores.isna()


def prediction_schema(
    label: str = "label", score: str | None = "score", prediction: str | None = None
) -> pa.DataFrameSchema:
    """The schema of a table with these columns. Pass None for one that it does not have.

    Nothing is coerced, since coercion would turn a label of 0.9 into 0 and a missing one into True.
    """
    present = _check(lambda values: values.notna(), MISSING)
    checks = {
        label: [present],
        score: [present, _check(_is_finite_or_missing, NOT_FINITE)],
        prediction: [present],
    }
    return pa.DataFrameSchema(
        {name: pa.Column(checks=listed, nullable=True) for name, listed in checks.items() if name is not None}
    )
