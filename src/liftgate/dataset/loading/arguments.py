"""Loading the arrays or tables that a Python caller passes."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from liftgate.config.parsing import parse
from liftgate.dataset.loading.columns import wanted_columns
from liftgate.dataset.loading.loaded import Loaded, Source, in_memory, load_confusion, load_tables
from liftgate.dataset.roles.find import opened_up
from liftgate.errors import InputError
from liftgate.schemas.options import TableOptions
from liftgate.sources.memory import is_table, open_by_role, open_table
from liftgate.sources.table import Sampled

ARRAY_PARAMETERS = {"label": "y_true", "score": "y_score", "prediction": "y_pred"}
_COLUMNS = ("id", "time", "weight", "count", "cluster", "champion_score", "champion_prediction")
SEVERAL_COLUMNS = ("slice", "candidate", "explain")
ARRAY_OPTIONS = (*_COLUMNS, *SEVERAL_COLUMNS)


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


TableLike = pd.DataFrame | _ArrowStream | Mapping[str, ArrayLike]


def open_frames(predictions: Any, options: dict[str, Any]) -> tuple[Source, TableOptions]:
    """A table of predictions with any that `options` joins to it, or a confusion matrix, and the options checked."""
    others: dict[str, Any] = {name: options.pop(name) for name in ("labels", "champion") if name in options}
    chosen = parse(TableOptions, options)
    if chosen.confusion and predictions is None and not others:
        return Source(partial(load_confusion, chosen.confusion)), chosen
    if chosen.confusion:
        raise InputError("--confusion takes the place of a table. Give one or the other.")
    if isinstance(predictions, str | os.PathLike):
        raise InputError(
            "A path cannot be judged here. Read it into a table, or pass it to liftgate.flows.quality_gate."
        )
    if not is_table(predictions):
        raise InputError("There is nothing to judge. Give y_score or y_pred beside the labels, or one table.")
    tables = {name: open_table(table) for name, table in {**others, "predictions": predictions}.items()}

    def load(options: TableOptions) -> Loaded:
        names = {name: name.replace("predictions", "table") for name in tables}
        return load_tables(
            {name: in_memory(table, names[name], options) for name, table in tables.items()}, options
        )

    def sample(options: TableOptions) -> dict[str, Sampled]:
        wanted = wanted_columns(options, others)
        return {name: opened_up(table, wanted[name]).spread_rows() for name, table in tables.items()}

    return Source(load, sample), chosen


def load_arrays(
    y_true: Any, y_score: Any, y_pred: Any, options: dict[str, Any]
) -> tuple[Loaded, TableOptions]:
    """The arrays as a table's columns, and the options changed to name them."""
    # Among arrays, "" for a column says no more than leaving it out.
    options = {
        key: value
        for key, value in options.items()
        if value is not None and not (key in _COLUMNS and isinstance(value, str) and not value)
    }
    if isinstance(y_score, str) or isinstance(y_pred, str):
        raise InputError(
            "y_score and y_pred take values. To name a table's column, pass score= or prediction=."
        )
    if "champion" in options:
        raise InputError(
            "--champion joins two tables. With arrays, pass --champion-score or --champion-prediction."
        )
    names = options.keys() & {*ARRAY_PARAMETERS, "labels", "confusion"}
    if names or any(isinstance(options.get(key), str) for key in ARRAY_OPTIONS):
        raise InputError(
            "Columns can be named only in a table. Pass one in place of y_true, y_score and y_pred."
        )
    is_matrix = "classes" in options
    by_class = _by_class(y_score, options.pop("classes", None))
    given = {"label": y_true, "score": None if by_class else y_score, "prediction": y_pred}
    arrays = {
        role: (ARRAY_PARAMETERS[role], values)
        for role, values in given.items()
        if role == "label" or values is not None
    }
    options |= {role: name if role in arrays else "" for role, name in ARRAY_PARAMETERS.items()}
    if by_class:
        options["score"] = "score_*" if is_matrix else None
    for key in options.keys() & set(SEVERAL_COLUMNS):
        value = options[key]
        if key == "explain" and not is_table(value) and np.ndim(value) == 2:
            value = pd.DataFrame(value).add_prefix("x")
        found = _columns(value if is_table(value) else {getattr(value, "name", None) or key: value})
        arrays |= {f"{key}:{name}": (name, values) for name, values in found.items()}
        options[key] = list(found)
    for key in options.keys() & set(_COLUMNS):
        # Windows are known by the name of the times, which a slice must not take from them.
        name = "time (windows)" if key == "time" and "slice:time" in arrays else key
        arrays[key], options[key] = (name, options[key]), name
    chosen = parse(TableOptions, options)
    table = open_by_role(arrays, by_class)
    return load_tables({"predictions": in_memory(table, "arrays", chosen)}, chosen), chosen


def _columns(table: Any) -> dict[str, Any]:
    names = table if isinstance(table, Mapping) else getattr(table, "column_names", None) or table.columns
    return {str(name): table[name] for name in names}


def _by_class(y_score: Any, classes: Any) -> dict[str, Any]:
    if classes is not None:
        matrix = np.asarray(y_score)
        if matrix.shape[1:] != (len(classes),):
            raise InputError(
                f"y_score has shape {matrix.shape}, but needs a column for each of {len(classes)} classes."
            )
        # Each column is read many times, and is far quicker to read when contiguous.
        return {
            f"score_{name}": column
            for name, column in zip(classes, np.ascontiguousarray(matrix.T), strict=True)
        }
    found = _columns(y_score) if is_table(y_score) else {}
    return found if len(found) > 1 else {}
