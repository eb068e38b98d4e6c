"""Parquet files, whole or by row groups."""

from collections.abc import Iterator
from typing import IO, Any

lazy from pyarrow import parquet

from liftgate.schemas.roles import kind_of
from liftgate.sources.containers import require_one_parquet
from liftgate.sources.formats.arrow import is_text, table_of_batches
from liftgate.sources.table import CHUNK_ROWS, Table


def row_group_sizes(file: IO[bytes]) -> list[int]:
    about = parquet.read_metadata(file)
    return [about.row_group(place).num_rows for place in range(about.num_row_groups)]


def open_parquet(file: Any, groups: list[int] | None = None) -> Table:
    opened = parquet.ParquetFile(file)
    require_one_parquet(file, opened.metadata)
    schema = opened.schema_arrow

    def batches(names: dict[str, str], rows: int) -> Iterator[Any]:
        coded = [name for role, name in names.items() if kind_of(role) == "class"]
        reader = parquet.ParquetFile(
            file,
            metadata=opened.metadata,
            read_dictionary=[name for name in coded if is_text(schema.field(name).type)],
            page_checksum_verification=True,
            # It would hold on to every row group that it has read.
            pre_buffer=False,
            # A preview must not read the whole of a large row group.
            buffer_size=0 if rows == CHUNK_ROWS else 1 << 16,
        )
        yield from reader.iter_batches(rows, groups, columns=list(names.values()))

    return table_of_batches(schema, batches)
