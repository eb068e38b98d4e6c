"""One table's rows as compact chunks: classes as codes, scores as floats."""

import logging
from dataclasses import dataclass
from typing import Any

import pandas as pd

from liftgate.reading.classes import refuse_many_classes, to_classes
from liftgate.reading.columns import Wanted, find_columns
from liftgate.reading.ids import to_ids
from liftgate.reading.numbers import NumberStyle, to_scores
from liftgate.reading.problems import Problems
from liftgate.reading.table import Table
from liftgate.schemas.options import Columns

CLASS_ROLES = ("label", "prediction")
_progress = logging.getLogger("liftgate.progress")


@dataclass(frozen=True, repr=False)
class Part:
    """One table, read but not yet validated."""

    columns: dict[str, str]
    chunks: list[pd.DataFrame]
    spellings: dict[str, list[str]]
    problems: Problems
    first_unreadable: str | None


def read_part(table: Table, where: str, wanted: Wanted, options: Columns) -> Part:
    places = find_columns(table.header, wanted)
    columns = {role: table.header[place] for role, place in places.items()}
    style, problems = NumberStyle(options.decimal), Problems(where, table.unit)
    spellings: dict[str, dict[str, None]] = {role: {} for role in CLASS_ROLES if role in places}
    chunks, rows = [], 0
    for frame in filter(len, table.read(places, style, problems)):
        compact: dict[str, Any] = {}
        for role, seen in spellings.items():
            compact[role] = to_classes(frame[role], columns[role], role)
            seen.update(dict.fromkeys(compact[role].categories))
            refuse_many_classes(len(seen), columns[role], role)
        if "score" in places:
            compact["score"] = to_scores(frame["score"], style)
        if "id" in places:
            compact["id"] = to_ids(frame["id"], columns["id"])
        if "time" in places:
            # Whether the day or the month comes first can be told only from all the rows.
            compact["time"] = frame["time"].array
        chunks.append(pd.DataFrame(compact, frame.index, copy=False))
        rows += len(frame)
        _progress.info("Reading: %s rows", f"{rows:,}")
    return Part(columns, chunks, {r: list(s) for r, s in spellings.items()}, problems, style.first_unreadable)
