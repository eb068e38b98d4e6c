"""From loaded chunks to predictions whose meaning is settled."""

from dataclasses import dataclass, field, replace

import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading import samples
from liftgate.reading.classes import Classes, positive_label, refuse_header, refuse_ids, rows_of
from liftgate.reading.groups import Grouping, groupings
from liftgate.reading.load import Loaded, classes_of
from liftgate.reading.roles import named
from liftgate.reading.rows import valid_rows
from liftgate.schemas.declare import flag
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Provenance
from liftgate.statistics.sample import Places, Sample, whole
from liftgate.text import listing, quoted

_ONE_CLASS_ONLY = (
    "cutoff",
    "flag_rate",
    "predicted_positive",
    "score_is_confidence",
    "prevalence",
    "cost_fp",
    "cost_fn",
)


@dataclass(frozen=True, repr=False)
class Predictions:
    """Rows ready to be judged."""

    samples: dict[str, Sample]
    """The positive class against the rest, or with many classes each of them, by name."""
    provenance: Provenance
    codes: tuple[Places, Places] | None = None
    """With many classes, each row's true and predicted place among them."""
    champion: Sample | None = None
    candidates: dict[str, Sample] = field(default_factory=dict)
    slices: dict[str, Grouping] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)
    coverage: float | None = None
    notes: list[str] = field(default_factory=list)


def validate(loaded: Loaded, options: TableOptions) -> Predictions:
    classes = classes_of(loaded, options)
    rows = valid_rows(loaded, classes, options)
    chunks, provenance = rows.chunks, rows.provenance
    columns, labels, labelled = provenance.columns, classes["label"], loaded.labels or loaded
    has_many = options.positive is None and max(len(labels), len(named(columns, "score"))) > 2
    with located(labelled.origin.source):
        refuse_header(classes, columns)
        refuse_ids(labels, sum(map(len, labelled.chunks)), columns["label"])
        # One score cannot serve many classes, so this asks which class it is for.
        key = (
            None
            if has_many and "score" not in columns
            else positive_label(labels, options.positive, columns["label"])
        )
    with located(loaded.origin.source):
        _require_columns(columns, options)
        found = (
            _many(chunks, provenance, classes, options)
            if key is None
            else _one(chunks, provenance, classes, key, options)
        )

        def column(role: str) -> "pd.Series[str]":
            return pd.concat([chunk[role] for chunk in rows.read], ignore_index=True)

        # From all the rows, so that a slice whose rows are all left out is still known.
        by = {name: column(role) for name, role in named(columns, "slice").items()}
        slices = groupings(by, column("time") if options.every else None, options)
    read = sum(map(len, loaded.chunks))
    return replace(
        found,
        slices={name: replace(group, codes=group.codes[whole(rows.kept)]) for name, group in slices.items()},
        classes=sorted(labels.values()),
        coverage=1 - provenance.rows_unlabelled / read if options.allow_unlabelled else None,
        notes=[
            *rows.notes,
            *found.notes,
            *dict.fromkeys(group.note for group in slices.values() if group.note),
        ],
    )


def _one(
    chunks: samples.Chunks,
    provenance: Provenance,
    classes: dict[str, Classes],
    key: str,
    options: TableOptions,
) -> Predictions:
    columns, labels = provenance.columns, classes["label"]
    like = Sample([rows_of(chunk["label"], key) for chunk in chunks], None, None, samples.design_of(chunks))

    def sample(score: str, prediction: str = "") -> Sample:
        return samples.binary_sample(chunks, (score, prediction), columns, classes, key, like, options)

    by_class = named(columns, "score")
    model = sample(by_class.get(key, "score"), "prediction")
    if model.flagged is None and len(by_class) > 2:
        keys = sorted(by_class)
        is_top = samples.highest(samples.class_scores(chunks, columns, keys, options) or []) == keys.index(
            key
        )
        model = Sample([model.is_positive], model.score and [whole(model.score)], [is_top], model.design)
    has_champion = columns.keys() & {"champion_score", "champion_prediction"}
    others = sorted(text for other, text in labels.items() if other != key)
    rest = listing(others) if len(others) < 10 else f"{len(others):,} other classes"
    name = labels.get(key, key)[:200]
    return Predictions(
        {name: model},
        provenance,
        champion=sample("champion_score", "champion_prediction") if has_champion else None,
        candidates={column: sample(role) for column, role in named(columns, "candidate").items()},
        notes=[f"{quoted(name)} is judged against the rest: {rest} count as negative."] * (len(others) > 1),
    )


def _many(
    chunks: samples.Chunks, provenance: Provenance, classes: dict[str, Classes], options: TableOptions
) -> Predictions:
    columns = provenance.columns
    given = [flag(name) for name in _ONE_CLASS_ONLY if _is_given(options, name)]
    given += ["a champion or a candidate" for role in columns if role.startswith(("champion", "candidate"))]
    if given:
        raise InputError(
            f"{given[0]} applies to one class against the rest. Pick it with --positive.", option="positive"
        )
    every = samples.every_class(columns, classes)
    keys = list(every)
    scores = samples.class_scores(chunks, columns, keys, options)
    truth, design = samples.class_codes(chunks, "label", keys), samples.design_of(chunks)
    guess = (
        samples.class_codes(chunks, "prediction", keys)
        if "prediction" in columns
        else samples.highest(scores or [])
    )
    found = {
        name: Sample([truth == place], scores and [scores[place]], [guess == place], design)
        for place, name in enumerate(every.values())
    }
    return Predictions(found, provenance, codes=(truth, guess))


def _require_columns(columns: dict[str, str], options: TableOptions) -> None:
    """An option about a column that was not found means that the user expects it to be judged."""
    roles = {role.partition(":")[0] for role in columns}
    needs = {
        "time": ("max_age", "every", "time_format"),
        "score": ("min_score", "max_score", "lower_is_positive", "score_is_confidence", "cost_fp", "cost_fn"),
        "prediction": ("predicted_positive", "score_is_confidence"),
    }
    for role, names in needs.items():
        for name in names:
            if role not in roles and _is_given(options, name):
                raise InputError(f"{flag(name)} needs a {role} column. Name it with --{role}.")
    wants_champion = _is_given(options, "champion_margin") or any(
        rule.over == "champion" for rule in options.rules
    )
    if wants_champion and not roles & {"champion_score", "champion_prediction"}:
        raise InputError("there is no champion to compare with. Name it with --champion or --champion-score.")


def _is_given(options: TableOptions, name: str) -> bool:
    return all(getattr(options, name) is not unset for unset in (None, False))
