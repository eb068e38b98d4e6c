"""A rule as it is written in the configuration."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from liftgate.schemas.declare import Strict
from liftgate.schemas.values import Amount, ClassName, OneOrMore


class RuleSpec(Strict):
    metric: str
    min: Amount | None = None
    max: Amount | None = None
    over: Literal["champion", "most_frequent", "stratified", "uniform", "always_positive"] | None = None
    margin: Amount = 0.0
    """How much better than `over` the model must be. Under 0, how much worse it may be."""
    severity: Literal["block", "warn"] = "block"
    of_class: ClassName | None = Field(None, alias="class")
    slice: str | None = None
    values: Annotated[list[ClassName], OneOrMore] | None = Field(None, min_length=1)

    @model_validator(mode="after")
    def _require_one_kind(self) -> Self:
        if (self.min is None and self.max is None) == (self.over is None):
            raise ValueError("a rule needs either min or max, or else over with a margin")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so nothing could pass")
        if self.margin and not self.over:
            raise ValueError('a margin needs what it is over, such as over = "champion"')
        if self.values and not self.slice:
            raise ValueError("values need the slice that they belong to")
        return self
