"""Writing measured tables into the docs, so that no figure is typed by hand."""

from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]


def markdown_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headers, ["---"] * len(headers), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def write_section(page: Path, name: str, content: str) -> None:
    """Replace what stands between the page's `<!-- name -->` and `<!-- /name -->`."""
    before, rest = page.read_text("utf-8").split(f"<!-- {name} -->")
    after = rest.split(f"<!-- /{name} -->")[1]
    page.write_text(f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}", "utf-8")
