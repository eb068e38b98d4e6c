"""Judging predictions that are in memory."""

from dataclasses import replace
from typing import Any

from liftgate.config import parse
from liftgate.errors import InputError, located
from liftgate.evaluation import evaluate_predictions
from liftgate.reading.arrays import is_table, open_arrays, open_table
from liftgate.reading.columns import Wanted, wanted_columns
from liftgate.reading.load import Loaded
from liftgate.reading.parts import read_part
from liftgate.reading.predictions import validate
from liftgate.reading.table import Table
from liftgate.result import Result
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Origin

_ARRAYS = {"label": "y_true", "score": "y_score", "prediction": "y_pred"}


def evaluate(y_true: Any, y_score: Any = None, y_pred: Any = None, **options: Any) -> Result:
    """Judge a model by its scores, its predictions, or both.

    Give arrays, lists or Series, or else one pandas, Polars or Arrow table in place of them all. The options
    are those of the command, with underscores: `positive="churn"`, `min_lr=3`. With a table, `label`, `score`
    and `prediction` name its columns, and `labels` may be a second table to join by `id`.

    Nothing is written and liftgate.toml is not read. Raises InputError for bad input or options.
    """
    labels = options.pop("labels", None)
    chosen = parse(TableOptions, {key: value for key, value in options.items() if value is not None})
    try:
        if y_score is None and y_pred is None:
            loaded = _load_tables(y_true, labels, chosen)
        elif labels is not None or chosen.model_fields_set & {*_ARRAYS, "id", "time"}:
            raise InputError(
                "Columns can be named only in a table. Pass one in place of y_true, y_score and y_pred."
            )
        else:
            arrays = zip(_ARRAYS, (y_true, y_score, y_pred), strict=True)
            given = {role: values for role, values in arrays if role == "label" or values is not None}
            table = open_arrays({_ARRAYS[role]: values for role, values in given.items()})
            loaded = _load(table, "arrays", {role: _ARRAYS[role] for role in given}, chosen)
        return evaluate_predictions(validate(loaded, chosen), chosen, chosen.name or "model")
    except InputError as error:
        # The caller holds the rows already, and nothing here is stored.
        raise InputError(f"{error}\n{error.sample}".strip(), option=error.option) from None


def _load_tables(predictions: Any, labels: Any, options: TableOptions) -> Loaded:
    if not is_table(predictions):
        raise InputError("There is nothing to judge. Give y_score, y_pred or both, or one table of them all.")
    wanted = wanted_columns(options, labels_apart=labels is not None)
    loaded = _load(open_table(predictions), "table", wanted[0], options)
    return (
        loaded
        if labels is None
        else replace(loaded, labels=_load(open_table(labels), "labels", wanted[1], options))
    )


def _load(table: Table, name: str, wanted: Wanted, options: TableOptions) -> Loaded:
    with located(name):
        return Loaded(Origin(source=name), [read_part(table, name, wanted, options)])
