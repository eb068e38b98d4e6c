"""Rows whose labels have not come: there is no such file or column, or it has nothing for them."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from liftgate.dataset.build import build_dataset
from liftgate.dataset.dataset import Dataset
from liftgate.dataset.loading.loaded import Loaded, classes_of
from liftgate.dataset.loading.parts import Part
from liftgate.errors import NoLabelsError
from liftgate.schemas.findings import warning
from liftgate.schemas.options import TableOptions


def load_with_any_labels[AnyOptions: TableOptions](
    load: Callable[[AnyOptions], Loaded], options: AnyOptions, may_lack: bool
) -> Loaded:
    """With `may_lack`, a table that has no column or no file of labels is loaded without them."""
    try:
        return load(options)
    except NoLabelsError as error:
        if not may_lack:
            raise
        is_apart = bool(getattr(options, "labels", None))
        found = warning(
            "no_label_column", "No column of labels was found.", "If there is one, name it with --label."
        )
        if is_apart:
            found = warning("no_label_column", f"No labels were found. {str(error).splitlines()[0]}")
    alone = {"labels": None, "by_position": False} if is_apart else {}
    loaded = load(options.model_copy(update={"label": "", **alone}))
    return replace(loaded, findings=(*loaded.findings, found))


def build_with_any_labels(
    loaded: Loaded, options: TableOptions, classes: Sequence[str]
) -> tuple[Dataset, TableOptions]:
    """The dataset, with no labels if no row has one, and its options. `classes` are the reference's, if it has many."""
    has_column = any("label" in table.parts[0].columns for table in loaded.tables)
    has_faults = any(part.problems.faults for part in (loaded.labels or loaded).parts)
    if has_column and (has_faults or classes_of(loaded, options)["label"]):
        # The labels may all be those of other rows.
        with contextlib.suppress(NoLabelsError):
            return build_dataset(loaded, options), options
    unlabelled = replace(loaded, parts=list(map(_without_labels, loaded.parts)), labels=None)
    expected = options.allowed_labels or list(classes) or None
    options = options.model_copy(update={"label": "", "allow_unlabelled": False, "allowed_labels": expected})
    return build_dataset(unlabelled, options), options


def _without_labels(part: Part) -> Part:
    return replace(
        part,
        columns={role: name for role, name in part.columns.items() if role != "label"},
        chunks=[chunk.drop(columns="label", errors="ignore") for chunk in part.chunks],
        spellings={role: texts for role, texts in part.spellings.items() if role != "label"},
    )
