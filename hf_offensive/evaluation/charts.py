"""The common look of every chart."""

import io
from typing import Any

from hf_offensive.errors import import_extra

COLOURS = ("#2563a8", "#d9822b", "#5b9a68", "#8a6bb0", "#777777")


def new_axes(width: float, height: float, *, columns: int = 1, **options: Any) -> Any:
    """Return the axes of a new figure, `width` by `height` inches. It needs no display."""
    figure = import_extra("matplotlib.figure", extra="reports").Figure((width, height), layout="constrained")
    axes = figure.subplots(1, columns, **options)
    for one in figure.axes:
        one.set_prop_cycle(color=COLOURS)
        one.spines[["top", "right"]].set_visible(False)
    return axes


def to_svg(axes: Any) -> str:
    """Return the whole figure as SVG. Equal figures give equal text."""
    drawn = io.StringIO()
    with import_extra("matplotlib", extra="reports").rc_context({"svg.hashsalt": "", "svg.fonttype": "none"}):
        axes.figure.savefig(drawn, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    return drawn.getvalue()[drawn.getvalue().index("<svg") :]
