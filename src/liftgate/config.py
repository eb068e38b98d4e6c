"""Options from liftgate.toml and from the caller, checked and merged."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date, timedelta
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from liftgate.encoding import read_text
from liftgate.environment import VARIABLE
from liftgate.errors import InputError, RunError, located
from liftgate.schemas.declare import flag
from liftgate.schemas.delivery import Delivery, Smtp
from liftgate.schemas.formulas import MetricSpec
from liftgate.schemas.options import CardSections, Locations, Options, Settings
from liftgate.schemas.rules import RuleSpec
from liftgate.text import listing, printable, quoted, redacted, suggestion

DEFAULT_CONFIG = Path("liftgate.toml")
# A choice made by the caller replaces the file's other way of making it.
_RIVALS = {"cutoff": "flag_rate", "flag_rate": "cutoff", "cron": "interval", "interval": "cron"}
_RIVALS |= {"mlflow_run": "mlflow_experiment", "mlflow_experiment": "mlflow_run"}

# What other tools call an option.
_KNOWN_AS = {"pos_label": "positive", "threshold": "cutoff", "file": "source", "output": "out"}

_TABLES = {"card": CardSections, "smtp": Smtp, "rules": RuleSpec, "metrics": MetricSpec}

Model = TypeVar("Model", bound=BaseModel)


def load_settings(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """The settings of a run. What the caller gives overrides the file."""
    path = config_path(config)
    given = {key: value for key, value in given.items() if value is not None}
    stored = {}
    if path:
        with located(path):
            stored = _from_toml(read_text(path, "the configuration"), path)
    if "param" in given:
        given["param"] = {
            **parse(Locations, {"param": stored.get("param", {})}).param,
            **parse(Locations, {"param": given["param"]}).param,
        }
    stored = {
        key: value for key, value in stored.items() if key not in given and _RIVALS.get(key) not in given
    }
    return parse(Settings, _with_smtp_environment(stored | given), dict.fromkeys(stored, f"{path}: "))


def salvaged_settings(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """Where a run reports to, even if its other settings are wrong: an old pass must go, and people must hear."""
    stored: dict[str, Any] = {}
    if path := config_path(config):
        with contextlib.suppress(InputError):
            text = read_text(path, "the configuration")
            try:
                stored = _from_toml(text, path)
            except InputError:
                # The lines that matter may still parse, each with the heading that it is under.
                heading = ""
                for line in text.splitlines():
                    heading = line if line.lstrip().startswith("[") else heading
                    with contextlib.suppress(InputError):
                        for key, value in _from_toml(f"{heading}\n{line}", path).items():
                            stored[key] = stored.get(key, {}) | value if heading else value
    values = _with_smtp_environment(
        stored | {key: value for key, value in given.items() if value is not None}
    )
    usable = {}
    for key in values.keys() & {"name", "source", "out", *Delivery.model_fields}:
        with contextlib.suppress(InputError):
            parse(Settings, {key: values[key]})
            usable[key] = values[key]
    return parse(Settings, usable)


def _with_smtp_environment(values: dict[str, Any]) -> dict[str, Any]:
    smtp = values.get("smtp", {})
    if not values.get("email") or not isinstance(smtp, dict):
        return values
    found = {
        key: os.environ.get(f"LIFTGATE_SMTP_{key.upper()}")
        for key in ("host", "port", "security", "user", "from")
    }
    return values | {"smtp": smtp | {key: value for key, value in found.items() if value}}


@contextlib.contextmanager
def in_python_words(prefix: str = "") -> Iterator[None]:
    """Errors quote their sample, since the caller has the rows already, and spell options as keywords too."""
    try:
        yield
    except (InputError, RunError) as error:
        keywords = dict.fromkeys(
            filter(None, (_keyword(word, prefix) for word in re.findall("--[a-z-]+", str(error))))
        )
        spelled = f"In Python: {', '.join(keywords)}" if keywords else ""
        raise type(error)(
            "\n".join(filter(None, [str(error), error.sample, spelled])), option=error.option
        ) from None


def _keyword(word: str, prefix: str) -> str | None:
    name = word.removeprefix("--no-").lstrip("-").replace("-", "_")
    if name not in Settings.model_fields:
        return None
    is_switch = Settings.model_fields[name].annotation in (bool, bool | None)
    return f"{name.removeprefix(prefix)}={not word.startswith('--no-') if is_switch else '…'}"


def without_secrets(value: Any, key: str = "") -> Any:
    """Options as they may be stored. A notification URL is a secret throughout, unless it only names a variable."""
    is_plain = value is None or isinstance(value, str | int | float | os.PathLike | date | timedelta)
    if not is_plain and (
        key in ("source", "labels", "champion", "config", "model")
        or not isinstance(value, dict | list | tuple)
    ):
        # Most likely a table of rows, given where its location belongs.
        return f"<{type(value).__name__}>"
    if key == "options":
        value = {name: inner if name in Settings.model_fields else "***" for name, inner in value.items()}
    if isinstance(value, dict):
        return {name: without_secrets(inner, name) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(without_secrets(inner, key) for inner in value)
    if key in ("notify", "password") and not VARIABLE.fullmatch(str(value)):
        return "***"
    return redacted(value) if isinstance(value, str) else value


def config_path(config: str | Path | None) -> Path | None:
    if config is not None:
        return Path(config).expanduser()
    return DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None


def _from_toml(text: str, path: Path) -> dict[str, Any]:
    """The file's values, with its paths taken from the folder that it is in."""
    try:
        written = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}. Write each setting once, as key = value, "
            "with text in straight quotes and paths with forward slashes."
        ) from None
    values = {key.replace("-", "_"): value for key, value in written.items()}
    if twice := [key for key in written if "-" in key and key.replace("-", "_") in written]:
        raise InputError(f"{quoted(twice[0])} is set twice, with dashes and with underscores. Keep one.")
    for key in relative_paths(values):
        values[key] = str(path.parent / values[key])
    for key in ("source", "labels"):
        if database := re.fullmatch(r"sqlite:///(?!file:|\$\{)([^/].*)", str(values.get(key))):
            values[key] = f"sqlite:///{path.parent / database[1]}"
    return values


