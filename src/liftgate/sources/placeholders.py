"""The run's date and its window, as a source's path or query names them."""

import re
from datetime import date, datetime, time, timedelta
from typing import Any

from liftgate.schemas.options import Settings

_DATED = re.compile(r"(?<!\$)\{(date|start|end|start_time|end_time|day)(?::([^{}]+))?\}")
_DAY = timedelta(days=1)


def run_dates(settings: Settings) -> dict[str, date]:
    """The run's date and the ends of its window, by their placeholders' names.

    A window of whole days ends as the run's day begins, and any other at the last whole hour or minute.
    """
    now, window = settings.now(), settings.window
    if window % _DAY:
        end = now.replace(minute=now.minute if window % timedelta(hours=1) else 0, second=0, microsecond=0)
        # By the clock, an hour's window would be two hours or none when summer time ends or begins.
        start = datetime.fromtimestamp(end.timestamp() - window.total_seconds(), now.tzinfo)
        return {"date": now.date(), "start": start, "end": end, "start_time": start, "end_time": end}
    days = {"start": now.date() - window, "end": now.date()}
    times = {f"{name}_time": datetime.combine(day, time(), now.tzinfo) for name, day in days.items()}
    return {"date": now.date(), **days, **times}


def with_dates(text: str, dates: dict[str, date]) -> str:
    def written(match: re.Match[str]) -> str:
        if match[1] not in dates:
            return match[0]
        return dates[match[1]].strftime(match[2]) if match[2] else dates[match[1]].isoformat()

    return _DATED.sub(written, text)


def dated_paths(path: str, dates: dict[str, date]) -> list[str]:
    """The path with its dates filled in: one for each day of the window, if it names {day}."""
    first, last = dates["start_time"], dates["end_time"] - timedelta(microseconds=1)
    days = map(date.fromordinal, range(first.toordinal(), last.toordinal() + 1))
    return list(dict.fromkeys(with_dates(path, {**dates, "day": day}) for day in days))


def names_window(text: str) -> bool:
    return any(match[1] != "date" for match in _DATED.finditer(text))


def names_date(text: str) -> bool:
    return bool(_DATED.search(text))


def window_of(text: str, dates: dict[str, Any]) -> tuple[datetime, datetime] | None:
    """The window, if the text names its start. A file that is named by that is taken to hold the whole of it."""
    names = {match[1].removesuffix("_time") for match in _DATED.finditer(text)}
    return (dates["start_time"], dates["end_time"]) if names & {"day", "start"} else None


def period_of(text: str, dates: dict[str, Any]) -> tuple[datetime, datetime] | None:
    """The window, if the text names all of it and not just one end."""
    names = {match[1].removesuffix("_time") for match in _DATED.finditer(text)}
    return window_of(text, dates) if names & {"day", "end"} else None
