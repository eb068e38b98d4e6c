"""The likeliest answers on what the values mean: which class to find, and which code is which class."""

import re
from collections import Counter
from typing import Any, NamedTuple

import pandas as pd
lazy from scipy.optimize import linear_sum_assignment

from liftgate.dataset.labels.classes import Classes, class_sizes, positive_label
from liftgate.dataset.labels.naming import with_named_classes
from liftgate.dataset.loading.loaded import Loaded, classes_of
from liftgate.dataset.roles.families import class_in_name
from liftgate.dataset.roles.first_rows import are_confidences, are_probabilities, separation
from liftgate.dataset.validation.rows import valid_rows
from liftgate.schemas.labels import key_order
from liftgate.schemas.options import TableOptions
from liftgate.schemas.roles import named
from liftgate.sources.table import Chunks

_ROWS_OF_A_CLASS = 2000
_WHOLE = re.compile(r"-?\d+")
_TO_FIND = re.compile(r"(\d+:)?(yes|y|true|t|pos|positive|1)")


class _Rows(NamedTuple):
    """Some valid rows of each class, with their classes as keys."""

    frame: pd.DataFrame
    columns: dict[str, str]
    classes: dict[str, Classes]
    sizes: Counter[str]


def guess_meaning(option: str, loaded: Loaded, options: TableOptions) -> dict[str, Any]:
    """The options that most likely answer a question on one of `GUESSED`. Empty if nothing suggests any."""
    # The question may be about a champion's predictions alone.
    columns = loaded.parts[0].columns
    is_of_model = (
        option == "positive" or "prediction" in columns or (option == "classes" and named(columns, "score"))
    )
    if getattr(options, option) is not None or not is_of_model:
        return {}
    loaded = with_named_classes(loaded, options)
    classes = classes_of(loaded, options)
    rows = valid_rows(loaded, classes, options)
    frame = pd.concat(rows.judged.collect(_some_of_each_class, options), ignore_index=True)
    sizes = class_sizes(rows.judged, "label", options)
    return GUESSED[option](_Rows(frame, rows.provenance.columns, classes, sizes), options)


def _some_of_each_class(chunks: Chunks, options: TableOptions) -> pd.DataFrame:
    some = pd.concat(chunk.groupby("label", observed=True).head(_ROWS_OF_A_CLASS) for chunk in chunks)
    roles = [role for role in ("label", "prediction") if role in some]
    return some.assign(**{role: some[role].astype(str).map(options.key_of) for role in roles})


def _positive(rows: _Rows, options: TableOptions) -> dict[str, Any]:
    labels = rows.classes["label"]
    if len(labels) > 2:
        return {}
    if "score" in rows.frame and "prediction" not in rows.frame and _may_be_predictions(rows.frame):
        return {}
    # The class to find is the one that says yes, or else the rarer. Among -1 and 1, either may say so.
    says_yes = [key for key in labels if _TO_FIND.fullmatch(key) and not labels.keys() & {"-1", "2"}]
    sought = says_yes[0] if len(says_yes) == 1 else min(labels, key=lambda key: (rows.sizes[key], key))
    higher = _class_of_high_scores(rows, options)
    if higher in (None, sought):
        return {"positive": labels[sought]}
    if options.lower_is_positive or are_probabilities(rows.frame["score"].to_numpy()):
        return {"positive": labels[higher]}
    return {"positive": labels[sought], "lower_is_positive": True}


def _may_be_predictions(frame: pd.DataFrame) -> bool:
    """Whether the labels may be a model's own, beside its confidence in them, with no truth in the table."""
    scores, is_first = frame["score"].to_numpy(float), (frame["label"] == frame["label"].iloc[0]).to_numpy()
    return (
        are_probabilities(scores) and are_confidences(scores, 2) and abs(separation(is_first, scores)) < 0.25
    )


def _class_of_high_scores(rows: _Rows, options: TableOptions) -> str | None:
    """Which class a single score is for: by its name, else by the predictions, and only then by the labels."""
    labels, frame = rows.classes["label"], rows.frame
    if "score" not in frame or len(labels) < 2 or options.score_is_confidence:
        return None
    scores = frame["score"].to_numpy(float) * (-1 if options.lower_is_positive else 1)
    in_name = class_in_name(rows.columns["score"], labels)
    if in_name and not options.lower_is_positive:
        return in_name
    if "prediction" in frame and are_confidences(scores, 2):
        return None
    is_in_same_words = "prediction" in frame and rows.classes["prediction"].keys() == labels.keys()
    one, other = labels
    lead = separation((frame["prediction" if is_in_same_words else "label"] == one).to_numpy(), scores)
    return None if lead == 0 else one if lead > 0 else other


def _flag(rows: _Rows, options: TableOptions) -> dict[str, Any]:
    predicted, labels, frame = rows.classes["prediction"], rows.classes["label"], rows.frame
    marks_outliers = "-1" in predicted and "-1" not in labels and all(map(_WHOLE.fullmatch, predicted))
    if not marks_outliers and len(predicted) != 2:
        return _codes(rows, options) if len(predicted) == len(labels) else {}
    is_positive = (frame["label"] == positive_label(labels, rows.columns["label"], options)).to_numpy()
    # -1 is an outlier, but for an SVM it is the negative class.
    choices = list(predicted) if len(predicted) == 2 else ["-1"]
    flag = max(
        choices,
        key=lambda key: separation(is_positive, (frame["prediction"] == key).astype(float).to_numpy()),
    )
    is_flagged = (frame["prediction"] == flag).to_numpy()
    is_low = "score" in frame and separation(is_flagged, frame["score"].to_numpy(float)) < -0.45
    is_low = is_low and not are_confidences(frame["score"].to_numpy(float), 2)
    return {"predicted_positive": predicted[flag]} | ({"lower_is_positive": True} if is_low else {})


def _codes(rows: _Rows, options: TableOptions) -> dict[str, Any]:
    """Pair the model's classes with the labels' so that they agree most. A swap then looks right, so it is asked."""
    labels, frame, scored = rows.classes["label"], rows.frame, named(rows.columns, "score")
    if scored:
        scores = frame[list(scored.values())].set_axis(list(scored), axis=1)
        # The predictions show which is which without a look at the labels, if they are in the labels' words.
        by = "prediction" if rows.classes["prediction"].keys() == labels.keys() else "label"
        shares = pd.crosstab(scores.idxmax(axis=1), frame[by], normalize="columns").reindex(
            list(scored), fill_value=0
        )
        table = shares + 1e-3 * scores.rank(axis=1).groupby(frame[by]).mean().T
    else:
        table = pd.crosstab(frame["prediction"], frame["label"], normalize="columns")
    if len(table) != len(labels):
        return {}
    pairs = _matched(table)
    # The side that has words names the classes.
    is_coded = all(key.isdigit() for key in labels) and not any(key.isdigit() for key in pairs)
    names = (
        {key: own for own, key in pairs.items()}
        if is_coded
        else {own: labels[key] for own, key in pairs.items()}
    )
    return {"classes": dict(sorted(names.items(), key=lambda pair: key_order(pair[0])))}


def _matched(agreement: pd.DataFrame) -> dict[str, str]:
    rows, columns = linear_sum_assignment(agreement.fillna(0).to_numpy(), maximize=True)
    return dict(zip(agreement.index[rows], agreement.columns[columns], strict=True))


GUESSED = {"positive": _positive, "predicted_positive": _flag, "classes": _codes}
