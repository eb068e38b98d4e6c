"""Formats that store columns with their types."""

from collections.abc import Iterable, Iterator
from typing import IO, Any

import pandas as pd
import pyarrow as pa

from liftgate.errors import InputError
from liftgate.reading.prefetch import ahead
from liftgate.reading.roles import kind_of
from liftgate.reading.table import CHUNK_ROWS, Table
from liftgate.text import quoted


def row_group_sizes(file: IO[bytes]) -> list[int]:
    from pyarrow import parquet

    about = parquet.read_metadata(file)
    return [about.row_group(place).num_rows for place in range(about.num_row_groups)]


def open_parquet(file: Any, groups: list[int] | None = None) -> Table:
    from pyarrow import parquet

    opened = parquet.ParquetFile(file)
    header = opened.schema_arrow.names

    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        names = {role: header[place] for role, place in places.items()}
        coded = [name for role, name in names.items() if kind_of(role) == "class"]
        reader = parquet.ParquetFile(
            file,
            metadata=opened.metadata,
            read_dictionary=[name for name in coded if _is_text(opened.schema_arrow.field(name).type)],
            page_checksum_verification=True,
            # It would hold on to every row group that it has read.
            pre_buffer=False,
        )
        return arrow_frames(
            ahead(reader.iter_batches(CHUNK_ROWS, groups, columns=list(names.values()))), names
        )

    return Table(header, read)


def open_feather(file: pa.NativeFile, is_stream: bool) -> Table:
    opener = pa.ipc.open_stream if is_stream else pa.ipc.open_file
    header = opener(file).schema.names

    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        file.seek(0)
        reader = opener(file, options=pa.ipc.IpcReadOptions(included_fields=sorted(places.values())))
        batches = reader if is_stream else map(reader.get_batch, range(reader.num_record_batches))
        return arrow_frames(_gathered(batches), {role: header[place] for role, place in places.items()})

    return Table(header, read)


def open_arrow(table: pa.Table) -> Table:
    def read(places: dict[str, int], *_: object) -> Iterator[pd.DataFrame]:
        slices = (table.slice(start, CHUNK_ROWS) for start in range(0, len(table), CHUNK_ROWS))
        return arrow_frames(
            slices, {role: table.column_names[place] for role, place in places.items()}, first=0
        )

    return Table(table.column_names, read, "position")


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Small batches put together, since each chunk has a fixed cost to validate."""
    held, rows = [], 0
    for batch in batches:
        held.append(batch)
        rows += len(batch)
        if rows >= CHUNK_ROWS:
            yield pa.Table.from_batches(held)
            held, rows = [], 0
    if held:
        yield pa.Table.from_batches(held)


def _is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def arrow_frames(batches: Iterable[Any], names: dict[str, str], first: int = 1) -> Iterator[pd.DataFrame]:
    """Arrow batches as frames with a column for each role."""
    row = first
    for batch in batches:
        columns = {role: _series(batch.column(name), name, role) for role, name in names.items()}
        # A copy, since memory from Arrow's own pool would not go back to the system when the scores are sorted.
        frame = pd.DataFrame(
            {role: one.copy() if kind_of(role) == "number" else one for role, one in columns.items()},
            copy=False,
        )
        frame.index += row
        row += len(frame)
        yield frame


def _series(column: Any, name: str, role: str) -> Any:
    if pa.types.is_nested(column.type) and not role.isdigit():
        raise InputError(f"{quoted(name)} holds lists or records. Export one value for each row.")
    if kind_of(role) == "id" and (
        pa.types.is_binary(column.type) or pa.types.is_fixed_size_binary(column.type)
    ):
        return column.to_pandas().map(bytes.hex, na_action="ignore")
    if pa.types.is_decimal(column.type) or pa.types.is_string_view(column.type):
        column = column.cast(pa.string())
    return column.to_pandas(integer_object_nulls=True)
