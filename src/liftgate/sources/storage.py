"""Which files a source names, wherever they are kept."""

import glob
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

lazy import fsspec

from liftgate.addresses import shown
from liftgate.config.secrets import with_environment
from liftgate.errors import AbsentError, InputError, PassingError, RunError, missing_driver
from liftgate.schemas.result import REPORT_FILES
from liftgate.sources.folders import local_parts, refuse_table_formats, remote_parts, require_one_kind

STDIN = "-"
_DRIVERS = {"s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "gcs": "gcsfs", "az": "adlfs", "abfs": "adlfs"}
_DRIVERS |= {"abfss": "adlfs", "http": "aiohttp requests", "https": "aiohttp requests", "sftp": "paramiko"}
_kept: ContextVar[tuple[ExitStack, dict[str, Path]]] = ContextVar("copies of pipes")


@dataclass(frozen=True, repr=False)
class File:
    name: str
    path: str
    storage: Any = None
    """The fsspec file system, for a file that is not on this machine."""
    protocol: str = "file"
    within: str = ""
    """For one of a source's parts, its path from the first folder in which the parts differ."""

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
        """The file's size and time or ETag, which change when it does."""
        with _storage_errors(self.protocol):
            if self.storage:
                self.storage.invalidate_cache(self.path)
                about = self.storage.info(self.path)
                return str([about.get(key) for key in ("size", "ETag", "etag", "mtime")])
            if not Path(self.path).exists():
                raise InputError("a Dask worker cannot see it. Use storage that every worker shares.")
            status = Path(self.path).stat()
            return f"{status.st_size} {status.st_mtime_ns}"


def _on_disk(name: str, path: Path | str) -> File:
    return File(name, str(Path(path).absolute()))


def find_files(source: str, out: Path, stack: ExitStack) -> list[File]:
    """The file, or the parts of the folder or pattern, in order. Reports in `out` are never parts.

    A pipe can be read only once, so its copy is kept until `stack` closes, or until `keeping_pipes` ends.
    """
    if source == STDIN:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("nothing is piped in. Pipe the predictions to the command, or name a file.")
        return [
            _on_disk("standard input", _copy_of_pipe(source, lambda: nullcontext(sys.stdin.buffer), stack))
        ]
    address = with_environment(source)
    if "://" in address:
        return _remote_files(source, address)
    try:
        return _local_files(source, Path(address).expanduser(), out, stack)
    except PermissionError:
        raise InputError("there is no permission to read it. Check its owner and mode.") from None
    except OSError, RuntimeError:
        raise InputError("this is not a path. Check it.") from None


@contextmanager
def keeping_pipes() -> Iterator[None]:
    """Keep what is read from pipes, so that a run which has to ask a question can read its source again."""
    with ExitStack() as stack:
        token = _kept.set((stack, {}))
        try:
            yield
        finally:
            _kept.reset(token)


def _copy_of_pipe(
    source: str, opener: Callable[[], AbstractContextManager[IO[bytes]]], stack: ExitStack
) -> Path:
    stack, copies = _kept.get((stack, {}))
    if source not in copies:
        copies[source] = stack.enter_context(_copied(opener))
    return copies[source]


def _local_files(source: str, path: Path, out: Path, stack: ExitStack) -> list[File]:
    if path.is_file():
        refuse_table_formats([path.resolve().as_posix()])
        return [_on_disk(shown(source), path)]
    if path.exists() and not path.is_dir():
        return [_on_disk(shown(source), _copy_of_pipe(source, lambda: path.open("rb"), stack))]
    if not path.exists() and not glob.has_magic(str(path)):
        raise AbsentError("there is no such file. Check the path.")
    resolved = {name: Path(name).resolve() for name in local_parts(path)}
    refuse_table_formats(whole.as_posix() for whole in resolved.values())
    files = [name for name, whole in resolved.items() if not _is_report(whole, out.resolve())]
    return [_as_part(_on_disk(shown(source), name), name, files) for name in require_one_kind(files)]


def _remote_files(source: str, address: str) -> list[File]:
    protocol = address.partition("://")[0].rpartition("::")[2].lower()
    with _storage_errors(protocol):
        storage, path = _filesystem(address)
        if protocol.startswith("http"):
            return [File(shown(source), path, storage, protocol)]
        is_one = storage.isfile(path)
        files = [path] if is_one else remote_parts(storage, path)
        refuse_table_formats(files, partial(_find_if_allowed, storage))
    found = [File(shown(source), name, storage, protocol) for name in require_one_kind(files)]
    return found if is_one else [_as_part(file, file.path, files) for file in found]


def _find_if_allowed(storage: Any, pattern: str) -> list[str]:
    """The pattern's matches, if any may be listed. Credentials often reach only one prefix of a bucket."""
    try:
        return list(storage.glob(pattern))
    except OSError:
        return []


def _filesystem(address: str) -> tuple[Any, str]:
    try:
        # A cached listing would hide parts that arrived since an earlier run in this process.
        storage, path = fsspec.url_to_fs(address, skip_instance_cache=True)
    except ValueError:
        raise InputError("this kind of URL is not known. For a database, give a --query too.") from None
    return storage, path


def _is_report(path: Path, out: Path) -> bool:
    is_ledger = path.parent == out / "monitor" and path.suffix.startswith(".sqlite")
    return (
        is_ledger or path.is_relative_to(out / "runs") or (path.parent == out and path.name in REPORT_FILES)
    )


def _as_part(file: File, name: str, files: list[str]) -> File:
    """The file, named under its source from the first folder in which the parts differ."""
    shared = next(p for p in PurePosixPath(files[0]).parents if PurePosixPath(files[-1]).is_relative_to(p))
    within = PurePosixPath(name).relative_to(shared).as_posix()
    return replace(file, name=f"{file.name} ({within})", within=within)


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
        raise AbsentError("there is no such file. Check the path.") from None
    except PermissionError:
        raise InputError("there is no permission to read it. Check the credentials.") from None
    except Exception as error:  # Each driver has errors of its own, with no common base.
        raise _unreachable(error) from None


def _unreachable(error: BaseException) -> RunError:
    status = getattr(error, "status", None)
    cause = f"status {status}" if isinstance(status, int) else type(error).__name__
    is_refusal = isinstance(status, int) and status < 500 and status not in (408, 429)
    kind = RunError if is_refusal or "Credentials" in cause else PassingError
    return kind(f"the storage cannot be read ({cause}). Check its address and the credentials.", str(error))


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
