"""A SQL query's rows, through SQLAlchemy. Values are always bound, and nothing is committed."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from liftgate.encoding import read_text
from liftgate.environment import with_environment
from liftgate.errors import InputError, LiftgateError, RunError, located, missing_driver
from liftgate.reading.placeholders import with_dates
from liftgate.reading.table import Table, columns_of, frame_of

# Few rows are alive at a time: many would set off the garbage collector, which would take longer than the query.
_BATCH_ROWS = 300
_CHUNK_BATCHES = 1000
_DRIVERS = {"psycopg": '"psycopg[binary]"', "psycopg2": "psycopg2-binary", "MySQLdb": "mysqlclient"}
_READS = re.compile(r"(\s|\(|--.*\n|/\*(?s:.*?)\*/)*+(select|with|values|table|from)\b", re.IGNORECASE)
_REFUSED = re.compile("password|authenticat|denied|does not exist|unknown database", re.IGNORECASE)


def query_text(query: str) -> str:
    if not query.lower().endswith(".sql"):
        return query
    with located(query):
        return read_text(Path(query), "the query")


def bound_values(query: str, dates: dict[str, date], given: dict[str, Any]) -> dict[str, Any]:
    """The value of each :name in the query."""
    known = dates | {name: with_dates(v, dates) if isinstance(v, str) else v for name, v in given.items()}
    if not _READS.match(query):
        raise InputError("the query must be one SELECT. liftgate never changes a database.")
    names = sa.text(query).compile().params
    if unknown := [name for name in names if name not in known]:
        raise InputError(
            f"the query names :{unknown[0]}, which has no value. Give it with --param {unknown[0]}=VALUE."
        )
    if pasted := [name for name in dates if re.search(rf"\{{{name}\b", query)]:
        raise InputError(
            f"values are never pasted into SQL. Write :{pasted[0]} in place of {{{pasted[0]}}}, unquoted."
        )
    return {name: known[name] for name in names}


@contextmanager
def open_query(source: str, query: str, values: dict[str, Any]) -> Iterator[Table]:
    engine = _engine(with_environment(source))
    with ExitStack() as stack:
        stack.callback(engine.dispose)
        try:
            connection = stack.enter_context(engine.connect())
        except sa.exc.SQLAlchemyError as error:
            kind = InputError if _REFUSED.search(str(error)) else RunError
            raise _failure(
                kind, "cannot connect to the database. Check the URL and the server.", error, engine
            ) from None
        try:
            if engine.name == "sqlite":
                connection.exec_driver_sql("pragma query_only = on")
                values = _for_sqlite(query, values)
            elif engine.name == "postgresql":
                connection.execution_options(postgresql_readonly=True)
            statement = sa.text(query).bindparams(
                *(sa.bindparam(name, value) for name, value in values.items())
            )
            rows = connection.execution_options(stream_results=True).execute(statement)
            yield Table(list(rows.keys()), lambda places, *_: _frames(rows, places))
        except sa.exc.SQLAlchemyError as error:
            if getattr(error, "connection_invalidated", False):
                raise _failure(
                    RunError, "the database connection was lost. Run it again.", error, engine
                ) from None
            raise _failure(
                InputError, "the query failed. Correct it: it must be one SELECT.", error, engine
            ) from None


def _for_sqlite(query: str, values: dict[str, Any]) -> dict[str, Any]:
    """SQLite compares times as text, so both sides must be spelled as its datetime() spells them."""
    times = {name: value for name, value in values.items() if isinstance(value, datetime)}
    if times and not re.search(r"\b(datetime|julianday|unixepoch)\s*\(\s*[^:\s]", query, re.IGNORECASE):
        raise InputError(
            "SQLite compares times as text, which picks the wrong rows unless they are spelled alike. "
            f"Wrap the column in datetime(), as in: datetime(at) >= :{next(iter(times))}"
        )
    in_utc = {name: time.astimezone(UTC) if time.tzinfo else time for name, time in times.items()}
    return values | {name: f"{time:%Y-%m-%d %H:%M:%S}" for name, time in in_utc.items()}


def _engine(address: str) -> sa.Engine:
    try:
        url = sa.make_url(re.sub("^postgres:", "postgresql:", address))
        if "@" in (url.host or ""):
            raise InputError(
                "the password holds an @. Write it as %40, or take the password from ${VARIABLE}."
            )
        # SQLite would create the file, and then report a missing table.
        if url.get_backend_name() == "sqlite" and not url.query and not Path(url.database or "").is_file():
            raise InputError("there is no such database file. Check the path.")
        return sa.create_engine(url, poolclass=sa.NullPool)
    except InputError:
        raise
    except ImportError as error:
        raise missing_driver("this database", _DRIVERS.get(error.name or "", error.name), error) from None
    except sa.exc.NoSuchModuleError:
        raise InputError(
            "SQLAlchemy does not know this kind of database. Check the URL, or install its dialect."
        ) from None
    except (sa.exc.ArgumentError, ValueError):
        raise InputError("a query needs a database URL, such as postgresql://host/name.") from None


def _failure(kind: type[LiftgateError], message: str, error: Exception, engine: sa.Engine) -> LiftgateError:
    """The driver's own words can quote rows, so they are a sample, and never keep the password."""
    said = str(getattr(error, "orig", None) or error).strip()
    return kind(message, said.replace(engine.url.password, "***") if engine.url.password else said)


def _frames(rows: sa.CursorResult[Any], places: dict[str, int]) -> Iterator[pd.DataFrame]:
    first, batches = 1, rows.partitions(_BATCH_ROWS)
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
