"""Telling people about a run: by mail, and through Apprise."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from email.utils import parseaddr
from pathlib import Path

from liftgate.delivery import history, mail
from liftgate.delivery.folder import MESSAGE_FILE, storage_errors, write_atomically
from liftgate.environment import with_environment
from liftgate.errors import LiftgateError, RunError
from liftgate.reporting.message import compose, plain_text, subject
from liftgate.result import Result
from liftgate.schemas.options import Settings
from liftgate.text import joined, printable

# Left in a run's folder until all have been told, so that the next run makes up for a change that nobody heard of.
_UNSENT = "unsent"
_notices = logging.getLogger("liftgate.notices")


def notify(result: Result, settings: Settings, run: Path | None, secret: Callable[[str], str]) -> None:
    """Send what is due. `run` is this run's folder in the history, and `secret` looks up a password by name."""
    if not (settings.email or settings.notify) or not _is_due(result, settings, run):
        return
    if run:
        write_atomically({run / _UNSENT: ""})
    faults = [*_mail(result, settings, run, secret), *_post(result, settings)]
    if faults:
        raise RunError("\n".join(map(printable, faults)))
    if run:
        with storage_errors(run):
            (run / _UNSENT).unlink()


def _is_due(result: Result, settings: Settings, run: Path | None) -> bool:
    past = result.history
    if settings.notify_on == "always" or past is None or run is None:
        return True
    if settings.notify_on == "failure":
        return result.verdict != "pass" or past.unchanged_since is not None
    before = [folder for folder in history.run_folders(run.parent) if folder.name < run.name][:1]
    last = next(history.read_runs(before), None)
    if last is None or (before[0] / _UNSENT).exists():
        return True
    was_stalled = bool(last.history and last.history.unchanged_since)
    return (last.verdict, was_stalled) != (result.verdict, bool(past.unchanged_since))


def sender_of(settings: Settings) -> str:
    user = settings.smtp.user or ""
    return settings.smtp.sender or (user if "@" in user else "liftgate@localhost")


def _mail(
    result: Result, settings: Settings, run: Path | None, secret: Callable[[str], str]
) -> Iterator[str]:
    if not settings.email:
        return
    smtp, sender = settings.smtp, sender_of(settings)
    templates = None if result.verdict == "error" else settings.templates
    try:
        message = compose(result, sender, settings.email, templates).as_bytes()
    except LiftgateError as error:
        yield f"{error} The mail went with liftgate's own template."
        message = compose(result, sender, settings.email).as_bytes()
    kept = f"The message is in {settings.out / MESSAGE_FILE}."
    try:
        write_atomically(
            {folder / MESSAGE_FILE: message.decode() for folder in (run, settings.out) if folder}
        )
    except RunError as error:
        # A full disk is when the mail matters most.
        kept = str(error)
        yield kept

    addresses = [parseaddr(recipient)[1] for recipient in settings.email]
    try:
        if not smtp.host:
            raise RunError("no server is set. Set LIFTGATE_SMTP_HOST")
        faults = mail.send(message, parseaddr(sender)[1], addresses, smtp, _password(settings, secret))
    except RunError as error:
        faults = dict.fromkeys(addresses, str(error))
    if reached := [address for address in addresses if address not in faults]:
        _notices.info("Mailed to %s.", joined(reached))
    by_fault = defaultdict(list)
    for address, fault in faults.items():
        by_fault[fault].append(address)
    for fault, missed in by_fault.items():
        yield f"Not mailed to {joined(missed)}: {fault}. {kept}"


def _password(settings: Settings, secret: Callable[[str], str]) -> str:
    if not settings.smtp.user:
        return ""
    if password := os.environ.get("LIFTGATE_SMTP_PASSWORD"):
        return password
    if settings.smtp.password_block:
        return secret(settings.smtp.password_block)
    raise RunError(
        "the SMTP user has no password. Set LIFTGATE_SMTP_PASSWORD, or password_block under [smtp]"
    )


def _post(result: Result, settings: Settings) -> Iterator[str]:
    """These URLs are secrets throughout, so they are named by number. Apprise cannot say whether a failed post
    arrived, so none is tried twice."""
    for place, url in enumerate(settings.notify, 1):
        import apprise

        name = f"--notify URL {place}"
        service = apprise.Apprise()
        try:
            is_known = service.add(with_environment(url))
        except LiftgateError as error:
            yield f"Nothing was posted to {name}: {error}"
            continue
        kind = {"pass": "success", "inconclusive": "warning"}.get(result.verdict, "failure")
        if not is_known:
            yield f"Nothing was posted to {name}: Apprise does not understand it. Check it against Apprise's manual."
        elif service.notify(
            plain_text(result), subject(result), apprise.NotifyType(kind), apprise.NotifyFormat.TEXT
        ):
            _notices.info("Posted to %s.", name)
        else:
            yield f"Nothing was posted to {name}: the service refused it or did not answer. Check the URL."
