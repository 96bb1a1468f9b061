"""The record of a run, from which its model card is written. It holds no text and no local path."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hf_offensive.data.corpus import Corpus
from hf_offensive.data.tasks import TASKS
from hf_offensive.hub.record import Record, Result
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.training.comparison import Comparison
from hf_offensive.training.recipes import Settings

_OWN_TEXT = "The trainer's own labelled text"
_SPLIT_NAMES = {"eval": "validation", "valid2": "second validation", "test": "test"}
_TRAINING_SETTINGS = ("learning_rate", "weight_decay", "per_device_train_batch_size", "num_train_epochs", "seed")


def _public(name: str | None) -> str | None:
    """Return a Hub id or an installed name as it is, and nothing that is a path on this machine."""
    return None if name is None or Path(re.sub(r"^(spacy|transformer):", "", name)).exists() else name


def write_record(
    folder: Path, settings: Settings, corpus: Corpus, results: dict[str, float], *, continued: bool
) -> None:
    model, data, training = settings
    record = Record.read(Checkpoint.open(model.model_name_or_path).folder) if continued else Record()
    public_set = data.task_name or _public(data.dataset_name)
    terms = TASKS[data.task_name].source if data.task_name else "Its terms are its owner's."
    name = public_set or _OWN_TEXT
    record.data[name] = f"{len(corpus.splits['train']):,} training texts. {terms}"
    if data.unlabelled_files:
        record.data["The trainer's own unlabelled text"] = "Its terms are its owner's."
    for task in data.graph_tasks or ():
        record.data[task] = f"Its training text is in the graph. {TASKS[task].source}"
    learns_words = model.model_type == "vgcn_bert" or model.tokenizer_name is None
    record.own_vocabulary |= not continued and learns_words and (not public_set or bool(data.unlabelled_files))
    record.base_model = record.base_model or _public(model.model_name_or_path)
    record.settings = {name: getattr(training, name) for name in _TRAINING_SETTINGS}
    record.settings |= {"schedule": training.lr_scheduler_type.value, "class_weights": model.class_weights}
    record.settings |= {"epochs_run": round(results["epoch"], 2), "continued_from_a_checkpoint": continued}
    if model.model_type == "sylstm" and not continued:
        record.settings["embeddings"] = _public(model.embeddings) or "local vectors"
    record.label_meanings, record.notes, record.license = {}, [], None
    record.results = [
        Result(public_set or "own-data", split, metric, results[f"{prefix}_{metric}"])
        for prefix, split in _SPLIT_NAMES.items()
        for metric in ("macro_f1", "weighted_f1")
        if f"{prefix}_{metric}" in results
    ]
    record.write(folder)


def write_extension_record(folder: Path, start: Checkpoint, texts: int, settings: Mapping[str, Any]) -> None:
    record = Record.read(start.folder)
    record.data[_OWN_TEXT] = f"{texts:,} training texts. Its terms are its owner's."
    record.data["General text"] = "From hf_offensive's written corpus, model-labelled by the starting model."
    record.settings = {**settings, "continued_from_a_checkpoint": True}
    record.results, record.notes, record.license = [], [], None
    record.write(folder)


def record_comparison(folder: Path, comparison: Comparison, *, fitted: bool) -> None:
    """Make the figures after training the record's results. `fitted` says that the held-out texts steered the run."""
    record = Record.read(folder)
    record.results = [
        Result(dataset, "validation", change.measure, change.after)
        for dataset, changes in (("own-data", comparison.own), ("built-in check", comparison.general))
        for change in changes
    ]
    if fitted:
        record.notes = [
            "The validation split also chose the epoch and the thresholds, so its figures are a little high."
        ]
    record.write(folder)
