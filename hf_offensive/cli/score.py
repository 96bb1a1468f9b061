import time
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
    PolicyFile,
    Quoting,
    Records,
    Separator,
    Sheet,
    TextColumn,
)
from hf_offensive.errors import InputError


def score(
    file: Annotated[Path, Argument(help="CSV, TSV, JSON Lines, JSON, Parquet, xlsx or plain lines, or a folder.")],
    output: Annotated[Path, Option(help="Its ending chooses the format. For a folder, another folder.")],
    model: Models = None,
    policy: PolicyFile = None,
    language: Language = None,
    explain: Annotated[bool, Option("--explain", help="Add the words that caused each decision.")] = False,
    mask: Annotated[bool, Option("--mask", help="Add each text with its swearing starred.")] = False,
    text_column: TextColumn = None,
    records: Records = None,
    encoding: Encoding = "utf-8",
    separator: Separator = None,
    quoting: Quoting = None,
    header_line: HeaderLine = None,
    pad_rows: PadRows = False,
    sheet: Sheet = None,
    raw_cells: Annotated[bool, Option("--raw-cells", help="In CSV and TSV, leave formulas as they are.")] = False,
    resume: Annotated[bool, Option("--resume", help="Go on with a job that was stopped.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
    workers: Annotated[int | None, Option(min=1, help="Processes. A large file gets one for each core.")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Spread a folder's files over this Ray cluster.")] = None,
    device: Device = "cpu",
) -> None:
    """Add scores, a decision and its reasons to every record of a file.

    Example: hf-offensive score comments.csv --output scored.csv
    """
    from hf_offensive.inference.detector import Detector
    from hf_offensive.tables.file_scoring import ScoringJob, score_file
    from hf_offensive.tables.folder_scoring import score_folder
    from hf_offensive.tables.formats import ReadOptions
    from hf_offensive.tables.journal import Journal
    from hf_offensive.tables.scorer import Scorer

    started = time.perf_counter()
    options = ReadOptions(text_column, encoding, sheet, records, separator, quoting, header_line, pad_rows)
    job = ScoringJob(file, output, options, resume, overwrite, raw_cells)
    detector = Detector.load(model, policy=policy, device=device, threads=1 if ray and ray != "local" else None)
    detector.rule(language)  # Refuses a mistyped language before any file is read.
    scorer = Scorer(detector, language, explain, mask, workers or (None if device == "cpu" else 1))
    try:
        if ray or file.is_dir():
            counts = score_folder(scorer, job, ray_address=ray, progress=True)
        else:
            counts = score_file(scorer, job, progress=True)
    except OSError as error:
        stopped = file.is_file() and Journal(output).job()
        kept = " The work so far is kept: put that right, and pass --resume." if stopped else ""
        raise InputError(f"{error}.{kept}") from error
    scored, defused = counts.pop("records", 0), counts.pop("defused", 0)
    outcomes = ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()) if name != "ok")
    print(f"Scored {scored:,} records into {output} in {time.perf_counter() - started:.1f} s. {outcomes}")
    if defused:
        print(
            f"{defused:,} {'cell' if defused == 1 else 'cells'} that a spreadsheet would run as a formula got an "
            "apostrophe in front. Pass --raw-cells to leave such cells as they are."
        )
