"""A gated metric over the latest runs, with its intervals and its threshold."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from liftgate.reporting.plots import COLOURS, dots
from liftgate.schemas.result import PastRun

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Trend:
    metric: str
    runs: list[PastRun]
    ticks: list[float]
    """Five values from the bottom up, evenly spaced on a log scale."""

    def draw(self, axes: "Axes") -> None:
        places = [(place + 0.5) / len(self.runs) for place in range(len(self.runs))]
        judged = [
            (x, run.rules[self.metric])
            for x, run in zip(places, self.runs, strict=True)
            if self.metric in run.rules
        ]
        width = min(12, 240 / len(self.runs))
        half = 0.5 / len(self.runs)
        edges = [edge for x, _ in judged for edge in (x - half, x + half)]
        floors = [self._height(standing.threshold) for _, standing in judged for _ in range(2)]
        axes.plot(edges, floors, color=COLOURS["ink"], lw=1.5, dashes=(4, 3))
        for status in ("pass", "inconclusive", "fail"):
            chosen = [(x, standing) for x, standing in judged if standing.status == status]
            ends = [end for _, s in chosen for end in (self._height(s.low), self._height(s.high), math.nan)]
            x = [x for x, _ in chosen for _ in range(3)]
            axes.plot(x, ends, color=COLOURS[status], alpha=0.35, lw=width, solid_capstyle="butt")
            dots(
                axes,
                [(x, self._height(standing.value)) for x, standing in chosen],
                status,
                max(width * 0.75, 4),
            )
        gaps = [(x, 0.0) for x, run in zip(places, self.runs, strict=True) if self.metric not in run.rules]
        dots(axes, gaps, "error", 5)
        axes.set(xlim=(0, 1), ylim=(0, 1))

    def _height(self, value: float) -> float:
        bottom, top = self.ticks[0], self.ticks[-1]
        return math.log(min(max(value, bottom), top) / bottom) / math.log(top / bottom)


def trend(metric: str, runs: list[PastRun]) -> Trend:
    standings = [run.rules[metric] for run in runs if metric in run.rules]
    marks = [1.0, *(mark for s in standings for mark in (s.value, s.threshold) if 0 < mark < math.inf)]
    # Room for the intervals, but one that runs far out is cut off rather than flatten the rest.
    ends = [min(max(end, min(marks) / 2), max(marks) * 2) for s in standings for end in (s.low, s.high)]
    least, most = min(marks + ends), max(marks + ends)
    for step in (1.05, 1.1, 1.2, 1.3, 1.5, 2, 3, 4, 5, 10, 100, 1000, 1e6):
        first = math.floor(math.log(least, step) + 1e-9)
        if step ** (first + 4) >= most:
            break
    return Trend(metric, runs, [step ** (first + place) for place in range(5)])
