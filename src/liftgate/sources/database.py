"""A SQL query's rows, through SQLAlchemy. Values are always bound, and nothing is written."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from liftgate.config.secrets import with_environment
from liftgate.errors import InputError, LiftgateError, PassingError, RunError, missing_driver
from liftgate.sources.sql import Query, prepared
from liftgate.sources.table import PREVIEW_ROWS, Table, columns_of, frame_of

# Few rows are alive at a time: many would set off the garbage collector, which would take longer than the query.
_BATCH_ROWS = 300
_CHUNK_BATCHES = 1000
_DRIVERS = {"psycopg": '"psycopg[binary]"', "psycopg2": "psycopg2-binary", "MySQLdb": "mysqlclient"}
_MYSQL = ("mysql", "mariadb")
_IN_A_FILE = ("sqlite", "duckdb")
_READ_ONLY = {
    "sqlite": "pragma query_only = on",
    "postgresql": "set transaction read only",
    **dict.fromkeys(_MYSQL, "set session transaction read only"),
}
# A failed connection has no code in PostgreSQL's client library.
_REFUSED = re.compile("password|authenticat|denied|does not exist|unknown database", re.IGNORECASE)
# SQLSTATEs, MySQL's error numbers, SQLite's error names and DuckDB's exceptions, each by its start.
_STOPPED = ("57014", "53", "1969", "3024", "1317", "OutOfMemoryException", "InterruptException")
_BUSY = ("08", "40", "55P03", "57P", "1205", "1213", "2006", "2013", "SQLITE_BUSY", "SQLITE_LOCKED")
_MYSQL_TIMESTAMP, _MYSQL_BIT = 7, 16


@contextmanager
def open_query(
    source: str, text: str, dates: dict[str, date], given: dict[str, Any]
) -> Iterator[tuple[Table, Query]]:
    """The rows of one SELECT, with the run's `dates` and the `given` values bound to the names in it."""
    engine = _engine(with_environment(source))
    with ExitStack() as stack:
        stack.callback(engine.dispose)
        is_read_only = engine.name in _READ_ONLY or (engine.name in _IN_A_FILE and _is_file(engine.url))
        query = prepared(text, engine.name, is_read_only, dates, given)
        try:
            connection = stack.enter_context(engine.connect())
        except sa.exc.SQLAlchemyError as error:
            kind = InputError if _REFUSED.search(str(error)) else PassingError
            raise kind(
                "cannot connect to the database. Check the URL and the server.", _said(error)
            ) from None
        try:
            yield _table(connection, query), query
        except sa.exc.SQLAlchemyError as error:
            raise _query_failure(error) from None


