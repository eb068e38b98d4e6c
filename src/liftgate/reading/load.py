"""Reading just the needed columns of a source into compact chunks."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading.columns import Wanted, same_columns, wanted_columns
from liftgate.reading.files import open_file, sha256
from liftgate.reading.numbers import NumberStyle
from liftgate.reading.parts import Part, read_part
from liftgate.reading.placeholders import dated_paths, names_window, run_dates
from liftgate.reading.problems import Problems
from liftgate.reading.sources import STDIN, File, find_files
from liftgate.reading.table import Table
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Origin
from liftgate.text import listing, printable, quoted, redacted


@dataclass(frozen=True, repr=False)
class Loaded:
    origin: Origin
    parts: list[Part]
    labels: "Loaded | None" = None
    """The labels, where they came apart from the predictions."""

    @property
    def chunks(self) -> list[pd.DataFrame]:
        return [chunk for part in self.parts for chunk in part.chunks]


def load(settings: Settings) -> Loaded:
    dates = run_dates(settings)
    predictions, *labels = (_load(*side, settings, dates) for side in _sides(settings))
    _refuse_unused(settings, [table.origin for table in (predictions, *labels)])
    return replace(predictions, labels=next(iter(labels), None))


def _refuse_unused(settings: Settings, origins: list[Origin]) -> None:
    """An option that was meant to narrow the rows must not be ignored in silence."""
    bound = {name for origin in origins for name in origin.parameters}
    if unused := [name for name in settings.param if name not in bound]:
        raise InputError(
            f"--param {printable(unused[0])} is not used by any query. Name it there with a colon, or remove it."
        )
    texts = [settings.source, settings.labels, *settings.param.values(), *(f"{{{name}}}" for name in bound)]
    if "window" in settings.model_fields_set and not any(names_window(str(text)) for text in texts):
        raise InputError(
            "--window does not filter rows by itself. Name it in the source, as {start}, {end} or {day} in a path "
            "or :start and :end in a query."
        )


def _sides(settings: Settings) -> list[tuple[str, str | None, Wanted]]:
    """The source, query and columns of the predictions, and of the labels if they are apart."""
    if not settings.source:
        raise InputError("No predictions were named. Give a FILE, or set source in liftgate.toml.")
    labels = settings.labels or (settings.source if settings.labels_query else None)
    if labels == settings.source == STDIN:
        raise InputError("Standard input cannot hold both predictions and labels. Put one of them in a file.")
    wanted = wanted_columns(settings, labels_apart=labels is not None)
    sides = [(settings.source, settings.query, wanted[0])]
    return [*sides, (labels, settings.labels_query, wanted[1])] if labels else sides


def _load(
    source: str, query: str | None, wanted: Wanted, settings: Settings, dates: dict[str, date]
) -> Loaded:
    if query:
        with _query(source, query, settings, dates) as (table, origin):
            return Loaded(origin, [read_part(table, redacted(source), wanted, settings)])
    paths = dated_paths(source, dates)
    parts, digests = [], []
    with ThreadPoolExecutor(1) as pool:
        for file in _files(paths, settings):
            with _file(file, wanted, settings) as (table, path):
                digest = pool.submit(sha256, path)
                parts.append(read_part(table, file.name, wanted, settings))
                digests.append(digest.result())
    _refuse_unlike_or_copied(parts, digests)
    shown = (
        "standard input"
        if source == STDIN
        else " to ".join(map(redacted, dict.fromkeys([paths[0], paths[-1]])))
    )
    whole = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    return Loaded(Origin(source=printable(shown), sha256=whole, parts=len(parts)), parts)


def _files(paths: list[str], settings: Settings) -> list[File]:
    files = []
    for path in paths:
        with located(path):
            files += find_files(path, settings.out)
    return files


@contextmanager
def _file(file: File, wanted: Wanted, settings: Settings) -> Iterator[tuple[Table, Path]]:
    with (
        located(file.name),
        file.local() as path,
        open_file(path, file.name, wanted, settings.sheet) as table,
    ):
        yield table, path


@contextmanager
def _query(
    source: str, query: str, settings: Settings, dates: dict[str, date]
) -> Iterator[tuple[Table, Origin]]:
    from liftgate.reading import database

    text = database.query_text(query)
    with located(source):
        values = database.bound_values(text, dates, settings.param)
        shown = {name: str(value)[:200] for name, value in values.items()}
        origin = Origin(
            source=redacted(source), query=redacted(" ".join(text.split()))[:2000], parameters=shown
        )
        with database.open_query(source, text, values) as table:
            yield table, origin


def _refuse_unlike_or_copied(parts: list[Part], digests: list[str]) -> None:
    first_with: dict[str, Part] = {}
    for part, digest in zip(parts, digests, strict=True):
        with located(part.problems.where):
            if not same_columns(part.columns, parts[0].columns):
                raise InputError(
                    f"it has {listing(part.columns.values())}, but the first part has "
                    f"{listing(parts[0].columns.values())}. Give every part the same columns."
                )
            # Very small parts can be alike by chance.
            if first_with.setdefault(digest, part) is not part and sum(map(len, part.chunks)) >= 5:
                raise InputError(
                    f"it is a copy of {quoted(first_with[digest].problems.where, 200)}, and its rows would count "
                    "twice. Remove one of them."
                )


def peek(settings: Settings, role: str) -> dict[str, "pd.Series[Any]"]:
    """The first rows, as they are stored, of every named column of the table that should have this role."""
    source, query, wanted = _sides(settings)[-1 if role == "label" else 0]
    dates = run_dates(settings)
    opened: Any = (
        _query(source, query, settings, dates)
        if query
        else _file(_files(dated_paths(source, dates), settings)[0], wanted, settings)
    )
    with opened as (table, _):
        counts = pd.Series(table.header).value_counts()
        places = {
            str(place): place for place, name in enumerate(table.header[:500]) if name and counts[name] == 1
        }
        frame = next(table.read(places, NumberStyle(), Problems("", "")), pd.DataFrame())
        return {table.header[int(key)]: frame[key].head(10_000) for key in frame.columns}
