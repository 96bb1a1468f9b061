"""One resumable run of `Trainer`, as every training stage uses it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from datasets import Dataset
from transformers import TrainerCallback
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import Start
from hf_offensive.training.trainer import GraphTrainer

_EVERY_STAGE = {
    "train_sampling_strategy": "group_by_length",
    "eval_strategy": "no",
    "save_strategy": "steps",
    "save_total_limit": 1,
    "disable_tqdm": True,
}


def fit(
    start: Start, data: Dataset, scratch: Path, callbacks: Sequence[TrainerCallback] = (), **arguments: Any
) -> None:
    """Train the model in place, going on from the last checkpoint in `scratch`."""
    model, tokenizer = start
    given = _EVERY_STAGE | {"model_type": model.config.model_type, "output_dir": str(scratch)} | arguments
    trainer = GraphTrainer(
        model=model,
        args=resolve(given | {"model_name_or_path": None}).training,
        processing_class=tokenizer,
        train_dataset=data,
        callbacks=list(callbacks),
    )
    scratch.mkdir(parents=True, exist_ok=True)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(scratch)))
    model.cpu().eval()


def save(start: Start, output: Path) -> None:
    for part in start:
        part.save_pretrained(output)
