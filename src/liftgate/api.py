"""Judging predictions that are in memory."""

from __future__ import annotations

from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from liftgate.approved import judge_approved, require_figures
from liftgate.config.python import lists_options, python_errors
from liftgate.dataset.loading.arguments import ARRAY_PARAMETERS, TableLike, load_arrays, open_frames
from liftgate.dataset.loading.loaded import Source
from liftgate.dataset.reading.best import asking_once
from liftgate.dataset.unlabelled import load_with_any_labels
from liftgate.errors import InputError
from liftgate.history.past import Past
from liftgate.pipeline import Approved, run_pipeline
from liftgate.result import Result
from liftgate.schemas.keywords import EvaluateKeywords
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Report
from liftgate.sources.memory import is_table


@lists_options
def evaluate(
    y_true: ArrayLike | TableLike | None = None,
    y_score: ArrayLike | TableLike | None = None,
    y_pred: ArrayLike | None = None,
    **options: Unpack[EvaluateKeywords],
) -> Result:
    """Judge a model by its scores, its predictions, or both.

    Nothing is written, and liftgate.toml is not read.

    Parameters
    ----------
    y_true : array-like or table
        The true labels. Or, in place of all three arrays, one pandas, Polars or Arrow table or a dict of columns.
        With a `reference`, labels may be left out: the rows are then watched, and the verdict is never a pass.
    y_score : array-like or table, optional
        The scores. For many classes, a table with a column for each, or a matrix with `classes`.
    y_pred : array-like, optional
        The predicted labels.
    classes : array-like, optional
        The class of each column of `y_score`, such as ``model.classes_``. With a table, the classes that its codes
        0, 1, 2 or its vectors' entries stand for, or a dict from code to class.
    labels, champion : table, optional
        With a table, further ones that are joined to it by `id`: the labels, and the champion's predictions.
    reference : table, Result or str, optional
        What the monitor measures a fall from: the approved predictions, their result, or "2027-01-01..2027-01-31".
    {options}

    Returns
    -------
    Result
        The verdict, with every figure behind it. It is true only for a pass.

    Raises
    ------
    InputError
        If the rows or an option are wrong, or could be read in two ways.

    Notes
    -----
    With a table, `weight`, `cluster` and the like name its columns. With arrays they are arrays too, and `slice`,
    `explain` and `candidate` are tables or dicts of arrays.

    Examples
    --------
    >>> import liftgate
    >>> labels = [1] * 100 + [0] * 200
    >>> predictions = [1] * 90 + [0] * 10 + [1] * 10 + [0] * 190
    >>> result = liftgate.evaluate(labels, y_pred=predictions)
    >>> result.verdict, result.metrics["lr_plus"].value
    ('pass', 18.0)
    >>> liftgate.evaluate({"churned": labels, "prediction": predictions}, label="churned", min_lr=20).verdict
    'fail'
    """
    given = {key: value for key, value in options.items() if value is not None}
    has_arrays = y_score is not None or y_pred is not None
    is_in_memory = isinstance(given.get("reference"), Report) or is_table(given.get("reference"))
    approved: Any = given.pop("reference") if is_in_memory else None
    with python_errors(ARRAY_PARAMETERS if has_arrays else {}):
        if has_arrays:
            if y_true is None and is_in_memory:
                y_true = np.full(len(np.asarray(y_pred if y_score is None else y_score)), np.nan)
            loaded, chosen = load_arrays(y_true, y_score, y_pred, given)
            source = Source(lambda _: loaded)
        else:
            source, chosen = open_frames(y_true, given)
        result, rows = _judged(approved, chosen, has_arrays) if is_in_memory else (None, None)
        load = partial(load_with_any_labels, source.load, chosen, may_lack=is_in_memory)
        with asking_once(source, chosen):
            return run_pipeline(load, chosen, Past(approved=result), approved_rows=rows).result


def _judged(approved: Report | TableLike, options: TableOptions, has_arrays: bool) -> Approved:
    if isinstance(approved, Report):
        return require_figures(approved)
    if has_arrays:
        raise InputError(
            "With arrays, judge the approved predictions first, and pass that result as --reference."
        )
    return judge_approved(open_frames(approved, {})[0].load, options)
