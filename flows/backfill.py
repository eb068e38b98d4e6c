"""Judging a range of past dates in one flow run, with one message at the end."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from prefect import flow

from liftgate import runs
from liftgate.errors import InputError, LiftgateError, errors_reworded
from liftgate.flows.server import prefect_api
from liftgate.history.model import ModelHistory
from liftgate.history.trend import compare
from liftgate.reporting.render import render_files
from liftgate.result import Result
from liftgate.schemas.findings import info, warning
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Finding
from liftgate.sources.placeholders import names_date
from liftgate.tasks import outputs
from liftgate.tasks.pipeline import task_runner
from liftgate.text import count, joined

MOST_DATES = 10_000
_MOST_RECOVERIES = 3
_DAY = timedelta(1)


class Backfilled(NamedTuple):
    latest: Result
    """The last result that has a verdict."""
    folder: Path
    """Where its card is."""
    unjudged: int
    """How many dates have none."""
    is_undelivered: bool


def dates_to_judge(
    settings: Settings, first: datetime, last: datetime | None, step: timedelta | None
) -> list[datetime]:
    """By default each day up to today, or each window where that is shorter."""
    now = settings.now().replace(tzinfo=None)
    step = step or min(settings.window, _DAY)
    first, last = first.replace(tzinfo=None), (last or now).replace(tzinfo=None)
    if first > last or last > now:
        raise InputError("--from must come no later than --to, and neither may be in the future.")
    dates = (last - first) // step + 1
    if dates > MOST_DATES:
        raise InputError(
            f"That is {dates:,} dates, and at most {MOST_DATES:,} are judged. Check --from and --step."
        )
    return [first + step * place for place in range(dates)]


def backfill(settings: Settings, dates: list[datetime], say: Callable[[Result], None]) -> Backfilled:
    """Judge and keep each date in turn. `say` is given each one's result."""
    if not _depends_on_date(settings):
        raise InputError(
            "The source names no date, so every date would judge the same rows. Name one, as in "
            "scored/{start}.csv, or judge one long file with `liftgate run --time COLUMN --every day`."
        )

    # The settings may hold secrets, which Prefect would store if they were the flow's parameters.
    @flow(name="backfill", persist_result=False)
    def judge_all() -> Backfilled:
        return _backfill(settings, dates, say)

    with prefect_api():
        return judge_all()


def _backfill(settings: Settings, dates: list[datetime], say: Callable[[Result], None]) -> Backfilled:
    step, verdicts = task_runner(settings, is_scheduled=False), Counter[str]()
    failures: list[tuple[datetime, LiftgateError]] = []
    latest, run, recoveries = None, None, list[Finding]()
    for date in dates:
        dated = settings.model_copy(update={"date": date})
        try:
            result, run = step("date", _judge_and_keep, dated)
            latest = result
            recoveries += [finding for finding in result.findings if finding.code == "recovered"]
            verdicts[result.verdict] += 1
        except LiftgateError as error:
            failures.append((date, error))
            result = runs.error_result(dated, error)
        say(result)
    if latest is None or run is None:
        raise failures[0][1]
    earlier = [finding for finding in recoveries[-_MOST_RECOVERIES:] if finding not in latest.findings]
    latest = latest.with_findings([*earlier, *_on_dates(dates, verdicts, failures)])
    # If the last date has no verdict, an earlier pass must not stand in the folder for it.
    is_last_judged = result.verdict != "error"
    outputs.render(latest if is_last_judged else result, settings)
    folder = settings.out if is_last_judged else run
    outputs.publish(latest)
    try:
        outputs.notify(latest, _for_one_message(settings, latest, verdicts, failures), run)
    except LiftgateError as error:
        logging.getLogger("liftgate.notices").warning("%s", error)
        return Backfilled(latest, folder, len(failures), is_undelivered=True)
    return Backfilled(latest, folder, len(failures), is_undelivered=False)


def _judge_and_keep(settings: Settings) -> tuple[Result, Path]:
    history = ModelHistory(settings)
    with errors_reworded():
        result, periods = runs.judge_source(settings, history, is_kept=True)
    result = compare(result, history)
    return result, runs.keep(result, render_files(result, settings.templates), settings, periods)


def _depends_on_date(settings: Settings) -> bool:
    """A query may lie in a file, and is left to name its dates there."""
    texts = [settings.source, *settings.param.values()]
    return bool(settings.query) or any(names_date(str(text)) for text in texts)


def _on_dates(
    dates: list[datetime], verdicts: Counter[str], failures: list[tuple[datetime, LiftgateError]]
) -> Iterator[Finding]:
    outcomes = joined([f"{size:,} {verdict}" for verdict, size in verdicts.most_common()])
    span = f"{count(len(dates), 'date')}, from {dates[0].date()} to {dates[-1].date()}"
    yield info("backfill", f"This is the latest result of a backfill of {span}: {outcomes}.")
    if failures:
        date, error = failures[0]
        text = f"{count(len(failures), 'date')} could not be judged. The first is {date.date()}: {error}"
        yield warning("dates_not_judged", " ".join(text.splitlines()))


def _for_one_message(
    settings: Settings, latest: Result, verdicts: Counter[str], failures: list[Any]
) -> Settings:
    """The message stands for every date, so it is due if anything went wrong on any of them."""
    is_news = latest.alarm_findings or latest.recoveries or failures or verdicts.keys() != {"pass"}
    return settings.model_copy(update={"notify_on": "always"}) if is_news else settings
