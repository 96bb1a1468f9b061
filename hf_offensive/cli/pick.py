from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.options import (
    Device,
    Encoding,
    HeaderLine,
    Language,
    Models,
    PadRows,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.errors import InputError


def pick(
    file: Annotated[Path, Argument(help="A table of unlabelled texts.")],
    output: Annotated[Path, Option(help="A new file. Its ending chooses the format.")],
    count: Annotated[int, Option(min=1, help="How many texts you will label.")] = 300,
    model: Models = None,
    language: Language = None,
    text_column: TextColumn = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    records: Records = None,
    separator: Separator = None,
    quoting: Quoting = None,
    header_line: HeaderLine = None,
    pad_rows: PadRows = False,
    device: Device = "cpu",
) -> None:
    """Pick the texts that are most worth labelling: uncertain, and unlike each other.

    Example: hf-offensive pick comments.csv --count 300 --output to-label.csv
    """
    if output.exists():
        raise InputError(f"{output} already exists, and may hold your labels. Choose another file.")
    from hf_offensive.evaluation.picking import pick_rows
    from hf_offensive.files import replacing
    from hf_offensive.inference.detector import Detector
    from hf_offensive.tables.formats import Contents, ReadOptions
    from hf_offensive.tables.headers import matching
    from hf_offensive.tables.reading import Table, open_table
    from hf_offensive.tables.writers import Writer, output_format

    output_format(output)
    options = ReadOptions(text_column, encoding, sheet, records, separator, quoting, header_line, pad_rows)
    table = open_table(file, options)
    positions = pick_rows(Detector.load(model, device=device), table.texts, count, language)
    if not positions:
        raise InputError(f"{file} has no text in a language that the model reads.")
    wanted = set(positions)
    found = {position: row for position, row in enumerate(table.rows()) if position in wanted}
    rows = [found[position] for position in positions]
    picked = Table(table.name, Contents(table.columns, rows.__iter__), options)
    added = {} if matching(table.columns, "label") else {"label": str}
    writer = Writer(picked, added, output)
    output.parent.mkdir(parents=True, exist_ok=True)
    with replacing(output) as unfinished:
        writer.write(unfinished, ((row, [""] * len(added)) for row in rows))
    if len(rows) < count:
        print(f"{file} has only {len(rows):,} different texts that the model reads.")
    if writer.defused:
        print(f"Cells that a spreadsheet would run as a formula got an apostrophe in front: {writer.defused:,}.")
    print(f"Picked {len(rows):,} records into {output}, the most useful first. Fill in its label column, then train.")
