"""Opening a file by what it holds, whatever its name says."""

import csv
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from liftgate.errors import InputError
from liftgate.reading.blocks import utf8_chunks
from liftgate.reading.columnar import open_feather, open_parquet
from liftgate.reading.columns import Wanted
from liftgate.reading.delimited import open_delimited
from liftgate.reading.records import open_json
from liftgate.reading.table import Table
from liftgate.reading.workbook import open_workbook
from liftgate.text import listing

_DAMAGE = (OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)
_CODECS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\x28\xb5\x2f\xfd": "zstd"}
_JSON_LINES = {".jsonl", ".ndjson"}
_WORKBOOK_MEMBERS = {"[Content_Types].xml", "content.xml"}


@contextmanager
def open_file(path: Path, name: str, wanted: Wanted, sheet: str | None) -> Iterator[Table]:
    """The file's table. Damage that shows while its rows are read becomes an InputError too."""
    try:
        with ExitStack() as stack:
            yield _open(stack, path, name, wanted, sheet)
    except PermissionError:
        raise InputError("there is no permission to read it. Check its owner and mode.") from None
    except UnicodeError:
        raise InputError(
            "its text is cut off, or changes encoding part of the way. Save it as UTF-8."
        ) from None
    except _DAMAGE as error:
        raise InputError("the file is damaged or cut off. Export or copy it again.", str(error)) from None


def _open(stack: ExitStack, path: Path, name: str, wanted: Wanted, sheet: str | None) -> Table:
    raw = stack.enter_context(path.open("rb"))
    magic = raw.peek(8)
    stream: IO[bytes] = raw
    if magic.startswith(b"SQLite f"):
        raise InputError("it is a SQLite database. Give it as sqlite:///PATH, with a --query.")
    if magic.startswith(b"PAR1"):
        return open_parquet(stack.enter_context(pa.OSFile(str(path))))
    if magic.startswith((b"ARROW1", b"\xff\xff\xff\xff")):
        return open_feather(
            stack.enter_context(pa.OSFile(str(path))), is_stream=not magic.startswith(b"ARROW1")
        )
    if magic.startswith(b"\xd0\xcf\x11\xe0"):
        return open_workbook(path, wanted, sheet)
    if magic.startswith(b"PK\x03\x04"):
        archive = stack.enter_context(zipfile.ZipFile(raw))
        if _WORKBOOK_MEMBERS & set(archive.namelist()):
            return open_workbook(path, wanted, sheet)
        member = _only_member(archive)
        name, stream = member.filename, stack.enter_context(archive.open(member))
    elif magic.startswith(b"\xfd7zXZ"):
        stream = cast(IO[bytes], lzma.LZMAFile(raw))  # noqa: SIM115 - closing `raw` is enough
    elif codec := next((codec for start, codec in _CODECS.items() if magic.startswith(start)), None):
        stream = stack.enter_context(pa.input_stream(str(path), compression=codec))

    chunks = utf8_chunks(stream)
    first = next(chunks, b"")
    chunks, endings = chain([first], chunks), set(Path(name.lower().rstrip(")")).suffixes)
    looks_like_json = first[:4096].lstrip()[:1] in (b"{", b"[") and not endings & {".csv", ".tsv"}
    if first[:4096].strip() and (looks_like_json or endings & {".json", *_JSON_LINES}):
        return open_json(chunks, bool(endings & _JSON_LINES), wanted)
    return open_delimited(chunks, wanted)


def _only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = [m for m in archive.infolist() if not m.is_dir() and not m.filename.startswith("__MACOSX/")]
    if len(members) != 1:
        raise InputError(
            f"the archive holds {listing(m.filename for m in members)}. Unpack it, and name what to read."
        )
    if members[0].flag_bits & 1:
        raise InputError("the archive has a password. Unpack it first.")
    return members[0]


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