def relative_paths(values: Mapping[str, Any]) -> list[str]:
    """The options whose values are paths that depend on where they are read from."""
    texts = {key: value for key, value in values.items() if isinstance(value, str)}
    paths: list[str] = [
        key for key in ("source", "labels", "champion", "out", "templates", "model") if key in texts
    ]
    paths += [key for key in ("query", "labels_query") if texts.get(key, "").lower().endswith(".sql")]
    return [
        key
        for key in paths
        if not re.match(r"-?$|~|\$\{|.*://|(models|runs|mlflow-artifacts):/", texts[key])
        and not Path(texts[key]).is_absolute()
    ]


def parse(model: type[Model], values: Mapping[str, Any], origins: Mapping[str, str] | None = None) -> Model:
    """Check options against their declarations. `origins` says which came from a file."""
    try:
        parsed = model.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(_describe(e, model, origins or {}) for e in error.errors())) from None
    if isinstance(parsed, Options) and (parsed.rules or parsed.metrics):
        from liftgate.statistics.own_metrics import metrics_with

        metrics = metrics_with(parsed.metrics)
        for rule in parsed.rules:
            _check_rule(rule, metrics)
    return parsed


def _check_rule(rule: RuleSpec, metrics: Mapping[str, Any]) -> None:
    if rule.metric not in metrics:
        raise InputError(
            f"A rule names {quoted(rule.metric)}, which is not a metric.{suggestion(rule.metric, metrics)} "
            f"The metrics are {', '.join(metrics)}."
        )
    least, most = metrics[rule.metric].bounds
    if (
        any(not least <= limit <= most for limit in (rule.min, rule.max) if limit is not None)
        or abs(rule.margin) > most - least
    ):
        raise InputError(
            f"A rule on {rule.metric} is outside its range of {least:g} to {most:g}. Write 80% as 0.8."
        )


def _describe(error: ErrorDetails, model: type[BaseModel], origins: Mapping[str, str]) -> str:
    place = [str(step) for step in error["loc"]]
    if place in ([], ["smtp"]) and error["type"] == "value_error":
        return f"{'In the SMTP settings, ' * len(place)}{error['msg'].removeprefix('Value error, ')}."
    origin = origins.get(place[0], "")
    name = ".".join(place)
    if place[0] in ("rules", "metrics") and place[1:]:
        name = " ".join([f"{place[0][:-1]} {int(place[1]) + 1}", *place[2:]])
        if len(place) == 2:
            return f"{origin}In {name}, {error['msg'].removeprefix('Value error, ')}."
    if error["type"] == "missing":
        return f"{origin}{name} is missing. Add it."
    if error["type"] == "extra_forbidden":
        known: Any = _TABLES[place[0]] if place[1:] else model
        keys = [field.alias or key for key, field in known.model_fields.items()]
        if len(place) > 1 and place[-1] in model.model_fields:
            hint = f" Move it above the [{place[0]}] line."
        else:
            hint = (
                suggestion(_KNOWN_AS.get(place[-1], place[-1]), keys)
                or f" The options are {listing(keys, 99)}."
            )
        return f"{origin}{quoted(name)} is not an option.{hint}"
    name = name if origin or place[0] in _TABLES else flag(place[0])
    expected = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{origin}{name} is {quoted(str(without_secrets(error['input'], place[0])))}, but {printable(expected)}."
