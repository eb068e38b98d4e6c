"""From loaded chunks to predictions whose meaning is settled."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading.classes import (
    Classes,
    collect_classes,
    positive_label,
    positive_prediction,
    refuse_header,
    refuse_ids,
    rows_of,
)
from liftgate.reading.join import join_labels
from liftgate.reading.load import Loaded
from liftgate.reading.parts import CLASS_ROLES
from liftgate.reading.problems import Problems, raise_problems
from liftgate.reading.validate import checked, faults
from liftgate.schemas.options import Options, TableOptions
from liftgate.schemas.predictions import schema_of, size_check
from liftgate.schemas.result import Provenance
from liftgate.statistics.tally import Floats, Mask
from liftgate.text import count, joined, listing, percent, quoted


@dataclass(frozen=True, repr=False)
class Predictions:
    """Rows ready to be judged, in chunks. A higher score always means positive."""

    positive: list[Mask]
    score: list[Floats] | None
    flagged: list[Mask] | None
    positive_class: str
    classes: list[str]
    coverage: float | None
    notes: list[str]
    provenance: Provenance


def validate(loaded: Loaded, options: TableOptions) -> Predictions:
    parts = [part for table in (loaded, loaded.labels) if table for part in table.parts]
    classes = {
        role: collect_classes(chain(*(part.spellings.get(role, ()) for part in parts)), options)
        for role in CLASS_ROLES
    }
    chunks, provenance = _valid_rows(loaded, classes, options)
    columns, labels = provenance.columns, classes["label"]
    with located((loaded.labels or loaded).origin.source):
        refuse_header(classes, columns)
        refuse_ids(labels, sum(map(len, (loaded.labels or loaded).chunks)), columns["label"])
        key = positive_label(labels, options.positive, columns["label"])
    positive = [rows_of(chunk["label"], key) for chunk in chunks]
    flagged = score = None
    with located(loaded.origin.source):
        _require_columns(columns, options)
        if "prediction" in columns:
            flag = positive_prediction(
                classes["prediction"], labels, key, options.predicted_positive, columns["prediction"]
            )
            flagged = [rows_of(chunk["prediction"], flag) for chunk in chunks]
        if "score" in columns:
            score = _oriented([chunk["score"].to_numpy() for chunk in chunks], flagged, columns, options)
    predicted = sum(map(len, chunks)) + provenance.rows_dropped + provenance.rows_unlabelled
    coverage = 1 - provenance.rows_unlabelled / predicted if options.allow_unlabelled else None
    notes = _notes(labels, key, predicted, provenance)
    return Predictions(
        positive,
        score,
        flagged,
        labels.get(key, key)[:200],
        sorted(labels.values()),
        coverage,
        notes,
        provenance,
    )


def _valid_rows(
    loaded: Loaded, classes: dict[str, Classes], options: TableOptions
) -> tuple[list[pd.DataFrame], Provenance]:
    """The chunks to judge, and an account of every row that is left out. One error lists all that is wrong."""
    tables = [
        checked(replace(table, labels=None), classes, options) for table in (loaded, loaded.labels) if table
    ]
    problems = [part.problems for table in tables for part in table.parts]
    for table in tables:
        if not table.chunks:
            raise_problems(problems)
            with located(table.origin.source):
                values = joined([f"{name} = {value}" for name, value in table.origin.parameters.items()])
                raise InputError(
                    f"there are no rows{f' for {values}' * bool(values)}. Check the step that writes them."
                )
    chunks, unmatched = join_labels(tables[0], tables[1], options) if loaded.labels else (tables[0].chunks, 0)

    read = labelled = sum(map(len, chunks))
    if options.allow_unlabelled:
        chunks = [chunk.dropna(subset="label") for chunk in chunks]
        labelled = sum(map(len, chunks))
    if options.drop_missing:
        chunks = [chunk.dropna() for chunk in chunks]
    rows = sum(map(len, chunks))

    overall = Problems(str(loaded.origin.source), "row")
    if not rows:
        found = "every row has a missing value" if labelled else "no row has a label yet"
        overall.add(found, "Check the steps that write the predictions and the labels.")
    elif options.min_rows > 1:
        for _, check, _ in faults(schema_of({}, whole=size_check(options)), pd.DataFrame(index=range(rows))):
            overall.add(f"{check.name}: {rows:,}", str(check.description))
    raise_problems([*problems, overall])
    return list(filter(len, chunks)), Provenance(
        **dict(loaded.origin),
        labels=loaded.labels and loaded.labels.origin,
        columns=tables[-1].parts[0].columns | tables[0].parts[0].columns,
        rows_dropped=labelled - rows,
        rows_unlabelled=read - labelled,
        labels_unmatched=unmatched,
    )


def _require_columns(columns: dict[str, str], options: Options) -> None:
    """An option about a column that was not found means that the user expects it to be judged."""
    needs = [
        ("--predicted-positive", options.predicted_positive is not None, "prediction"),
        ("--max-age", options.max_age, "time"),
        ("--min-score", options.min_score is not None, "score"),
        ("--max-score", options.max_score is not None, "score"),
        ("--lower-is-positive", options.lower_is_positive, "score"),
        ("--score-is-confidence", options.score_is_confidence, "score"),
        ("--score-is-confidence", options.score_is_confidence, "prediction"),
    ]
    for option, is_given, role in needs:
        if is_given and role not in columns:
            raise InputError(f"{option} needs a {role} column. Name it with --{role}.")


def _oriented(
    scores: list[Floats], flags: list[Mask] | None, columns: dict[str, str], options: Options
) -> list[Floats]:
    """The scores turned so that higher means positive."""
    name = quoted(columns["score"])
    if options.lower_is_positive:
        return [-score for score in scores]
    if flags is None:
        return scores
    pairs = list(zip(scores, flags, strict=True))
    if options.score_is_confidence:
        if not _lie_within(scores, 0, 1):
            raise InputError(f"--score-is-confidence needs {name} to lie between 0 and 1. Check --score.")
        return [np.where(flagged, score, 1 - score) for score, flagged in pairs]
    if options.score_is_confidence is None and _lie_within(scores, 0.5, 1):
        best_unflagged = max(score.max(where=~flagged, initial=0) for score, flagged in pairs)
        if best_unflagged > min(score.min(where=flagged, initial=1) for score, flagged in pairs):
            raise InputError(
                f"{name} is never under 0.5 and contradicts {quoted(columns['prediction'])}, so it looks like "
                "the confidence in the predicted class. If it is, pass --score-is-confidence. If it is the score "
                "of the positive class, pass --no-score-is-confidence.",
                option="score_is_confidence",
            )
    return scores


def _lie_within(scores: list[Floats], least: float, most: float) -> bool:
    return all(least <= score.min() and score.max() <= most for score in scores)


def _notes(labels: Classes, positive: str, predicted: int, account: Provenance) -> list[str]:
    notes = []
    if account.rows_unlabelled:
        notes.append(
            f"Labels cover {percent(1 - account.rows_unlabelled / predicted)} of the predictions: "
            f"{account.rows_unlabelled:,} of {predicted:,} have none yet. If one class's labels arrive sooner, "
            "the figures lean toward it."
        )
    if account.labels_unmatched:
        notes.append(f"Left out for having no prediction: {count(account.labels_unmatched, 'label')}.")
    if account.rows_dropped:
        notes.append(f"Left out for a missing value: {count(account.rows_dropped, 'row')} of {predicted:,}.")
    others = sorted(text for key, text in labels.items() if key != positive)
    if len(others) > 1:
        rest = listing(others) if len(others) < 10 else f"{len(others):,} other classes"
        notes.append(f"{quoted(labels[positive])} is judged against the rest: {rest} count as negative.")
    return notes
