"""The errors that liftgate raises on purpose."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, Self

from liftgate.addresses import HIDDEN, shown, without_secrets
from liftgate.text import printable, quoted

# Private-use characters, which set off what only the terminal may show from what is stored in its place.
_MARKS = "\ue000\ue001\ue002"
_PRIVATE = re.compile("\ue000([^\ue001]*)\ue001([^\ue002]*)\ue002")


def private(text: str, stored: str = HIDDEN) -> str:
    """`text` for an error's message. Wherever the message is stored, `stored` stands in for it."""
    start, middle, end = list(_MARKS)
    return start + re.sub(f"[{_MARKS}]", "", text) + middle + stored + end


def as_given(value: object, stored: str = "of that name") -> str:
    """The value of an option, for an error's message. Any option may be given a secret by mistake."""
    return private(quoted(shown(value)), stored)


class LiftgateError(Exception):
    """An error whose message names the cause and the remedy.

    `str(error)` is safe to store: it holds no cell of the user's rows and no value of an option. Those are
    marked `private` in the message, or follow it as a `sample`, and only `in_full` has them.
    """

    def __init__(
        self,
        message: str,
        sample: str = "",
        option: str | None = None,
        answer: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(_PRIVATE.sub(r"\2", message))
        self.message = message
        self.sample = without_secrets(sample)
        self.option = option
        """The option that would settle an ambiguity."""
        self.answer = dict(answer or {})
        """The options that most likely settle it, with their values. Like the sample, they may hold cells."""
        self.reading = ""
        """How the whole input is read with that answer, once it has been tried."""

    @property
    def in_full(self) -> str:
        """For the terminal, or for a caller in Python, who has the rows already."""
        message = _PRIVATE.sub(r"\1", self.message)
        return "\n".join(filter(None, [message, self.sample[:2000], self.reading]))

    def as_kind[Kind: LiftgateError](self, kind: type[Kind]) -> Kind:
        return kind(self.message, self.sample, self.option, self.answer)

    def reworded(self, message: str) -> Self:
        error = type(self)(message, self.sample, self.option, self.answer)
        error.reading = self.reading
        return error


def with_answer(answers: Mapping[str, Any], answer: Mapping[str, Any]) -> dict[str, Any]:
    """Options with further ones, where a list adds to the list that is there."""
    merged = {**answers, **answer}
    for name in answers.keys() & answer.keys():
        if isinstance(answer[name], list):
            merged[name] = list(dict.fromkeys([*answers[name], *answer[name]]))
    return merged


class InputError(LiftgateError, ValueError):
    """The predictions or the configuration are wrong."""


class AbsentError(InputError):
    """A file is not there, or holds nothing."""


class NoLabelsError(InputError):
    """No row has a label, which is no fault where they may be still to come."""


class RunError(LiftgateError, RuntimeError):
    """Something around the evaluation broke: storage, Prefect, or liftgate itself."""


class PassingError(RunError):
    """A source did not answer, and may do so if it is asked again."""


@contextmanager
def located(where: object) -> Iterator[None]:
    """Put the name of a file in front of an error about it. An address must be one that may be `shown`."""
    try:
        yield
    except (InputError, RunError) as error:
        raise error.reworded(f"{printable(str(where))}: {error.message}") from None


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
