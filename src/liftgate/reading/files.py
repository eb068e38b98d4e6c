"""Opening a file, whatever its format."""

import csv
import gzip
import hashlib
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import pyarrow as pa

from liftgate.errors import InputError
from liftgate.reading.columnar import open_parquet
from liftgate.reading.columns import Wanted
from liftgate.reading.delimited import open_delimited
from liftgate.reading.table import Table

_DAMAGE = (OSError, EOFError, csv.Error, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowException)


@contextmanager
def open_file(path: Path, wanted: Wanted) -> Iterator[Table]:
    """The file's table. Damage that shows while its rows are read becomes an InputError too."""
    try:
        with path.open("rb") as raw:
            magic = raw.peek(8)
            if magic.startswith(b"PAR1"):
                with pa.OSFile(str(path)) as file:
                    yield open_parquet(file)
            elif magic.startswith(b"\x1f\x8b"):
                with gzip.open(raw) as text:
                    yield open_delimited(cast(IO[bytes], text), wanted)
            else:
                yield open_delimited(raw, wanted)
    except FileNotFoundError:
        raise InputError("there is no such file. Check the path.") from None
    except IsADirectoryError:
        raise InputError("this is a folder. Name a file in it.") from None
    except PermissionError:
        raise InputError("there is no permission to read it. Check its owner and mode.") from None
    except UnicodeError:
        raise InputError("its text changes encoding part of the way through. Save it as UTF-8.") from None
    except _DAMAGE as error:
        raise InputError("the file is damaged or cut off. Export or copy it again.", str(error)) from None


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
