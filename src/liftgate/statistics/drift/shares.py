"""The shares of rows that some of a column's values have, in the reference and now."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from liftgate.schemas.result import OneOf, Range, Share
from liftgate.statistics.arrays import Floats, Places


class Event(NamedTuple):
    """Some of a column's values, and their share of the rows."""

    where: OneOf | Range | None
    """None if it takes rare values to say."""
    least: float
    most: float
    """The bounds of its share in the reference, which its histograms may leave a little open."""
    now: float
    is_new: bool = False
    matters_if_small: bool = False
    """True for missing and unseen values, which a model may handle badly however few they are."""
    is_any_set: bool = False
    """Whether the rows picked it among all sets of categories, so that chance gives it more."""

    @property
    def before(self) -> float:
        """The nearest to its present share that the reference can have had."""
        return min(max(self.now, self.least), self.most)

    @property
    def gap(self) -> float:
        return round(float(abs(self.now - self.before)), 9)


class Shares(NamedTuple):
    events: list[Event]
    """The simplest first."""
    tried: int
    """How many ranges or categories they were picked among."""
    furthest: float
    """The most that any could have gained or lost, where the histograms leave that open."""
    bins: list[Share]
    """A few that cover all the rows, to draw."""
    margin: Callable[[], tuple[Places, Floats]]
    """Gives each present row's place among some bins, and their shares in the reference."""


def bins_of(wheres: Sequence[OneOf | Range], before: Any, after: Any) -> list[Share]:
    return [
        Share(where=where, before=round(then, 6), after=round(now, 6))
        for where, then, now in zip(wheres, before.tolist(), after.tolist(), strict=True)
        if max(then, now) > 1e-9
    ]
