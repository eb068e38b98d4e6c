"""Loading rows whose labels have not come: a table with no such column, or with nothing in it."""

from collections.abc import Callable
from dataclasses import replace

from liftgate.dataset.loading.loaded import Loaded, classes_of
from liftgate.dataset.loading.parts import Part
from liftgate.schemas.findings import warning
from liftgate.schemas.options import TableOptions
from liftgate.sources.header import NoLabelColumnError


def load_with_any_labels[AnyOptions: TableOptions](
    load: Callable[[AnyOptions], Loaded], options: AnyOptions, may_lack: bool
) -> Loaded:
    try:
        return load(options)
    except NoLabelColumnError:
        if not may_lack:
            raise
    loaded = load(options.model_copy(update={"label": ""}))
    found = warning(
        "no_label_column", "No column of labels was found.", "If there is one, name it with --label."
    )
    return replace(loaded, findings=(*loaded.findings, found))


def without_empty_labels(loaded: Loaded, options: TableOptions) -> tuple[Loaded, TableOptions]:
    """The rows and the options as they are, if any row has a label."""
    has_column = any("label" in table.parts[0].columns for table in loaded.tables)
    has_faults = any(part.problems.faults for part in (loaded.labels or loaded).parts)
    if has_column and (has_faults or classes_of(loaded, options)["label"]):
        return loaded, options
    unlabelled = replace(loaded, parts=list(map(_without_labels, loaded.parts)), labels=None)
    return unlabelled, options.model_copy(update={"label": "", "allow_unlabelled": False})


def _without_labels(part: Part) -> Part:
    return replace(
        part,
        columns={role: name for role, name in part.columns.items() if role != "label"},
        chunks=[chunk.drop(columns="label", errors="ignore") for chunk in part.chunks],
        spellings={role: texts for role, texts in part.spellings.items() if role != "label"},
    )
