"""Reading just the needed columns of a source into compact chunks."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading.classes import refuse_many_classes, to_classes
from liftgate.reading.columns import Wanted, find_columns, wanted_columns
from liftgate.reading.files import open_file, sha256
from liftgate.reading.numbers import NumberStyle, to_scores
from liftgate.reading.problems import Problems
from liftgate.reading.table import Table
from liftgate.schemas.options import Settings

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


@dataclass(frozen=True, repr=False)
class Loaded:
    source: str
    parts: list[Part]
    sha256: str | None = None


def load(settings: Settings) -> Loaded:
    if settings.source is None:
        raise InputError("No predictions were named. Give a FILE, or set source in liftgate.toml.")
    path, wanted = Path(settings.source), wanted_columns(settings)
    with located(settings.source), open_file(path, wanted) as table, ThreadPoolExecutor(1) as pool:
        digest = pool.submit(sha256, path)
        part = load_table(table, settings.source, wanted, settings.decimal)
        return Loaded(settings.source, [part], digest.result())


def peek(settings: Settings) -> dict[str, "pd.Series[Any]"]:
    """The first rows of every named column, as they are stored."""
    with (
        located(str(settings.source)),
        open_file(Path(str(settings.source)), wanted_columns(settings)) as table,
    ):
        names = {str(place): name for place, name in enumerate(table.header) if table.header.count(name) == 1}
        places = {key: int(key) for key, name in names.items() if name}
        frame = next(table.read(places, NumberStyle(), Problems("", "")), pd.DataFrame())
        return {names[key]: frame[key].head(10_000) for key in map(str, frame.columns)}


def load_table(table: Table, where: str, wanted: Wanted, decimal: str | None = None) -> Part:
    places = find_columns(table.header, wanted)
    columns = {role: table.header[place] for role, place in places.items()}
    style, problems = NumberStyle(decimal), Problems(where, table.unit)
    spellings: dict[str, dict[str, None]] = {role: {} for role in CLASS_ROLES if role in places}
    chunks, rows = [], 0
    for frame in table.read(places, style, problems):
        compact: dict[str, Any] = {}
        for role, seen in spellings.items():
            compact[role] = to_classes(frame[role], columns[role], role)
            seen.update(dict.fromkeys(compact[role].categories))
            refuse_many_classes(len(seen), columns[role], role)
        if "score" in places:
            compact["score"] = to_scores(frame["score"], style)
        chunks.append(pd.DataFrame(compact, frame.index, copy=False))
        rows += len(frame)
        _progress.info("Reading: %s rows", f"{rows:,}")
    return Part(columns, chunks, {r: list(s) for r, s in spellings.items()}, problems, style.first_unreadable)
