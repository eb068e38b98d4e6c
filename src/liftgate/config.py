"""Options from liftgate.toml and from the caller, checked and merged."""

import contextlib
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from liftgate.encoding import read_text
from liftgate.errors import InputError, located
from liftgate.schemas.options import Locations, Settings, flag
from liftgate.text import listing, printable, quoted, suggestion

DEFAULT_CONFIG = Path("liftgate.toml")
# A choice made by the caller replaces the file's other way of making it.
_RIVALS = {"cutoff": "flag_rate", "flag_rate": "cutoff"}

Model = TypeVar("Model", bound=BaseModel)


def load_settings(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """The settings of a run. What the caller gives overrides the file."""
    path = _config_path(config)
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
    return parse(Settings, stored | given, dict.fromkeys(stored, f"{path}: "))


def output_folder(config: str | Path | None, given: Mapping[str, Any]) -> Path:
    """Where the reports go, found even if the other settings are wrong: an old pass there must go."""
    out, path = given.get("out"), _config_path(config)
    if out is None and path:
        with contextlib.suppress(InputError):
            text = read_text(path, "the configuration")
            # If the file as a whole does not parse, the line that matters still may.
            for piece in (text, *text.splitlines()):
                with contextlib.suppress(InputError):
                    out = _from_toml(piece, path).get("out")
                    if out or piece is text:
                        break
    return Path(out).expanduser() if isinstance(out, str | Path) else Locations().out


def _config_path(config: str | Path | None) -> Path | None:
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
    return values


def relative_paths(values: Mapping[str, Any]) -> list[str]:
    """The options whose values are paths that depend on where they are read from."""
    texts = {key: value for key, value in values.items() if isinstance(value, str)}
    paths: list[str] = [key for key in ("source", "labels", "out") if key in texts]
    paths += [key for key in ("query", "labels_query") if texts.get(key, "").lower().endswith(".sql")]
    return [
        key
        for key in paths
        if not re.match(r"-?$|~|\$\{|.*://", texts[key]) and not Path(texts[key]).is_absolute()
    ]


def parse(model: type[Model], values: Mapping[str, Any], origins: Mapping[str, str] | None = None) -> Model:
    """Check options against their declarations. `origins` says which came from a file."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError("\n".join(_describe(e, model, origins or {}) for e in error.errors())) from None


def _describe(error: ErrorDetails, model: type[BaseModel], origins: Mapping[str, str]) -> str:
    place = [str(step) for step in error["loc"]]
    if not place:
        return f"{error['msg'].removeprefix('Value error, ')}."
    origin = origins.get(place[0], "")
    name = ".".join(place)
    if error["type"] == "extra_forbidden":
        known: Any = model
        for step in place[:-1]:
            known = known.model_fields[step].annotation
        if len(place) > 1 and place[-1] in model.model_fields:
            hint = f" Move it above the [{place[0]}] line."
        else:
            hint = (
                suggestion(place[-1], known.model_fields)
                or f" The options are {listing(known.model_fields, 99)}."
            )
        return f"{origin}{quoted(name)} is not an option.{hint}"
    name = name if origin or place[0] == "card" else flag(place[0])
    expected = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{origin}{name} is {quoted(str(error['input']))}, but {printable(expected)}."
