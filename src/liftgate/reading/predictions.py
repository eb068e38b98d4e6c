"""From loaded chunks to predictions whose meaning is settled."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from liftgate.errors import InputError, located
from liftgate.reading.classes import Classes, collect_classes, positive_label, positive_prediction, rows_of
from liftgate.reading.load import Loaded
from liftgate.reading.problems import raise_problems
from liftgate.reading.validate import valid_chunks
from liftgate.schemas.options import Options
from liftgate.schemas.result import Provenance
from liftgate.statistics.tally import Floats, Mask
from liftgate.text import count, listing, quoted


@dataclass(frozen=True, repr=False)
class Predictions:
    """Rows ready to be judged. A higher score always means positive."""

    positive: Mask
    score: Floats | None
    flagged: Mask | None
    positive_class: str
    notes: list[str]
    provenance: Provenance


def validate(loaded: Loaded, options: Options) -> Predictions:
    columns = loaded.parts[0].columns
    classes = {
        role: collect_classes(chain(*(part.spellings[role] for part in loaded.parts)), options.na_is_class)
        for role in loaded.parts[0].spellings
    }
    chunks = [chunk for part in loaded.parts for chunk in valid_chunks(part, classes, options)]
    raise_problems(part.problems for part in loaded.parts)
    rows = sum(map(len, chunks))
    dropped = sum(len(chunk) for part in loaded.parts for chunk in part.chunks) - rows

    with located(loaded.source):
        if not rows:
            found = "every row has a missing value" if dropped else "there are no rows"
            raise InputError(f"{found}. Check the step that writes the predictions.")
        _require_columns(columns, options)
        labels = classes["label"]
        key = positive_label(labels, options.positive, columns["label"])
        positive = np.concatenate([rows_of(chunk["label"], key) for chunk in chunks])
        flagged = score = None
        if "prediction" in columns:
            flag = positive_prediction(
                classes["prediction"], labels, key, options.predicted_positive, columns["prediction"]
            )
            flagged = np.concatenate([rows_of(chunk["prediction"], flag) for chunk in chunks])
        if "score" in columns:
            score = np.concatenate([chunk["score"].to_numpy() for chunk in chunks])
            _orient(score, flagged, columns, options)

    provenance = Provenance(source=loaded.source, sha256=loaded.sha256, columns=columns, rows_dropped=dropped)
    notes = _notes(labels, key, rows, dropped)
    return Predictions(positive, score, flagged, labels.get(key, key)[:200], notes, provenance)


def _require_columns(columns: dict[str, str], options: Options) -> None:
    """An option about a column that was not found means that the user expects it to be judged."""
    needs = [
        ("--predicted-positive", options.predicted_positive is not None, "prediction"),
        ("--lower-is-positive", options.lower_is_positive, "score"),
        ("--score-is-confidence", options.score_is_confidence, "score"),
        ("--score-is-confidence", options.score_is_confidence, "prediction"),
    ]
    for option, is_given, role in needs:
        if is_given and role not in columns:
            raise InputError(f"{option} needs a {role} column. Name it with --{role}.")


def _orient(score: Floats, flagged: Mask | None, columns: dict[str, str], options: Options) -> None:
    """Turn the scores, in place, so that higher means positive."""
    name = quoted(columns["score"])
    if options.lower_is_positive:
        np.negative(score, out=score)
    elif flagged is None:
        return
    elif options.score_is_confidence:
        if score.min() < 0 or score.max() > 1:
            raise InputError(f"--score-is-confidence needs {name} to lie between 0 and 1. Check --score.")
        np.subtract(1, score, out=score, where=~flagged)
    elif options.score_is_confidence is None and _looks_like_confidence(score, flagged):
        raise InputError(
            f"{name} is never under 0.5 and contradicts {quoted(columns['prediction'])}, so it looks like the "
            "confidence in the predicted class. If it is, pass --score-is-confidence. If it is the score of "
            "the positive class, pass --no-score-is-confidence.",
            option="score_is_confidence",
        )


def _looks_like_confidence(score: Floats, flagged: Mask) -> bool:
    if score.min() < 0.5 or score.max() > 1:
        return False
    return bool(score.max(where=~flagged, initial=0) > score.min(where=flagged, initial=1))


def _notes(labels: Classes, positive: str, rows: int, dropped: int) -> list[str]:
    notes = []
    if dropped:
        notes.append(f"Left out for a missing value: {count(dropped, 'row')} of {rows + dropped:,}.")
    others = sorted(text for key, text in labels.items() if key != positive)
    if len(others) > 1:
        rest = listing(others) if len(others) < 10 else f"{len(others):,} other classes"
        notes.append(f"{quoted(labels[positive])} is judged against the rest: {rest} count as negative.")
    return notes
