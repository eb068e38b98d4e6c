"""What a query does and which values it names, as its own database would read it."""

import logging
import re
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import SqlglotError
from sqlglot.tokenizer_core import Token

from liftgate.addresses import HIDDEN, shown
from liftgate.errors import InputError, located
from liftgate.files import read_text
from liftgate.sources.placeholders import with_dates

MAX_QUERY_CHARACTERS = 1_000_000
# SQLGlot's names for SQLAlchemy's dialects, where the two differ.
_DIALECTS = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql", "awsathena": "athena"}
_CHANGES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Into, exp.Lock, exp.Command, exp.Commit)
_NOT_A_SELECT = "the query must be one SELECT. liftgate never changes a database."
# Its warnings quote the query.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@dataclass(frozen=True, repr=False)
class Query:
    text: str
    """For SQLAlchemy, with every colon escaped that does not name a value."""
    values: dict[str, Any]
    outline: str
    """For reports: without its comments and quoted text, which may hold a secret or a row's own value."""

    @property
    def shown_values(self) -> dict[str, str]:
        return {name: str(value) if _is_figure(value) else HIDDEN for name, value in self.values.items()}


def _is_figure(value: Any) -> bool:
    return not isinstance(value, str) or bool(re.fullmatch(r"[\d.:/ +T-]{1,32}", value))


def query_text(query: str) -> str:
    if not query.lower().endswith(".sql"):
        return query
    with located(shown(query)):
        return read_text(Path(query), "the query")


def prepared(
    text: str, backend: str, is_read_only: bool, dates: dict[str, date], given: dict[str, Any]
) -> Query:
    """Check that a query only reads, and find the value of each :name in it.

    Args:
        text: The query as it was written.
        backend: SQLAlchemy's name for the kind of database.
        is_read_only: Whether the connection itself will refuse to write. Only then may the query use syntax
            that the parser does not know.
        dates: The run's dates, by name.
        given: The user's own values, by name.
    """
    name = _DIALECTS.get(backend, backend)
    dialect = sqlglot.Dialect.get_or_raise(name if sqlglot.Dialect.get(name) else None)
    if len(text) > MAX_QUERY_CHARACTERS:
        raise InputError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters. Put it in a view.")
    try:
        tokens = dialect.tokenize(text)
    except SqlglotError:
        raise InputError("a quote or a comment in the query is never closed. Close it.") from None
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        text = text[: tokens.pop().start]
    names = _bound_names(tokens, text)
    _require_select(tokens, text, dialect, is_read_only)
    _refuse_pasted(tokens, dates)

    known = dates | {name: with_dates(v, dates) if isinstance(v, str) else v for name, v in given.items()}
    if unknown := [name for name in names.values() if name not in known]:
        raise InputError(
            f"the query names :{unknown[0]}, which has no value. Give it with --param {unknown[0]}=VALUE."
        )
    return Query(
        _escaped(text, names), {name: known[name] for name in names.values()}, _outline(tokens, text, backend)
    )


def _bound_names(tokens: list[Token], text: str) -> dict[int, str]:
    """By the place of its colon. One in a comment, in quotes, in a cast or in an array's slice names nothing."""
    name = re.compile(r"(?<![:\w\\]):([^\W\d]\w*)")
    found = (name.match(text, token.start) for token in tokens if token.token_type == TokenType.COLON)
    return {match.start(): match[1] for match in found if match}


def _escaped(text: str, names: dict[int, str]) -> str:
    """SQLAlchemy takes any :word for a value, wherever it stands, unless a cast follows it."""

    def escape(match: re.Match[str]) -> str:
        is_cast = text.startswith(":", match.end())
        if match.start() in names:
            return f"({match[0]})" if is_cast else match[0]
        return match[0] if is_cast else f"\\{match[0]}"

    return re.sub(r"(?<![:\w\\]):\w+", escape, text)


def _require_select(tokens: list[Token], text: str, dialect: sqlglot.Dialect, is_read_only: bool) -> None:
    first = next((token.text.lower() for token in tokens if token.token_type != TokenType.L_PAREN), "")
    # MySQL runs what stands in /*! */, though it looks like a comment.
    is_several = any(token.token_type == TokenType.SEMICOLON for token in tokens) or re.search(
        r"/\*M?!", text
    )
    if is_several or first not in ("select", "with", "values", "table", "from"):
        raise InputError(_NOT_A_SELECT)
    try:
        [statement] = dialect.parser().parse(tokens, text)
    except SqlglotError, RecursionError:
        # SELECT INTO OUTFILE writes even in a read-only transaction.
        if is_read_only and not any(token.token_type == TokenType.INTO for token in tokens):
            return
        raise InputError(
            "the query cannot be parsed, so it is not known to be one SELECT. Correct it, or put it in a view."
        ) from None
    if statement is None or statement.find(*_CHANGES):
        raise InputError(_NOT_A_SELECT)


def _refuse_pasted(tokens: list[Token], dates: dict[str, date]) -> None:
    """A date in braces or in quotes would be compared as those very letters."""
    code = "".join(token.text for token in tokens)
    texts = {token.text for token in tokens if _is_quoted(token)}
    for name in dates:
        if re.search(rf"\{{{name}[:}}]", code) or f":{name}" in texts:
            raise InputError(f"values are never pasted into SQL. Write :{name} with no braces and no quotes.")


def _is_quoted(token: Token) -> bool:
    return token.token_type.name.endswith("STRING")


def _outline(tokens: list[Token], text: str, backend: str) -> str:
    def written(token: Token) -> str:
        own = text[token.start : token.end + 1]
        is_text = _is_quoted(token) and not _is_figure(token.text)
        # SQLite takes a name in double quotes for text, if no column has it.
        may_be_text = backend == "sqlite" and own.startswith('"')
        return f"'{HIDDEN}'" if is_text or may_be_text or "://" in own else own

    words = [written(tokens[0])]
    words += [
        (" " if token.start > last.end + 1 else "") + written(token) for last, token in pairwise(tokens)
    ]
    return "".join(words)[:2000]
