"""Charts as matplotlib figures, for mail and for notebooks."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from liftgate.reporting.charts import Chart, advice_charts, charts
from liftgate.reporting.plots import COLOURS, Mark
from liftgate.schemas.result import Report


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


def _plot(chart: Chart, axes: Axes, type_size: float) -> None:
    for mark in chart.marks:
        _draw(mark, axes)
    for axis, end, label in (
        (axes.xaxis, chart.right, chart.x_label),
        (axes.yaxis, chart.top, chart.y_label),
    ):
        ticks = [end * step / 4 for step in range(5)]
        axis.set_ticks(ticks, [f"{tick:.0%}" for tick in ticks])
        axis.set_label_text(label, color=COLOURS["muted"], size=type_size + 1)
    axes.set(xlim=(0, chart.right), ylim=(0, chart.top), axisbelow=True)
    axes.tick_params(length=0, pad=7, labelsize=type_size, labelcolor=COLOURS["muted"])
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
        for chart in (*charts(report), *(advice_charts(report) if report.cutoffs else ())):
            figures[chart.name] = _Shown((5.6, 4.8), layout="constrained")
            axes = figures[chart.name].add_subplot()
            _plot(chart, axes, 10)
            axes.set_title(chart.title, loc="left", weight="bold", pad=12)
            axes.set_title(chart.area, loc="right", color=COLOURS["accent"], pad=12)
            figures[chart.name].legend(loc="outside lower center", ncols=2, frameon=False)
    return figures


def as_png(chart: Chart) -> bytes:
    """The chart with its axes, in type large enough to survive a phone's width."""
    image = io.BytesIO()
    with _own_style():
        figure = Figure((420 / 72, 300 / 72))
        _plot(chart, figure.add_axes((0.165, 0.17, 0.78, 0.79)), 12)
        figure.savefig(image, format="png", dpi=160)
    return image.getvalue()
