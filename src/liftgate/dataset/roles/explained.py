"""Which of a table's columns --explain asks for."""

from typing import Any, NamedTuple

import pandas as pd

from liftgate.dataset.parsing.features import as_numbers, as_times, has_many_values
from liftgate.dataset.unused.lookalikes import Likeness
from liftgate.errors import InputError
from liftgate.schemas.options import TableOptions
from liftgate.schemas.roles import base_of
from liftgate.sources.header import same_name
from liftgate.sources.numbers import NumberStyle
from liftgate.sources.table import Table
from liftgate.text import quoted

EVERY_COLUMN = "*"
MAX_COLUMNS = 300
# A column in one of these roles still describes the rows.
_MAY_ALSO_EXPLAIN = ("slice", "feature", "where")
# What the model wrote is no cause of how it does.
_OF_THE_MODEL = ("prediction", "score", "rival score")


class Explained(NamedTuple):
    names: list[str]
    skipped: list[str]
    """Those whose first rows show ids, free text or lists, which are not worth reading."""


def explained_columns(
    table: Table, places: dict[str, int], lookalikes: dict[str, Likeness], options: TableOptions
) -> Explained:
    """Those that this table has. A name that it lacks may be in the labels' table."""
    is_champions = set(map(base_of, places)).isdisjoint({"label", "score", "prediction", "feature"})
    if not options.explain or is_champions:
        return Explained([], [])
    roles = {place: role for role, place in places.items() if base_of(role) not in _MAY_ALSO_EXPLAIN}
    chosen = []
    for place, name in enumerate(table.header):
        if any(same_name(name, given) for given in options.explain):
            if base_of(roles.get(place, "")) in ("label", "score", "prediction"):
                raise InputError(
                    f"--explain names {quoted(name)}, which is being judged. Name other columns."
                )
            chosen.append(place)
        elif (
            EVERY_COLUMN in options.explain
            and place not in roles
            and lookalikes.get(name) not in _OF_THE_MODEL
        ):
            chosen += [place] if name else []
    refuse_too_many(len(chosen))
    first = table.first_rows(chosen)
    names = [name for name, cells in first.items() if not _is_free_text(cells, options)]
    return Explained(names, [table.header[place] for place in chosen if table.header[place] not in names])


def refuse_too_many(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"--explain has {columns:,} columns, and searches at most {MAX_COLUMNS}. Name fewer."
        )


def _is_free_text(cells: "pd.Series[Any]", options: TableOptions) -> bool:
    if cells.dtype.kind in "biufmM":
        return False
    if pd.api.types.infer_dtype(cells) == "bytes":
        return True
    # Where it is sometimes missing, that much of it may give the label away.
    if (
        (cells.isna() | (cells == "")).any()
        or not has_many_values(cells)
        or cells.nunique() < 0.95 * cells.count()
    ):
        return False
    are_numbers = any(as_numbers(cells, NumberStyle(point)) is not None for point in ".,")
    return not are_numbers and as_times(cells, options) is None
