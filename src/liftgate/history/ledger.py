"""A model's periods on disk: one SQLite file, whose transactions outlast concurrent runs and a kill.

It lies apart from the runs' folders, so that removing old runs does not move the reference.
"""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from liftgate.errors import RunError
from liftgate.files import storage_errors
from liftgate.history.periods import Piece, Series, Span, merged
from liftgate.text import printable

_FORMAT = 1
_SECONDS_TO_WAIT = 120
_TABLES = (
    "layouts (id INTEGER PRIMARY KEY, series TEXT UNIQUE)",
    "pieces (every TEXT, period_start TEXT, period_end TEXT, seen_start TEXT, seen_end TEXT,"
    " row_count INTEGER, layout INTEGER, figures BLOB, profile TEXT, PRIMARY KEY (seen_start, every))",
    "runs (name TEXT PRIMARY KEY)",
    "acceptances (since TEXT, made TEXT)",
)
_NUMBERS = np.dtype("<f8")


class Acceptance(NamedTuple):
    since: datetime
    """Where the new reference starts, by the clock of the run's time zone."""
    made: datetime


class Ledger(NamedTuple):
    pieces: Sequence[Piece] = ()
    runs: frozenset[str] = frozenset()
    """The folders of the runs whose periods it has taken in."""
    acceptances: Sequence[Acceptance] = ()
    """The oldest first."""


def read_ledger(path: Path) -> Ledger:
    if not path.exists():
        return Ledger()
    with _transaction(path, "BEGIN") as database:
        if not _format(database):
            return Ledger()
        runs = frozenset(name for (name,) in database.execute("SELECT name FROM runs"))
        accepted = database.execute("SELECT since, made FROM acceptances ORDER BY rowid")
        acceptances = [Acceptance(*map(datetime.fromisoformat, row)) for row in accepted]
        return Ledger(_pieces(database), runs, acceptances)


def add_runs(path: Path, runs: dict[str, Sequence[Piece]]) -> None:
    """Take in each run's periods, in this order, unless another process has done so meanwhile."""
    with _writing(path) as database:
        stored = pieces = _pieces(database)
        for name, own in runs.items():
            if database.execute("INSERT OR IGNORE INTO runs VALUES (?)", [name]).rowcount:
                pieces = merged(pieces, own)
        gone = [[piece.seen.start.isoformat(), piece.every] for piece in set(stored) - set(pieces)]
        database.executemany("DELETE FROM pieces WHERE seen_start = ? AND every = ?", gone)
        layouts: dict[int, int] = {}
        for piece in set(pieces) - set(stored):
            # By identity, since a run's pieces share their series, and a long tuple is slow to hash.
            if id(piece.series) not in layouts:
                layouts[id(piece.series)] = _layout(database, piece.series)
            times = [time.isoformat() for time in (*piece.period, *piece.seen)]
            row = [
                piece.every,
                *times,
                piece.rows,
                layouts[id(piece.series)],
                piece.figures.astype(_NUMBERS).tobytes(),
                piece.profile,
            ]
            database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)


def add_acceptance(path: Path, since: datetime) -> None:
    with _writing(path) as database:
        database.execute(
            "INSERT INTO acceptances VALUES (?, ?)", [since.isoformat(), datetime.now(UTC).isoformat()]
        )


def _pieces(database: sqlite3.Connection) -> list[Piece]:
    texts = dict(database.execute("SELECT id, series FROM layouts WHERE id IN (SELECT layout FROM pieces)"))
    # Slices that come and go make many layouts, which still share most of their series.
    series_of = cache(Series)
    layouts = {key: tuple(series_of(*one) for one in json.loads(text)) for key, text in texts.items()}
    pieces = []
    for every, *texts_of_times, rows, layout, figures, profile in database.execute(
        "SELECT * FROM pieces ORDER BY seen_start"
    ):
        times = list(map(datetime.fromisoformat, texts_of_times))
        numbers = np.frombuffer(figures, _NUMBERS).reshape(3, len(layouts[layout]))
        pieces.append(
            Piece(every, Span(*times[:2]), Span(*times[2:]), rows, layouts[layout], numbers, profile)
        )
    return pieces


def _layout(database: sqlite3.Connection, series: tuple[Series, ...]) -> int:
    text = json.dumps(series)
    database.execute("INSERT OR IGNORE INTO layouts (series) VALUES (?)", [text])
    return int(database.execute("SELECT id FROM layouts WHERE series = ?", [text]).fetchone()[0])


def _format(database: sqlite3.Connection) -> int:
    """0 for a file that is still empty."""
    found = int(database.execute("PRAGMA user_version").fetchone()[0])
    if found > _FORMAT:
        raise ValueError("a newer liftgate wrote it")
    return found


@contextmanager
def _writing(path: Path) -> Iterator[sqlite3.Connection]:
    with storage_errors(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    with _transaction(path, "BEGIN IMMEDIATE") as database:
        if not _format(database):
            for table in _TABLES:
                database.execute(f"CREATE TABLE {table}")
            database.execute(f"PRAGMA user_version = {_FORMAT}")
        yield database


@contextmanager
def _transaction(path: Path, begin: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, timeout=_SECONDS_TO_WAIT, isolation_level=None)) as database:
            database.execute(begin)
            yield database
            database.execute("COMMIT")
    except (sqlite3.Error, ValueError, LookupError) as error:
        raise RunError(
            f"The monitor's history in {printable(str(path))} cannot be used: {error}. If the file is damaged, "
            "move it away, and its periods are rebuilt from the stored runs."
        ) from None
