"""Small text files, read whole and written atomically."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

lazy import chardet

from liftgate.errors import InputError, RunError
from liftgate.text import printable

MAX_TEXT_BYTES = 1 << 20
# Windows-1252 is the only code page. A few labels are too little to tell it from the others: offered those too,
# a detector takes "año" for Polish or Russian.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def encoding_of(data: bytes) -> str:
    """The name of the codec that decodes these bytes."""
    encoding = chardet.detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise InputError(
            "it is not text in UTF-8, UTF-16 or Windows-1252, nor a format that liftgate reads. Save it as UTF-8 text."
        )
    return encoding


def read_text(path: Path, what: str) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {what}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_TEXT_BYTES:
        raise InputError(f"{what} is over {MAX_TEXT_BYTES >> 20} MB. Check that this is the right file.")
    # The detector takes a tenth of a second to load, which ASCII can do without.
    return data.decode("ascii" if data.isascii() else encoding_of(data))


def write_atomically(files: dict[Path, str]) -> None:
    """Write all the files in full beside their places, and only then move them in."""
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp") for path in files}
    try:
        for path, draft in drafts.items():
            with storage_errors(path.parent):
                path.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("x", encoding="utf-8", newline="") as file:
                    file.write(files[path])
                    file.flush()
                    os.fsync(file.fileno())
        for path, draft in drafts.items():
            with storage_errors(path.parent):
                draft.replace(path)
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


@contextlib.contextmanager
def storage_errors(folder: Path) -> Iterator[None]:
    where = printable(str(folder))
    try:
        yield
    except FileExistsError, NotADirectoryError:
        raise InputError(f"{where} is not a folder. Name one with --out.") from None
    except OSError as error:
        raise RunError(
            f"Cannot write to {where}: {error.strerror}. Fix that, or name another folder with --out."
        ) from None
