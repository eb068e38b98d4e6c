"""Scoring fresh labelled rows with a saved model."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from liftgate.dataset.labels.classes import to_classes
from liftgate.dataset.loading.load import load
from liftgate.dataset.loading.loaded import Loaded, classes_of
from liftgate.dataset.validation.checks import chunk_ranges
from liftgate.errors import InputError, located
from liftgate.estimators.outputs import Outputs, outputs_of, refuse_overrides
from liftgate.estimators.parts import text_columns
from liftgate.estimators.saved import open_model
from liftgate.schemas.options import Settings
from liftgate.schemas.roles import base_of
from liftgate.sources.header import has_usual_name
from liftgate.sources.numbers import NumberStyle, to_scores
from liftgate.text import count, quoted

# The model most likely learned from what pandas made of such a file, in which None is missing and none is not.
_MISSING_TO_PANDAS = ["", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-NaN", "-nan"]
_MISSING_TO_PANDAS += ["NULL", "null", "None"]


def load_and_score(settings: Settings) -> Loaded:
    refuse_overrides(settings.model_dump(exclude_defaults=True))
    saved = open_model(settings)
    known = list(getattr(saved.estimator, "feature_names_in_", ()))
    if not (names := settings.feature or known):
        raise InputError("The model does not know its columns' names. Name each with --feature, in order.")
    if leaked := [
        name
        for name in names
        if name == settings.label or (not settings.label and has_usual_name(name, "label"))
    ]:
        raise InputError(
            f"The model takes {quoted(leaked[0])} as an input, so it would be given the answer. Fit it without the "
            "labels, or if they are in another column, name that with --label."
        )
    loaded = load(settings, features=names)
    if not loaded.rows:
        return loaded
    logging.getLogger("liftgate.progress").info("Scoring")
    with located(loaded.origin.source):
        texts = text_columns(saved.estimator)
        table = pd.DataFrame(
            {name: _feature(loaded, f"feature:{name}", name in texts) for name in names}, copy=False
        )
        try:
            outputs = outputs_of(saved.estimator, table if known else _unnamed(table, saved.estimator))
        except InputError as error:
            raise error.reworded(
                "\n".join([error.message, *islice(_likely_causes(loaded, table), 5)])
            ) from None
    settings = settings.model_copy(update=outputs.spelling_options)
    labels = classes_of(loaded, settings)["label"]
    outputs = outputs.spelled_as(labels, settings)
    implied = outputs.implied(labels, settings.positive)
    return replace(_with_outputs(loaded, outputs, settings), model=saved.origin, implied=implied)


def _unnamed(table: pd.DataFrame, estimator: Any) -> Any:
    """The columns for a model that was fitted without their names. One that reads documents takes a plain list."""
    first = estimator
    while (inner := _first_inside(first)) is not None:
        first = inner
    reads_text = hasattr(first, "__sklearn_tags__") and not first.__sklearn_tags__().input_tags.two_d_array
    return (
        table.iloc[:, 0].fillna("").astype(str).tolist()
        if reads_text and table.shape[1] == 1
        else table.to_numpy()
    )


def _first_inside(estimator: Any) -> Any:
    """The part of a pipeline, a union or a wrapper that meets the rows first."""
    parts = getattr(estimator, "steps", None) or getattr(estimator, "transformer_list", None)
    return parts[0][1] if parts else getattr(estimator, "estimator", None)


def _feature(loaded: Loaded, role: str, is_text: bool) -> Any:
    """A column as it is stored. In a format with no types, it is text if the model learned it so, and otherwise
    numbers or truths if all of it is, as in pandas."""
    values = pd.concat([chunk[role] for chunk in loaded.chunks], ignore_index=True)
    style = loaded.parts[0].style
    if style is None or pd.api.types.is_numeric_dtype(values):
        # A gap in a column of objects is None, which scikit-learn does not take for NaN.
        return values.where(values.notna(), np.nan) if values.dtype == object else values
    texts = values.astype("str")
    if is_text:
        return texts.mask(texts.isin(_MISSING_TO_PANDAS))
    numbers = to_scores(texts, replace(style))
    if not np.isinf(numbers).any():
        is_whole = (np.abs(numbers) < 2**53).all() and not (numbers % 1).any()
        return numbers.astype(np.int64) if is_whole else numbers
    words = texts.str.strip().str.lower()
    return (
        words == "true" if words.isin(["true", "false"]).all() else texts.mask(texts.isin(_MISSING_TO_PANDAS))
    )


def _likely_causes(loaded: Loaded, table: pd.DataFrame) -> Iterator[str]:
    """The cells that a model most often refuses. Only the model knows which of them it can take."""
    lines = np.concatenate([chunk.index for chunk in loaded.chunks])
    for name, values in table.items():
        is_text = np.isinf(to_scores(values, NumberStyle(".")))
        for fault, rows in (
            ("is not a finite number", is_text & (is_text.mean() < 0.5)),
            ("is missing", values.isna()),
        ):
            found = lines[np.asarray(rows)]
            if len(found):
                first = f"{loaded.parts[0].problems.unit} {found[0]}"
                yield f"{quoted(str(name))} {fault} in {count(len(found), 'row')} (first: {first})."


def _with_outputs(loaded: Loaded, outputs: Outputs, settings: Settings) -> Loaded:
    """The table with the model's outputs in place of its features."""
    made: dict[str, Any] = {
        "prediction": to_classes(pd.Series(outputs.prediction), "prediction", "prediction")
    }
    if outputs.score is not None and outputs.classes:
        made |= {
            f"score:{settings.key_of(str(name))}": outputs.score[:, i]
            for i, name in enumerate(outputs.classes)
        }
    elif outputs.score is not None:
        made["score"] = outputs.score
    places, parts = chunk_ranges(loaded), []
    for part in loaded.parts:
        kept = {role: name for role, name in part.columns.items() if base_of(role) != "feature"}
        chunks = [
            chunk[[role for role in chunk.columns if base_of(role) != "feature"]].assign(
                **{role: values[rows] for role, values in made.items()}
            )
            for chunk, (_, _, rows) in zip(part.chunks, places, strict=False)
        ]
        spellings = part.spellings | {"prediction": list(made["prediction"].categories)}
        parts.append(
            replace(
                part,
                chunks=chunks,
                columns=kept | {role: role.replace(":", " ") for role in made},
                spellings=spellings,
            )
        )
    return replace(loaded, parts=parts)
