"""Formats that store columns with their types."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from liftgate.errors import InputError
from liftgate.reading.table import CHUNK_ROWS, Table
from liftgate.text import quoted


def open_parquet(file: pa.NativeFile) -> Table:
    from pyarrow import parquet

    opened = parquet.ParquetFile(file)
    header = opened.schema_arrow.names

    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        names = {role: header[place] for role, place in places.items()}
        coded = [name for role, name in names.items() if role in ("label", "prediction")]
        reader = parquet.ParquetFile(
            file,
            metadata=opened.metadata,
            read_dictionary=[name for name in coded if _is_text(opened.schema_arrow.field(name).type)],
            page_checksum_verification=True,
        )
        return arrow_frames(reader.iter_batches(CHUNK_ROWS, columns=list(names.values())), names)

    return Table(header, read)


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def arrow_frames(batches: Iterable[Any], names: dict[str, str]) -> Iterator[pd.DataFrame]:
    """Arrow batches as frames with a column for each role, and rows counted from 1."""
    row = 1
    for batch in batches:
        columns = {role: _series(batch.column(name), name) for role, name in names.items()}
        frame = pd.DataFrame(columns, copy=False)
        frame.index += row
        row += len(frame)
        yield frame


def _series(column: Any, name: str) -> Any:
    if pa.types.is_nested(column.type):
        raise InputError(f"{quoted(name)} holds lists or records. Export one value for each row.")
    if pa.types.is_binary(column.type) or pa.types.is_decimal(column.type):
        column = column.cast(pa.string())
    return column.to_pandas(integer_object_nulls=True)
