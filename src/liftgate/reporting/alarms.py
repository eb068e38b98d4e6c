"""An alarm in words."""

from datetime import datetime

from liftgate.schemas.result import Alarm, Subject
from liftgate.statistics.monitoring.watched import WATCHED
from liftgate.text import number, quoted, rough_percent

_LONGEST_VALUE = 60


def day(period: str) -> str:
    """A period's name as people write it."""
    start = datetime.fromisoformat(period)
    return f"{start.day} {start:%b %Y}" + (f" at {start:%H:%M}" if ":" in period else "")


def place_of(subject: Subject) -> str:
    """Such as "device = web". Empty for all the rows."""
    if subject.of_class is not None:
        return f"class {quoted(subject.of_class)}"
    return ", ".join(
        f"{column} = {value[:_LONGEST_VALUE]}" for column, value in (subject.slice or {}).items()
    )


def title_of(subject: Subject) -> str:
    return " for ".join(filter(None, [WATCHED[subject.metric].label, place_of(subject)]))


def value_text(metric: str, value: float) -> str:
    return rough_percent(value) if WATCHED[metric].is_share else number(value)


def move_of(alarm: Alarm) -> str:
    """Such as "fell from 65% to 7%"."""
    verb = "fell" if WATCHED[alarm.metric].higher_is_better else "rose"
    return f"{verb} from {value_text(alarm.metric, alarm.before)} to {value_text(alarm.metric, alarm.after)}"


def in_a_sentence(title: str) -> str:
    """A title after other words. An abbreviation keeps its capitals."""
    return title if title[:2].isupper() else title[0].lower() + title[1:]
