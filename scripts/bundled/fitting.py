"""One resumable run of `Trainer`, as every training stage uses it."""

from pathlib import Path
from typing import Any

import pandas as pd
import torch
from datasets import Dataset
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.hub.export import update_config
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import Start
from hf_offensive.training.trainer import GraphTrainer
from scripts.bundled.labels import LABEL_PARENTS, LABELS, targets

_LONGEST_TRAINED = 96
_RARE_LABEL_LOGIT = -2.0
_FEWEST_HALVED = 100_000
_EVERY_STAGE = {
    "train_sampling_strategy": "group_by_length",
    "eval_strategy": "no",
    "save_strategy": "steps",
    "save_total_limit": 1,
    "disable_tqdm": True,
}


def start_rare(model: WindowedClassifier) -> None:
    """Set a new head's biases to about the labels' rates."""
    model.classifier.bias.data = torch.tensor([_RARE_LABEL_LOGIT * (label not in LABEL_PARENTS) for label in LABELS])


def encoded(frame: pd.DataFrame, tokenizer: CleaningTokenizer) -> Dataset:
    """Return a training set. A long text is cut, since its label seldom rests on its end and the cost would."""
    ids = tokenizer(frame.text.tolist(), truncation=True, max_length=_LONGEST_TRAINED)["input_ids"]
    tokenizer.backend_tokenizer.no_truncation()
    print(f"{len(ids):,} texts, {sum(map(len, ids)):,} tokens", flush=True)
    return Dataset.from_dict({"input_ids": ids, "length": list(map(len, ids)), "labels": targets(frame)})


def fit(start: Start, data: Any, scratch: Path, **arguments: Any) -> None:
    """Train the model in place, going on from the last checkpoint in `scratch`."""
    model, tokenizer = start
    given = _EVERY_STAGE | {"model_type": model.config.model_type, "output_dir": str(scratch)} | arguments
    trainer = GraphTrainer(
        model=model,
        args=resolve(given | {"model_name_or_path": None}).training,
        processing_class=tokenizer,
        train_dataset=data,
    )
    scratch.mkdir(parents=True, exist_ok=True)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(scratch)))
    model.cpu().eval()


def save(start: Start, output: Path) -> None:
    for part in start:
        part.save_pretrained(output)
    add_graph(output)


def save_compactly(start: Start, output: Path) -> None:
    """Save with the large float tensors in half precision, and a graph. They are float32 again once loaded."""
    model, tokenizer = start
    weights = {
        name: value.half() if value.is_floating_point() and value.numel() >= _FEWEST_HALVED else value
        for name, value in model.state_dict().items()
    }
    model.save_pretrained(output, state_dict=weights)
    tokenizer.save_pretrained(output)
    tokenizer.backend_tokenizer.save(str(output / "tokenizer.json"), pretty=False)
    for file in ("config.json", "tokenizer_config.json"):
        update_config(output, {}, file)
    add_graph(output)
