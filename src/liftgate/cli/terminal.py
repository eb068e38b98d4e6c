"""What the command prints: the verdict, errors, and progress."""

import logging
import shutil
import sys
import textwrap
import time
import traceback
from pathlib import Path

import click

from liftgate.errors import LiftgateError
from liftgate.schemas.result import Report
from liftgate.text import count, percent, printable, redacted

_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow", "error": "red"}
_QUIET_SECONDS = 3


class _Progress(logging.Handler):
    """One line that rewrites itself on a terminal; in a log, a line now and then once the work is long."""

    def __init__(self) -> None:
        super().__init__()
        self.last = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr.isatty():
            click.echo(f"\r\x1b[K{record.getMessage()}…", err=True, nl=False)
        elif time.monotonic() - self.last > _QUIET_SECONDS:
            click.echo(f"{record.getMessage()}…", err=True)
            self.last = time.monotonic()


def show_progress() -> None:
    logger = logging.getLogger("liftgate.progress")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_Progress()], False


def clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)


def _paragraph(text: str, lead: str = "", colour: str | None = None) -> None:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 10_000
    lines = textwrap.wrap(printable(text), max(width - len(lead) - 2, 20), break_on_hyphens=False)
    click.echo(f"  {click.style(lead, fg=colour, bold=True)}" + f"\n  {' ' * len(lead)}".join(lines))


def show_result(report: Report, out: Path) -> None:
    clear_progress()
    badge = click.style(report.verdict.upper(), fg=_COLOURS[report.verdict], bold=True)
    size = ""
    if report.rows and report.positives is not None:
        size = f"({count(report.rows, 'row')}, {percent(report.positives / report.rows)} positive)"
    click.echo(f"{badge}  {click.style(printable(report.name), bold=True)}  {size}")
    _paragraph(report.summary)
    click.echo()
    width = max(len(word) for word in ("note", *(rule.status for rule in report.rules))) + 2
    for rule in report.rules:
        _paragraph(rule.reason, rule.status.ljust(width), _COLOURS[rule.status])
    assumed = [report.decisions.reason] if report.decisions and report.decisions.cutoff is not None else []
    for note in assumed + report.notes:
        _paragraph(note, "note".ljust(width))
    click.echo(f"\n  Card: {printable(str(out / 'card.html'))}")


def show_error(error: LiftgateError, verbose: bool) -> None:
    clear_progress()
    if verbose:
        click.echo(redacted("".join(traceback.format_exception(error.__context__ or error))), err=True)
    lines = [*str(error).splitlines(), *error.sample[:2000].splitlines()]
    click.echo(click.style("Error: ", fg="red", bold=True) + "\n".join(map(printable, lines)), err=True)
