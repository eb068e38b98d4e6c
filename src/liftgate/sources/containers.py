"""Accounting for every byte of a container.

Most readers stop at the end of the first stream, or start from the last footer. Two files that were joined
would then be judged as one of them.
"""

import lzma
import zipfile
from collections.abc import Iterator
from typing import IO, Any

lazy from pyarrow import ArrowException, BufferReader, parquet

from liftgate.errors import InputError
from liftgate.sources import blocks

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_ZIP_END, _ZIP_END_BYTES = b"PK\x05\x06", 22
_READ_BYTES = 1 << 20


def more_than_one(kind: str) -> InputError:
    return InputError(
        f"it holds more than one {kind}, or other data beside it, so rows would be missed. Export it again; "
        "to judge several files, put them in a folder."
    )


def xz_blocks(file: IO[bytes]) -> Iterator[bytes]:
    """Every stream's data. The standard library's reader ends without a word at padding or at a damaged stream."""
    decoder, unread, held = lzma.LZMADecompressor(lzma.FORMAT_XZ), b"", bytearray()
    while True:
        if not unread and (decoder.eof or decoder.needs_input):
            unread = file.read(_READ_BYTES)
            if not unread:
                break
        if decoder.eof:
            # Zero bytes may pad the gap between two streams.
            unread = unread.lstrip(b"\0")
            if not unread:
                continue
            decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ)
        held += decoder.decompress(unread, blocks.BLOCK_BYTES - len(held))
        unread = decoder.unused_data
        if len(held) == blocks.BLOCK_BYTES:
            yield bytes(held)
            held.clear()
    if not decoder.eof:
        raise EOFError("the last stream has no end")
    if held:
        yield bytes(held)


def require_one_archive(file: IO[bytes], archive: zipfile.ZipFile) -> None:
    """Refuse data around a zip archive or a workbook, which is read from its last directory alone."""
    file.seek(-min(file.seek(0, 2), _ZIP_END_BYTES + len(archive.comment)), 2)
    first = min((member.header_offset for member in archive.infolist()), default=0)
    if first or file.read(len(_ZIP_END)) != _ZIP_END:
        raise more_than_one("archive")


def require_end_of_stream(file: Any) -> None:
    """Refuse an Arrow stream, once read, that has data after it or was cut off between two batches."""
    end = file.tell()
    if end < file.size():
        raise more_than_one("Arrow stream")
    file.seek(end - len(_END_OF_STREAM))
    if file.read(len(_END_OF_STREAM)) != _END_OF_STREAM:
        raise EOFError("the stream has no end")


def require_one_feather(file: Any) -> None:
    """Refuse joined Feather files, which show by a magic number that starts one or ends one in the middle."""
    for offset in _offsets_of(b"ARROW1", file, 8, file.size() - 1):
        starts_a_file = file.read_at(8, offset) == b"ARROW1\0\0"
        footer = offset - 4 - int.from_bytes(file.read_at(4, offset - 4), "little")
        ends_a_file = footer >= 8 and file.read_at(8, footer - 8) == _END_OF_STREAM
        if starts_a_file or ends_a_file:
            raise more_than_one("Feather file")


def require_one_parquet(file: Any, metadata: Any) -> None:
    """Refuse joined Parquet files. An earlier one ends among the bytes that the last footer does not account for."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    data = sum(group.column(i).total_compressed_size for group in groups for i in range(group.num_columns))
    spare = file.seek(0, 2) - data - metadata.serialized_size
    for place in _offsets_of(b"PAR1", file, 8, spare):
        if _ends_a_footer(file, place):
            raise more_than_one("Parquet file")


def _ends_a_footer(file: Any, place: int) -> bool:
    """Whether the magic number here ends a footer. The same letters may stand in a value."""
    file.seek(place - 4)
    length = int.from_bytes(file.read(4), "little")
    if length > place - 8:
        return False
    file.seek(place - 4 - length)
    try:
        parquet.read_metadata(BufferReader(b"PAR1" + file.read(length + 8)))
    except ArrowException, OSError:
        return False
    return True


def _offsets_of(word: bytes, file: Any, start: int, end: int) -> Iterator[int]:
    for offset in range(start, end, _READ_BYTES):
        file.seek(offset)
        data, place = file.read(min(_READ_BYTES + len(word), end - offset)), -1
        while (place := data.find(word, place + 1)) >= 0:
            yield offset + place
