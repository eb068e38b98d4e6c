"""One table's rows as compact chunks: classes as codes, scores as floats."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from liftgate.dataset.labels.classes import refuse_many_classes, to_classes
from liftgate.dataset.loading.where import rows_kept
from liftgate.dataset.parsing.features import compact_feature
from liftgate.dataset.parsing.ids import to_ids
from liftgate.dataset.parsing.scores import parse_numbers
from liftgate.dataset.roles.explained import Explained, explained_columns
from liftgate.dataset.roles.find import Roles, find_roles, opened_up
from liftgate.dataset.unused.lookalikes import SURVEYED, Likeness, lookalikes
from liftgate.dataset.unused.repeats import compact_ids, id_places
from liftgate.dataset.unused.stacked import Survey, add_to_survey
from liftgate.schemas.options import TableOptions
from liftgate.schemas.roles import CLASS_ROLES, base_of, kind_of, named
from liftgate.sources.header import Wanted
from liftgate.sources.numbers import NumberStyle
from liftgate.sources.problems import Problems
from liftgate.sources.table import Chunks, Table

_progress = logging.getLogger("liftgate.progress")


@dataclass(frozen=True, repr=False)
class Part:
    """One table, read but not yet validated."""

    columns: dict[str, str]
    chunks: Chunks
    rows: int
    spellings: dict[str, list[str]]
    problems: Problems
    unreadable: dict[str, str]
    """The first cell of each column of numbers that is not one."""
    header: list[str]
    style: NumberStyle | None
    """How its numbers are written, in a format whose columns have no types."""
    sheet: str | None
    watched: dict[str, str]
    """By their roles in the chunks, the columns of ids that nobody named, which are read to see if they repeat."""
    lookalikes: dict[str, Likeness]
    surveyed: dict[str, Survey]
    """What each column holds that is only looked through."""
    roles: Roles
    excluded: int
    """How many rows --where left out."""
    excluded_ids: list["pd.Series[Any]"]
    explained: Explained
    encoding: str | None = None
    """The code page that its text was guessed to be in, such as cp1252. None for Unicode, or if it is not text."""


def _coded_if_few(values: "pd.Series[Any]") -> Any:
    """Text as a categorical if it has few different values, which then take a byte or two a row."""
    is_few = isinstance(values.dtype, pd.StringDtype) and values.head(2000).nunique() < 1000 < len(values)
    return values.astype("category").array if is_few else values.array


def read_part(
    table: Table,
    where: str,
    wanted: Wanted,
    options: TableOptions,
    skipped: int = 0,
    first: Part | None = None,
) -> Part:
    """Read a table's wanted columns into a part.

    `skipped` is how many of the file's lines or rows are in earlier parts. Only the `first` part is previewed.
    """
    table = opened_up(table, wanted)
    roles = find_roles(table, wanted, options)
    columns = {role: table.header[place] for role, place in roles.places.items() if base_of(role) != "where"}
    ids = id_places(table.header, roles.places, options)
    likenesses = first.lookalikes if first else lookalikes(table, roles, ids)
    watched = {f"watched:{table.header[place]}": table.header[place] for place in ids}
    surveyed: dict[str, Survey] = {
        name: Counter()
        for name, likeness in likenesses.items()
        if likeness in SURVEYED and name in table.header
    }
    places = roles.places | dict(zip(watched, ids, strict=True))
    places |= {f"surveyed:{name}": table.header.index(name) for name in surveyed}
    explained = first.explained if first else explained_columns(table, roles.places, likenesses, options)
    columns |= {f"explain:{name}": name for name in explained.names if name in table.header}
    places |= {role: table.header.index(name) for name, role in named(columns, "explain").items()}

    style, problems = NumberStyle(options.decimal), Problems(where, table.unit, skipped)
    parser = _Parser(columns, style, options, {role: {} for role in CLASS_ROLES if role in places})
    chunks, excluded_ids, rows, excluded = [], [], 0, 0
    for frame in _frames(table, places, style, problems):
        if options.by_position:
            frame["id"] = np.arange(len(frame)) + rows + excluded
        if conditions := {name: frame[role] for name, role in named(frame.columns, "where").items()}:
            is_kept = rows_kept(conditions, options)
            excluded += int(np.count_nonzero(~is_kept))
            if "id" in frame:
                excluded_ids.append(pd.Series(parser.compact("id", frame["id"][~is_kept])))
            frame = frame[is_kept]
        if not len(frame):
            continue
        kept = [role for role in frame.columns if base_of(role) not in ("where", "surveyed")]
        chunks.append(
            pd.DataFrame({role: parser.compact(role, frame[role]) for role in kept}, frame.index, copy=False)
        )
        for name, survey in surveyed.items():
            add_to_survey(survey, frame[f"surveyed:{name}"], chunks[-1].get("label"))
        rows += len(frame)
        _progress.info("Reading: %s rows", f"{rows:,}")
    if explained.names:
        # Arrow keeps the room of its last few batches, which for many columns is as much as all the rows take.
        pa.default_memory_pool().release_unused()
    return Part(
        columns=columns,
        chunks=chunks,
        rows=rows,
        spellings={role: list(seen) for role, seen in parser.spellings.items()},
        problems=problems,
        unreadable=parser.unreadable,
        header=table.header,
        style=style if table.is_text else None,
        sheet=table.sheet,
        watched=watched,
        lookalikes=likenesses,
        surveyed=surveyed,
        roles=roles,
        excluded=excluded,
        excluded_ids=excluded_ids,
        explained=explained,
        encoding=table.encoding(),
    )


def _frames(
    table: Table, places: dict[str, int], style: NumberStyle, problems: Problems
) -> Iterator[pd.DataFrame]:
    """Frames with a column for each role. A column in two roles is read once, in the form that loses least."""
    readers = {
        place: role for role, place in sorted(places.items(), key=lambda item: kind_of(item[0]) != "number")
    }
    to_read = {role: place for role, place in places.items() if readers[place] == role}
    for frame in filter(len, table.read(to_read, style, problems)) if to_read else ():
        yield pd.DataFrame({role: frame[readers[place]] for role, place in places.items()}, copy=False)


@dataclass(frozen=True, repr=False)
class _Parser:
    """Turns columns into their compact forms, and remembers what it has met."""

    columns: dict[str, str]
    style: NumberStyle
    options: TableOptions
    spellings: dict[str, dict[str, None]]
    unreadable: dict[str, str] = field(default_factory=dict)

    def compact(self, role: str, values: "pd.Series[Any]") -> Any:
        kind, column = kind_of(role), self.columns.get(role, role)
        if kind == "class":
            classes = to_classes(values, column, role)
            self.spellings[role].update(dict.fromkeys(classes.categories))
            refuse_many_classes(len(self.spellings[role]), column, role)
            return classes
        if kind == "number":
            numbers = parse_numbers(values, role, self.style, self.options)
            if self.style.first_unreadable is not None:
                self.unreadable.setdefault(role, self.style.first_unreadable)
                self.style.first_unreadable = None
            return numbers
        if kind == "id":
            return to_ids(values, column)
        if base_of(role) == "explain":
            return compact_feature(values, self.style, self.options)
        if base_of(role) == "watched":
            return compact_ids(values)
        return _coded_if_few(values) if base_of(role) == "slice" else values.array
