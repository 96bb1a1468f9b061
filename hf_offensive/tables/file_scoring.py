"""Scoring a file of any size, so that a stopped job can go on and a half-written output never looks finished.

Predictions go to a journal beside the output, a block at a time. The output is written from the journal at the
end, under another name, and then renamed.
"""

import hashlib
import json
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from tqdm.auto import tqdm

from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import TOKENIZER_FILES
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.prediction import Decision, Status
from hf_offensive.tables.formats import ReadOptions
from hf_offensive.tables.headers import name_key
from hf_offensive.tables.reading import Table, open_table
from hf_offensive.tables.writers import Additions, check_writable, write_table

BLOCK_RECORDS = 16_384
_DECIMALS = 5
_NO_SCORE = 10**_DECIMALS + 1
_DECISIONS = (*get_args(Decision), None)
_STATUSES = get_args(Status)


@dataclass(frozen=True)
class ScoringJob:
    source: Path
    output: Path
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (frozen)
    resume: bool = False
    overwrite: bool = False

    @property
    def journal(self) -> Path:
        return self.output.with_name(f"{self.output.name}.partial")


def score_file(detector: Detector, job: ScoringJob, *, progress: bool = False) -> Counter[str]:
    """Write the input's records with their predictions, and return how many got each decision and status."""
    table = open_table(job.source, job.options)
    _check_destination(job)
    # Reading everything first finds a bad line now, not an hour in.
    records = sum(1 for _ in table.texts())
    check_writable(table, records, job.output)
    job.journal.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(job.journal / "lock", timeout=0):
            _open_journal(job, _describe(detector, job))
            blocks = [job.journal / f"{start}.npy" for start in range(0, records, BLOCK_RECORDS)]
            texts = table.texts()
            with tqdm(total=records, desc="Scoring", unit=" records", disable=not progress) as bar:
                for path in blocks:
                    block = islice(texts, BLOCK_RECORDS)
                    bar.update(sum(1 for _ in block) if path.exists() else _save_block(detector, block, path))
            counts: Counter[str] = Counter()
            unfinished = job.journal / f"output-{job.output.name}"
            write_table(unfinished, table, Additions(_added_columns(detector, table), _cells(blocks, counts)))
            _rename_durably(unfinished, job.output)
    except Timeout as error:
        raise InputError(f"Another process is writing {job.output}.") from error
    shutil.rmtree(job.journal)
    return counts + Counter(records=records)


def _check_destination(job: ScoringJob) -> None:
    if job.output.is_dir():
        raise InputError(f"{job.output} is a folder. Name a file as the output.")
    if job.output.exists() and job.output.samefile(job.source):
        raise InputError(f"{job.output} is the input, which is never overwritten. Choose another output.")
    stopped = (job.journal / "job.json").exists()
    if (
        job.journal.exists()
        and not stopped
        and (job.journal.is_file() or {p.name for p in job.journal.iterdir()} - {"lock", "job.new"})
    ):
        raise InputError(f"{job.journal} is in the way of this job's journal. Move it, or choose another output.")
    if job.output.exists() and not (job.overwrite or (job.resume and stopped and _journal(job).get("overwrite"))):
        finished = " No stopped job is left to resume." if job.resume else ""
        raise InputError(f"{job.output} already exists.{finished} Choose another output, or pass --overwrite.")
    if stopped and not (job.resume or job.overwrite):
        raise InputError(f"A stopped job left {job.journal}. Pass --resume to go on, or --overwrite to start again.")


def _digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _describe(detector: Detector, job: ScoringJob) -> dict[str, Any]:
    """Return everything that decides the predictions."""
    checkpoint = detector.checkpoint
    files = [_digest(checkpoint.folder / name) for name in ("config.json", *TOKENIZER_FILES)]
    model = [checkpoint.fingerprint(), files, detector.thresholds, BLOCK_RECORDS]
    return {"input": _digest(job.source), "model": model, "reading options": asdict(job.options)}


def _journal(job: ScoringJob) -> dict[str, Any]:
    return dict(json.loads((job.journal / "job.json").read_bytes()))


def _open_journal(job: ScoringJob, description: dict[str, Any]) -> None:
    if job.resume and (job.journal / "job.json").exists():
        if changed := [name for name, value in description.items() if _journal(job)[name] != value]:
            raise InputError(
                f"The {' and '.join(changed)} changed since the job stopped, so it cannot be resumed. "
                "Pass --overwrite without --resume to start again."
            )
        return
    for block in job.journal.glob("*.npy"):
        block.unlink()
    (job.journal / "job.new").write_text(json.dumps(description | {"overwrite": job.overwrite}), "utf-8")
    _rename_durably(job.journal / "job.new", job.journal / "job.json")


def _rename_durably(unfinished: Path, path: Path) -> None:
    with open(unfinished, "ab") as file:
        os.fsync(file.fileno())
    unfinished.replace(path)


def _save_block(detector: Detector, texts: Iterator[str], path: Path) -> int:
    """Save a row of integers for each text: its rounded scores, its decision and its status."""
    unscored = [np.nan] * len(detector.labels)
    rows = np.array(
        [
            (*(one.scores.values() or unscored), _DECISIONS.index(one.decision), _STATUSES.index(one.status))
            for one in detector.stream(texts)
        ]
    )
    rows[:, :-2] = np.nan_to_num(np.rint(rows[:, :-2] * 10**_DECIMALS), nan=_NO_SCORE)
    with open(path.with_suffix(".new"), "wb") as file:
        np.save(file, rows.astype(np.int32))
    _rename_durably(path.with_suffix(".new"), path)
    return len(rows)


def _added_columns(detector: Detector, table: Table) -> dict[str, type]:
    outcome: dict[str, type] = {"decision": str, "status": str}
    added: dict[str, type] = {
        f"{label}_score" if label in outcome else label: float for label in detector.labels
    } | outcome
    taken = set(map(name_key, table.columns))
    while taken.intersection(map(name_key, added)):
        added = {f"pred_{name}": kind for name, kind in added.items()}
    return added


def _cells(blocks: list[Path], counts: Counter[str]) -> Iterator[list[str | None]]:
    # Looking digits up is several times faster than formatting each score.
    digits: NDArray[Any] = np.array([*(f"{value / 10**_DECIMALS:.{_DECIMALS}f}" for value in range(_NO_SCORE)), None])
    for path in blocks:
        block = np.load(path)
        decisions, statuses = np.array(_DECISIONS)[block[:, -2]], np.array(_STATUSES, dtype=object)[block[:, -1]]
        counts.update(filter(None, [*decisions, *statuses]))
        yield from np.column_stack([digits[block[:, :-2]], decisions, statuses]).tolist()
