"""The result that users hold."""

from pathlib import Path
from typing import Any

from liftgate.errors import LiftgateError, RunError
from liftgate.reporting.selection import shown_rules, status_word
from liftgate.schemas.result import Report


class Result(Report):
    """A verdict with all the figures behind it."""

    def to_dict(self) -> dict[str, Any]:
        """The contents of result.json."""
        return self.model_dump(mode="json")

    def to_html(self, templates: str | Path | None = None) -> str:
        """The model card, as one self-contained page. `templates` is a folder that overrides its blocks."""
        from liftgate.reporting.render import render_card

        return render_card(self, Path(templates) if templates else None)

    def raise_for_verdict(self) -> None:
        """Raise GateError unless the verdict is "pass"."""
        if self.verdict != "pass":
            raise GateError(self)

    def __bool__(self) -> bool:
        """True for a pass alone, so that `if result:` cannot ship a failed model."""
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return f"<liftgate.Result {self.name!r}: {self.verdict}>"

    def __str__(self) -> str:
        rules, more = shown_rules(self)
        reasons = [f"  {status_word(rule)}: {rule.reason}" for rule in rules] + [f"  {more}"] * bool(more)
        return "\n".join([f"Verdict for {self.name}: {self.verdict}. {self.summary}", *reasons])


class GateError(LiftgateError):
    """The model did not pass. `result` says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(str(result))
        self.result = result

    def __reduce__(self) -> tuple[type["GateError"], tuple[Result]]:
        return GateError, (self.result,)


class DeliveryError(RunError):
    """The model passed, but a report could not be kept or sent. `result` holds the pass."""

    def __init__(self, message: str, result: Result) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[type["DeliveryError"], tuple[str, Result]]:
        return DeliveryError, (str(self), self.result)
