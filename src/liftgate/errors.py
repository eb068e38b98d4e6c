"""The errors that liftgate raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager

from liftgate.text import printable


class LiftgateError(Exception):
    """An error whose message names the cause and the remedy.

    The message is safe to store. Cells quoted from the user's rows go in `sample`, which only
    the terminal shows, so that they never reach a card or Prefect's records.
    """

    def __init__(self, message: str, sample: str = "") -> None:
        super().__init__(message)
        self.sample = sample


class InputError(LiftgateError, ValueError):
    """The predictions or the configuration are wrong. `option` is the one that would settle an ambiguity."""

    def __init__(self, message: str, sample: str = "", option: str | None = None) -> None:
        super().__init__(message, sample)
        self.option = option


class RunError(LiftgateError, RuntimeError):
    """Something around the evaluation broke: storage, Prefect, or liftgate itself."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the name of a file in front of an error about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{printable(str(where))}: {error}", error.sample, error.option) from None
