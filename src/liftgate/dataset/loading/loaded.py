"""The tables that a run reads, and which of their columns it takes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from liftgate.dataset.labels.class_scores import class_columns
from liftgate.dataset.labels.classes import Classes, collect_classes
from liftgate.dataset.labels.codes import renaming_of
from liftgate.dataset.loading.columns import require_model, wanted_columns
from liftgate.dataset.loading.exclusions import without_rows_excluded_elsewhere
from liftgate.dataset.loading.parts import Part, read_part
from liftgate.dataset.loading.positions import require_same_order
from liftgate.errors import AbsentError, InputError, NoLabelsError, located
from liftgate.execution.partitions import Partitions
from liftgate.schemas.declare import flag
from liftgate.schemas.options import Columns, TableOptions
from liftgate.schemas.result import Finding, Origin
from liftgate.schemas.roles import CLASS_ROLES, named
from liftgate.sources.header import Wanted
from liftgate.sources.memory import open_arrays
from liftgate.sources.table import Chunks, Sampled, Table


@dataclass(frozen=True, repr=False)
class Loaded:
    """A table as it was read: the columns that have a role, not yet validated."""

    origin: Origin
    parts: list[Part]
    labels: "Loaded | None" = None
    champion: "Loaded | None" = None
    """These two, where they came apart from the predictions."""
    period: tuple[datetime, datetime] | None = None
    window: tuple[datetime, datetime] | None = None
    """The same, also where the source names only its start."""
    model: Origin | None = None
    implied: dict[str, Any] = field(default_factory=dict)
    """The saved model that scored the rows, and the options that say what its outputs mean."""
    findings: tuple[Finding, ...] = ()
    """On how the rows were scored."""
    on_dask: "Partitions[Loaded] | None" = None
    """The rows, where they are on Dask's workers. The parts then have no chunks."""

    @property
    def partitions(self) -> "Partitions[Loaded]":
        return self.on_dask or Partitions([self])

    @property
    def rows(self) -> int:
        return sum(part.rows for part in self.parts)

    @property
    def excluded(self) -> int:
        """The rows that --where left out."""
        return sum(part.excluded for part in self.parts)

    @property
    def chunks(self) -> Chunks:
        return [chunk for part in self.parts for chunk in part.chunks]

    @property
    def tables(self) -> list["Loaded"]:
        return [table for table in (self, self.labels, self.champion) if table]


@dataclass(frozen=True, repr=False)
class Source:
    """Rows that can be loaded again under other options."""

    load: Callable[[Any], Loaded]
    sample: Callable[[Any], dict[str, Sampled]] | None = None
    """Gives some rows of every column, of the "predictions" and any "labels". None if the roles are beyond doubt."""


def spellings_of(loaded: Loaded, role: str) -> list[str]:
    return [text for table in loaded.tables for part in table.parts for text in part.spellings.get(role, ())]


def classes_of(loaded: Loaded, options: TableOptions) -> dict[str, Classes]:
    """Each role's classes. Rows that have no labels are taken to have those that are predicted or allowed."""
    classes = {role: collect_classes(spellings_of(loaded, role), options, role) for role in CLASS_ROLES}
    if options.label != "":
        return classes
    return classes | {"label": classes["prediction"] | collect_classes(options.allowed_labels or (), options)}


def load_tables(
    readers: Mapping[str, Callable[[Wanted], Loaded]], options: TableOptions, features: Sequence[str] = ()
) -> Loaded:
    """Read the "predictions", and any "labels" and "champion". Each reader gives the columns that it is asked for.

    With `features`, those are read in place of scores and predictions.
    """
    wanted = wanted_columns(options, readers.keys() - {"predictions"}, features)
    tables = {"predictions": readers["predictions"](wanted["predictions"])}
    first = tables["predictions"].parts[0]
    for name in ("labels", "champion"):
        if name in wanted:
            still_wanted = {
                role: column
                for role, column in wanted[name].items()
                if role not in first.roles.places.keys() - {"id"}
            }
            try:
                tables[name] = readers[name](still_wanted)
            except AbsentError as error:
                if name == "labels" and options.allow_unlabelled:
                    raise error.as_kind(NoLabelsError) from None
                raise
    if not features:
        # Which plain columns hold the classes' scores shows only once the classes are known, which takes a second read.
        if by_class := _class_score_roles(_together(tables), options):
            tables["predictions"] = readers["predictions"](wanted["predictions"] | by_class)
        _require_model(tables["predictions"], "score")
    if "champion" in tables:
        _require_model(tables["champion"], "champion_score")

    parts = {name: table.parts for name, table in tables.items()}
    if options.by_position:
        require_same_order(parts)
    parts = without_rows_excluded_elsewhere(parts)
    return _together({name: replace(table, parts=parts[name]) for name, table in tables.items()})


def _together(tables: dict[str, Loaded]) -> Loaded:
    return replace(tables["predictions"], labels=tables.get("labels"), champion=tables.get("champion"))


def label_classes(loaded: Loaded, options: TableOptions) -> Classes:
    """The labels' classes, under the names that --classes gives them."""
    spellings = spellings_of(loaded, "prediction" if options.label == "" else "label")
    renaming = renaming_of(spellings, "label", {}, options)
    return collect_classes((renaming.get(text, text) for text in spellings), options)


def _class_score_roles(loaded: Loaded, options: TableOptions) -> Wanted:
    roles = loaded.parts[0].roles
    if named(loaded.parts[0].columns, "score") or not (roles.spare or roles.pattern):
        return {}
    with located(loaded.origin.source):
        family = class_columns(roles.spare, roles.pattern, label_classes(loaded, options), options)
    return {f"score:{options.key_of(member)}": name for member, name in family.items()}


def _require_model(table: Loaded, score_role: str) -> None:
    with located(table.origin.source):
        require_model(table.parts[0].columns, table.parts[0].header, score_role)


def in_memory(table: Table, name: str, options: TableOptions) -> Callable[[Wanted], Loaded]:
    def read(wanted: Wanted) -> Loaded:
        with located(name):
            return Loaded(Origin(source=name), [read_part(table, name, wanted, options)])

    return read


def load_confusion(cells: dict[str, int], options: TableOptions) -> Loaded:
    """A confusion matrix is four rows, each with a count."""
    rows = {
        "label": [1, 1, 0, 0],
        "prediction": [1, 0, 1, 0],
        "count": [cells[c] for c in ("tp", "fn", "fp", "tn")],
    }
    if others := [
        name for name in ("positive", *Columns.model_fields) if name != "confusion" and getattr(options, name)
    ]:
        raise InputError(
            f"--confusion is the whole input, so {flag(others[0])} has nothing to apply to. Remove it."
        )
    plain = options.model_copy(update={"count": "count"})
    return load_tables({"predictions": in_memory(open_arrays(rows), "a confusion matrix", plain)}, plain)
