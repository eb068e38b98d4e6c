"""Making findings, and the one rule on guessing.

An assumption that could change the verdict is settled by the user, or blocks a pass. Whatever has to assume
something makes an `Assumption`. If no figure would mean anything without an answer, it raises the assumption's
`question`. Otherwise it hands it to the gate.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from liftgate.errors import InputError
from liftgate.schemas.result import Finding, Rule


def info(code: str, text: str, action: str = "") -> Finding:
    """How the run was made."""
    return Finding(code=code, level="info", text=text, action=action)


def warning(code: str, text: str, action: str = "") -> Finding:
    """A reason to doubt the figures or the model."""
    return Finding(code=code, level="warning", text=text, action=action)


def alarm(code: str, text: str, action: str = "") -> Finding:
    """Something that has gone wrong with a deployed model. It leads every report."""
    return Finding(code=code, level="alarm", text=text, action=action)


@dataclass(frozen=True)
class Assumption:
    option: str
    """The option that settles it."""
    seen: str
    """A sentence on what was seen and what was assumed. It quotes no cell unless that is `private`."""
    remedy: str
    bears_on: Callable[[Rule], bool] = lambda _: True
    answer: Mapping[str, Any] = field(default_factory=dict)
    """The options that most likely settle it, with their values."""

    def __str__(self) -> str:
        return f"{self.seen} {self.remedy}"

    def question(self) -> InputError:
        return InputError(str(self), option=self.option, answer=self.answer)
