"""Reading just the needed columns of a source into compact chunks."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from liftgate.addresses import shown
from liftgate.dataset.loading.columns import wanted_columns
from liftgate.dataset.loading.loaded import Loaded, load_confusion, load_tables
from liftgate.dataset.loading.parts import Part, read_part
from liftgate.dataset.roles.find import opened_up
from liftgate.errors import AbsentError, InputError, located
from liftgate.execution.partitions import Partitions
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Origin
from liftgate.sources.files import open_file, sha256
from liftgate.sources.header import Layout, Wanted, same_columns
from liftgate.sources.hive import with_partition_columns
from liftgate.sources.placeholders import dated_paths, names_window, period_of, run_dates, window_of
from liftgate.sources.storage import STDIN, File, find_files
from liftgate.sources.table import Sampled, Table
from liftgate.text import listing, printable, quoted
lazy from liftgate.sources.database import open_query
lazy from liftgate.sources.sql import query_text


class ReadFiles(NamedTuple):
    parts: list[Part]
    digests: list[str]
    """One for each file, of which there may be several parts."""
    on_dask: Partitions[Loaded] | None = None


FileReader = Callable[[list[File], Wanted, Settings], ReadFiles]


def _read_files(files: list[File], wanted: Wanted, settings: Settings) -> ReadFiles:
    parts: list[Part] = []
    digests = []
    with ThreadPoolExecutor(1) as pool:
        for file in files:
            with _file(file, wanted, settings) as (table, path):
                digest = pool.submit(sha256, path)
                parts.append(read_part(table, file.name, wanted, settings, first=next(iter(parts), None)))
                digests.append(digest.result())
    return ReadFiles(parts, digests)


def load(settings: Settings, read_files: FileReader = _read_files, features: Sequence[str] = ()) -> Loaded:
    """Read the predictions that the settings name, with any labels or champion that lie apart.

    `read_files` is where Dask comes in. With `features`, those columns are read in place of scores and predictions.
    """
    if settings.confusion:
        if settings.source or settings.labels or settings.champion:
            raise InputError("--confusion takes the place of a file. Give one or the other.")
        return load_confusion(settings.confusion, settings)
    dates = run_dates(settings)
    with ExitStack() as stack:
        readers = {}
        for name, (source, query) in _sources_by_table(settings).items():
            # A table may be read twice, and a pipe can be only once.
            files = cache(
                partial(
                    _files, source, dates, settings, stack, name == "labels" and settings.allow_unlabelled
                )
            )
            readers[name] = partial(_load, source, query, files, read_files, settings, dates)
        loaded = load_tables(readers, settings, features)
    _refuse_unused(settings, [table.origin for table in loaded.tables])
    texts = [settings.source, *settings.param.values(), *(f"{{{name}}}" for name in loaded.origin.parameters)]
    named = " ".join(map(str, texts))
    return replace(loaded, period=period_of(named, dates), window=window_of(named, dates))


def _refuse_unused(settings: Settings, origins: list[Origin]) -> None:
    """An option that was meant to narrow the rows must not be ignored in silence."""
    bound = {name for origin in origins for name in origin.parameters}
    if unused := [name for name in settings.param if name not in bound]:
        raise InputError(
            f"--param {printable(shown(unused[0]))} is not used by any query. Name it there with a colon, or remove it."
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


def _sources_by_table(settings: Settings) -> dict[str, tuple[str, str | None]]:
    """The source and query of the predictions, and of the labels and the champion where they are apart."""
    assert settings.source
    labels = settings.labels or (settings.source if settings.labels_query else None)
    if [settings.source, labels, settings.champion].count(STDIN) > 1:
        raise InputError("Standard input can hold only one table. Put the others in files.")
    sources = {"labels": (labels, settings.labels_query), "champion": (settings.champion, None)}
    given = {table_name: (source, query) for table_name, (source, query) in sources.items() if source}
    return {"predictions": (settings.source, settings.query), **given}


def _load(
    source: str,
    query: str | None,
    files: Callable[[], list[File]],
    read_files: FileReader,
    settings: Settings,
    dates: dict[str, date],
    wanted: Wanted,
) -> Loaded:
    if query:
        with _query(source, query, settings, dates) as (table, origin):
            return Loaded(origin, [read_part(table, shown(source), wanted, settings)])
    parts, digests, on_dask = read_files(files(), wanted, settings)
    _refuse_unlike(parts)
    _refuse_copies(parts, digests)
    paths = dated_paths(source, dates)
    name = (
        "standard input" if source == STDIN else " to ".join(map(shown, dict.fromkeys([paths[0], paths[-1]])))
    )
    whole = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    origin = Origin(source=printable(name), sha256=whole, parts=len(digests), sheet=parts[0].sheet)
    return Loaded(origin, parts, on_dask=on_dask)


def _files(
    source: str, dates: dict[str, date], settings: Settings, stack: ExitStack, may_be_late: bool = False
) -> list[File]:
    """With `may_be_late`, some dates may have no file yet, though not all."""
    files, absent = [], None
    for path in dated_paths(source, dates):
        try:
            with located(shown(path)):
                files += find_files(path, settings.out, stack)
        except AbsentError as error:
            if not may_be_late:
                raise
            absent = error
    if absent and not files:
        raise absent
    return files


@contextmanager
def _file(file: File, wanted: Wanted, settings: Settings) -> Iterator[tuple[Table, Path]]:
    with (
        located(file.name),
        file.local() as path,
        open_file(path, file.name, wanted, Layout(settings.sheet, settings.header)) as table,
    ):
        yield with_partition_columns(table, file, wanted), path


@contextmanager
def _query(
    source: str, query: str, settings: Settings, dates: dict[str, date]
) -> Iterator[tuple[Table, Origin]]:
    text = query_text(query)
    with located(shown(source)), open_query(source, text, dates, settings.param) as (table, asked):
        yield table, Origin(source=shown(source), query=asked.outline, parameters=asked.shown_values)


def _refuse_unlike(parts: list[Part]) -> None:
    for part in parts:
        if not same_columns(part.columns, parts[0].columns):
            with located(part.problems.where):
                raise InputError(
                    f"it has {listing(part.columns.values())}, but the first part has "
                    f"{listing(parts[0].columns.values())}. Give every part the same columns."
                )


def _refuse_copies(parts: list[Part], digests: list[str]) -> None:
    first_with: dict[str, Part] = {}
    is_cut = {part.problems.where for part in parts if part.problems.skipped}
    for part, digest in zip((part for part in parts if not part.problems.skipped), digests, strict=True):
        # Very small parts can be alike by chance.
        if first_with.setdefault(digest, part) is not part and (
            part.rows >= 5 or part.problems.where in is_cut
        ):
            with located(part.problems.where):
                raise InputError(
                    f"it is a copy of {quoted(first_with[digest].problems.where, 200)}, and its rows would count "
                    "twice. Remove one of them."
                )


def sample_tables(settings: Settings) -> dict[str, Sampled]:
    """Some rows of every column, of the predictions and of any labels that are apart."""
    sources, dates, samples = _sources_by_table(settings), run_dates(settings), {}
    wanted = wanted_columns(settings, sources.keys() - {"predictions"})
    for name in sources.keys() - {"champion"}:
        source, query = sources[name]
        with ExitStack() as stack:
            if query:
                table, _ = stack.enter_context(_query(source, query, settings, dates))
            else:
                table, _ = stack.enter_context(
                    _file(_files(source, dates, settings, stack)[0], wanted[name], settings)
                )
            samples[name] = opened_up(table, wanted[name]).spread_rows()
    return samples
