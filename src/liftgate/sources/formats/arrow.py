"""Arrow tables, in memory or as the batches of a columnar file."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from liftgate.errors import InputError
from liftgate.schemas.roles import base_of, kind_of
from liftgate.sources.prefetch import ahead
from liftgate.sources.table import CHUNK_ROWS, PREVIEW_ROWS, Table
from liftgate.text import quoted


def open_arrow(table: pa.Table) -> Table:
    def batches(_names: dict[str, str], rows: int) -> Iterator[Any]:
        return (table.slice(start, rows) for start in range(0, len(table), rows))

    return replace(table_of_batches(table.schema, batches, first=0), unit="position")


def table_of_batches(
    schema: pa.Schema, batches: Callable[[dict[str, str], int], Iterator[Any]], first: int = 1
) -> Table:
    """A table over `batches`, which yields the named columns in batches of about so many rows."""
    header = schema.names

    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        names = {role: header[place] for role, place in places.items()}
        return _frames(ahead(batches(names, CHUNK_ROWS)), names, first)

    def preview(places: dict[str, int]) -> pd.DataFrame:
        names = {role: header[place] for role, place in places.items()}
        start = (batch.slice(0, PREVIEW_ROWS) for batch in batches(names, PREVIEW_ROWS))
        return next(_frames(start, names, first), pd.DataFrame())

    may_nest = [place for place, kind in enumerate(schema.types) if pa.types.is_nested(kind) or is_text(kind)]
    return Table(header, read, preview, may_nest=may_nest)


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def _frames(batches: Iterable[Any], names: dict[str, str], first: int) -> Iterator[pd.DataFrame]:
    """Arrow batches as frames with a column for each role."""
    row = first
    for batch in batches:
        columns = {role: series_of(batch.column(name), name, role) for role, name in names.items()}
        # A copy, since memory from Arrow's own pool would not go back to the system when the scores are sorted.
        frame = pd.DataFrame(
            {role: one.copy() if kind_of(role) == "number" else one for role, one in columns.items()},
            copy=False,
        )
        frame.index += row
        row += len(frame)
        yield frame


def series_of(column: Any, name: str, role: str) -> Any:
    """An Arrow column in the form that suits its role."""
    if pa.types.is_nested(column.type) and base_of(role) == "nested":
        return pd.Series(pd.arrays.ArrowExtensionArray(column))
    if pa.types.is_nested(column.type) and kind_of(role) == "class":
        raise InputError(
            f"{quoted(name)} holds lists or records, as multilabel data does. Export one class for each row."
        )
    if pa.types.is_nested(column.type) and not (role.isdigit() or base_of(role) in ("watched", "surveyed")):
        raise InputError(
            f"{quoted(name)} holds lists or records. Name one value in them, such as {quoted(f'{name}[0]')}."
        )
    if kind_of(role) == "id" and (
        pa.types.is_binary(column.type) or pa.types.is_fixed_size_binary(column.type)
    ):
        return column.to_pandas().map(bytes.hex, na_action="ignore")
    if pa.types.is_decimal(column.type):
        column = _from_decimals(column)
    elif pa.types.is_string_view(column.type):
        column = column.cast(pa.string())
    return column.to_pandas(integer_object_nulls=True)


def _from_decimals(column: Any) -> Any:
    """Decimals as whole numbers or floats. Written with its column's scale, as 0E-9, one would not match 0."""
    texts = pc.replace_substring_regex(column.cast(pa.string()), r"^(0)E-\d+$|\.0*$", r"\1")
    is_whole = pc.all(pc.match_substring_regex(texts, r"^-?\d+$")).as_py()
    # Long ids keep their digits only as text.
    return texts if is_whole else texts.cast(pa.float64())
