"""What a run is compared with: its model's stored periods, its last pass, and any approved predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from liftgate.errors import RunError
from liftgate.history.figures import pieces_of_result
from liftgate.history.ledger import Acceptance, add_runs, read_ledger
from liftgate.history.model import ModelHistory
from liftgate.history.periods import Piece, merged
from liftgate.history.profiles import as_json, profile_of_result
from liftgate.history.store import StoredRun, read_run
from liftgate.schemas.result import Report
from liftgate.schemas.values import span_of_dates

_RECENT_RUNS = 60


@dataclass(frozen=True, repr=False)
class Past:
    pieces: Sequence[Piece] = ()
    acceptances: Sequence[Acceptance] = ()
    approved: Report | None = None
    """The result of the predictions that `reference` names."""
    has_passed: bool = False
    last_pass: Report | None = None
    """None also for one that cannot be opened."""
    first_pass: Report | None = None
    """That since the reference began, unless it is the last too. It stands in where the periods cannot."""
    has_awaited_labels: bool = False
    """Whether a recent run had none, and was estimated from the approved predictions."""
    has_folder: bool = False
    """False for rows in memory, which have no history and no output folder."""
    is_kept: bool = False
    """Whether this run will join the history."""
    fault: str | None = None
    """Why the stored periods could not be read."""
    unrecorded: dict[str, Sequence[Piece]] = field(default_factory=dict)
    """The stored runs that the ledger lacks, such as those of version 0.2. They are among `pieces`."""

    @property
    def has_reference(self) -> bool:
        return self.approved is not None or bool(self.pieces)

    @property
    def classes(self) -> list[str]:
        """Those that the model has been judged on, if they are many."""
        if self.approved is not None:
            return list(self.approved.classes)
        return list(
            dict.fromkeys(one.of_class for piece in self.pieces[-1:] for one in piece.series if one.of_class)
        )

    def accepted_since(self, moment: datetime) -> datetime | None:
        """Where the reference starts for a run that judges up to this moment."""
        return next((one.since for one in reversed(self.acceptances) if one.since <= moment), None)


@dataclass(frozen=True, repr=False)
class NewPeriods:
    own: Sequence[Piece]
    unrecorded: dict[str, Sequence[Piece]]

    def add_to(self, ledger: Path, run: str) -> None:
        add_runs(ledger, {**self.unrecorded, run: self.own})


def read_past(history: ModelHistory, approved: Report | None = None, is_kept: bool = False) -> Past:
    # A run enters the ledger before its folder appears, so the folders are listed first.
    runs = sorted(history.runs, key=lambda run: run.made_at)
    try:
        ledger = read_ledger(history.ledger)
    except RunError as error:
        return Past(approved=approved, has_folder=True, is_kept=is_kept, fault=str(error))
    pieces, unrecorded = ledger.pieces, dict[str, Sequence[Piece]]()
    for run in runs:
        if run.verdict != "error" and run.folder.name not in ledger.runs and (report := read_run(run)):
            unrecorded[run.folder.name] = _pieces_of(report)
            pieces = merged(pieces, unrecorded[run.folder.name])
    accepted = max((one.made.timestamp() for one in ledger.acceptances), default=0)
    is_gated = history.settings.max_drop is not None
    passes = [run for run in history.passes if run.made_at > accepted] if is_gated else []
    dates = span_of_dates(history.settings.reference or "")
    firsts = [run for run in passes[1:] if not dates or run.judged_at.date() >= dates[0]]
    return Past(
        pieces,
        ledger.acceptances,
        approved,
        has_passed=bool(passes),
        last_pass=read_run(passes[0]) if passes else None,
        first_pass=read_run(firsts[-1]) if firsts else None,
        has_awaited_labels=approved is not None and _has_awaited_labels(runs),
        has_folder=True,
        is_kept=is_kept,
        unrecorded=unrecorded,
    )


def _pieces_of(report: Report) -> list[Piece]:
    pieces = pieces_of_result(report) if report.metrics else []
    return [replace(pieces[0], profile=as_json(profile_of_result(report)))] if len(pieces) == 1 else pieces


def _has_awaited_labels(runs: Sequence[StoredRun]) -> bool:
    reports = (read_run(run) for run in reversed(runs[-_RECENT_RUNS:]) if run.verdict == "inconclusive")
    return any(report and report.awaits_labels for report in reports)
