"""Past runs, each a folder under runs/<model>/ that appears whole or not at all."""

import hashlib
import secrets
import shutil
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from liftgate.delivery.folder import read_result, storage_errors, write_atomically
from liftgate.errors import InputError
from liftgate.result import Result
from liftgate.text import slug


def model_folder(out: Path, name: str) -> Path:
    # The hash keeps apart names that differ only in what a folder's name cannot hold.
    suffix = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return out / "runs" / f"{slug(name)[:60]}-{suffix}".lstrip("-")


def run_folders(model: Path, verdict: str = "") -> list[Path]:
    """A model's runs, or those with one verdict, newest first."""
    return sorted(model.glob(f"[0-9]*{verdict}"), key=lambda folder: folder.name, reverse=True)


def read_runs(folders: list[Path]) -> Iterator[Result | None]:
    """Each run's result, read only when it is asked for. None stands for one that cannot be opened."""
    for folder in folders:
        try:
            yield read_result(folder / "result.json")
        except InputError:
            yield None


def record(files: dict[str, str], model: Path, verdict: str) -> Path:
    """Keep a run. Its folder's name is its own, so runs at the same moment need no lock."""
    folder = model / f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{secrets.token_hex(3)}-{verdict}"
    draft = folder.with_name(f".{folder.name}.tmp")
    try:
        write_atomically({draft / name: text for name, text in files.items()})
        with storage_errors(folder):
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
