"""The confusion matrix."""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Counts(NamedTuple):
    """A confusion matrix. Cells may be arrays, so that one formula serves a value and its interval."""

    tp: Any
    fn: Any
    fp: Any
    tn: Any

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def unflagged(self) -> Any:
        return self.fn + self.tn

    @property
    def rows(self) -> Any:
        return self.positives + self.negatives

    @property
    def prevalence(self) -> Any:
        return self.positives / self.rows


def total(tables: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*tables, strict=True)))
