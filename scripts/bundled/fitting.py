"""One resumable run of `Trainer`, as every training stage uses it."""

from pathlib import Path
from typing import Any

from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.hub.export import update_config
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import Start
from hf_offensive.training.trainer import GraphTrainer

_FEWEST_HALVED = 100_000
_EVERY_STAGE = {
    "train_sampling_strategy": "group_by_length",
    "eval_strategy": "no",
    "save_strategy": "steps",
    "save_total_limit": 1,
    "disable_tqdm": True,
}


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
