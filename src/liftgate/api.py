"""Judging predictions that are in memory."""

from typing import Any

from liftgate.config import parse
from liftgate.errors import InputError
from liftgate.evaluation import evaluate_predictions
from liftgate.reading.arrays import open_arrays
from liftgate.reading.load import Loaded, load_table
from liftgate.reading.predictions import validate
from liftgate.result import Result
from liftgate.schemas.options import Options


def evaluate(y_true: Any, y_score: Any = None, y_pred: Any = None, **options: Any) -> Result:
    """Judge a model by its scores, its predictions, or both, given as arrays, lists or Series.

    The options are those of the command, with underscores: `positive="churn"`, `min_lr=3`. Nothing is
    written and liftgate.toml is not read. Raises InputError for bad input or options.

    >>> evaluate([1, 1, 0, 0, 0], [0.9, 0.4, 0.6, 0.2, 0.1]).verdict
    'fail'
    """
    chosen = parse(Options, {key: value for key, value in options.items() if value is not None})
    if y_score is None and y_pred is None:
        raise InputError("There is nothing to judge. Give y_score, y_pred or both.")
    given = {"label": ("y_true", y_true), "score": ("y_score", y_score), "prediction": ("y_pred", y_pred)}
    given = {role: pair for role, pair in given.items() if role == "label" or pair[1] is not None}
    table = open_arrays(dict(given.values()))
    part = load_table(table, "arrays", {role: name for role, (name, _) in given.items()})
    return evaluate_predictions(validate(Loaded("arrays", [part]), chosen), chosen, chosen.name or "model")
