"""The papers' recipes as defaults, and the merging of a user's flags over them."""

import argparse
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from transformers import HfArgumentParser, PreTrainedConfig, TrainingArguments

from hf_offensive.errors import InputError
from hf_offensive.training.arguments import DataArguments, ModelArguments

_EVERY_MODEL = {
    "load_best_model_at_end": True,
    "metric_for_best_model": "macro_f1",
    "save_total_limit": 2,
    "logging_steps": 100,
    "per_device_eval_batch_size": 64,
    "remove_unused_columns": False,
}
RECIPES: dict[str, dict[str, Any]] = {
    # The paper gives no batch size and no number of epochs.
    "sylstm": {
        "learning_rate": 1e-3,
        "weight_decay": 0.1,
        "lr_scheduler_type": "cosine",
        "per_device_train_batch_size": 16,
        "num_train_epochs": 5,
    },
    "vgcn_bert": {
        "model_name_or_path": "google-bert/bert-base-uncased",
        "learning_rate": 2e-5,
        "weight_decay": 0.01,
        "warmup_steps": 0.1,
        "per_device_train_batch_size": 16,
        "num_train_epochs": 15,
        "early_stopping_patience": 2,
        "class_weights": "balanced",
        "train_sampling_strategy": "group_by_length",
    },
}
TASK_RECIPES: dict[tuple[str, str], dict[str, Any]] = {
    # The larger sets need fewer epochs: on OLID A the development score falls after the second.
    ("sylstm", "olid-a"): {"num_train_epochs": 2},
    ("sylstm", "davidson"): {"num_train_epochs": 2},
    ("vgcn_bert", "founta"): {"learning_rate": 4e-6, "weight_decay": 1e-4, "per_device_train_batch_size": 12},
    ("vgcn_bert", "hasoc-a"): {"learning_rate": 1.9e-6, "weight_decay": 0.02},
    ("vgcn_bert", "hasoc-b"): {"learning_rate": 4e-5, "weight_decay": 0.07},
    ("vgcn_bert", "hasoc-c"): {"learning_rate": 1.4e-5, "weight_decay": 0.05},
}


class Settings(NamedTuple):
    model: ModelArguments
    data: DataArguments
    training: TrainingArguments


def _parser() -> HfArgumentParser:
    return HfArgumentParser((ModelArguments, DataArguments, TrainingArguments))


def read_flags(argv: Sequence[str]) -> dict[str, Any]:
    """Return only the values that the user gave: in a JSON file named first, and as flags, which win."""
    from_file = {}
    if argv and argv[0].endswith(".json"):
        try:
            from_file, argv = json.loads(Path(argv[0]).read_bytes()), argv[1:]
        except ValueError as error:
            raise InputError(f"{argv[0]} is not valid JSON: {error}") from error
    parser = _parser()
    parser.formatter_class = argparse.HelpFormatter
    parser.epilog = "Example: --model_type sylstm --task_name olid-a --output_dir out --do_train --do_eval"
    for action in parser._actions:
        action.default = argparse.SUPPRESS
    return from_file | vars(parser.parse_args(argv))


def saved_model_type(name_or_path: str) -> str:
    """Return a checkpoint's `model_type` without running any of its code."""
    return str(PreTrainedConfig.get_config_dict(name_or_path)[0].get("model_type"))


def resolve(given: Mapping[str, Any]) -> Settings:
    """Lay `given` over the recipe for its model and task."""
    model_type = given.get("model_type", "sylstm")
    if given.get("model_name_or_path") and (saved := saved_model_type(given["model_name_or_path"])) in RECIPES:
        if given.get("model_type", saved) != saved:
            raise InputError(f"{given['model_name_or_path']} is a {saved} checkpoint. Pass --model_type {saved}.")
        model_type = saved
    if model_type not in RECIPES:
        raise InputError(f'There is no model type "{model_type}". Choose {" or ".join(RECIPES)}.')
    values = {
        **_EVERY_MODEL,
        **RECIPES[model_type],
        **TASK_RECIPES.get((model_type, given.get("task_name", "")), {}),
        **_schedule(given),
        **_hardware(given, mixed_precision=model_type == "vgcn_bert"),
        **given,
        "model_type": model_type,
    }
    try:
        return Settings(*_parser().parse_dict(values))
    except ValueError as error:
        raise InputError(str(error)) from error


def _schedule(given: Mapping[str, Any]) -> dict[str, Any]:
    """Keeping the best model needs a save at each evaluation, so whichever of the two is not given follows."""
    steps = given.get("eval_steps") or given.get("save_steps")
    strategy = given.get("eval_strategy") or given.get("save_strategy") or ("steps" if steps else "epoch")
    schedule = {"eval_strategy": strategy, "save_strategy": strategy}
    if steps:
        schedule |= {"eval_steps": steps, "save_steps": steps}
    if strategy == "no" or given.get("save_strategy", strategy) not in (strategy, "best"):
        schedule |= {"load_best_model_at_end": False, "early_stopping_patience": None}
    return schedule


def _hardware(given: Mapping[str, Any], *, mixed_precision: bool) -> dict[str, Any]:
    on_cpu = given.get("use_cpu") or not torch.accelerator.is_available()
    if on_cpu and not given.get("use_cpu") and int(os.environ.get("WORLD_SIZE", "1")) > 1:
        raise InputError("Several CPU processes need --use_cpu. Without it, each would train a separate model.")
    chosen = {"use_cpu": bool(on_cpu), "dataloader_pin_memory": not on_cpu}
    if not mixed_precision or given.keys() & {"bf16", "fp16"}:
        return chosen
    if on_cpu:
        return chosen | {"bf16": cpu_has_bf16()}
    if torch.cuda.is_available():
        return chosen | {"bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16": True}
    return chosen


def cpu_has_bf16() -> bool:
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
