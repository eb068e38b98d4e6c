"""The output folder, in which a reader never finds half a file or a stale pass."""

import contextlib
import os
import re
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from liftgate.delivery.mistakes import HEADER, MISTAKES_FILE, as_csv
from liftgate.errors import InputError, RunError
from liftgate.files import storage_errors, write_atomically
from liftgate.reporting.render import SIGNATURE, render_files
from liftgate.schemas.result import REPORT_FILES, Report
from liftgate.text import printable

MESSAGE_FILE = "email.eml"
# Each file of the folder, and what its two ends hold if liftgate wrote it.
_SIGNATURES = {
    "card.html": [b"model card</title>|" + SIGNATURE.encode()],
    "summary.md": [rb"\A## (PASS|FAIL|INCONCLUSIVE|ERROR): |" + SIGNATURE.encode()],
    "junit.xml": [b'<testsuites name="liftgate"'],
    # In any order of keys, since jq may have been over it.
    "result.json": [
        rb"\A\s*\{",
        rb'"verdict":\s*"(pass|fail|inconclusive|error)"',
        rb'"(provenance|format)":',
    ],
    MISTAKES_FILE: [rb"\A(\xef\xbb\xbf)?" + HEADER.encode()],
    MESSAGE_FILE: [rb"\ASubject:\s+\[liftgate\]"],
}
_SIGNATURE_BYTES = 1 << 16


def write_reports(report: Report, out: Path, templates: Path | None = None) -> dict[str, str]:
    """Replace the folder's reports, and return their text by name. Any mistakes are written too, but not returned."""
    files = render_files(report, templates)
    rows = {} if report.mistakes is None else {MISTAKES_FILE: as_csv(report.mistakes)}
    _refuse_foreign(out, [*REPORT_FILES, *rows])
    try:
        with storage_errors(out):
            out.mkdir(parents=True, exist_ok=True)
            # Runs that share the folder take turns, so that its files are all of one run.
            with FileLock(out / ".liftgate.lock"):
                for stale in (
                    out / MESSAGE_FILE,
                    *([out / MISTAKES_FILE] if MISTAKES_FILE in _own_files(out) else ()),
                    *(draft for name in (*files, MISTAKES_FILE) for draft in out.glob(f".{name}.*.tmp")),
                ):
                    stale.unlink(missing_ok=True)
                write_atomically({out / name: text for name, text in (rows | files).items()})
    except RunError:
        _remove(out / name for name in files)
        raise
    return files


def refuse_overwriting(out: Path, inputs: Iterable[str | Path | None]) -> None:
    reports = {os.path.realpath(out / name) for name in (*REPORT_FILES, *_own_files(out))}
    for path in filter(None, inputs):
        if "\0" not in str(path) and os.path.realpath(path) in reports:
            _remove(
                out / name
                for name in _own_files(out)
                if os.path.realpath(out / name) != os.path.realpath(path)
            )
            raise _in_the_way(Path(path))


def _refuse_foreign(out: Path, names: list[str]) -> None:
    own = _own_files(out)
    if foreign := [name for name in names if name not in own and os.path.isfile(out / name)]:  # noqa: PTH113
        _remove(out / name for name in own)
        raise _in_the_way(out / foreign[0])


def _in_the_way(path: Path) -> InputError:
    return InputError(
        f"A report would replace {printable(str(path))}, which is an input or a file that liftgate did not write. "
        "Move it, or name another folder with --out."
    )


def _own_files(out: Path) -> list[str]:
    return [name for name in (*REPORT_FILES, MISTAKES_FILE) if is_own(out / name, name)]


def is_own(path: Path, kind: str) -> bool:
    """Whether this is a report of that kind, or holds nothing that could be lost."""
    try:
        with path.open("rb") as file:
            start = file.read(_SIGNATURE_BYTES)
            file.seek(max(file.seek(0, os.SEEK_END) - _SIGNATURE_BYTES, 0))
            ends = start + file.read()
    except OSError:
        return False
    return not ends.strip() or all(re.search(signature, ends) for signature in _SIGNATURES[kind])


def _remove(reports: Iterable[Path]) -> None:
    """Better no verdict than an earlier one."""
    for path in list(reports):
        with contextlib.suppress(OSError):
            path.unlink()
