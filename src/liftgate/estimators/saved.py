"""Opening a saved model. Nothing in it runs unless the user has said to trust it."""

import io
import logging
import shlex
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

import joblib
import yaml

from liftgate.addresses import MLFLOW_SCHEMES, shown
from liftgate.config.secrets import with_environment
from liftgate.delivery.mlflow import mlflow_errors, pinned
from liftgate.errors import InputError, located, missing_extra
from liftgate.schemas.options import Settings
from liftgate.schemas.result import Origin
from liftgate.sources.storage import find_files
from liftgate.text import listing, printable


@dataclass(frozen=True, repr=False)
class Saved:
    estimator: Any
    origin: Origin


def open_model(settings: Settings) -> Saved:
    logging.getLogger("liftgate.progress").info("Loading the model")
    source = str(settings.model)
    with located(shown(source)), ExitStack() as stack:
        address = with_environment(source)
        if address.startswith(MLFLOW_SCHEMES):
            source, address = _download(
                address, stack.enter_context(tempfile.TemporaryDirectory(prefix="liftgate-"))
            )
        if Path(address, "MLmodel").is_file():
            address = str(_model_file(Path(address)))
        file, *others = find_files(address, settings.out, stack)
        if others:
            raise InputError("it holds several files, and no MLmodel. Name the model's own file.")
        # Read once, so that what is checked for trust is what is loaded.
        with file.opened() as stream:
            data = stream.read()
        return Saved(
            _estimator(data, settings), Origin(source=shown(source), sha256=sha256(data).hexdigest())
        )


def _download(uri: str, folder: str) -> tuple[str, str]:
    """The URI of the very version, and the model's folder."""
    uri = pinned(uri)
    with mlflow_errors("read the model") as mlflow:
        return uri, mlflow.artifacts.download_artifacts(uri, dst_path=folder)


def _model_file(folder: Path) -> Path:
    """MLflow's own loader would trust whatever types and code the model's author listed."""
    try:
        flavours = yaml.safe_load((folder / "MLmodel").read_bytes())["flavors"]
        if "sklearn" not in flavours:
            raise InputError(
                f"its flavours are {listing(flavours)}. Log it with mlflow.sklearn, or export its predictions."
            )
        return folder / Path(flavours["sklearn"]["pickled_model"]).name
    except yaml.YAMLError, KeyError, TypeError:
        raise InputError("its MLmodel file is damaged. Log the model again.") from None


def _estimator(data: bytes, settings: Settings) -> Any:
    is_skops = data.startswith(b"PK\x03\x04")
    if not (is_skops or settings.trust_pickle):
        raise InputError(
            "it is not a skops file. If it is a pickle, loading it can run any code: save it with skops, or if you "
            "trust where it came from, pass --trust-pickle."
        )
    if is_skops:
        with missing_extra("A skops model", "skops"):
            from skops import io as skops

    try:
        if not is_skops:
            return joblib.load(io.BytesIO(data))
        if unknown := sorted(set(skops.get_untrusted_types(data=data)) - set(settings.trust_type)):
            flags = " ".join(f"--trust-type {shlex.quote(printable(name[:200]))}" for name in unknown[:20])
            raise InputError(
                f"it holds types that skops cannot vouch for. If you trust where it came from, pass {flags}"
            )
        return skops.loads(data, trusted=settings.trust_type)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(f"it needs the module {error.name}. Install it here too.") from None
    except Exception as error:  # A model's own classes can raise anything.
        raise InputError(
            "it cannot be loaded. Check that it is whole, and that its libraries here have the versions that saved it.",
            f"{type(error).__name__}: {error}",
        ) from None
