"""What the command prints: the verdict, errors, and progress."""

import logging
import os
import shutil
import sys
import textwrap
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import click

from liftgate.addresses import without_secrets
from liftgate.cli.advice import command_with
from liftgate.delivery.mistakes import MISTAKES_FILE
from liftgate.errors import LiftgateError
from liftgate.reporting.asides import about_monitor, about_rivals, about_source
from liftgate.reporting.selection import shown_rules, status_word
from liftgate.schemas.result import Report
from liftgate.text import count, moment, percent, printable

COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow", "error": "red"}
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


class _Notices(logging.Handler):
    """What became of mail and history, held back so that it follows the verdict."""

    held: ClassVar[list[logging.LogRecord]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.held.append(record)


@contextmanager
def reader_may_leave() -> Iterator[None]:
    """Output that is piped to `head` must not turn a verdict into a crash."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@reader_may_leave()
def show_notices() -> None:
    while _Notices.held:
        record = _Notices.held.pop(0)
        for line in record.getMessage().splitlines():
            is_fault = record.levelno > logging.INFO
            click.secho(f"  {printable(line)}", err=is_fault, fg="red" if is_fault else None)


def show_progress() -> None:
    for name, handler in (("progress", _Progress()), ("notices", _Notices())):
        logger = logging.getLogger(f"liftgate.{name}")
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [handler], False


def clear_progress() -> None:
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)


def _paragraph(text: str, lead: str = "", colour: str | None = None, indent: str = "  ") -> None:
    width = min(shutil.get_terminal_size().columns, 100) if sys.stdout.isatty() else 10_000
    lines = textwrap.wrap(printable(text), max(width - len(lead) - 2, 20), break_on_hyphens=False)
    click.echo(
        f"{indent}{click.style(lead, fg=colour, bold=True)}" + f"\n{indent}{' ' * len(lead)}".join(lines)
    )


@reader_may_leave()
def show_result(report: Report, out: Path) -> None:
    clear_progress()
    for finding in report.alarm_findings:
        _paragraph(str(finding), "ALARM  ", "red", indent="")
    if report.alarm_findings:
        click.echo()
    badge = click.style(report.verdict.upper(), fg=COLOURS[report.verdict], bold=True)
    size = ""
    if report.rows and report.classes:
        size = f"({count(report.rows, 'row')}, {len(report.classes):,} classes)"
    elif report.rows and report.positives is not None:
        size = f"({count(report.rows, 'row')}, {percent(report.positives / report.rows)} positive)"
    elif report.rows:
        size = f"({count(report.rows, 'row')}, no labels yet)"
    click.echo(f"{badge}  {click.style(printable(report.name), bold=True)}  {size}")
    for sentence in (*report.recoveries, report.summary):
        _paragraph(sentence)
    click.echo()
    rules, more = shown_rules(report)
    width = max(len(word) for word in ("note", *map(status_word, rules))) + 2
    for rule in rules:
        _paragraph(rule.reason, status_word(rule).ljust(width), COLOURS.get(status_word(rule), "yellow"))
    context = [report.decisions.reason] if report.decisions and report.decisions.cutoff is not None else []
    if (past := report.history) and past.earlier_runs:
        context.append(past.change)
        if past.unchanged_since:
            context.append(
                f"The input has not changed since {moment(past.unchanged_since)}. Has its feed stalled?"
            )
    for note in filter(
        None,
        [
            more,
            *context,
            *about_monitor(report),
            *report.remarks,
            *about_source(report),
            *about_rivals(report),
        ],
    ):
        _paragraph(note, "note".ljust(width))
    click.echo(f"\n  Card: {printable(str(out / 'card.html'))}")
    if report.mistakes is not None and (out / MISTAKES_FILE).exists():
        click.echo(f"  Mistakes: {printable(str(out / MISTAKES_FILE))}")


def show_error(error: LiftgateError, verbose: bool) -> None:
    clear_progress()
    if verbose:
        click.echo(without_secrets("".join(traceback.format_exception(error.__context__ or error))), err=True)
    lines = error.in_full.splitlines()
    click.echo(click.style("Error: ", fg="red", bold=True) + "\n".join(map(printable, lines)), err=True)
    if error.reading and error.answer:
        click.echo(
            f"If that is right, run:\n  {printable(command_with(sys.argv[1:], error.answer))}", err=True
        )
