"""The result that users hold."""

from typing import Any

from liftgate.errors import LiftgateError
from liftgate.schemas.result import Report


class Result(Report):
    """A verdict with all the figures behind it."""

    def to_dict(self) -> dict[str, Any]:
        """The contents of result.json."""
        return self.model_dump(mode="json")

    def to_html(self) -> str:
        """The model card, as one self-contained page."""
        from liftgate.reporting.render import render_card

        return render_card(self)

    def raise_for_verdict(self) -> None:
        """Raise GateError unless the verdict is "pass"."""
        if self.verdict != "pass":
            raise GateError(self)

    def __repr__(self) -> str:
        return f"<liftgate.Result {self.name!r}: {self.verdict}>"

    def __str__(self) -> str:
        reasons = [f"  {rule.status}: {rule.reason}" for rule in self.rules]
        return "\n".join([f"Verdict for {self.name}: {self.verdict}. {self.summary}", *reasons])


class GateError(LiftgateError):
    """The model did not pass. `result` says why."""

    def __init__(self, result: Result) -> None:
        super().__init__(str(result))
        self.result = result

    def __reduce__(self) -> tuple[type["GateError"], tuple[Result]]:
        return GateError, (self.result,)
