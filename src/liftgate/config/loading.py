"""Options from liftgate.toml and from the caller, merged."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from liftgate.addresses import shown
from liftgate.config.parsing import parse
from liftgate.errors import InputError, located, private
from liftgate.files import read_text
from liftgate.schemas.options import Locations, Settings
from liftgate.text import quoted

DEFAULT_CONFIG = Path("liftgate.toml")
# A choice made by the caller replaces the file's other way of making it.
_RIVALS = {"cutoff": "flag_rate", "flag_rate": "cutoff", "cron": "interval", "interval": "cron"}
_RIVALS |= {"mlflow_run": "mlflow_experiment", "mlflow_experiment": "mlflow_run"}


def load_settings(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """The settings of a run. What the caller gives overrides the file."""
    path = config_path(config)
    stored = from_folder_of(path, read_config(path)) if path else {}
    given = {key: value for key, value in given.items() if value is not None}
    if "param" in given:
        given["param"] = {
            **parse(Locations, {"param": stored.get("param", {})}).param,
            **parse(Locations, {"param": given["param"]}).param,
        }
    origins = dict.fromkeys(stored.keys() - given.keys(), f"{shown(path)}: ")
    return parse(Settings, with_smtp_environment(overridden(stored, given)), origins)


def overridden(stored: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in stored.items() if _RIVALS.get(key) not in given} | dict(given)


def with_smtp_environment(values: dict[str, Any]) -> dict[str, Any]:
    smtp = values.get("smtp", {})
    if not values.get("email") or not isinstance(smtp, dict):
        return values
    found = {
        key: os.environ.get(f"LIFTGATE_SMTP_{key.upper()}")
        for key in ("host", "port", "security", "user", "from")
    }
    return values | {"smtp": smtp | {key: value for key, value in found.items() if value}}


def config_path(config: str | Path | None) -> Path | None:
    if config is not None:
        return Path(os.path.expanduser(config))  # noqa: PTH111 - which raises for a user that does not exist
    return DEFAULT_CONFIG if DEFAULT_CONFIG.exists() else None


def read_config(path: Path) -> dict[str, Any]:
    """The file's values as they are written, unchecked."""
    with located(shown(path)):
        # It is read more than once, and a pipe would come back empty, with none of its rules.
        if os.path.exists(path) and path.is_fifo():  # noqa: PTH110 - which raises without permission
            raise InputError("the configuration is a pipe. Save it as a file.")
        try:
            written = tomllib.loads(read_text(path, "the configuration"))
        except RecursionError:
            raise InputError("it is nested too deeply. Write each setting as key = value.") from None
        except InputError:
            raise
        except ValueError as error:
            # The parser's own words can quote the file.
            place = re.search(r"\(at [\w, ]+\)$", str(error))
            cause = private(str(error), f"there is a mistake {place[0] if place else 'in it'}")
            raise InputError(
                f"this is not valid TOML: {cause}. Write each setting once, as key = value, "
                "with text in straight quotes and paths with forward slashes."
            ) from None
        if twice := [key for key in written if "-" in key and key.replace("-", "_") in written]:
            raise InputError(
                f"{quoted(shown(twice[0]))} is set twice, with dashes and with underscores. Keep one."
            )
    return {key.replace("-", "_"): value for key, value in written.items()}


def from_folder_of(path: Path, written: Mapping[str, Any]) -> dict[str, Any]:
    """A configuration's values, with its paths taken from the folder that it is in."""
    values = dict(written)
    for key in relative_paths(values):
        values[key] = str(path.parent / values[key])
    for key in ("source", "labels"):
        address = values[key] if isinstance(values.get(key), str) else ""
        if database := re.fullmatch(r"((?:sqlite|duckdb):///)(?!\w*:|\$\{)([^/].*)", address):
            values[key] = f"{database[1]}{path.parent / database[2]}"
    return values


def relative_paths(values: Mapping[str, Any]) -> list[str]:
    """The options whose values are paths that depend on where they are read from."""
    texts = {key: value for key, value in values.items() if isinstance(value, str)}
    paths: list[str] = [
        key for key in ("source", "labels", "champion", "out", "templates", "model") if key in texts
    ]
    paths += [key for key in ("query", "labels_query") if texts.get(key, "").lower().endswith(".sql")]
    if "reference" in texts and not re.match(r"\s*\d{4}-\d\d-\d\d[\s\d.:,/to-]*$", texts["reference"]):
        paths.append("reference")
    return [
        key
        for key in paths
        if not re.match(r"-?$|~|\$\{|.*://|[\w-]{2,}:/", texts[key]) and not Path(texts[key]).is_absolute()
    ]
