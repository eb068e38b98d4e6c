"""The kinds of value that options take, each read from text or from Python alike."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime, time, timedelta
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer

from liftgate.addresses import shown_if_url

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _class_name(value: object) -> object:
    """Classes are compared as text, whether they were given as 1, True or "churn"."""
    return value if isinstance(value, list | tuple | set | dict) else str(value)


def _amount(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return f"{value[:-1].strip()}e-2" if isinstance(value, str) and value.endswith("%") else value


def _path_text(value: object) -> object:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("it should be a path or a URL. To judge a table in memory, use liftgate.evaluate")
    return os.fspath(value)


def _duration(value: object) -> timedelta:
    if match := re.fullmatch(
        r"(\d{1,5}) ?(s|m|h|d|w)(?:(?:econd|ec|inute|in|our|ay|eek)s?)?", str(value).strip().lower()
    ):
        value = timedelta(**{_UNITS[match[2]]: int(match[1])})
    if not isinstance(value, timedelta) or not timedelta(0) < value <= timedelta(days=36_500):
        raise ValueError("it should be a length of time, such as 30m, 12h, 7d or 2w")
    return value


def duration_text(span: timedelta) -> str:
    unit = next((unit for unit in "dhm" if not span % timedelta(**{_UNITS[unit]: 1})), "s")
    return f"{span / timedelta(**{_UNITS[unit]: 1}):g}{unit}"


def _moment(value: object) -> datetime:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    try:
        return datetime.fromisoformat(str(value))
    except ValueError:
        raise ValueError("it should be a date such as 2027-01-31, with a time if you like") from None


def span_of_dates(text: str) -> tuple[date, date] | None:
    """The first and last day of a span such as 2027-01-01..2027-01-31. None for text that may be a path."""
    day = r"(\d{4}-\d\d-\d\d)"
    if match := re.fullmatch(rf"\s*{day}\s*(?:\.\.|/|:|,|to)\s*{day}\s*", text):
        first, last = (_moment(end).date() for end in match.groups())
        if first > last:
            raise ValueError("it should give the earlier date first")
        return first, last
    return None


def _reference(value: object) -> object:
    if isinstance(value, list | tuple) and len(value) == 2:
        value = "..".join(str(_moment(end).date()) for end in value)
    text = os.fspath(value) if isinstance(value, str | os.PathLike) else ""
    # Digits and separators alone were meant as dates.
    if not span_of_dates(text) and re.fullmatch(r"[\d\s.-]*", text):
        raise ValueError("it should be two dates, such as 2027-01-01..2027-01-31, or a file of predictions")
    return text


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise ValueError("it should be a time zone such as UTC or Europe/Paris") from None
    return name


def _pairs(value: object) -> object:
    value = _listed(value)
    if not isinstance(value, list | tuple):
        return value
    if not all("=" in str(pair) for pair in value):
        raise ValueError("it should be NAME=VALUE")
    return dict(str(pair).split("=", 1) for pair in value)


def _period(value: object) -> object:
    text = str(value).lower().removeprefix("1")
    names = ("hour", "day", "week", "month", "quarter", "year")
    return (
        "day"
        if text == "daily"
        else next((name for name in names if text in (name[0], name, f"{name}ly")), value)
    )


def _edges(value: object) -> object:
    return ([] if value == "none" else value.split(",")) if isinstance(value, str) else value


def _cells(value: object) -> object:
    cells = _pairs(value.replace(" ", "").split(",")) if isinstance(value, str) and "=" in value else value
    if not isinstance(cells, dict) or cells.keys() != {"tp", "fn", "fp", "tn"}:
        raise ValueError(
            "it should name each of tp, fn, fp and tn, since tools lay the matrix out differently"
        )
    return cells


def _commas(value: object) -> object:
    """A list, from one text with commas in it or from several texts."""
    values = [value] if isinstance(value, str) else value
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        return values
    texts = list(map(str, values))
    return [text.strip() for text in texts[0].split(",")] if len(texts) == 1 else texts


def _codes(value: object) -> object:
    """Names in the order of their codes, which count from 0, or CODE=NAME pairs. <=50K is a name."""
    names = _commas(value)
    if isinstance(names, Mapping):
        codes = {str(code): str(name) for code, name in names.items()}
    elif not isinstance(names, list):
        return names
    elif all(re.match(r"[^<>=]+=", name) for name in names):
        codes = dict(name.split("=", 1) for name in names)
    else:
        codes = {str(code): name for code, name in enumerate(names)}
    if len(set(codes.values())) < max(len(names), 2):
        raise ValueError("it should name two or more classes, each once, such as cold,mild,hot")
    return codes


def _read_by(function: Callable[[object], object], written_as: Any) -> BeforeValidator:
    """`written_as` is what the JSON Schema allows."""
    return BeforeValidator(function, json_schema_input_type=written_as)


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


_Scalar = str | bool | float

OneOrMore = _read_by(_listed, str | list[_Scalar])
ClassName = Annotated[str, _read_by(_class_name, _Scalar)]
Title = Annotated[str, AfterValidator(shown_if_url)]
Amount = Annotated[float, BeforeValidator(_amount)]
Location = Annotated[str, BeforeValidator(_path_text)]
ReferenceText = Annotated[str, _read_by(_reference, str | list[str])]
Duration = Annotated[
    timedelta,
    _read_by(_duration, Annotated[str, Field(pattern=r"^\s*\d+ ?[a-zA-Z]+\s*$")]),
    PlainSerializer(duration_text, when_used="json"),
]
Moment = Annotated[datetime, _read_by(_moment, str)]
Zone = Annotated[str, AfterValidator(_zone)]
Parameters = Annotated[
    dict[str, str | bool | int | float | datetime | date],
    _read_by(_pairs, dict[str, _Scalar] | list[str] | str),
]
Period = Annotated[Literal["hour", "day", "week", "month", "quarter", "year"], _read_by(_period, str)]
Edges = Annotated[
    dict[str, Annotated[list[float], BeforeValidator(_edges)]],
    _read_by(_pairs, dict[str, list[float] | str] | list[str] | str),
]
Grades = Annotated[list[str], _read_by(_commas, str | list[_Scalar])]
ClassCodes = Annotated[dict[str, str], _read_by(_codes, str | list[_Scalar] | dict[str, _Scalar])]
Cells = Annotated[dict[str, Annotated[int, Field(ge=0, le=10**15)]], _read_by(_cells, dict[str, int] | str)]
