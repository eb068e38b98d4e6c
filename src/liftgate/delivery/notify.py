"""Telling people about a run: by mail, and through Apprise."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from email.utils import parseaddr
from pathlib import Path

from liftgate.config.secrets import with_environment
from liftgate.delivery import mail
from liftgate.delivery.folder import MESSAGE_FILE, is_own
from liftgate.delivery.logins import Secrets, credential
from liftgate.errors import LiftgateError, RunError
from liftgate.files import storage_errors, write_atomically
from liftgate.history.model import ModelHistory
from liftgate.history.store import read_run
from liftgate.reporting.message import addressed, compose, plain_text, subject
from liftgate.reporting.selection import breaches
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Report
from liftgate.text import joined, printable

# Left in a run's folder until all have been told, so that the next run makes up for a change that nobody heard of.
_UNSENT = "unsent"
# An alarm whose fall grows this many times over is news again.
_DEEPENED = 1.5
_notices = logging.getLogger("liftgate.notices")


def notify(result: Report, settings: Settings, run: Path | None, secret: Secrets) -> None:
    """Send what is due. `run` is this run's folder in the history, and `secret` looks up a password by name."""
    if not (settings.email or settings.notify) or not _is_due(result, settings, run):
        return
    if run:
        write_atomically({run / _UNSENT: ""})
    kind = {"pass": "success", "inconclusive": "warning"}.get(result.verdict, "failure")
    kind = "warning" if kind == "success" and breaches(result) else kind
    kind = "failure" if result.alarm_findings else kind
    faults = [
        *_mail(result, settings, run, secret),
        *_post(subject(result), plain_text(result), kind, settings),
    ]
    if faults:
        raise RunError("\n".join(map(printable, faults)))
    if run:
        with storage_errors(run):
            (run / _UNSENT).unlink()


def announce(title: str, text: str, settings: Settings, secret: Secrets) -> list[str]:
    """Send a few words that belong to no run, and return what went wrong."""
    message = addressed(title, sender_of(settings), settings.email)
    message.set_content(text)
    faults = [*_send(message.as_bytes(), settings, secret)] if settings.email else []
    return [*faults, *_post(title, text, "warning", settings)]


def _is_due(result: Report, settings: Settings, run: Path | None) -> bool:
    if settings.notify_on == "always" or result.history is None or run is None:
        return True
    if settings.notify_on == "failure":
        return _news(result) != ("pass", False, set())
    before = [one for one in ModelHistory(settings).earlier_runs if one.folder != run][:1]
    last = read_run(before[0]) if before else None
    if last is None or (before[0].folder / _UNSENT).exists():
        return True
    then, now = _leading_falls(last), _leading_falls(result)
    has_deepened = any(now[subject] > _DEEPENED * then[subject] for subject in now.keys() & then.keys())
    return _news(last) != _news(result) or has_deepened


def _leading_falls(result: Report) -> dict[object, float]:
    alarms = result.monitor.alarms[:3] if result.monitor else []
    return {(one.metric, str(one.slice), one.of_class): abs(one.before - one.after) for one in alarms}


def _news(result: Report) -> tuple[str, bool, set[object]]:
    """The verdict, whether the input has stalled, and which warnings and alarms stand."""
    warnings: set[object] = {(r.metric, r.bound, r.against, r.of_class, r.of_slice) for r in breaches(result)}
    alarms = result.monitor.alarms if result.monitor else []
    places = [(str(alarm.slice), alarm.of_class) for alarm in alarms]
    # In a general fall each slice alarms in its turn, which is news only if it comes to lead.
    is_general = any(alarm.slice is None and alarm.of_class is None for alarm in alarms)
    warnings.update(places[:1] if is_general else places)
    return result.verdict, bool(result.history and result.history.unchanged_since), warnings


def sender_of(settings: Settings) -> str:
    user = settings.smtp.user or ""
    return settings.smtp.sender or (user if "@" in user else "liftgate@localhost")


def _mail(result: Report, settings: Settings, run: Path | None, secret: Secrets) -> Iterator[str]:
    if not settings.email:
        return
    sender = sender_of(settings)
    templates = None if result.verdict == "error" else settings.templates
    try:
        message = compose(result, sender, settings.email, templates).as_bytes()
    except LiftgateError as error:
        yield f"{error} The mail went with liftgate's own template."
        message = compose(result, sender, settings.email).as_bytes()
    copies = [folder / MESSAGE_FILE for folder in (settings.out, run) if folder]
    copies = [path for path in copies if is_own(path, MESSAGE_FILE) or not path.exists()]
    kept = f" The message is in {copies[0]}." if copies else ""
    try:
        write_atomically(dict.fromkeys(copies, message.decode()))
    except RunError as error:
        # A full disk is when the mail matters most.
        kept = ""
        yield str(error)
    yield from (fault + kept for fault in _send(message, settings, secret))


def _send(message: bytes, settings: Settings, secret: Secrets) -> Iterator[str]:
    addresses = [parseaddr(recipient)[1] for recipient in settings.email]
    try:
        if not settings.smtp.host:
            raise RunError("no server is set. Set LIFTGATE_SMTP_HOST")
        sender = parseaddr(sender_of(settings))[1]
        faults = mail.send(message, sender, addresses, settings.smtp, credential(settings.smtp, secret))
    except RunError as error:
        faults = dict.fromkeys(addresses, str(error))
    if reached := [address for address in addresses if address not in faults]:
        _notices.info("Mailed to %s.", joined(reached))
    by_fault = defaultdict(list)
    for address, fault in faults.items():
        by_fault[fault].append(address)
    for fault, missed in by_fault.items():
        yield f"Not mailed to {joined(missed)}: {fault}."


def _post(title: str, text: str, kind: str, settings: Settings) -> Iterator[str]:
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
        if not is_known:
            yield f"Nothing was posted to {name}: Apprise does not understand it. Check it against Apprise's manual."
        elif service.notify(text, title, apprise.NotifyType(kind), apprise.NotifyFormat.TEXT):
            _notices.info("Posted to %s.", name)
        else:
            yield f"Nothing was posted to {name}: the service refused it or did not answer. Check the URL."
