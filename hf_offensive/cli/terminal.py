"""Tables for the terminal. Cells are always plain text, never markup or control codes."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

LONGEST_SHOWN = 200
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace each control character by one space, so that offsets still hold."""
    return _CONTROLS.sub(" ", text)


def shortened(text: str, limit: int = LONGEST_SHOWN) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text):,} characters)"


def figure(value: float | None, interval: Sequence[float] | None = None) -> str:
    if value is None:
        return "-"
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})" if interval else f"{value:.3f}"


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]], *, unbroken: str | None = None) -> None:
    """Print a table that fits the terminal. The column `unbroken` is never wrapped."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(Text(header), overflow="fold", no_wrap=header == unbroken) for header in headers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
    )
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else Text(printable(str(cell))) for cell in row))
    console = Console()
    console.print(table)
    console.print()
