"""From valid chunks to each model's sample, with its classes and the direction of its scores settled."""

import numpy as np
import pandas as pd

from liftgate.errors import InputError
from liftgate.reading.classes import Classes, positive_prediction, rows_of
from liftgate.reading.ids import comparable
from liftgate.reading.roles import named
from liftgate.schemas.labels import class_key, key_order
from liftgate.schemas.options import Options
from liftgate.statistics.sample import Design, Places, Sample, whole
from liftgate.statistics.tally import Floats, Mask
from liftgate.text import listing, quoted

MAX_JUDGED_CLASSES = 1000
Chunks = list[pd.DataFrame]


def numbers_of(chunks: Chunks, role: str) -> list[Floats]:
    return [chunk[role].to_numpy() for chunk in chunks]


def design_of(chunks: Chunks) -> Design:
    weight, count = (
        whole(numbers_of(chunks, role)).astype(float) if role in chunks[0] else None
        for role in ("weight", "count")
    )
    cluster = None
    if "cluster" in chunks[0]:
        cluster = pd.factorize(comparable([chunk["cluster"] for chunk in chunks])[0])[0]
    if weight is None or weight.min() == weight.max():
        return Design(count, count, cluster)
    # Scaled to add up to the number of rows, so that the weights' own scale shows nowhere.
    mass = weight / weight.max() * (1 if count is None else count)
    return Design(
        mass * ((len(mass) if count is None else count.sum()) / mass.sum()), count, cluster, is_weighted=True
    )


def binary_sample(
    chunks: Chunks,
    roles: tuple[str, str],
    columns: dict[str, str],
    classes: dict[str, Classes],
    key: str,
    like: Sample,
    options: Options,
) -> Sample:
    """The model with these roles for score and prediction, on the labels and design of `like`."""
    score, prediction = roles
    flags = scores = None
    if prediction in columns:
        flag = positive_prediction(
            classes[prediction], classes["label"], key, options.predicted_positive, columns[prediction]
        )
        flags = [rows_of(chunk[prediction], flag) for chunk in chunks]
    if score in columns:
        scores = _oriented(
            numbers_of(chunks, score), flags, columns[score], columns.get(prediction, ""), options
        )
    return Sample(like.positive, scores, flags, like.design)


def _oriented(
    scores: list[Floats], flags: list[Mask] | None, column: str, beside: str, options: Options
) -> list[Floats]:
    """The scores turned so that higher means positive."""
    if options.lower_is_positive:
        return [-score for score in scores]
    if flags is None:
        if options.score_is_confidence:
            raise InputError(
                f"--score-is-confidence needs the predictions that go with {quoted(column)}. Name them."
            )
        return scores
    pairs = list(zip(scores, flags, strict=True))
    if options.score_is_confidence:
        if not _lie_within(scores, 0, 1):
            raise InputError(
                f"--score-is-confidence needs {quoted(column)} to lie between 0 and 1. Check --score."
            )
        return [np.where(flagged, score, 1 - score) for score, flagged in pairs]
    if options.score_is_confidence is None and _lie_within(scores, 0.5, 1):
        best_unflagged = max(score.max(where=~flagged, initial=0) for score, flagged in pairs)
        if best_unflagged > min(score.min(where=flagged, initial=1) for score, flagged in pairs):
            raise InputError(
                f"{quoted(column)} is never under 0.5 and contradicts {quoted(beside)}, so it looks like the "
                "confidence in the predicted class. If it is, pass --score-is-confidence. If it is the score of "
                "the positive class, pass --no-score-is-confidence.",
                option="score_is_confidence",
            )
    return scores


def _lie_within(scores: list[Floats], least: float, most: float) -> bool:
    return all(least <= score.min() and score.max() <= most for score in scores)


def every_class(columns: dict[str, str], classes: dict[str, Classes]) -> Classes:
    """The classes of the labels, and any that only the predictions or the score columns know."""
    labels, predictions = classes["label"], classes["prediction"]
    strangers = sorted(text for key, text in predictions.items() if key not in labels)
    if len(strangers) > len(predictions) - len(strangers):
        raise InputError(
            f"most values of {quoted(columns['prediction'])} are not among the labels. Write both the same way.",
            f"Among them are {listing(strangers)}.",
        )
    found = {key: key for key in named(columns, "score")} | predictions | labels
    if len(found) > MAX_JUDGED_CLASSES:
        raise InputError(
            f"there are over {MAX_JUDGED_CLASSES:,} classes. Pick one with --positive, or merge some."
        )
    return {key: found[key] for key in sorted(found, key=key_order)}


def class_codes(chunks: Chunks, role: str, keys: list[str]) -> Places:
    places = {key: place for place, key in enumerate(keys)}

    def of(values: "pd.Series[str]") -> Places:
        lookup = np.array([places.get(class_key(text), -1) for text in values.cat.categories], np.int16)
        return lookup.take(values.cat.codes.to_numpy())

    return np.concatenate([of(chunk[role]) for chunk in chunks])


def class_scores(
    chunks: Chunks, columns: dict[str, str], keys: list[str], options: Options
) -> list[Floats] | None:
    roles = named(columns, "score")
    if not roles:
        return None
    if lacking := [key for key in keys if key not in roles]:
        raise InputError(f"the predicted class {quoted(lacking[0])} has no score column. Add one.")
    scores = [whole(numbers_of(chunks, roles[key])) for key in keys]
    return [-score for score in scores] if options.lower_is_positive else scores


def highest(scores: list[Floats]) -> Places:
    """The class with the highest score in each row, and the first of any that tie."""
    best, codes = scores[0], np.zeros(len(scores[0]), np.int16)
    for place, score in enumerate(scores[1:], 1):
        codes = np.maximum(codes, (score > best) * np.int16(place))
        best = np.maximum(best, score)
    return codes
