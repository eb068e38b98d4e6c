"""Judging an estimator on labelled rows that are in memory."""

from typing import Any

import numpy as np
import pandas as pd

from liftgate.api import ARRAY_OPTIONS, evaluate
from liftgate.config import in_python_words
from liftgate.errors import InputError
from liftgate.estimators.folds import out_of_fold
from liftgate.estimators.outputs import final_step, outputs_of, refuse_overrides
from liftgate.reading.arrays import as_series
from liftgate.result import Result
from liftgate.text import count, quoted, suggestion


def evaluate_estimator(
    estimator: Any, X: Any, y: Any, *, cv: Any = None, groups: Any = None, **options: Any
) -> Result:
    """Judge a classifier, an outlier detector, or a pipeline that ends in one, on the rows X with the labels y.

    The estimator must be fitted, and not on these rows. With `cv`, a number of folds or a splitter, copies of it are
    fitted and each row is judged by one that never saw it. Rows that share one of `groups` stay in one fold, and
    count as one cluster.

    The options are those of `evaluate`. Where X is a table, `groups`, `slice` and the like may name its columns.
    """
    with in_python_words():
        options = {key: value for key, value in options.items() if value is not None}
        refuse_overrides(options)
        options = {
            "name": type(final_step(estimator)).__name__,
            **_with_columns({"cluster": groups, **options}, X),
        }
        labels = as_series(y, "y")
        if (
            isinstance(X, pd.DataFrame)
            and isinstance(y, pd.Series | pd.DataFrame)
            and not X.index.equals(y.index)
        ):
            raise InputError(
                "The indexes of X and y differ, so their rows may not belong together. Align them."
            )
        notes = []
        if cv is None:
            outputs = outputs_of(estimator, X)
        else:
            groups = (
                options["cluster"] if groups is None else _with_columns({"cluster": groups}, X)["cluster"]
            )
            outputs, is_tested, folds = out_of_fold(estimator, X, labels.to_numpy(), cv, groups)
            notes.append(
                f"Judged out of fold, on {count(folds, 'fold')}. The intervals allow for the luck of the rows that "
                "were judged, and not of those that were learned from."
            )
            if not is_tested.all():
                options["count"] = is_tested * np.asarray(options.get("count", 1))
                notes.append(
                    f"No fold tests {count(int(np.count_nonzero(~is_tested)), 'row')}, so they count for 0."
                )
        options |= outputs.implied(labels.unique(), options.get("positive"))
    classes = None if outputs.score is None else outputs.classes
    result = evaluate(y, outputs.score, outputs.prediction, classes=classes, **options)
    return result.model_copy(update={"notes": notes + result.notes})


def _with_columns(options: dict[str, Any], features: Any) -> dict[str, Any]:
    """The options with the columns that they name in place of the names."""

    def column(name: str) -> Any:
        names = list(map(str, getattr(features, "columns", ())))
        if name not in names:
            raise InputError(
                f"X has no column {quoted(name)}.{suggestion(name, names) or ' Pass its values instead.'}"
            )
        return features[name]

    def resolved(key: str, value: Any) -> Any:
        if key in ("slice", "candidate") and isinstance(value, str | list):
            names = [value] if isinstance(value, str) else value
            return {name: column(name) for name in names} if len(names) < np.shape(features)[0] else value
        return column(value) if key in ARRAY_OPTIONS and isinstance(value, str) else value

    return {key: resolved(key, value) for key, value in options.items()}
