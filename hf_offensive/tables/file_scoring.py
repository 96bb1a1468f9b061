"""Scoring a file of any size, so that a stopped job can go on and a half-written output never looks finished.

Each record is written beside the results for the text that was read with it. The results also go to a journal, a
block at a time. The output grows inside the journal, and takes its name only when it is whole.
"""

import shutil
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from itertools import chain, count
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout
from tqdm.auto import tqdm

from hf_offensive.errors import InputError
from hf_offensive.files import replacing
from hf_offensive.tables.formats import ReadOptions, Row
from hf_offensive.tables.journal import Journal, flush_to_disk, read_note, write_note
from hf_offensive.tables.reading import Table, check_is_file, open_table
from hf_offensive.tables.scorer import Block, Scorer, digest, in_blocks
from hf_offensive.tables.writers import Writer, output_format


@dataclass(frozen=True)
class ScoringJob:
    """One file or folder to score.

    Attributes:
        receipt: Where to note what the output was made from, so that `resume` can keep it or make it again.
        run: Marks this command's work. A task that is run a second time goes on with it, whatever the flags.
    """

    source: Path
    output: Path
    options: ReadOptions = ReadOptions()  # noqa: RUF009 (frozen)
    resume: bool = False
    overwrite: bool = False
    raw_cells: bool = False
    receipt: Path | None = None
    run: str = field(default_factory=lambda: uuid4().hex)


def score_file(scorer: Scorer, job: ScoringJob, *, progress: bool = False) -> Counter[str]:
    """Write the input's records with their results. Return the count of each decision and status, and of `records`.

    `defused` counts the cells that were kept from running as formulas.
    """
    check_is_file(job.source)
    journal = Journal(job.output)
    with _watching(job.source) as check_source:
        receipt = _receipt(job)
        _check_destination(job, journal, ours=bool(receipt))
        key = scorer.key | {"input": digest(job.source), "reading options": asdict(job.options)}
        made_from = {"key": key, "raw_cells": job.raw_cells}
        if receipt and receipt["made from"] == made_from:
            journal.remove()
            return Counter(receipt["counts"])
        table = open_table(job.source, job.options)
        writer = Writer(table, scorer.columns(table.columns), job.output, raw_cells=job.raw_cells)
        # Reading everything first finds a bad line now, not an hour in.
        records = table.contents.length or sum(1 for _ in table.texts())
        counts = Counter(records=records)
        with (
            _locked(journal, job.output),
            tqdm(desc="Scoring", total=records, unit=" records", disable=not progress) as bar,
        ):
            _start(job, journal, key)

            def scored(blocks: Iterator[tuple[list[Row], Block]]) -> Iterator[tuple[Row, Row]]:
                for rows, block in blocks:
                    counts.update(outcome for words in block.words for outcome in words[:2] if outcome)
                    bar.update(len(rows))
                    yield from zip(rows, block.cells(all_text=writer.all_text, flat=writer.flat), strict=True)

            with closing(_blocks(scorer, table, records, journal, check_source)) as blocks:
                writer.write(journal.output, scored(blocks))
            check_source()
            counts += Counter(defused=writer.defused)
            _finish(job, journal, {"made from": made_from, "counts": counts, "run": job.run})
    journal.remove()
    return counts


@contextmanager
def _watching(source: Path) -> Iterator[Callable[[], None]]:
    """Yield a check that the input is still the same file. A change also explains any other error."""

    def state() -> tuple[int, ...]:
        found = source.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns

    def check() -> None:
        if not source.exists() or state() != first:
            raise InputError(f"{source} changed while it was being scored, so nothing was written. Score a copy.")

    first = state()
    try:
        yield check
    except Exception:
        check()
        raise


@contextmanager
def _locked(journal: Journal, output: Path) -> Iterator[None]:
    # Private, because it holds the records before they take on the permissions of any file that they replace.
    journal.folder.mkdir(0o700, parents=True, exist_ok=True)
    try:
        with FileLock(journal.lock, timeout=0):
            yield
    except Timeout as error:
        raise InputError(f"Another process is writing {output}.") from error


def _receipt(job: ScoringJob) -> dict[str, Any]:
    """Return the output's receipt, if this job may rely on it and the output is as it was written."""
    receipt = read_note(job.receipt)
    usable = receipt and (job.resume or receipt.get("run") == job.run) and job.output.is_file()
    return receipt if usable and receipt.get("output") == digest(job.output) else {}


def _check_destination(job: ScoringJob, journal: Journal, *, ours: bool) -> None:
    if job.output.is_dir():
        raise InputError(f"{job.output} is a folder. Name a file as the output.")
    output_format(job.output)
    if job.output.exists() and job.output.samefile(job.source):
        raise InputError(f"{job.output} is the input, which is never overwritten. Choose another output.")
    if journal.is_foreign():
        raise InputError(f"{journal.folder} is in the way of this job's journal. Move it, or choose another output.")
    stopped = journal.job()
    goes_on = job.resume or stopped.get("run") == job.run
    if job.output.exists() and not (ours or job.overwrite or (goes_on and stopped.get("overwrite"))):
        cause = "It is not known to come from this input." if job.receipt else "No stopped job is left to resume."
        raise InputError(
            f"{job.output} already exists.{f' {cause}' * job.resume} Choose another output, or pass --overwrite."
        )
    if stopped and not (goes_on or job.overwrite):
        raise InputError(f"A stopped job left {journal.folder}. Pass --resume to go on, or --overwrite to start again.")


def _start(job: ScoringJob, journal: Journal, key: dict[str, Any]) -> None:
    stopped = journal.job()
    goes_on = bool(stopped) and (job.resume or stopped.get("run") == job.run)
    changed = [name for name, value in key.items() if stopped.get(name) != value]
    # In a folder, a changed file is simply scored again, as its finished neighbours are.
    if goes_on and changed and not job.receipt:
        raise InputError(
            f"The {' and '.join(changed)} changed since the job stopped, so it cannot be resumed. "
            "Pass --overwrite without --resume to start again."
        )
    journal.start(key | {"overwrite": job.output.exists(), "run": job.run}, afresh=bool(changed) or not goes_on)


def _blocks(
    scorer: Scorer, table: Table, remaining: int, journal: Journal, check_source: Callable[[], None]
) -> Generator[tuple[list[Row], Block], None, None]:
    """Yield the records in blocks with their results: first those that the journal has, and then new ones."""
    unanswered: deque[Row] = deque()

    def texts() -> Iterator[str]:
        for number, row in enumerate(table.rows(), start=1):
            unanswered.append(row)
            yield table.text_of(row, number)

    def answered(block: Block) -> tuple[list[Row], Block]:
        return [unanswered.popleft() for _ in block.words], block

    blocks = in_blocks(texts())
    for first, unscored in enumerate(blocks):
        if saved := journal.load(first):
            remaining -= len(unscored)
            yield answered(saved)
            continue
        for number, block in zip(count(first), scorer.score(chain([unscored], blocks), remaining)):
            check_source()
            journal.save(number, block)
            yield answered(block)


def _finish(job: ScoringJob, journal: Journal, receipt: dict[str, Any]) -> None:
    flush_to_disk(journal.output)
    if job.receipt:
        write_note(job.receipt, receipt | {"output": digest(journal.output)})
    with replacing(job.output) as unfinished:
        if unfinished.exists():
            shutil.copymode(unfinished, journal.output)
        journal.output.replace(unfinished)
