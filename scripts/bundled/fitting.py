"""Resumable runs of `Trainer`, as the training stages use them."""

from collections.abc import Callable
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from datasets import Dataset
from transformers import PreTrainedModel, Trainer, TrainingArguments
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.files import replacing
from hf_offensive.hub.export import update_config
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer
from hf_offensive.training.recipes import cpu_has_bf16, resolve
from hf_offensive.training.starting_models import Start
from hf_offensive.training.trainer import GraphTrainer
from scripts.bundled.labels import LABEL_PARENTS, LABELS, targets

_LONGEST_TRAINED = 96
_RARE_LABEL_LOGIT = -2.0
_FEWEST_HALVED = 100_000
_GPU_FEEDERS = 3
_EVERY_STAGE = {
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
    given["train_sampling_strategy"] = "group_by_length"
    trainer = GraphTrainer(
        model=model,
        args=resolve(given | {"model_name_or_path": None}).training,
        processing_class=tokenizer,
        train_dataset=data,
    )
    _run(trainer, scratch)


def fit_batches(
    model: PreTrainedModel, batches: Any, scratch: Path, *, half: bool, loss: Any = None, **arguments: Any
) -> None:
    """Do the same for any model, with one pass over ready batches. `half` allows bf16 where it is fast."""
    on_gpu = torch.cuda.is_available()
    settings = TrainingArguments(
        str(scratch),
        per_device_train_batch_size=1,
        num_train_epochs=1,
        bf16=half and _has_bf16(),
        use_cpu=not on_gpu,
        dataloader_pin_memory=on_gpu,
        dataloader_num_workers=_GPU_FEEDERS * (on_gpu and not isinstance(batches, list)),
        remove_unused_columns=False,
        # It would wait for the GPU after every step.
        logging_nan_inf_filter=False,
        logging_steps=0.05,
        save_steps=0.34 if on_gpu else 0.02,
        **_EVERY_STAGE | arguments,
    )
    _run(Trainer(model, settings, itemgetter(0), batches, compute_loss_func=loss), scratch)


def _run(trainer: Trainer, scratch: Path) -> None:
    scratch.mkdir(parents=True, exist_ok=True)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(scratch)))
    trainer.model.cpu().eval()


def _has_bf16() -> bool:
    # cuDNN plans its attention anew for each shape of batch, which takes longer than many steps.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.cuda.is_bf16_supported(including_emulation=False) if torch.cuda.is_available() else cpu_has_bf16()


def for_inference(model: PreTrainedModel) -> PreTrainedModel:
    return model.to("cuda" if torch.cuda.is_available() else "cpu", torch.bfloat16 if _has_bf16() else torch.float32)


def kept(path: Path, make: Callable[[int], pd.DataFrame], start: int) -> pd.DataFrame:
    """Return a part of a long job, which a stopped run may have made already."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as unfinished:
            make(start).to_parquet(unfinished)
    return pd.read_parquet(path)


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
