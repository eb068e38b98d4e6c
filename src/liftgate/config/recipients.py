"""Where a run reports to, even when its configuration is broken: an old pass must go, and people must hear.

Each configuration that loads leaves a note of its output folder and its recipients. Nothing is ever read out of
a file that does not parse.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

lazy from platformdirs import user_state_path

from liftgate.addresses import VARIABLE, shown
from liftgate.config.loading import (
    DEFAULT_CONFIG,
    config_path,
    from_folder_of,
    load_settings,
    overridden,
    read_config,
    with_smtp_environment,
)
from liftgate.config.parsing import parse
from liftgate.errors import InputError, LiftgateError, errors_reworded
from liftgate.schemas.delivery import Delivery
from liftgate.schemas.options import Settings

_KEYS = (
    "name",
    "source",
    "out",
    "reference",
    *Delivery.model_fields,
    "model",
    "mlflow_experiment",
    "mlflow_run",
    "mlflow_version",
)


def remember(config: str | Path | None) -> None:
    """Note where a configuration that has just loaded reports to. No secret is noted."""
    if (path := config_path(config)) is None or not path.is_file():
        return
    # A value that the caller overrode was never checked, and could be anything.
    values = _usable(read_config(path))
    values |= {key: shown(values[key]) for key in values.keys() & {"source", "model", "reference"}}
    urls = values.get("notify", [])
    values["notify"] = [url for url in ([urls] if isinstance(urls, str) else urls) if VARIABLE.fullmatch(url)]
    text = json.dumps(values, default=str)
    for note in _places(path):
        with contextlib.suppress(OSError):
            if not note.exists() or note.read_text("utf-8") != text:
                _write(note, text)
            return


def _places(path: Path) -> Iterator[Path]:
    """Beside the configuration, where it outlives a container. In the user's home, if that folder is read-only."""
    yield path.parent / ".liftgate" / f"{path.name}.json"
    yield (
        user_state_path("liftgate") / f"{hashlib.sha256(os.fsencode(path.absolute())).hexdigest()[:24]}.json"
    )


def _write(note: Path, text: str) -> None:
    note.parent.mkdir(parents=True, exist_ok=True)
    note.with_name(".gitignore").write_text("*\n")
    draft = note.with_suffix(f".{os.getpid()}.tmp")
    draft.write_text(text, "utf-8")
    draft.replace(note)


def _remembered(path: Path) -> dict[str, Any]:
    for note in _places(path):
        with contextlib.suppress(OSError, ValueError, TypeError):
            return from_folder_of(path, json.loads(note.read_bytes()))
    return {}


def earlier_folder(config: str | Path | None) -> Path | None:
    """Where the configuration reported to when it last loaded, if it named a folder."""
    out = _usable(_remembered(config_path(config) or DEFAULT_CONFIG), ["out"])
    return parse(Settings, out).out if out else None


def reporting_settings(config: str | Path | None, given: Mapping[str, Any]) -> Settings:
    """The run's settings if they are sound. Otherwise as much of them as an error needs."""
    with contextlib.suppress(LiftgateError), errors_reworded():
        settings = load_settings(config, given)
        # A configuration that was emptied or deleted is valid, and as broken as any.
        if settings.source or settings.confusion:
            return settings
    path, written = config_path(config) or DEFAULT_CONFIG, {}
    with contextlib.suppress(LiftgateError), errors_reworded():
        written = from_folder_of(path, read_config(path))
    values: dict[str, Any] = {}
    for layer in (_remembered(path), written, given):
        values = overridden(values, _usable(layer))
    # Keys that are valid alone may still clash.
    for choice in (with_smtp_environment(values), values):
        with contextlib.suppress(InputError):
            return parse(Settings, choice)
    return parse(Settings, {key: values[key] for key in values.keys() & {"name", "out", "notify"}})


def _usable(values: Mapping[str, Any], keys: Iterable[str] = _KEYS) -> dict[str, Any]:
    usable = {}
    for key in keys:
        if values.get(key) is not None:
            with contextlib.suppress(LiftgateError), errors_reworded():
                parse(Settings, {key: values[key]})
                usable[key] = values[key]
    return usable
