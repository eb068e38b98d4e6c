"""The figures that the monitor watches, and the three numbers that it keeps of each in each period."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from liftgate.statistics.arrays import Floats
from liftgate.statistics.metrics.of_counts import ACCURACY, RECALL
from liftgate.statistics.metrics.of_ranks import ROC_AUC


class Summary(NamedTuple):
    """A figure from 0 to 1 on some rows. The three arrays have one shape, such as periods by series."""

    value: Floats
    size: Floats
    """The rows that it is a share of, or their clusters; 0 where it is undefined. For ROC-AUC it is PN / (P + N)."""
    variance: Floats
    """That of the value, from sampling alone. NaN where the rows are too few to show it."""

    def take(self, places: Any) -> "Summary":
        return Summary(*(column[places] for column in self))


@dataclass(frozen=True)
class Watched:
    name: str
    label: str
    least_fall: Callable[[Floats], Floats] = field(compare=False)
    """From the reference's value, the smallest move for the worse that can raise an alarm."""
    no_skill: float = 0.0
    """What a fall is measured toward."""
    higher_is_better: bool = True
    is_share: bool = True

    def fall(self, before: Any, after: Any) -> Any:
        return before - after if self.higher_is_better else after - before

    def share_lost(self, before: float, after: float) -> float:
        """How much of its lead a figure has lost. For a rate that should be low, it is what LR+ loses by its rise."""
        whole = before - self.no_skill if self.higher_is_better else after
        return float(self.fall(before, after) / max(whole, 1e-9))


def _least_fall_of_share(value: Floats) -> Floats:
    """About what a fall of 4% in ROC-AUC's lead does to a rate, whether the cutoff is central or far out."""
    return np.minimum(value / 4, 0.04)


RANKING = Watched(
    ROC_AUC.name, ROC_AUC.label, lambda value: 0.04 * np.maximum(value - 0.5, 0.1), 0.5, is_share=False
)
FOUND = Watched(RECALL.name, RECALL.label, _least_fall_of_share)
FALSE_FLAGS = Watched("fpr", "False positive rate", _least_fall_of_share, higher_is_better=False)
CORRECT = Watched(ACCURACY.name, ACCURACY.label, _least_fall_of_share)
# None of the first three moves with the share of positives, as precision and lift do.
WATCHED = {figure.name: figure for figure in (RANKING, FOUND, FALSE_FLAGS, CORRECT)}
