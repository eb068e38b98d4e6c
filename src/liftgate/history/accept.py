"""Starting a new reference, after a change that was meant."""

import contextlib
from datetime import datetime

from liftgate.errors import InputError, RunError
from liftgate.history.ledger import add_acceptance
from liftgate.history.model import ModelHistory
from liftgate.history.past import read_past
from liftgate.history.periods import latest_end
from liftgate.history.store import looks_named
from liftgate.history.stored import read_result
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Report
from liftgate.text import printable


def accept(settings: Settings, since: datetime | None) -> datetime:
    """Have the reference start then, or else after the latest period that was judged. Returns its start."""
    if settings.reference:
        raise InputError(
            "The configuration names its own reference. Change that, or remove it and accept again."
        )
    latest = _latest_result(settings)
    history = _history_of(settings, latest)
    past = read_past(history)
    if past.fault:
        raise RunError(past.fault)
    ends = list(filter(None, [latest_end(past.pieces)]))
    # `check` keeps no periods, so only its result says how far it got.
    if latest and latest.monitor and latest.monitor.until and settings.name in (None, latest.name):
        ends.append(latest.monitor.until)
    if not ends:
        raise InputError(
            f"There is nothing to accept: no period of this model has been judged in {printable(str(settings.out))}. "
            "Give the --config, or the --out and --name, of the run that alarmed."
        )
    if since and since > max(ends):
        raise InputError(
            "--since is after the latest period that was judged. Leave it out, or give an earlier date."
        )
    add_acceptance(history.ledger, since or max(ends))
    return since or max(ends)


def _latest_result(settings: Settings) -> Report | None:
    with contextlib.suppress(InputError):
        return read_result(settings.out / "result.json")
    return None


def _history_of(settings: Settings, latest: Report | None) -> ModelHistory:
    """With no name, the model is the one that the folder last reported on."""
    given = ModelHistory(settings)
    if settings.name or latest is None:
        return given
    named = ModelHistory(settings.model_copy(update={"name": latest.name}))
    if named.ledger.exists() != given.ledger.exists():
        return named if named.ledger.exists() else given
    return named if looks_named(latest.name, latest.provenance) else given
