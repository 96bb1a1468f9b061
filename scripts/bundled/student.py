"""The student: a multi-label SyLSTM with the built-in parser and a rationale head."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from datasets import Dataset
from joblib import cpu_count
from pyarrow import parquet
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from transformers import EvalPrediction, TrainerCallback, set_seed
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.data.corpus import Corpus
from hf_offensive.models.layers_sequence import MaskedBatchNorm
from hf_offensive.training.arguments import ModelArguments
from hf_offensive.training.features import encode
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import Start, new_sylstm
from hf_offensive.training.trainer import GraphTrainer
from scripts.bundled.sources import LABEL_PARENTS, LABELS, Sources, as_dataset

CONFIG = {
    "embedding_size": 64,
    "embedding_dropout": 0.1,
    "hidden_size": 48,
    "lstm_dropout": 0.0,
    "graph_size": 48,
    "arc_size": 16,
    "graph_dropout": 0.1,
    "batch_norm_momentum": 0.01,
    "pooling": "max",
    "parser_loss_weight": 0.025,
    "rationale_head": True,
    "rationale_loss_weight": 0.1,
    "label_parents": LABEL_PARENTS,
}
TRAINING = {"num_train_epochs": 6, "learning_rate": 4e-3, "weight_decay": 0.02, "per_device_train_batch_size": 128}
_FROZEN_NORMS_FROM = 0.2


class ProjectedEmbedding(nn.Module):
    """An embedding computed from fixed features, plus a correction for each token.

    What is learned about one word then carries over to similar words that the training text lacks.
    """

    def __init__(self, features: np.ndarray, size: int) -> None:
        super().__init__()
        self.features = nn.Embedding.from_pretrained(torch.from_numpy(features))
        self.projection = nn.Linear(features.shape[1], size)
        self.correction = nn.Embedding.from_pretrained(torch.zeros(len(features), size), freeze=False)

    def forward(self, input_ids: Tensor) -> Tensor:
        tokens, index = input_ids.unique(return_inverse=True)
        return nn.functional.embedding(index, 0.5 * self.projection(self.features(tokens)) + self.correction(tokens))

    @torch.no_grad()
    def folded(self) -> nn.Embedding:
        return nn.Embedding.from_pretrained(self(torch.arange(self.features.num_embeddings)), freeze=False)


def _areas(evaluated: EvalPrediction) -> dict[str, float]:
    columns = {label: LABELS.index(label) for label in ("offensive", "hate", "toxic")}
    truth, logits = np.asarray(evaluated.label_ids), np.asarray(evaluated.predictions)
    known = {label: (truth[:, i][truth[:, i] >= 0], logits[:, i][truth[:, i] >= 0]) for label, i in columns.items()}
    return {f"auc_{label}": roc_auc_score(*pair) for label, pair in known.items()}


class FreezeNorms(TrainerCallback):
    """A batch holds texts of one length, so its statistics are not those of use. After the start, use the latter."""

    def on_train_begin(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        def choose_statistics(norm: nn.Module, _: Any) -> None:
            if state.global_step >= _FROZEN_NORMS_FROM * state.max_steps:
                norm.eval()

        for module in kwargs["model"].modules():
            if isinstance(module, MaskedBatchNorm):
                module.register_forward_pre_hook(choose_statistics)


def new_student(vocabulary_file: Path) -> Start:
    arguments = ModelArguments(
        preprocessing="robust",
        parser="builtin",
        tokenizer_name=str(vocabulary_file),
        config_overrides=json.dumps(CONFIG),
    )
    return new_sylstm(arguments, Corpus({}, LABELS, multi_label=True))


def train_student(
    sources: Sources, encoded_file: Path, vocabulary_file: Path, features_file: Path, output: Path
) -> None:
    settings = resolve(
        {
            "output_dir": str(output),
            "train_sampling_strategy": "group_by_length",
            "warmup_steps": 0.03,
            "load_best_model_at_end": False,
            "metric_for_best_model": None,
            "logging_steps": 1000,
            "per_device_eval_batch_size": 512,
            "dataloader_num_workers": cpu_count() // 4,
            **TRAINING,
        }
    )
    set_seed(settings.training.seed)
    model, tokenizer = new_student(vocabulary_file)
    embedding = ProjectedEmbedding(np.load(features_file).astype(np.float32), model.config.embedding_size)
    model.sylstm.embed_tokens = embedding
    development = pd.concat([sources.olid["dev"], sources.dynahate["dev"], sources.jigsaw["dev"].drop(columns="hate")])
    trainer = GraphTrainer(
        model=model,
        args=settings.training,
        processing_class=tokenizer,
        train_dataset=Dataset(parquet.read_table(encoded_file).combine_chunks(), fingerprint="student").with_format(
            "numpy"
        ),
        eval_dataset=encode(as_dataset(development), tokenizer),
        compute_metrics=_areas,
        callbacks=[FreezeNorms()],
    )
    output.mkdir(exist_ok=True)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(output)))
    model.cpu()
    model.sylstm.embed_tokens = embedding.folded()
    tokenizer.save_pretrained(output)
    model.save_pretrained(output)
