"""Charts as matplotlib figures, for mail and for notebooks."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from liftgate.reporting.charts import Chart, advice_charts, charts
from liftgate.reporting.plots import COLOURS, Mark
from liftgate.reporting.timelines import TimeChart, time_charts
from liftgate.schemas.result import Report

_CURVE_FRAME, _TIME_FRAME = (0.165, 0.17, 0.78, 0.79), (0.13, 0.14, 0.84, 0.81)


@contextmanager
def _own_style() -> Iterator[None]:
    """The host program's style must not reach the chart."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        yield


def _draw(mark: Mark, axes: Axes) -> None:
    x, y = zip(*mark.points, strict=True)
    colour, width, opacity = COLOURS[mark.colour], mark.width, mark.opacity
    if mark.kind == "area":
        axes.fill(x, y, color=colour, alpha=opacity, linewidth=0)
    elif mark.kind == "bars":
        axes.vlines(x[::2], y[::2], y[1::2], colour, alpha=opacity, linewidth=width)
    elif mark.kind == "dots":
        axes.plot(x, y, "o", color=colour, ms=width, mew=0, clip_on=False, zorder=4, label=mark.label)
    else:
        style = (0, mark.dashes) if mark.dashes else "-"
        axes.plot(x, y, color=colour, lw=width, ls=style, clip_on=False, zorder=3, label=mark.label)


def _plot(chart: Chart | TimeChart, axes: Axes, type_size: float) -> None:
    for mark in chart.marks:
        _draw(mark, axes)
    for axis, end, ticks, label in (
        (axes.xaxis, chart.right, chart.x_ticks, chart.x_label),
        (axes.yaxis, chart.top, chart.y_ticks, chart.y_label),
    ):
        axis.set_ticks([end * step / (len(ticks) - 1) for step in range(len(ticks))], ticks)
        axis.set_label_text(label, color=COLOURS["muted"], size=type_size + 1)
    axes.set(xlim=(0, chart.right), ylim=(0, chart.top), axisbelow=True)
    axes.tick_params(length=0, pad=7, labelsize=type_size, labelcolor=COLOURS["muted"])
    if isinstance(chart, TimeChart):
        for date, side in zip(axes.get_xticklabels(), ("left", "right"), strict=True):
            date.set(horizontalalignment=side)
    axes.grid(color=COLOURS["line"])
    axes.spines[:].set_color(COLOURS["line"])


class _Shown(Figure):
    """A notebook shows it even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def figures_of(report: Report) -> dict[str, Figure]:
    figures: dict[str, Figure] = {}
    with _own_style():
        advice = advice_charts(report) if report.cutoffs else []
        drawn: list[Chart | TimeChart] = [*charts(report), *advice, *time_charts(report)]
        for chart in drawn:
            figures[chart.name] = _Shown((5.6, 4.8), layout="constrained")
            axes = figures[chart.name].add_subplot()
            _plot(chart, axes, 10)
            axes.set_title(chart.title, loc="left", weight="bold", pad=12, parse_math=False)
            if isinstance(chart, Chart):
                axes.set_title(chart.area, loc="right", color=COLOURS["accent"], pad=12)
            figures[chart.name].legend(loc="outside lower center", ncols=2, frameon=False)
    return figures


def as_png(chart: Chart | TimeChart) -> bytes:
    """The chart with its axes, in type large enough to survive a phone's width."""
    image = io.BytesIO()
    with _own_style():
        height, frame = (300, _CURVE_FRAME) if isinstance(chart, Chart) else (220, _TIME_FRAME)
        figure = Figure((420 / 72, height / 72))
        _plot(chart, figure.add_axes(frame), 12)
        figure.savefig(image, format="png", dpi=160)
    return image.getvalue()
