"""The steps from loaded tables to a Dataset."""

from dataclasses import replace

import numpy as np

from liftgate.dataset.binary import binary_dataset
from liftgate.dataset.dataset import ColumnChunks, Dataset
from liftgate.dataset.features import Features, features_of
from liftgate.dataset.groupings import Grouping, groupings
from liftgate.dataset.labels.classes import (
    Classes,
    positive_label,
    refuse_fractions,
    refuse_header,
    refuse_ids,
)
from liftgate.dataset.labels.doubts import ask_about_codes_for_no_label, settle_spellings
from liftgate.dataset.labels.multilabel import refuse_multilabel
from liftgate.dataset.labels.naming import require_scores_of_all, with_named_classes
from liftgate.dataset.left_out import rows_left_out
from liftgate.dataset.loading.code_pages import account_for_code_pages
from liftgate.dataset.loading.loaded import Loaded, classes_of
from liftgate.dataset.loading.where import describe_where
from liftgate.dataset.logits import are_logits, with_softmax
from liftgate.dataset.multiclass import multiclass_dataset
from liftgate.dataset.periods import period_of_rows
from liftgate.dataset.score_gaps import ask_about_marks_among_scores, require_every_class_in_each_row
from liftgate.dataset.unused.doubts import (
    account_for_unused_columns,
    assumed_of_unused_columns,
    refuse_long_format,
)
from liftgate.dataset.unused.repeats import repeated_ids
from liftgate.dataset.validation.rows import Rows, valid_rows
from liftgate.errors import InputError, located
from liftgate.schemas.declare import flag
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Finding
from liftgate.schemas.roles import base_of, kind_of, named
from liftgate.sources.table import Chunks

_NEED_A_COLUMN = {
    "time": ("max_age", "every", "time_format"),
    "score": (
        *("min_score", "max_score", "lower_is_positive", "score_is_confidence"),
        *("cost_fp", "cost_fn", "cutoff", "flag_rate", "grades"),
    ),
    "id": ("mistakes",),
    "prediction": ("predicted_positive", "score_is_confidence"),
}


def build_dataset(loaded: Loaded, options: TableOptions) -> Dataset:
    """Validate the rows, and settle what their values mean. Raises InputError for whatever is wrong or unclear."""
    on_code_pages = account_for_code_pages(loaded)
    with located(loaded.origin.source):
        loaded = with_named_classes(loaded, options)
    options = _with_what_the_tool_means(loaded, options)
    classes = classes_of(loaded, options)
    rows = valid_rows(loaded, classes, options)
    provenance = rows.provenance
    on_spellings = _settle_classes(loaded, classes, provenance.columns, options)
    with located(loaded.origin.source):
        require_scores_of_all(classes["label"], provenance.columns)
    positive = _positive_class(loaded, classes["label"], provenance.columns, options)
    with located(loaded.origin.source):
        _require_columns(provenance.columns, options)
    on_unused_columns = account_for_unused_columns(loaded, options)

    def models_on(own: Rows) -> Dataset:
        if positive is None:
            return multiclass_dataset(own.judged, own.provenance, classes, options)
        return binary_dataset(own.judged, own.provenance, classes, positive, options)

    with located(loaded.origin.source):
        rows = _with_settled_scores(rows, loaded, options)
        provenance, dataset = rows.provenance, models_on(rows)
        # From all the rows, so that a slice whose rows are all left out is still known.
        slices = groupings(rows.read, provenance, len(dataset.classes), options)
        features = features_of(loaded, rows.read.local, options) if options.explain else Features({}, {})
        if rows.with_unlabelled:
            every = _of_the_model_alone(rows.with_unlabelled)
            # A column that comes with the labels is missing wherever they are.
            names = [name for name in loaded.parts[0].explained.names if name in features.usable]
            own = Features({name: features.usable[name] for name in names}, {})
            is_labelled = np.concatenate([chunk["label"].notna() for chunk in every.judged.local])
            whole = replace(_with_columns(models_on(every), every, slices, own), is_labelled=is_labelled)
            dataset = replace(dataset, with_unlabelled=whole)
    columns = {role: rows.judged.map(_chunks_of, role) for role in provenance.columns if _is_carried(role)}
    repeats = (
        repeated_ids(rows.judged, loaded.parts[0].watched, positive, options) if dataset.has_labels else None
    )

    assumed, on_stacking = assumed_of_unused_columns(loaded, repeats, options)
    period = period_of_rows(columns.get("time"), provenance.period)

    return replace(
        _with_columns(dataset, rows, slices, features),
        provenance=provenance.model_copy(update={"period": period}),
        columns=columns,
        is_on_dask=loaded.on_dask is not None,
        is_negated=options.lower_is_positive,
        is_from_estimator=bool(loaded.implied),
        label_values=sorted(classes["label"].values()),
        coverage=1 - provenance.rows_unlabelled / loaded.rows if options.allow_unlabelled else None,
        repeats=repeats,
        window=loaded.window,
        assumptions=[*dataset.assumptions, *assumed],
        findings=[
            *loaded.findings,
            *on_code_pages,
            *describe_where(loaded.rows, loaded.excluded, options),
            *rows_left_out(provenance, loaded.rows, rows.weightless),
            *on_spellings,
            *dataset.findings,
            *on_unused_columns,
            *on_stacking,
            *features.findings,
            *dict.fromkeys(finding for group in slices.values() for finding in group.findings),
        ],
    )


