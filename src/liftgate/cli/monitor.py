"""`liftgate backfill` and `liftgate accept`."""

import logging
import signal
from typing import Any

import click

from liftgate import runs
from liftgate.cli import terminal
from liftgate.config.loading import load_settings
from liftgate.config.parsing import parse
from liftgate.errors import errors_reworded
from liftgate.result import Result
from liftgate.schemas.options import Dates
from liftgate.text import printable
lazy from liftgate.flows.backfill import Backfilled, backfill, dates_to_judge
lazy from liftgate.history.accept import accept


def run_backfill(config: str | None, given: dict[str, Any], dates: dict[str, str | None]) -> Backfilled:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = runs.begin(config, given)
    logging.getLogger("liftgate.progress").info("Loading Prefect")
    with runs.errors_written(settings):
        wanted = parse(Dates, dates)
        assert wanted.first
        return backfill(
            settings, dates_to_judge(settings, wanted.first, wanted.last, wanted.step), _show_date
        )


@terminal.reader_may_leave()
def _show_date(result: Result) -> None:
    terminal.clear_progress()
    date = result.provenance.options["date"].replace("T", " ").removesuffix(" 00:00:00")
    remark = result.summary.splitlines()[0] if result.verdict == "error" else ""
    if result.monitor and result.monitor.headline:
        remark = f"ALARM: {result.monitor.headline}"
    verdict = click.style(result.verdict, fg=terminal.COLOURS[result.verdict])
    click.echo(f"{date}  {verdict}  {printable(remark)}".rstrip())


def run_accept(config: str | None, given: dict[str, Any], since: str | None) -> None:
    wanted = parse(Dates, {"since": since}).since
    with errors_reworded():
        start = accept(load_settings(config, given), wanted and wanted.replace(tzinfo=None))
    when = start.isoformat(" ", "minutes").removesuffix(" 00:00")
    click.echo(
        f"The new reference is the first 30 periods from {when}. Earlier alarms and passes no longer count."
    )
    if not since:
        click.echo("If the change began earlier, accept it with --since DATE, and watching resumes sooner.")
