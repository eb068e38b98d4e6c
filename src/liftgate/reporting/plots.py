"""Matplotlib drawings as inline SVG for the card, and the colours that they share with it."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
_SIDE = 500


@contextmanager
def new_figure(width: float, height: float) -> Iterator["Figure"]:
    """A figure of this size in points, which the host program's own style does not reach."""
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams["path.simplify"] = False
        matplotlib.rcParams["svg.hashsalt"] = "liftgate"
        yield Figure((width / 72, height / 72))


def dots(axes: "Axes", points: list[tuple[float, float]], colour: str, size: float) -> None:
    """Stubs with round ends, since a marker would turn oval when the page stretches the plot."""
    x = [end for x, _ in points for end in (x - 2e-4, x + 2e-4, float("nan"))]
    y = [y for _, y in points for _ in range(3)]
    axes.plot(
        x, y, color=COLOURS[colour], lw=size, solid_capstyle="round", clip_on=False, snap=False, zorder=5
    )


def plot_svg(draw: Callable[["Axes"], None]) -> Markup:
    """A plot area that takes its colours and its size from the page, which sets the text around it."""
    text = io.StringIO()
    with new_figure(_SIDE, _SIDE) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        draw(axes)
        for artist in (*axes.lines, *axes.collections):
            artist.set_clip_on(False)
        metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=metadata)
    shapes = text.getvalue().partition("<svg")[2].partition(">")[2]
    shapes = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"', "", shapes).replace("xlink:href", "href")
    shapes = re.sub(r'(?<= d=")[^"]*', lambda path: re.sub(r"(?<=\.\d)\d+|\s*L", "", path[0]), shapes)
    shapes = re.sub(r"\s+", " ", shapes)
    for name, colour in COLOURS.items():
        shapes = shapes.replace(colour, f"var(--{name})")
    return Markup(
        f'<svg viewBox="0 0 {_SIDE} {_SIDE}" preserveAspectRatio="none" aria-hidden="true">{shapes}'
    )