def _table(connection: sa.Connection, query: Query) -> Table:
    backend, session_zone = connection.engine.name, UTC
    if backend in _READ_ONLY:
        connection.exec_driver_sql(_READ_ONLY[backend])
    if backend in _MYSQL:
        query, session_zone = _for_mysql(connection, query)
    elif backend == "sqlite":
        query = _for_sqlite(query)
    statement = sa.text(query.text).bindparams(*(_bound(name, value) for name, value in query.values.items()))
    rows = connection.execution_options(stream_results=True).execute(statement)
    types = [column[1] for column in rows.cursor.description] if backend in _MYSQL and rows.cursor else []
    batches: Iterator[Any] = rows.partitions(_BATCH_ROWS)
    if {_MYSQL_TIMESTAMP, _MYSQL_BIT} & set(types):
        batches = ([_from_mysql(row, types, session_zone) for row in batch] for batch in batches)
    first = list(islice(batches, PREVIEW_ROWS // _BATCH_ROWS + 1))
    return Table(
        list(rows.keys()),
        lambda places, *_: _frames(chain(first, batches), places),
        lambda places: next(_frames(iter(first), places), pd.DataFrame()),
    )


def _bound(name: str, value: Any) -> sa.BindParameter[Any]:
    if isinstance(value, str):
        # With no type of its own, the database reads it as whatever it is compared with.
        return sa.bindparam(name, value, sa.types.NullType())
    # Some drivers drop a time's zone.
    return sa.bindparam(name, value.astimezone(UTC) if _is_instant(value) else value)


def _is_instant(value: Any) -> bool:
    return isinstance(value, datetime) and value.tzinfo is not None


def _for_mysql(connection: sa.Connection, query: Query) -> tuple[Query, timezone]:
    """MySQL's times have no zone and mean the session's, so the server itself puts each instant in that."""

    def in_session(instant: datetime) -> Any:
        return connection.scalar(sa.select(sa.func.from_unixtime(int(instant.timestamp()))))

    instants = {name: value for name, value in query.values.items() if _is_instant(value)}
    latest = max(instants.values(), default=datetime.now(UTC)).astimezone(UTC)
    offset = (in_session(latest).replace(tzinfo=UTC) - latest) / timedelta(minutes=1)
    values = query.values | {name: in_session(instant) for name, instant in instants.items()}
    return replace(query, values=values), timezone(timedelta(minutes=round(offset)))


def _from_mysql(row: Any, types: list[Any], zone: timezone) -> list[Any]:
    """Its drivers give BIT as bytes, and TIMESTAMP, which is an instant, without its zone."""
    cells = list(row)
    for place, kind in enumerate(types):
        if kind == _MYSQL_BIT and isinstance(cells[place], bytes):
            cells[place] = int.from_bytes(cells[place])
        elif kind == _MYSQL_TIMESTAMP and isinstance(cells[place], datetime):
            cells[place] = cells[place].replace(tzinfo=zone)
    return cells


def _for_sqlite(query: Query) -> Query:
    """SQLite compares times as text, and takes any text to be greater than any number."""
    times = [name for name, value in query.values.items() if isinstance(value, datetime)]
    if times and not re.search(r"\b(datetime|julianday|unixepoch)\s*\(\s*[^:\s]", query.text, re.IGNORECASE):
        raise InputError(
            "SQLite compares times as text, which picks the wrong rows unless they are spelled alike. "
            f"Wrap the column in datetime(), as in: datetime(at) >= :{times[0]}"
        )

    def converted(value: Any) -> Any:
        if isinstance(value, datetime):
            return f"{value.astimezone(UTC) if value.tzinfo else value:%Y-%m-%d %H:%M:%S}"
        # Only a number that is written back the same, for a column of text: 007 and 1.10 are codes.
        if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d{0,9}[1-9])?", value):
            return float(value) if "." in value else int(value)
        return value

    return replace(query, values={name: converted(value) for name, value in query.values.items()})


def _is_file(url: sa.URL) -> bool:
    """Whether it names a file, and not a database in memory or a service such as md:name."""
    return bool(url.database) and not re.match(r":memory:|(?!file:)\w\w+:", url.database or "")


def _engine(address: str) -> sa.Engine:
    try:
        url = sa.make_url(re.sub("^postgres:", "postgresql:", address))
        if "@" in (url.host or ""):
            raise InputError(
                "the password holds an @. Write it as %40, or take the password from ${VARIABLE}."
            )
        is_file = url.get_backend_name() in _IN_A_FILE and _is_file(url)
        # The driver would create the file, and then report a missing table.
        if is_file and not Path(str(url.database).removeprefix("file:")).is_file():
            raise InputError("there is no such database file. Check the path.")
        how = {"read_only": True} if is_file and url.get_backend_name() == "duckdb" else {}
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=how)
    except InputError:
        raise
    except ImportError as error:
        raise missing_driver("this database", _DRIVERS.get(error.name or "", error.name), error) from None
    except sa.exc.NoSuchModuleError:
        raise InputError(
            "SQLAlchemy does not know this kind of database. Check the URL, or install its dialect."
        ) from None
    except sa.exc.ArgumentError, ValueError:
        raise InputError("a query needs a database URL, such as postgresql://host/name.") from None


def _said(error: Exception) -> str:
    """The driver's own words, which can quote rows, and so are only ever a sample."""
    return str(getattr(error, "orig", None) or error).strip()


def _query_failure(error: sa.exc.SQLAlchemyError) -> LiftgateError:
    cause = getattr(error, "orig", error)
    number = next((one for one in cause.args[:1] if isinstance(one, int)), None)
    named = (getattr(cause, name, None) for name in ("sqlstate", "pgcode", "sqlite_errorname"))
    code = str(number or next(filter(None, named), type(cause).__name__))
    if code.startswith(_STOPPED):
        return RunError(
            "the database stopped the query: it was cancelled, or met a time-out or a limit on memory. "
            "Narrow the query, or raise the limit.",
            _said(error),
        )
    if code.startswith(_BUSY) or getattr(error, "connection_invalidated", False):
        return PassingError("the database was busy, or its connection was lost. Run it again.", _said(error))
    return InputError("the database refused the query. Correct it.", _said(error))


def _frames(batches: Iterator[Any], places: dict[str, int]) -> Iterator[pd.DataFrame]:
    first = 1
    while True:
        columns: dict[str, list[Any]] = {role: [] for role in places}
        size = 0
        for batch in islice(batches, _CHUNK_BATCHES):
            size += len(batch)
            for role, cells in columns_of(batch, places).items():
                columns[role] += cells
        if not size:
            return
        yield frame_of(columns, range(first, first + size))
        first += size