def _of_the_model_alone(rows: Rows) -> Rows:
    """Other models are compared on labelled rows only."""
    columns = rows.provenance.columns
    own = {role: name for role, name in columns.items() if not role.startswith(("champion", "candidate"))}
    return replace(rows, provenance=rows.provenance.model_copy(update={"columns": own}))


def _with_columns(dataset: Dataset, rows: Rows, slices: dict[str, Grouping], features: Features) -> Dataset:
    """The slices and the features are of every row that was read."""
    judged = rows.judged_mask if features.usable or features.skipped else None
    return replace(
        dataset,
        slices={name: replace(group, codes=rows.of_judged(group.codes)) for name, group in slices.items()},
        features={name: replace(feature, rows=judged) for name, feature in features.usable.items()},
        skipped={name: one and replace(one, rows=judged) for name, one in features.skipped.items()},
    )


def _with_what_the_tool_means(loaded: Loaded, options: TableOptions) -> TableOptions:
    """Where the table is surely one tool's, its confidences need no option to say that they are."""
    columns, convention = loaded.parts[0].columns, loaded.parts[0].roles.convention
    is_confidence = convention is not None and columns.get("score") == convention.confidence
    if is_confidence and "prediction" in columns and options.score_is_confidence is None:
        return options.model_copy(update={"score_is_confidence": True})
    return options


def _settle_classes(
    loaded: Loaded, classes: dict[str, Classes], columns: dict[str, str], options: TableOptions
) -> list[Finding]:
    """Refuse labels that are not one class for each row, and return a finding on spellings that are read as one."""
    refuse_long_format(loaded, options)
    on_spellings = settle_spellings(loaded, classes["label"], columns, options)
    labels, table, column = classes["label"], loaded.labels or loaded, _column_of_classes(columns)
    with located(table.origin.source):
        refuse_header(classes, columns)
        refuse_ids(labels, table.rows, column)
        refuse_fractions(labels, column)
        refuse_multilabel(labels, column, options)
        ask_about_codes_for_no_label(classes, columns, options)
    return on_spellings


def _column_of_classes(columns: dict[str, str]) -> str:
    return columns.get("label") or columns.get("prediction", "")


def _positive_class(
    loaded: Loaded, labels: Classes, columns: dict[str, str], options: TableOptions
) -> str | None:
    """The key of the class to find, or None where each of many is judged."""
    has_many = max(len(labels), len(named(columns, "score"))) > 2
    # One score cannot serve many classes, so `positive_label` then asks which class it is for.
    if has_many and options.positive is None and "score" not in columns:
        return None
    with located((loaded.labels or loaded).origin.source):
        return positive_label(labels, _column_of_classes(columns), options)


def _with_settled_scores(rows: Rows, loaded: Loaded, options: TableOptions) -> Rows:
    """The rows with any logits turned into probabilities, and a record of what the scores were."""
    columns = rows.provenance.columns
    ask_about_marks_among_scores(rows.judged, loaded, options)
    require_every_class_in_each_row(rows.read, columns)
    # An estimator has said what its outputs are.
    has_logits = not loaded.implied and are_logits(rows.judged, columns, loaded.parts[0].header, options)
    kinds = {"logits": has_logits, "confidences": options.score_is_confidence, "grades": options.grades}
    kind = next((kind for kind, is_so in kinds.items() if is_so), None)

    def settled(own: Rows) -> Rows:
        roles = list(named(columns, "score").values())
        return replace(
            own,
            judged=own.judged.map(with_softmax, roles) if has_logits else own.judged,
            provenance=own.provenance.model_copy(update={"scores_are": kind}),
            with_unlabelled=own.with_unlabelled and settled(own.with_unlabelled),
        )

    return settled(rows)


def _require_columns(columns: dict[str, str], options: TableOptions) -> None:
    """An option about a column that was not found means that the user expects it to be judged."""
    roles = set(map(base_of, columns))
    for role, names in _NEED_A_COLUMN.items():
        for name in options.given(names):
            if role not in roles:
                article = "an" if role == "id" else "a"
                raise InputError(f"{flag(name)} needs {article} {role} column. Name it with --{role}.")
    wants_champion = options.given(["champion_margin"]) or any(
        rule.over == "champion" for rule in options.rules
    )
    if wants_champion and not roles & {"champion_score", "champion_prediction"}:
        raise InputError("there is no champion to compare with. Name it with --champion or --champion-score.")


def _is_carried(role: str) -> bool:
    """Whether a column goes into the dataset as it is. Most others go into its samples or its features."""
    return role == "id" or (kind_of(role) == "raw" and base_of(role) != "explain")


def _chunks_of(chunks: Chunks, role: str) -> ColumnChunks:
    return [chunk[role] for chunk in chunks]
