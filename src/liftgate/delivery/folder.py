"""The output folder, in which a reader never finds half a file or a stale pass."""

import contextlib
import json
import os
import secrets
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from liftgate.errors import InputError, RunError, located
from liftgate.reporting.render import render_files
from liftgate.result import Result
from liftgate.schemas.result import FORMAT, Report
from liftgate.text import printable

MESSAGE_FILE = "email.eml"


def write_reports(report: Report, out: Path, templates: Path | None = None) -> dict[str, str]:
    """Replace the folder's reports, and return their text by name."""
    files = render_files(report, templates)
    try:
        with storage_errors(out):
            out.mkdir(parents=True, exist_ok=True)
            # Runs that share the folder take turns, so that its files are all of one run.
            with FileLock(out / ".liftgate.lock"):
                for stale in (
                    out / MESSAGE_FILE,
                    *(draft for name in files for draft in out.glob(f".{name}.*.tmp")),
                ):
                    stale.unlink(missing_ok=True)
                write_atomically({out / name: text for name, text in files.items()})
    except RunError:
        # Better no verdict than an earlier one.
        for name in files:
            with contextlib.suppress(OSError):
                (out / name).unlink()
        raise
    return files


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
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{where} is not a folder. Name one with --out.") from None
    except OSError as error:
        raise RunError(
            f"Cannot write to {where}: {error.strerror}. Fix that, or name another folder with --out."
        ) from None


def read_result(path: Path) -> Result:
    with located(path):
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise InputError(
                    f"it has format {stored['format']}, from a newer liftgate. Upgrade to open it."
                )
            return Result.model_validate(stored)
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}. Name a result.json.") from None
        except (ValidationError, json.JSONDecodeError, UnicodeError, LookupError, TypeError) as error:
            raise InputError(
                "this is not a result.json that liftgate wrote. Name one that is.", str(error)
            ) from None
