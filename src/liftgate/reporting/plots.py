"""The marks that a chart is made of, and their outline in the card's SVG.

The card does without matplotlib, whose import alone would be a third of a small run.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

Point = tuple[float, float]

# The card's stylesheet has a variable of each name, with a value for light and one for dark.
COLOURS = {
    "accent": "#2557d6",
    "pass": "#0c7445",
    "fail": "#bd2430",
    "inconclusive": "#8f5700",
    "error": "#4c5565",
    "rival": "#c2600a",
    "muted": "#5b6472",
    "line": "#e3e6eb",
    "panel": "#fffffe",
    "ink": "#14181f",
}
SIDE = 500


@dataclass(frozen=True)
class Mark:
    """A line through the points, the area inside them, a dot on each, or a bar between each two."""

    kind: Literal["line", "area", "dots", "bars"]
    points: Sequence[Point]
    colour: str
    width: float = 0
    dashes: tuple[float, float] | None = None
    """In widths of the line."""
    opacity: float = 1
    label: str = ""


def outline(mark: Mark, right: float, top: float) -> str:
    """The SVG path of a mark, in a square that the page stretches to fit."""
    places = [f"{round(x / right * SIDE, 1):g} {round((1 - y / top) * SIDE, 1):g}" for x, y in mark.points]
    if mark.kind == "dots":
        # Stubs with round ends, since a circle would be stretched into an oval.
        return "".join(f"M{place}h.1" for place in places)
    if mark.kind == "bars":
        return "".join(f"M{start} {end}" for start, end in zip(places[::2], places[1::2], strict=True))
    return "M" + " ".join(place for place, _ in groupby(places))
