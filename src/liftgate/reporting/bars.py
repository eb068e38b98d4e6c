"""Where a rule's marks fall along its interval bar."""

import math
from dataclasses import dataclass

from liftgate.schemas.result import Estimate

_MARGIN = 0.1
# An interval that runs to zero or far out would squeeze the threshold against guessing, so it runs off the end.
_FURTHEST = math.log(5)


@dataclass(frozen=True)
class Bar:
    """Places as percentages of the width."""

    value: float
    low: float
    high: float
    no_skill: float
    threshold: float


def ratio_bar(estimate: Estimate, threshold: float) -> Bar | None:
    """A bar on a log scale, where doubling the odds is the same step anywhere."""
    if estimate.value is None or estimate.low is None or estimate.high is None or estimate.no_skill is None:
        return None
    marks = (estimate.value, estimate.low, estimate.high, estimate.no_skill, threshold)
    logs = [math.log(mark) if mark > 0 else -math.inf for mark in marks]
    finite = [mark for mark in logs if math.isfinite(mark)]
    anchors = [mark for mark in (logs[0], *logs[3:]) if math.isfinite(mark)]
    start = max(min(finite), min(anchors) - _FURTHEST)
    end = max(min(max(finite), max(*anchors, logs[1]) + _FURTHEST), start + 0.1)
    shares = (_MARGIN + (1 - 2 * _MARGIN) * (mark - start) / (end - start) for mark in logs)
    return Bar(*(round(100 * min(max(share, 0), 1), 2) for share in shares))
