"""The columns to explain by, with their kind settled. Ids and free text are left out, and said to be."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from liftgate.dataset.loading.loaded import Loaded
from liftgate.dataset.parsing.kinds import settled, unless_ids
from liftgate.dataset.roles.explained import EVERY_COLUMN, refuse_too_many
from liftgate.dataset.unused.repeats import id_columns
from liftgate.errors import as_given
from liftgate.schemas.findings import info
from liftgate.schemas.options import TableOptions
from liftgate.schemas.result import Finding
from liftgate.schemas.roles import named
from liftgate.sources.header import column_not_found, same_name
from liftgate.sources.numbers import NumberStyle
from liftgate.sources.table import Chunks
from liftgate.statistics.features import Feature
from liftgate.text import listing, suggestion


class Features(NamedTuple):
    usable: dict[str, Feature]
    skipped: dict[str, Feature | None]
    """Ids, free text and lists, each with which rows have a value, if it was read."""
    findings: Sequence[Finding] = ()


def features_of(loaded: Loaded, rows: Chunks, options: TableOptions) -> Features:
    """`rows` are all that were read, with any labels joined to them."""
    _require_named_columns(loaded, options)
    roles = named(rows[0].columns, "explain")
    refuse_too_many(len(roles))
    style, usable = loaded.parts[0].style or NumberStyle(options.decimal), {}
    skipped: dict[str, Feature | None] = {
        name: None for table in loaded.tables for name in table.parts[0].explained.skipped
    }
    for name, role in roles.items():
        feature = settled(name, [chunk[role] for chunk in rows], style, options)
        if described := unless_ids(feature, bool(id_columns([name])), options):
            usable[name] = described
        else:
            skipped[name] = feature.as_presence()
    return Features(usable, skipped, list(_on_skipped(list(skipped), has_any=bool(usable))))


def _require_named_columns(loaded: Loaded, options: TableOptions) -> None:
    header = [name for table in filter(None, (loaded, loaded.labels)) for name in table.parts[0].header]
    for given in options.explain:
        if given != EVERY_COLUMN and not any(same_name(given, name) for name in header):
            hint = suggestion(given, header) or " Check its spelling."
            raise column_not_found(f"there is no column {as_given(given)} for --explain.{hint}", header)


def _on_skipped(skipped: list[str], has_any: bool) -> Iterator[Finding]:
    if skipped:
        yield info(
            "columns_skipped", f"Not searched, since they hold ids, free text or lists: {listing(skipped)}."
        )
    if not has_any:
        yield info(
            "columns_skipped", "--explain has no column to search.", "Add the model's inputs to the table."
        )
