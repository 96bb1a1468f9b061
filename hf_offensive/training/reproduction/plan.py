"""Which runs make up the tables, and the settings of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hf_offensive.errors import InputError

_SYLSTM_PAPER = ("majority", "svm", "bilstm", "bert", "sylstm", "sylstm-no-graph", "sylstm-pretrained")
_VGCN_PAPER = ("majority", "svm", "mlp", "bert", "vgcn-bert")
TABLES: dict[str, tuple[str, ...]] = {
    "olid-a": (*_SYLSTM_PAPER, "sylstm-builtin-parser", "sylstm-random-trees", "bert-frozen", "bert-frozen-gcn"),
    "olid-b": _SYLSTM_PAPER,
    "olid-c": _SYLSTM_PAPER,
    "davidson": _SYLSTM_PAPER,
    "hasoc-a": (*_VGCN_PAPER, "vgcn-bert-identity"),
    "hasoc-b": _VGCN_PAPER,
    "hasoc-c": _VGCN_PAPER,
}
SYSTEMS = tuple(dict.fromkeys(system for systems in TABLES.values() for system in systems))
LARGE = ("bert", "vgcn-bert", "vgcn-bert-identity")
ON_FROZEN_STATES = ("bilstm", "bert-frozen", "bert-frozen-gcn")
_DETERMINISTIC = ("majority", "svm")

_PARSERS = {"sylstm-no-graph": "none", "sylstm-builtin-parser": "builtin", "sylstm-random-trees": "random"}
_SHORT_SCHEDULE = {"num_train_epochs": 2, "eval_steps": 0.25, "early_stopping_patience": 2}
# These have under 5,000 training texts, so two epochs would be a few hundred steps.
_SMALL_TASKS = ("olid-b", "olid-c", "hasoc-b", "hasoc-c")
_SMALL_TASK_SCHEDULE = {"num_train_epochs": 5, "early_stopping_patience": 2}


@dataclass(frozen=True)
class Options:
    data_dir: Path | None = None
    seeds: int = 5
    large_seeds: int = 1
    full_recipe: bool = False
    encoder: str = "google-bert/bert-base-uncased"
    embeddings: str = "glove-twitter"
    first_stage: str = "olid-a"


@dataclass(frozen=True)
class Run:
    """One training. `flags` and `first_stage` are flags of the launch script."""

    task: str
    system: str
    seed: int
    flags: dict[str, Any]
    first_stage: dict[str, Any] | None = None


def plan(options: Options, tasks: Sequence[str] = (), systems: Sequence[str] = ()) -> list[Run]:
    """Return the runs for these tasks and systems, all by default, with the BERT-sized ones last."""
    for kind, asked, known in (("task", tasks, tuple(TABLES)), ("system", systems, SYSTEMS)):
        if unknown := [name for name in asked if name not in known]:
            raise InputError(f'The tables have no {kind} "{unknown[0]}". Choose from {", ".join(known)}.')
    runs = [
        _run(options, task, system, seed)
        for task in dict.fromkeys(tasks or TABLES)
        for system in dict.fromkeys(systems or TABLES[task])
        for seed in range(1 if system in _DETERMINISTIC else options.large_seeds if system in LARGE else options.seeds)
        if tasks or system in TABLES[task]
    ]
    return sorted(runs, key=lambda run: run.system in LARGE)


def _run(options: Options, task: str, system: str, seed: int) -> Run:
    if system in LARGE:
        return _large_run(options, task, system, seed)
    flags: dict[str, Any] = {}
    if system in ON_FROZEN_STATES:
        flags = {"tokenizer_name": options.encoder, "parser": "spacy" if system == "bert-frozen-gcn" else "none"}
    elif system.startswith("sylstm"):
        flags = {"parser": _PARSERS.get(system, "spacy")}
        flags |= {"embeddings": options.embeddings} if system == "sylstm-pretrained" else {}
    return Run(task, system, seed, flags)


def _large_run(options: Options, task: str, system: str, seed: int) -> Run:
    model: dict[str, Any] = {
        "model_type": "vgcn_bert",
        "model_name_or_path": options.encoder,
        "num_graph_embeddings": 0 if system == "bert" else 16,
        "graph": "identity" if system == "vgcn-bert-identity" else "npmi",
    }
    short: dict[str, Any] = _SMALL_TASK_SCHEDULE if task in _SMALL_TASKS else _SHORT_SCHEDULE
    schedule = {"early_stopping_patience": None} if options.full_recipe else short
    if system == "bert" and not task.startswith("hasoc"):
        # SyLSTM's paper gives BERT its own preprocessing, loss and schedule.
        own = {"preprocessing": "sylstm", "class_weights": "none", "lr_scheduler_type": "cosine", "num_train_epochs": 5}
        return Run(task, system, seed, model | own | schedule)
    if task != "hasoc-a":
        return Run(task, system, seed, model | schedule)
    first: dict[str, Any] = model | {"task_name": options.first_stage, "graph_tasks": [task]}
    first |= {"rename_labels": ["OFF=HOF"]} if options.first_stage == "olid-a" else {}
    first |= {} if options.full_recipe else {"num_train_epochs": 1, "eval_steps": 0.5}
    return Run(task, system, seed, schedule, first)
