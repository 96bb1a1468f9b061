"""Carrying out the plan. Each run is cached by its settings and its data, and a failure loses no other run."""

import json
import logging
import platform
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from datasets.fingerprint import Hasher
from joblib import cpu_count

from hf_offensive.data.corpus import Corpus
from hf_offensive.data.tasks import load_task
from hf_offensive.errors import USER_ERRORS, import_extra
from hf_offensive.evaluation.suite import hatecheck_cases
from hf_offensive.files import replacing
from hf_offensive.inference.checkpoint import RECORD_FILE
from hf_offensive.training.corpora import load_corpus
from hf_offensive.training.recipes import RECIPES, TASK_RECIPES, Settings, resolve
from hf_offensive.training.reproduction.baselines import BASELINES
from hf_offensive.training.reproduction.frozen_states import FrozenEncoder, train_on_frozen_states
from hf_offensive.training.reproduction.plan import LARGE, ON_FROZEN_STATES, SYSTEMS, TABLES, Options, Run, plan
from hf_offensive.training.reproduction.results import result_rows
from hf_offensive.training.reproduction.tables import write_tables
from hf_offensive.training.run import run as train

logger = logging.getLogger(__name__)

_frozen_encoder = cache(FrozenEncoder)


class Reproduction:
    """A folder of results. `runs/` holds each run's predictions, and `models/` the BERT-sized checkpoints."""

    def __init__(self, options: Options, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.corpus = cache(self._load)
        self._data_hash = cache(lambda task: Hasher.hash(repr([s[:] for s in self.corpus(task).splits.values()])))

    def _load(self, task: str) -> Corpus:
        corpus = load_task(task, self.options.data_dir)
        if task == "olid-a":
            try:
                cases = hatecheck_cases(self.options.data_dir)
                corpus.splits["hatecheck"] = Dataset.from_dict(
                    {"text": cases.text.tolist(), "labels": cases.harmful.astype(int)}
                )
            except USER_ERRORS as error:
                logger.warning("The OLID A table will have no HateCheck scores: %s", error)
        return corpus

    def path(self, run: Run) -> Path:
        model_type = "vgcn_bert" if run.system in LARGE else "sylstm"
        described = [
            asdict(run),
            RECIPES[model_type],
            TASK_RECIPES.get((model_type, run.task)),
            self._data_hash(run.task),
        ]
        key = Hasher.hash(json.dumps(described, sort_keys=True))[:8]
        return self.folder / "runs" / f"{run.task}_{run.system}_{run.seed}_{key}.json"

    def carry_out(self, run: Run) -> None:
        path, started = self.path(run), time.perf_counter()
        if path.exists():
            return
        workspace = self.folder / "models" / path.stem
        predictions = self._predict(run, workspace)
        hardware = torch.cuda.get_device_name() if torch.cuda.is_available() else _processor()
        saved = asdict(run) | {"hardware": hardware, "seconds": round(time.perf_counter() - started)}
        saved["predictions"] = {name: "".join(map(str, indices)) for name, indices in predictions.items()}
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as unfinished:
            unfinished.write_text(json.dumps(saved) + "\n", "utf-8")
        for leftover in list(workspace.glob("*/checkpoint-*")) if run.system in LARGE else [workspace]:
            shutil.rmtree(leftover, ignore_errors=True)

    def _settings(self, run: Run, output: Path, flags: dict[str, Any]) -> Settings:
        fixed = {"task_name": run.task, "seed": run.seed, "do_train": True, "do_eval": True, "do_predict": True}
        places = {"output_dir": str(output), "data_dir": self.options.data_dir and str(self.options.data_dir)}
        return resolve(fixed | places | {"resume_from_checkpoint": "last"} | flags)

    def _predict(self, run: Run, workspace: Path) -> dict[str, np.ndarray]:
        corpus, flags = self.corpus(run.task), run.flags
        if run.system in BASELINES:
            return BASELINES[run.system](corpus, run.seed)
        if run.system in ON_FROZEN_STATES:
            settings = self._settings(run, workspace, flags)
            return train_on_frozen_states(run.system, settings, corpus, _frozen_encoder(self.options.encoder))
        if run.first_stage:
            first = workspace / "first-stage"
            if not (first / RECORD_FILE).exists():
                settings = self._settings(run, first, run.first_stage | {"do_eval": False, "do_predict": False})
                train(settings, load_corpus(settings.data))
            flags = flags | {"model_name_or_path": str(first)}
        return train(self._settings(run, workspace / "model", flags), corpus).predictions

    def finished(self) -> list[dict[str, Any]]:
        """Return every saved run that these options ask for, in whichever call it was made."""
        tasks = [task for task in TABLES if any(self.folder.glob(f"runs/{task}_*.json"))]
        paths = (self.path(run) for task in tasks for run in plan(self.options, [task], SYSTEMS))
        return [json.loads(path.read_bytes()) for path in paths if path.exists()]


def _processor() -> str:
    return f"{cpu_count()} cores of {torch.cpu.get_capabilities().get('cpu_name') or platform.machine()}"


def reproduce(
    options: Options,
    folder: Path,
    *,
    work_dir: Path | None = None,
    tasks: Sequence[str] = (),
    systems: Sequence[str] = (),
) -> list[str]:
    """Make the missing runs, rewrite the tables after each cell, and return a line for each failure.

    The tables go in `folder`. So do the runs, unless there is a `work_dir`.
    """
    runs = plan(options, tasks, systems)
    import_extra("matplotlib", extra="reports")
    folder.mkdir(parents=True, exist_ok=True)
    reproduction = Reproduction(options, work_dir or folder)
    failures: list[str] = []

    def write() -> None:
        rows = result_rows(reproduction.finished(), reproduction.corpus)
        write_tables(folder, rows, options, failures, work_dir)

    for (task, system), cell in groupby(runs, lambda run: (run.task, run.system)):
        made = False
        for run in cell:
            try:
                made |= not reproduction.path(run).exists()
                reproduction.carry_out(run)
            except Exception as error:  # Whatever one run raises, the others go on.
                logger.error("%s on %s failed: %s", system, task, error, exc_info=not isinstance(error, USER_ERRORS))
                failures.append(f"{system} on {task}, seed {run.seed}, failed: {error}")
        if made:
            write()
    write()
    return failures
