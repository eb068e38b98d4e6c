"""Judging an estimator on labelled rows that are in memory."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.model_selection import BaseCrossValidator

from liftgate.config.parsing import parse
from liftgate.config.python import lists_options, python_errors
from liftgate.dataset.labels.classes import collect_classes
from liftgate.dataset.loading.arguments import ARRAY_OPTIONS, SEVERAL_COLUMNS, TableLike, load_arrays
from liftgate.dataset.roles.explained import EVERY_COLUMN
from liftgate.errors import InputError
from liftgate.estimators.folds import out_of_fold, refuse_copied_rows
from liftgate.estimators.outputs import Outputs, final_step, outputs_of, refuse_overrides
from liftgate.pipeline import run_pipeline
from liftgate.result import Result
from liftgate.schemas.findings import info
from liftgate.schemas.keywords import EstimatorKeywords
from liftgate.schemas.options import Options
from liftgate.schemas.result import Finding
from liftgate.sources.memory import as_series, require_one_index
from liftgate.text import count, quoted, suggestion

# A model may well use the column that it is sliced by, but any of the rest could give the label away.
_MAY_BE_FEATURES = ("slice", "explain", "time")
_LUCK = (
    "The intervals allow for the luck of the rows that were judged, and not of those that were learned from."
)
_OF_LABELS = {"na_is_class", "missing", "exact_labels"}


@lists_options
def evaluate_estimator(
    estimator: BaseEstimator,
    X: ArrayLike | TableLike,
    y: ArrayLike,
    *,
    cv: int | BaseCrossValidator | Iterable[tuple[ArrayLike, ArrayLike]] | None = None,
    groups: ArrayLike | None = None,
    **options: Unpack[EstimatorKeywords],
) -> Result:
    """Judge a classifier, an outlier detector, or a pipeline that ends in one.

    Parameters
    ----------
    estimator : scikit-learn estimator or PyOD detector
        Fitted, and not on these rows. With `cv` it need not be fitted.
    X : array-like, sparse matrix or table
        The rows. Where it is a table, `groups`, `slice` and the like may name its columns.
    y : array-like
        Their true labels.
    cv : int, splitter or iterable of splits, optional
        Fit a copy on each fold, and judge each row by the one that never saw it.
    groups : array-like or str, optional
        Rows of one group stay in one fold, and count as one cluster.
    {options}

    Returns
    -------
    Result
        What `evaluate` would give for the estimator's exported scores and predictions.

    Raises
    ------
    InputError
        If the estimator cannot take the rows, or a fold would be tested on what it learned from.

    Examples
    --------
    >>> import liftgate
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> result = liftgate.evaluate_estimator(GaussianNB(), X, y, cv=5, positive=0)
    >>> result.verdict, round(result.metrics["roc_auc"].value, 2)
    ('pass', 0.99)
    """
    with python_errors():
        given: dict[str, Any] = {
            key: value for key, value in {**options, "groups": groups}.items() if value is not None
        }
        refuse_overrides(given)
        named = _named_columns(given, X)
        given |= {key: _columns(key, names, X) for key, names in named.items()}
        require_one_index({"X": X, "y": y, **given}.items())
        fitted_on = getattr(estimator, "feature_names_in_", None) if cv is None else None
        features, labels = _features(X, named, fitted_on), as_series(y, "y")

        findings: list[Finding] = []
        if cv is None:
            outputs = outputs_of(estimator, features)
        else:
            outputs, for_folds, findings = _cross_validated(estimator, features, labels, cv, given)
            given |= for_folds
        defaults = {"name": type(final_step(estimator)).__name__, "cluster": given.pop("groups", None)}
        return _judge_outputs(outputs, y, labels, defaults | given, findings)


def _cross_validated(
    estimator: Any, features: Any, labels: pd.Series[Any], cv: Any, options: dict[str, Any]
) -> tuple[Outputs, dict[str, Any], list[Finding]]:
    """The out-of-fold outputs, the options that leave out any row that no fold tests, and what to say of both."""
    kept_apart = [options[key] for key in ("groups", "cluster") if key in options]
    if not (kept_apart or options.get("independent") or labels.hasnans):
        refuse_copied_rows(features, labels)
    outputs, is_tested, folds = out_of_fold(estimator, features, labels, cv, kept_apart)
    findings = [info("out_of_fold", f"Judged out of fold, on {count(folds, 'fold')}. {_LUCK}")]
    untested = int(np.count_nonzero(~is_tested))
    if not untested:
        return outputs, {}, findings
    findings.append(
        info("untested_rows", f"No fold tests {count(untested, 'row')}, so they are given a count of 0.")
    )
    return outputs, {"count": is_tested * np.asarray(options.get("count", 1))}, findings


def _judge_outputs(
    outputs: Outputs, y: Any, labels: pd.Series[Any], options: dict[str, Any], findings: list[Finding]
) -> Result:
    """`y` is the labels as they were given, whose index may show that rows are copies."""
    options = options | outputs.spelling_options
    meaning = parse(Options, {key: options[key] for key in options.keys() & _OF_LABELS})
    classes = collect_classes(map(str, labels.dropna().unique()), meaning)
    outputs = outputs.spelled_as(classes, meaning)
    options["classes"] = None if outputs.score is None else outputs.classes
    loaded, chosen = load_arrays(y, outputs.score, outputs.prediction, options)
    implied = outputs.implied(classes, chosen.positive)
    return run_pipeline(lambda: replace(loaded, implied=implied, findings=tuple(findings)), chosen).result


def _named_columns(options: dict[str, Any], table: Any) -> dict[str, list[str]]:
    """The options that name columns of the table, and are not values themselves."""
    named = {}
    for key in options.keys() & {*ARRAY_OPTIONS, "groups"}:
        value = options[key]
        if isinstance(value, str) or (
            key in SEVERAL_COLUMNS and isinstance(value, list) and len(value) < np.shape(table)[0]
        ):
            named[key] = [value] if isinstance(value, str) else value
    header = list(map(str, getattr(table, "columns", ())))
    if EVERY_COLUMN in named.get("explain", ()):
        if not header:
            raise InputError("--explain needs X to be a table, or else a dict of the columns to search.")
        taken = {name for key, names in named.items() if key not in _MAY_BE_FEATURES for name in names}
        named["explain"] = [name for name in header if name not in taken]
    for name in (name for names in named.values() for name in names if name not in header):
        raise InputError(
            f"X has no column {quoted(str(name))}.{suggestion(str(name), header) or ' Pass its values.'}"
        )
    return named


def _columns(key: str, names: list[str], table: Any) -> Any:
    return {name: table[name] for name in names} if key in SEVERAL_COLUMNS else table[names[0]]


def _features(table: Any, named: dict[str, list[str]], known: Any) -> Any:
    """The table without the named columns that are not the model's. `known` is those that it was fitted on."""
    spare = {
        name
        for key, names in named.items()
        for name in names
        if (key not in _MAY_BE_FEATURES if known is None else name not in known)
    }
    if spare:
        return table[[name for name in table.columns if name not in spare]]
    return table.tocsr() if hasattr(table, "tocsr") else table
