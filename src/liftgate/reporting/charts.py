"""The card's charts. Matplotlib draws the plot; the page sets the text around it, so it reads at any width."""

import io
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from markupsafe import Markup

from liftgate.schemas.result import Confusion, Curve, Report
from liftgate.text import number, rough_percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The card's stylesheet has a variable of each name, with a value for light and one for dark.
_COLOURS = {"accent": "#2557d6", "pass": "#0c7445", "muted": "#5b6472", "panel": "#fffffe", "ink": "#14181f"}
_SIDE = 500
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


def charts(report: Report) -> list[Chart]:
    """The charts that this result supports, with the leading one first."""
    cells = report.confusion
    if cells is None or not (cells.tp + cells.fn and cells.fp + cells.tn):
        return []
    drawn = [_roc(report, cells)]
    if pr := report.curves.get("pr"):
        drawn.insert(0 if report.curve == "pr" else 1, _pr(pr, cells, "positives"))
    if rare := report.curves.get("pr_negatives"):
        drawn.insert(0, _pr(rare, Confusion(tp=cells.tn, fn=cells.fp, fp=cells.fn, tn=cells.tp), "negatives"))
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


def _pr(curve: Curve, cells: Confusion, kind: str) -> Chart:
    prevalence = (cells.tp + cells.fn) / (cells.tp + cells.fn + cells.fp + cells.tn)
    point, label = None, ""
    if cells.tp + cells.fp:
        point = cells.tp / (cells.tp + cells.fn), cells.tp / (cells.tp + cells.fp)
        label = f"Finds {rough_percent(point[0])} at {rough_percent(point[1])} precision"
    highest = max(*curve.y, point[1] if point else 0)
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
        top=next(top for top in (0.04, 0.2, 0.4, 1.0) if top >= highest),
    )


def draw(chart: Chart, axes: "Axes") -> None:
    """The chart's lines and point, with no text."""
    accent = _COLOURS["accent"]
    if chart.curve:
        x, y = chart.curve.x, chart.curve.y
        axes.fill_between(x, y, color=accent, alpha=0.1, linewidth=0)
        axes.plot(x, y, color=accent, linewidth=2.25, solid_joinstyle="round", clip_on=False, zorder=4)
    axes.plot((0, 1), chart.no_skill, color=_COLOURS["muted"], linewidth=1.5, dashes=(4, 3), zorder=3)
    if chart.gate_slope:
        end = min(1, 1 / chart.gate_slope)
        line = (0, end), (0, end * chart.gate_slope)
        axes.plot(*line, color=_COLOURS["pass"], linewidth=1.5, dashes=(1, 2.5))
        if not chart.curve:
            axes.fill_between(*line, 1, color=_COLOURS["pass"], alpha=0.1, linewidth=0)
    if chart.point:
        # A stub with round ends, since a marker would turn oval when the page stretches the plot.
        stub = (chart.point[0] - 1e-4, chart.point[0] + 1e-4), (chart.point[1],) * 2
        for colour, size in (("panel", 15), ("ink", 11)):
            axes.plot(*stub, color=_COLOURS[colour], lw=size, solid_capstyle="round", clip_on=False, zorder=5)
    axes.set(xlim=(0, 1), ylim=(0, chart.top))


def plot_svg(chart: Chart) -> Markup:
    """The plot area as inline SVG that takes its colours and its size from the page."""
    import matplotlib
    from matplotlib.figure import Figure

    text = io.StringIO()
    with matplotlib.rc_context():
        # The host program's own style must not reach the card.
        matplotlib.rcdefaults()
        matplotlib.rcParams["svg.hashsalt"] = chart.title
        figure = Figure((_SIDE / 72, _SIDE / 72))
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        draw(chart, axes)
        figure.savefig(
            text,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")),
        )
    shapes = text.getvalue().partition("<svg")[2].partition(">")[2]
    shapes = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", shapes).replace("xlink:href", "href")
    shapes = re.sub(r"\s+", " ", re.sub(r"(?<=\.\d\d)\d+", "", shapes))
    for name, colour in _COLOURS.items():
        shapes = shapes.replace(colour, f"var(--{name})")
    return Markup(
        f'<svg viewBox="0 0 {_SIDE} {_SIDE}" preserveAspectRatio="none" aria-hidden="true">{shapes}'
    )
