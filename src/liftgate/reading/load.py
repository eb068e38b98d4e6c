"""Reading just the needed columns of a source into compact chunks."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from liftgate.errors import InputError, located
from liftgate.reading.arrays import open_arrays
from liftgate.reading.class_scores import class_columns
from liftgate.reading.classes import Classes, collect_classes
from liftgate.reading.columns import Wanted, require_model, same_columns, wanted_columns
from liftgate.reading.files import open_file, sha256
from liftgate.reading.numbers import NumberStyle
from liftgate.reading.parts import Part, read_part
from liftgate.reading.placeholders import dated_paths, names_window, run_dates
from liftgate.reading.problems import Problems
from liftgate.reading.roles import CLASS_ROLES, kind_of
from liftgate.reading.sources import STDIN, File, find_files
from liftgate.reading.table import Table
from liftgate.schemas.declare import flag
from liftgate.schemas.options import Columns, Settings, TableOptions
from liftgate.schemas.result import Origin
from liftgate.text import listing, printable, quoted, redacted


@dataclass(frozen=True, repr=False)
class Loaded:
    origin: Origin
    parts: list[Part]
    labels: "Loaded | None" = None
    champion: "Loaded | None" = None
    """These two, where they came apart from the predictions."""

    @property
    def chunks(self) -> list[pd.DataFrame]:
        return [chunk for part in self.parts for chunk in part.chunks]

    @property
    def tables(self) -> list["Loaded"]:
        return [table for table in (self, self.labels, self.champion) if table]


def classes_of(loaded: Loaded, options: TableOptions) -> dict[str, Classes]:
    parts = [part for table in loaded.tables for part in table.parts]
    return {
        role: collect_classes(chain(*(p.spellings.get(role, ()) for p in parts)), options)
        for role in CLASS_ROLES
    }


def load_tables(readers: Mapping[str, Callable[[Wanted], Loaded]], options: TableOptions) -> Loaded:
    """Read the "predictions", and any "labels" and "champion". Each reader gives the columns that it is asked for."""
    wanted = wanted_columns(options, readers.keys() - {"predictions"})
    tables = {side: readers[side](roles) for side, roles in wanted.items()}
    loaded = replace(tables.pop("predictions"), **tables)  # type: ignore[arg-type]
    first = loaded.parts[0]
    if "score" not in first.columns and options.score != "":
        # Which columns hold the classes' scores shows only once the classes are known, so they take a second read.
        with located(loaded.origin.source):
            by_class = class_columns(
                first.header,
                (name for role, name in first.columns.items() if kind_of(role) != "number"),
                classes_of(loaded, options)["label"],
                options.score,
            )
        if by_class:
            again = readers["predictions"](
                wanted["predictions"] | {f"score:{key}": name for key, name in by_class.items()}
            )
            loaded = replace(loaded, origin=again.origin, parts=again.parts)
    for table, score in ((loaded, "score"), (loaded.champion, "champion_score")):
        if table:
            with located(table.origin.source):
                require_model(table.parts[0].columns, table.parts[0].header, score)
    return loaded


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


def load(settings: Settings) -> Loaded:
    if settings.confusion:
        if settings.source or settings.labels or settings.champion:
            raise InputError("--confusion takes the place of a file. Give one or the other.")
        return load_confusion(settings.confusion, settings)
    dates = run_dates(settings)
    with ExitStack() as stack:
        readers = {
            side: partial(
                _load, source, query, cache(partial(_files, source, dates, settings, stack)), settings, dates
            )
            for side, (source, query) in _sides(settings).items()
        }
        loaded = load_tables(readers, settings)
    _refuse_unused(settings, [table.origin for table in loaded.tables])
    return loaded


def _refuse_unused(settings: Settings, origins: list[Origin]) -> None:
    """An option that was meant to narrow the rows must not be ignored in silence."""
    bound = {name for origin in origins for name in origin.parameters}
    if unused := [name for name in settings.param if name not in bound]:
        raise InputError(
            f"--param {printable(unused[0])} is not used by any query. Name it there with a colon, or remove it."
        )
    texts = [
        settings.source,
        settings.labels,
        settings.champion,
        *settings.param.values(),
        *(f"{{{name}}}" for name in bound),
    ]
    if "window" in settings.model_fields_set and not any(names_window(str(text)) for text in texts):
        raise InputError(
            "--window does not filter rows by itself. Name it in the source, as {start}, {end} or {day} in a path "
            "or :start and :end in a query."
        )


def _sides(settings: Settings) -> dict[str, tuple[str, str | None]]:
    """The source and query of the predictions, and of the labels and the champion where they are apart."""
    if not settings.source:
        raise InputError("No predictions were named. Give a FILE, or set source in liftgate.toml.")
    labels = settings.labels or (settings.source if settings.labels_query else None)
    if [settings.source, labels, settings.champion].count(STDIN) > 1:
        raise InputError("Standard input can hold only one table. Put the others in files.")
    sides = {"labels": (labels, settings.labels_query), "champion": (settings.champion, None)}
    given = {side: (source, query) for side, (source, query) in sides.items() if source}
    return {"predictions": (settings.source, settings.query), **given}


def _load(
    source: str,
    query: str | None,
    files: Callable[[], list[File]],
    settings: Settings,
    dates: dict[str, date],
    wanted: Wanted,
) -> Loaded:
    if query:
        with _query(source, query, settings, dates) as (table, origin):
            return Loaded(origin, [read_part(table, redacted(source), wanted, settings)])
    parts, digests = [], []
    with ThreadPoolExecutor(1) as pool:
        for file in files():
            with _file(file, wanted, settings) as (table, path):
                digest = pool.submit(sha256, path)
                parts.append(read_part(table, file.name, wanted, settings))
                digests.append(digest.result())
    _refuse_unlike_or_copied(parts, digests)
    paths = dated_paths(source, dates)
    shown = (
        "standard input"
        if source == STDIN
        else " to ".join(map(redacted, dict.fromkeys([paths[0], paths[-1]])))
    )
    whole = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    return Loaded(Origin(source=printable(shown), sha256=whole, parts=len(parts)), parts)


def _files(source: str, dates: dict[str, date], settings: Settings, stack: ExitStack) -> list[File]:
    files = []
    for path in dated_paths(source, dates):
        with located(path):
            files += find_files(path, settings.out, stack)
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
    sides, dates = _sides(settings), run_dates(settings)
    side = "labels" if role == "label" and "labels" in sides else "predictions"
    (source, query), wanted = sides[side], wanted_columns(settings, sides.keys() - {"predictions"})[side]
    with ExitStack() as stack:
        table = (
            stack.enter_context(_query(source, query, settings, dates))[0]
            if query
            else stack.enter_context(_file(_files(source, dates, settings, stack)[0], wanted, settings))[0]
        )
        counts = pd.Series(table.header).value_counts()
        places = {
            str(place): place for place, name in enumerate(table.header[:500]) if name and counts[name] == 1
        }
        frame = next(table.read(places, NumberStyle(), Problems("", "")), pd.DataFrame())
        return {table.header[int(key)]: frame[key].head(10_000) for key in frame.columns}
