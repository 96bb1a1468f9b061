import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.options import Device, Encoding, Model, Sheet, TextColumn
from hf_offensive.errors import InputError


def score(
    file: Annotated[Path, Argument(help="CSV, TSV, JSON Lines, JSON, Parquet, xlsx or plain lines, or a folder.")],
    output: Annotated[Path, Option(help="Its ending chooses the format. For a folder, another folder.")],
    model: Model = None,
    text_column: TextColumn = None,
    encoding: Encoding = "utf-8",
    sheet: Sheet = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a job that was stopped.")] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Spread a folder's files over this Ray cluster.")] = None,
    device: Device = "cpu",
) -> None:
    """Add scores, a decision and a status to every record of a file.

    Example: hf-offensive score comments.csv --output scored.csv
    """
    from hf_offensive.inference.detector import Detector
    from hf_offensive.tables.file_scoring import ScoringJob, score_file
    from hf_offensive.tables.folder_scoring import score_folder
    from hf_offensive.tables.formats import ReadOptions

    started = time.perf_counter()
    job = ScoringJob(file, output, ReadOptions(text_column, encoding, sheet), resume, overwrite)
    detector = Detector.load(model, device=device, threads=1 if ray else None)
    try:
        if ray or file.is_dir():
            counts = score_folder(detector, job, ray_address=ray, progress=True)
        else:
            counts = score_file(detector, job, progress=True)
    except OSError as error:
        kept = " The work so far is kept: put that right, and pass --resume." if job.journal.is_dir() else ""
        raise InputError(f"{error}.{kept}") from error
    records = counts.pop("records", 0)
    outcomes = ", ".join(f"{count:,} {name}" for name, count in sorted(counts.items()) if name != "ok")
    print(f"Scored {records:,} records into {output} in {time.perf_counter() - started:.1f} s. {outcomes}")
