"""The ROC and PR charts, for the card and for mail."""

import io
import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from liftgate.reporting.plots import COLOURS, dots, new_figure
from liftgate.schemas.result import Bin, Confusion, Curve, Report
from liftgate.text import number, rough_percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[float, float]


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    curve: Curve | None
    area: str
    no_skill: tuple[float, float]
    """The height of the guessing line at each side."""
    no_skill_label: str
    point: Point | None
    point_label: str
    gate_slope: float | None = None
    """On ROC axes, points above a line of this slope meet the LR+ threshold."""
    top: float = 1.0
    right: float = 1.0
    rival: Curve | None = None
    bins: tuple[Bin, ...] = ()

    def draw(self, axes: "Axes") -> None:
        """The lines and the point, with no text."""
        if self.rival:
            axes.plot(
                self.rival.x, self.rival.y, color=COLOURS["rival"], linewidth=1.75, clip_on=False, zorder=3
            )
        if self.bins:
            x = [one.score for one in self.bins for _ in range(3)]
            ends = [end for one in self.bins for end in (one.low, min(one.high, self.top), math.nan)]
            axes.plot(x, ends, color=COLOURS["accent"], alpha=0.4, linewidth=3, solid_capstyle="butt")
            dots(axes, [(one.score, one.observed) for one in self.bins], "ink", 7)
        if self.curve:
            x, y, accent = self.curve.x, self.curve.y, COLOURS["accent"]
            axes.fill_between(x, y, color=accent, alpha=0.1, linewidth=0)
            axes.plot(x, y, color=accent, linewidth=2.25, solid_joinstyle="round", clip_on=False, zorder=4)
        axes.plot(
            (0, self.right), self.no_skill, color=COLOURS["muted"], linewidth=1.5, dashes=(4, 3), zorder=3
        )
        if self.gate_slope:
            end = min(1, 1 / self.gate_slope)
            line = (0, end), (0, end * self.gate_slope)
            axes.plot(*line, color=COLOURS["pass"], linewidth=1.5, dashes=(1, 2.5))
            if not self.curve:
                axes.fill_between(*line, 1, color=COLOURS["pass"], alpha=0.1, linewidth=0)
        if self.point:
            dots(axes, [self.point], "panel", 15)
            dots(axes, [self.point], "ink", 11)
        axes.set(xlim=(0, self.right), ylim=(0, self.top))


def charts(report: Report) -> list[Chart]:
    """The charts that this result supports, with the leading one first."""
    cells = report.confusion
    if cells is None or not (cells.tp + cells.fn and cells.fp + cells.tn):
        return []
    rivals = report.champion.curves if report.champion else {}
    drawn = [replace(_roc(report, cells), rival=rivals.get("roc"))]
    if pr := report.curves.get("pr"):
        drawn.insert(0 if report.curve == "pr" else 1, _pr(pr, rivals.get("pr"), cells, "positives"))
    if rare := report.curves.get("pr_negatives"):
        drawn.insert(
            0,
            _pr(
                rare,
                rivals.get("pr_negatives"),
                Confusion(tp=cells.tn, fn=cells.fp, fp=cells.fn, tn=cells.tp),
                "negatives",
            ),
        )
    return drawn


def _roc(report: Report, cells: Confusion) -> Chart:
    curve = report.curves.get("roc")
    point = cells.fp / (cells.fp + cells.tn), cells.tp / (cells.tp + cells.fn)
    return Chart(
        title="ROC curve" if curve else "The predictions on ROC axes",
        x_label="Negatives flagged (FPR)",
        y_label="Positives found (recall)",
        curve=curve,
        area=f"ROC-AUC {number(curve.area)}" if curve else "",
        no_skill=(0, 1),
        no_skill_label="Guessing",
        point=point,
        point_label=f"Flags {rough_percent(point[1])} of positives, {rough_percent(point[0])} of negatives",
        gate_slope=next((rule.threshold for rule in report.rules if rule.metric == "lr_plus"), None),
    )


def _pr(curve: Curve, rival: Curve | None, cells: Confusion, kind: str) -> Chart:
    prevalence = (cells.tp + cells.fn) / (cells.tp + cells.fn + cells.fp + cells.tn)
    point, label = None, ""
    if cells.tp + cells.fp:
        point = cells.tp / (cells.tp + cells.fn), cells.tp / (cells.tp + cells.fp)
        label = f"Finds {rough_percent(point[0])} at {rough_percent(point[1])} precision"
    highest = max(*curve.y, *(rival.y if rival else ()), point[1] if point else 0)
    return Chart(
        title="Precision-recall curve" + (" of the negatives" if kind == "negatives" else ""),
        x_label=f"{kind.capitalize()} found (recall)",
        y_label="Precision",
        curve=curve,
        area=f"PR-AUC {number(curve.area)}",
        no_skill=(prevalence, prevalence),
        no_skill_label=f"Guessing: {rough_percent(prevalence)}",
        point=point,
        point_label=label,
        top=_round_top(highest),
        rival=rival,
    )


def _round_top(highest: float) -> float:
    return next(top for top in (0.04, 0.2, 0.4, 1.0) if top >= min(highest, 1))


def advice_charts(report: Report) -> list[Chart]:
    """The gains curve, and for probabilities the reliability diagram."""
    gate = next(row for row in report.cutoffs if row.is_gate)
    gains = Chart(
        title="Gains",
        x_label="Rows flagged",
        y_label="Positives found",
        curve=report.curves["gains"],
        area="",
        no_skill=(0, 1),
        no_skill_label="Guessing",
        point=(gate.flagged, gate.recall),
        point_label=f"Finds {rough_percent(gate.recall)} in {rough_percent(gate.flagged)} of rows",
    )
    if report.calibration is None:
        return [gains]
    top = _round_top(max(max(one.score, one.observed) for one in report.calibration.bins))
    reliability = Chart(
        title="Reliability",
        x_label="Mean score",
        y_label="Share that are positive",
        curve=None,
        area="",
        no_skill=(0, top),
        no_skill_label="Calibrated",
        point=None,
        point_label="About a tenth of rows",
        top=top,
        right=top,
        bins=tuple(report.calibration.bins),
    )
    return [gains, reliability]


def as_png(chart: Chart) -> bytes:
    """The chart with its axes, in type large enough to survive a phone's width."""
    image = io.BytesIO()
    with new_figure(420, 300) as figure:
        axes = figure.add_axes((0.165, 0.17, 0.78, 0.79))
        chart.draw(axes)
        quarters = [step / 4 for step in range(5)]
        axes.set_xticks(quarters, [f"{step:.0%}" for step in quarters])
        axes.set_yticks(
            [chart.top * step for step in quarters], [f"{chart.top * step:.0%}" for step in quarters]
        )
        axes.set_xlabel(chart.x_label, color=COLOURS["muted"], size=13)
        axes.set_ylabel(chart.y_label, color=COLOURS["muted"], size=13)
        axes.tick_params(length=0, pad=7, labelsize=12, labelcolor=COLOURS["muted"])
        axes.grid(color=COLOURS["line"])
        axes.set_axisbelow(True)
        axes.spines[:].set_color(COLOURS["line"])
        figure.savefig(image, format="png", dpi=160)
    return image.getvalue()
