"""An estimate without labels, in words that say what it is."""

from liftgate.schemas.result import Estimate
from liftgate.text import count, number

ASSUMPTION = "It assumes that a score means what it did in the reference, and cannot see when that changes."


def about_estimate(area: Estimate, rows: int, before: float) -> str:
    value, low, high = (number(end or 0) for end in (area.value, area.low, area.high))
    return (
        f"Estimated, not measured: ROC-AUC is about {value} ({low} to {high}) on {count(rows, 'row')} with few or no "
        f"labels, against {number(before)} in the reference. {ASSUMPTION}"
    )
