"""Turning texts into the cells that `score` adds, a block at a time, in this process or in one for each core."""

import hashlib
import json
import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, fields
from functools import cache, cached_property
from itertools import chain, islice
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import numpy as np
from joblib import cpu_count
from numpy.typing import NDArray

from hf_offensive import __version__
from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import TOKENIZER_FILES
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.feeding import whole_chunks
from hf_offensive.inference.prediction import Prediction
from hf_offensive.tables.formats import Row
from hf_offensive.tables.headers import name_key

_CHUNKS_IN_A_BLOCK = 4
_DECIMALS = 5
_NO_SCORE = 10**_DECIMALS + 1
# Starting processes takes a second or two.
_FEWEST_SECONDS = 5.0


class Block(NamedTuple):
    """The results for some texts.

    Attributes:
        numbers: `(texts, labels + 1)` whole numbers: each score, and the severity, in hundred-thousandths.
        words: For each text: its decision, status, reasons and language, and any words and masked text.
    """

    numbers: NDArray[np.int32]
    words: list[Row]

    def cells(self, *, all_text: bool, flat: bool) -> list[Row]:
        """Return a row for each text, in the order of `Scorer.columns`."""
        rows = _numbers(all_text)[self.numbers].tolist()
        for row, (decision, status, reasons, *others) in zip(rows, self.words, strict=True):
            if flat and len(others) > 1:
                others = [", ".join(cell) if type(cell) is list else cell for cell in others]
            row[-1:] = decision, status, row[-1], ", ".join(reasons) if flat else reasons, *others
        return rows


@cache
def _numbers(as_text: bool) -> NDArray[Any]:
    """Looking a score up is several times faster than formatting it."""
    values = (value / 10**_DECIMALS for value in range(_NO_SCORE))
    return np.array([*(f"{value:.{_DECIMALS}f}" if as_text else value for value in values), None])


def in_blocks(texts: Iterator[str]) -> Iterator[list[str]]:
    """Blocks end where the detector's own chunks do, so no score depends on where a job stopped or who scored it."""
    chunks = whole_chunks(texts)
    while block := list(chain.from_iterable(islice(chunks, _CHUNKS_IN_A_BLOCK))):
        yield block


def digest(path: Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Scorer:
    """A detector, and what is asked of it.

    Attributes:
        workers: How many processes score. By default, one for each core, once a file proves worth starting them.
    """

    detector: Detector
    language: str | None = None
    explain: bool = False
    mask: bool = False
    workers: int | None = None

    @cached_property
    def key(self) -> dict[str, Any]:
        """Everything that decides the results, as JSON values, under the names that a refusal to resume gives."""
        models = [
            [
                checkpoint.fingerprint(),
                *(digest(checkpoint.folder / name) for name in ("config.json", *TOKENIZER_FILES)),
            ]
            for checkpoint in self.detector.checkpoints
        ]
        policy = self.detector.policy
        rules = {entry.name: getattr(policy, entry.name) for entry in fields(policy) if entry.name != "name"}
        return {
            "model": models,
            "policy": hashlib.sha256(json.dumps(rules, sort_keys=True, default=sorted).encode()).hexdigest(),
            "thresholds": self.detector.thresholds,
            "scoring options": [self.language, self.explain, self.mask],
            "version of hf_offensive": __version__,
        }

    def columns(self, taken: Sequence[str]) -> dict[str, type]:
        """Return the added columns and their types, under names that differ from those `taken`."""
        outcome: dict[str, type] = {"decision": str, "status": str}
        details: dict[str, type] = {"severity": float, "reasons": list, "language": str}
        details |= ({"words": list} if self.explain else {}) | ({"masked": str} if self.mask else {})
        labels = [f"{label}_score" if label in outcome | details else label for label in self.detector.labels]
        main, used, prefix = dict.fromkeys(labels, float) | outcome, set(map(name_key, taken)), ""
        while used.intersection(name_key(prefix + name) for name in main):
            prefix += "pred_"
        added = {prefix + name: kind for name, kind in main.items()}
        # Many exports have a language of their own, which should not rename the scores and the decision.
        for name, kind in details.items():
            name = prefix + name
            while name_key(name) in used or name in added:
                name = f"pred_{name}"
            added[name] = kind
        return added

    def score(self, blocks: Iterator[list[str]], remaining: int) -> Iterator[Block]:
        """Yield each block's results in order, reading only a few blocks ahead. They hold `remaining` texts."""
        workers = self.workers or cpu_count()
        if workers > 1 and not self.workers:
            for texts in blocks:
                started = time.perf_counter()
                yield from list(self._score_here(iter([texts])))
                remaining -= len(texts)
                if (time.perf_counter() - started) * remaining / len(texts) > _FEWEST_SECONDS:
                    break
        yield from self._score_in_processes(blocks, workers) if workers > 1 and remaining else self._score_here(blocks)

    def _score_here(self, blocks: Iterator[list[str]]) -> Iterator[Block]:
        """One stream runs through all the blocks, so that the detector's threads never run dry between them."""
        sizes: deque[int] = deque()

        def texts() -> Iterator[str]:
            for block in blocks:
                sizes.append(len(block))
                yield from block

        results: list[tuple[str, Prediction]] = []
        for batch in self.detector.stream_batches(texts(), explain=self.explain, language=self.language, live=False):
            results += zip(*batch, strict=True)
            while sizes and len(results) >= sizes[0]:
                yield self._block(results[: sizes[0]])
                del results[: sizes.popleft()]

    def _block(self, results: list[tuple[str, Prediction]]) -> Block:
        labels = self.detector.labels
        unscored = [np.nan] * len(labels)
        scores = np.array([(*map(one.scores.get, labels, unscored), one.severity) for _, one in results])
        words: list[Row] = [[one.decision, one.status, one.reasons, one.language] for _, one in results]
        for row, (text, one) in zip(words, results, strict=True) if self.explain or self.mask else ():
            if self.explain:
                row.append([span.text for span in one.spans])
            if self.mask:
                # A text that is too long to judge is too long to mask, and must not pass for a masked one.
                row.append(None if one.status == "too_long" else self.detector.mask(text, language=self.language))
        return Block(np.nan_to_num(np.rint(scores * 10**_DECIMALS), nan=_NO_SCORE).astype(np.int32), words)

    def _score_in_processes(self, blocks: Iterator[list[str]], workers: int) -> Iterator[Block]:
        setup = (*self.detector.__reduce__(), (self.language, self.explain, self.mask))
        # A fork would copy the locks of ONNX Runtime's threads without the threads.
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, setup)
        waiting: deque[Future[Block]] = deque()
        try:
            for texts in blocks:
                waiting.append(pool.submit(_score_in_worker, texts))
                if len(waiting) > workers + workers // 2:
                    yield waiting.popleft().result()
            yield from (future.result() for future in waiting)
        except BrokenProcessPool as error:
            raise InputError(
                "A scoring process died, perhaps for lack of memory. Pass --resume, with a smaller --workers."
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


_in_worker: list[Scorer] = []


def _start_worker(reopen: Callable[..., Detector], arguments: tuple[Any, ...], asked: tuple[Any, ...]) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with_parent, daemon=True).start()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    _in_worker.append(Scorer(reopen(*arguments, threads=1), *asked))


def _score_in_worker(texts: list[str]) -> Block:
    [block] = _in_worker[0]._score_here(iter([texts]))
    return block
