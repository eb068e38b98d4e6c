"""The steps from loaded tables to a Dataset."""

from dataclasses import replace

from liftgate.dataset.binary import binary_dataset
from liftgate.dataset.dataset import ColumnChunks, Dataset
from liftgate.dataset.groupings import groupings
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

    with located(loaded.origin.source):
        rows = _with_settled_scores(rows, loaded, options)
        provenance = rows.provenance
        if positive is None:
            dataset = multiclass_dataset(rows.judged, provenance, classes, options)
        else:
            dataset = binary_dataset(rows.judged, provenance, classes, positive, options)
        # From all the rows, so that a slice whose rows are all left out is still known.
        slices = groupings(rows.read, provenance, len(dataset.classes), options)
    columns = {role: rows.judged.map(_chunks_of, role) for role in provenance.columns if _is_carried(role)}
    repeats = (
        repeated_ids(rows.judged, loaded.parts[0].watched, positive, options) if dataset.has_labels else None
    )

    assumed, on_stacking = assumed_of_unused_columns(loaded, repeats, options)
    period = period_of_rows(columns.get("time"), provenance.period)

    return replace(
        dataset,
        provenance=provenance.model_copy(update={"period": period}),
        columns=columns,
        slices={name: replace(group, codes=rows.of_judged(group.codes)) for name, group in slices.items()},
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
            *dict.fromkeys(finding for group in slices.values() for finding in group.findings),
        ],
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
    judged = (
        rows.judged.map(with_softmax, list(named(columns, "score").values())) if has_logits else rows.judged
    )
    kinds = {"logits": has_logits, "confidences": options.score_is_confidence, "grades": options.grades}
    kind = next((kind for kind, is_so in kinds.items() if is_so), None)
    return replace(rows, judged=judged, provenance=rows.provenance.model_copy(update={"scores_are": kind}))


def _require_columns(columns: dict[str, str], options: TableOptions) -> None:
    """An option about a column that was not found means that the user expects it to be judged."""
    roles = set(map(base_of, columns))
    for role, names in _NEED_A_COLUMN.items():
        for name in options.given(names):
            if role not in roles:
                raise InputError(f"{flag(name)} needs a {role} column. Name it with --{role}.")
    wants_champion = options.given(["champion_margin"]) or any(
        rule.over == "champion" for rule in options.rules
    )
    if wants_champion and not roles & {"champion_score", "champion_prediction"}:
        raise InputError("there is no champion to compare with. Name it with --champion or --champion-score.")


def _is_carried(role: str) -> bool:
    """Whether a column goes into the dataset as it is. Classes, numbers and clusters go into its samples."""
    return role == "id" or kind_of(role) == "raw"


def _chunks_of(chunks: Chunks, role: str) -> ColumnChunks:
    return [chunk[role] for chunk in chunks]
