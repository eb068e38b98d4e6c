"""Which files a source names, wherever they are kept."""

import glob
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from liftgate.environment import with_environment
from liftgate.errors import InputError, RunError, missing_driver
from liftgate.text import listing, redacted

STDIN = "-"
_OWN_FILES = ("card.html", "summary.md", "junit.xml", "result.json", "email.eml")
_DRIVERS = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}
_DRIVERS |= {"abfss": "adlfs", "http": "aiohttp requests", "https": "aiohttp requests", "sftp": "paramiko"}
# Folders that mean the files beside them are not, or not yet, the table.
_NOT_PLAIN = {
    "_delta_log": "it is a Delta table, whose folder also keeps deleted rows. Export its current version.",
    "_temporary": "it holds _temporary, so the job that writes it has not finished. Wait, or remove that folder.",
}


@dataclass(frozen=True, repr=False)
class File:
    name: str
    path: str
    storage: Any = None
    """The fsspec file system, for a file that is not on this machine."""
    protocol: str = "file"

    @contextmanager
    def local(self) -> Iterator[Path]:
        """A path on this machine from which the file can be read more than once."""

        def download(to: Path) -> None:
            with _storage_errors(self.protocol):
                self.storage.get_file(self.path, str(to))

        with _temporary(download) if self.storage else nullcontext(Path(self.path)) as path:
            yield path

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """The file where it is, for reading a part of it."""
        with (
            _storage_errors(self.protocol),
            (self.storage.open if self.storage else open)(self.path, "rb") as stream,
        ):
            yield stream

    def version(self) -> str:
        """Something that changes when the file does."""
        with _storage_errors(self.protocol):
            if self.storage:
                self.storage.invalidate_cache(self.path)
                about = self.storage.info(self.path)
                return str([about.get(key) for key in ("size", "ETag", "etag", "mtime")])
            if not Path(self.path).exists():
                raise InputError(
                    f"a Dask worker cannot see {self.path}. Use storage that every worker shares."
                )
            status = Path(self.path).stat()
            return f"{status.st_size} {status.st_mtime_ns}"


def _on_disk(name: str, path: Path | str) -> File:
    return File(name, str(Path(path).absolute()))


def find_files(source: str, out: Path, stack: ExitStack) -> list[File]:
    """The file, or the parts of the folder or pattern, in order. Reports in `out` are never parts.

    A pipe can be read only once, so its copy is kept until `stack` closes.
    """
    if source == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("nothing is piped in. Pipe the predictions to the command, or name a file.")
        return [
            _on_disk("standard input", stack.enter_context(_copied(lambda: nullcontext(sys.stdin.buffer))))
        ]
    address = with_environment(source)
    if "://" in address:
        return _remote_files(source, address)
    path = Path(address).expanduser()
    if path.is_file():
        return [_on_disk(source, path)]
    if path.exists() and not path.is_dir():
        return [_on_disk(source, stack.enter_context(_copied(lambda: path.open("rb"))))]
    if not path.exists() and not glob.has_magic(address):
        raise InputError("there is no such file. Check the path.")
    # The standard library, unlike fsspec, follows links to folders as the shell does.
    pattern = glob.escape(str(path)) if path.is_dir() else str(path)
    matches = partial(glob.glob, recursive=True, include_hidden=True)
    found = {
        Path(name).as_posix()
        for name in matches(pattern) + matches(f"{pattern}/**")
        if not Path(name).is_dir()
    }
    files = _data_files(found, path.as_posix(), is_pattern=not path.is_dir())
    files = [name for name in files if not _is_report(Path(name).resolve(), out.resolve())]
    return [_on_disk(_shown(source, name, files), name) for name in _one_kind(files)]


def _remote_files(source: str, address: str) -> list[File]:
    protocol = address.partition("://")[0].rpartition("::")[2].lower()
    with _storage_errors(protocol):
        storage, path = _filesystem(address)
        is_one = protocol.startswith("http") or storage.isfile(path)
        files = [path] if is_one else _one_kind(_remote_parts(storage, path))
    return [
        File(redacted(source) if is_one else _shown(source, name, files), name, storage, protocol)
        for name in files
    ]


def _filesystem(address: str) -> tuple[Any, str]:
    import fsspec

    try:
        # A cached listing would hide parts that arrived since an earlier run in this process.
        storage, path = fsspec.url_to_fs(address, skip_instance_cache=True)
    except ValueError:
        raise InputError("this kind of URL is not known. For a database, give a --query too.") from None
    return storage, path


def _is_report(path: Path, out: Path) -> bool:
    return path.is_relative_to(out / "runs") or (path.parent == out and path.name in _OWN_FILES)


def _remote_parts(storage: Any, path: str) -> list[str]:
    is_pattern = glob.has_magic(path) and not storage.isdir(path)
    tops = storage.glob(path, detail=True) if is_pattern else {path: {"type": "directory"}}
    found: set[str] = set()
    for top, about in tops.items():
        found.update(storage.find(top) if about["type"] == "directory" else [top])
    return _data_files(found, path, is_pattern)


def _data_files(found: set[str], path: str, is_pattern: bool) -> list[str]:
    root = path[: min(map(f"{path}*?[".index, "*?["))].rpartition("/")[0] if is_pattern else path
    files = []
    for name in sorted(found):
        steps = name.removeprefix(f"{root.rstrip('/')}/").split("/")
        for marker in _NOT_PLAIN.keys() & set(steps):
            raise InputError(_NOT_PLAIN[marker])
        # Spark's _SUCCESS and .crc files, and Excel's locks. A folder such as _day=3 is a partition.
        if not name.endswith("/") and not any(s.startswith((".", "_", "~$")) and "=" not in s for s in steps):
            files.append(name)
    return files


def _one_kind(files: list[str]) -> list[str]:
    if not files:
        raise InputError("there is no such file, and no file under that name. Check the path.")
    kinds = sorted({PurePosixPath(name).suffix.lower() for name in files})
    if len(kinds) > 1:
        # They could be the same rows twice, or no predictions at all.
        raise InputError(
            f"its files end in {listing(kinds)}. Pick one kind with a pattern, such as '*{kinds[-1]}'."
        )
    return files


def _shown(source: str, name: str, files: list[str]) -> str:
    """A part's name under its source's, from the first folder in which the parts differ."""
    shared = next(p for p in PurePosixPath(files[0]).parents if PurePosixPath(files[-1]).is_relative_to(p))
    return f"{redacted(source)} ({PurePosixPath(name).relative_to(shared)})"


@contextmanager
def _storage_errors(protocol: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        raise missing_driver(f"a {protocol}:// URL", _DRIVERS.get(protocol), error) from None
    except FileNotFoundError as error:
        if isinstance(error.__cause__, OSError):
            raise _unreachable(error.__cause__) from None
        raise InputError("there is no such file. Check the path.") from None
    except PermissionError:
        raise InputError("there is no permission to read it. Check the credentials.") from None
    except Exception as error:  # Each driver has errors of its own, with no common base.
        raise _unreachable(error) from None


def _unreachable(error: BaseException) -> RunError:
    message = f"the storage cannot be read ({type(error).__name__}). Check its address and the credentials."
    return RunError(message, str(error))


@contextmanager
def _temporary(fill: Callable[[Path], None]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="liftgate-") as folder:
        fill(Path(folder, "part"))
        yield Path(folder, "part")


def _copied(opener: Callable[[], AbstractContextManager[IO[bytes]]]) -> AbstractContextManager[Path]:
    def fill(path: Path) -> None:
        with opener() as stream, path.open("wb") as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)

    return _temporary(fill)
