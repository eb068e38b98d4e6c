"""The errors that liftgate raises on purpose."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath

from liftgate.text import printable, redacted


class LiftgateError(Exception):
    """An error whose message names the cause and the remedy.

    The message is safe to store. Cells quoted from the user's rows go in `sample`, which only
    the terminal shows, so that they never reach a card or Prefect's records.
    """

    def __init__(self, message: str, sample: str = "", option: str | None = None) -> None:
        super().__init__(redacted(message))
        self.sample = redacted(sample)
        self.option = option
        """The option that would settle an ambiguity."""


class InputError(LiftgateError, ValueError):
    """The predictions or the configuration are wrong."""


class RunError(LiftgateError, RuntimeError):
    """Something around the evaluation broke: storage, Prefect, or liftgate itself."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the name of a file in front of an error about it."""
    try:
        yield
    except (InputError, RunError) as error:
        raise type(error)(f"{printable(redacted(str(where)))}: {error}", error.sample, error.option) from None


def missing_driver(what: str, packages: str | None, error: ImportError) -> InputError:
    remedy = f"Install it with: pip install {packages}" if packages else f"{error}."
    return InputError(f"reading {what} needs a driver that is not installed. {remedy}")


@contextmanager
def missing_extra(what: str, extra: str) -> Iterator[None]:
    """Put around the imports of an optional extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f'{what} needs {error.name}, which is not installed. In liftgate\'s folder, run: pip install ".[{extra}]"'
        ) from None


@contextmanager
def errors_reworded() -> Iterator[None]:
    """Turn a crash into an error that is safe to store: its own text may quote rows or secrets."""
    try:
        yield
    except LiftgateError:
        raise
    except MemoryError:
        raise RunError("The run ran out of memory. Give it more, or judge fewer rows.") from None
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        raise RunError(
            f"The run broke with {type(error).__name__} in {PurePath(place.filename).name}, line {place.lineno}. "
            "Run the command again with --verbose to see the traceback.",
            str(error),
        ) from None
