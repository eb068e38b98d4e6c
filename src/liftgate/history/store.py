"""Past runs, each a folder under runs/<model>/ that appears whole or not at all."""

import contextlib
import hashlib
import re
import secrets
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from liftgate.errors import InputError
from liftgate.files import storage_errors, write_atomically
from liftgate.history.stored import read_result
from liftgate.schemas.result import Provenance, Report
from liftgate.text import slug

_STAMP = "%Y%m%dT%H%M%S.%fZ"
# The time judged, a serial number that starts with the microsecond of the run, and the verdict.
_FOLDER = re.compile(r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]+u?-[a-z]+")
_SERIAL_DIGITS = 13
# Ends the serial number of a run whose name was taken from its source.
_UNNAMED = "u"


@dataclass(frozen=True, order=True)
class StoredRun:
    judged_at: datetime
    made_at: float
    """Puts in order the runs that judge the same time."""
    folder: Path
    verdict: str


class _Heading(BaseModel):
    name: str
    provenance: Provenance


def model_folder(out: Path, name: str) -> Path:
    # The hash keeps apart names that differ only in what a folder's name cannot hold.
    suffix = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return out / "runs" / f"{slug(name)[:60]}-{suffix}".lstrip("-")


def runs_in(models: Iterable[Path]) -> list[StoredRun]:
    """The runs in these models' folders, from the latest time judged back."""
    folders = (folder for model in models for folder in model.glob("[0-9]*"))
    return sorted((_stored_run(folder) for folder in folders if _FOLDER.fullmatch(folder.name)), reverse=True)


def _stored_run(folder: Path) -> StoredRun:
    stamp, serial, verdict = folder.name.split("-")
    named_time = datetime.fromisoformat(stamp)
    if len(serial) >= _SERIAL_DIGITS:
        return StoredRun(named_time, int(serial[:_SERIAL_DIGITS], 16) / 1e6, folder, verdict)
    # Version 0.2 named a run by when it was made, so only its result says what time it judged.
    judged_at = named_time
    with contextlib.suppress(OSError, ValueError):
        provenance = _heading(folder).provenance
        judged_at = named_time if provenance.judged_at == provenance.time else provenance.judged_at
    return StoredRun(judged_at, named_time.timestamp(), folder, verdict)


def _heading(run: Path) -> _Heading:
    return _Heading.model_validate_json((run / "result.json").read_bytes())


def unnamed_models(out: Path) -> list[Path]:
    """The folders of runs that were given no name. They are all one model's, whatever their files were called."""
    return [model for model in sorted(out.glob("runs/*/")) if not _was_named(model)]


def _was_named(model: Path) -> bool:
    if any(model.glob(f"[0-9]*{_UNNAMED}-*")):
        return False
    # Version 0.2 left no mark.
    for run in model.glob(f"[0-9]*Z-{'?' * 6}-[pfi]*"):
        with contextlib.suppress(OSError, ValueError):
            heading = _heading(run)
            return looks_named(heading.name, heading.provenance)
    return True


def looks_named(name: str, provenance: Provenance) -> bool:
    """A name that liftgate chose itself is a part of the source's."""
    return name not in f"{provenance.source} model -"


def _precise_time(report: Report) -> datetime:
    """A result's own time is in whole seconds, which would not put quick runs in order."""
    provenance = report.provenance
    return datetime.now(UTC) if provenance.judged_at == provenance.time else provenance.judged_at


def read_run(run: StoredRun) -> Report | None:
    """None for a result that cannot be opened."""
    try:
        return read_result(run.folder / "result.json")
    except InputError:
        return None


def new_run_folder(out: Path, report: Report, is_named: bool) -> Path:
    """A name that no other run has, so that runs at the same moment need no lock."""
    serial = (
        f"{time.time_ns() // 1000:0{_SERIAL_DIGITS}x}{secrets.token_hex(2)}{'' if is_named else _UNNAMED}"
    )
    return model_folder(out, report.name) / f"{_precise_time(report):{_STAMP}}-{serial}-{report.verdict}"


def record(files: dict[str, str], folder: Path) -> None:
    """Keep a run's reports in its new folder."""
    draft = folder.with_name(f".{folder.name}.tmp")
    try:
        write_atomically({draft / name: text for name, text in files.items()})
        with storage_errors(folder):
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
