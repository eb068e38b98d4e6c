"""The output folder, in which a reader never finds half a file or a stale pass."""

import contextlib
import json
import os
import secrets
from pathlib import Path

from pydantic import ValidationError

from liftgate.errors import InputError, RunError, located
from liftgate.reporting.render import render_files
from liftgate.result import Result
from liftgate.schemas.result import FORMAT, Report
from liftgate.text import printable


def write_reports(report: Report, out: Path) -> None:
    files = {out / name: text for name, text in render_files(report).items()}
    try:
        write_atomically(files)
    except RunError:
        # Better no verdict than an earlier one.
        for path in files:
            with contextlib.suppress(OSError):
                path.unlink()
        raise


def write_atomically(files: dict[Path, str]) -> None:
    """Write all the files in full beside their places, and only then move them in."""
    drafts = {path: path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp") for path in files}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("x", encoding="utf-8", newline="") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except (FileExistsError, NotADirectoryError):
        raise InputError(f"{printable(str(path.parent))} is not a folder. Name one with --out.") from None
    except OSError as error:
        raise RunError(
            f"Cannot write {printable(str(path))}: {error.strerror}. Fix the folder, or name another with --out."
        ) from None
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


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
