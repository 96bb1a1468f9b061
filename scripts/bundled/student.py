"""The student: a multi-label SyLSTM with the built-in parser and a rationale head."""

import json
from pathlib import Path
from typing import Any

import datasets
import numpy as np
import pandas as pd
import torch
from datasets import Dataset
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn
from transformers import EvalPrediction, set_seed
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.data.cleaning_tables import build_sylstm_normalizer
from hf_offensive.data.corpus import Corpus
from hf_offensive.training.features import encode
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import new_sylstm
from hf_offensive.training.trainer import GraphTrainer
from scripts.bundled.sources import LABEL_PARENTS, LABELS, Sources, targets, word_counts
from scripts.bundled.vocabulary import build_vocabulary, token_features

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
TRAINING = {"num_train_epochs": 6, "learning_rate": 5e-3, "weight_decay": 0.05, "per_device_train_batch_size": 128}
_PARSED = {"olid": 24_000, "tweets": 20_000, "dynahate": 8000, "jigsaw": 8000}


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


def prepare_vocabulary(pool_file: Path, teacher_dir: Path, output: Path) -> None:
    normalizer = build_sylstm_normalizer(undo_disguises=True)
    vocabulary = build_vocabulary(map(normalizer.clean, pd.read_parquet(pool_file).text), teacher_dir)
    output.mkdir(exist_ok=True)
    vocabulary.save(str(output / "tokenizer.json"))
    ids = vocabulary.get_vocab()
    np.save(output / "features.npy", token_features(sorted(ids, key=ids.__getitem__), teacher_dir))


def _features(frame: pd.DataFrame, tokenizer: Any) -> Dataset:
    """Encode every text. A sample gets spaCy's trees, and the texts with marked spans get rationales."""
    short = frame[word_counts(frame) <= 70]
    parsed = np.concatenate([short.index[short.source == source][:count] for source, count in _PARSED.items()])
    parts = []
    for rows, teach_parser in ((frame.loc[parsed], True), (frame.drop(index=parsed), False)):
        part = encode(Dataset.from_dict({"text": rows.text.tolist()}), tokenizer, teach_parser=teach_parser).to_dict()
        part.setdefault("head_ids", [[0] * length for length in part["length"]])
        part["labels"] = targets(rows)
        part["rationales"] = [[-1.0] * length for length in part["length"]]
        for row, (text, spans) in enumerate(zip(rows.text, rows.spans, strict=True)):
            if spans is not None:
                marked, offsets = set(spans), tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
                part["rationales"][row] = [float(not marked.isdisjoint(range(*span))) for span in offsets]
        parts.append(Dataset.from_dict(part))
    return datasets.concatenate_datasets(parts).with_format("numpy")


def _areas(evaluated: EvalPrediction) -> dict[str, float]:
    columns = {label: LABELS.index(label) for label in ("offensive", "hate", "toxic")}
    truth, logits = np.asarray(evaluated.label_ids), np.asarray(evaluated.predictions)
    known = {label: (truth[:, i][truth[:, i] >= 0], logits[:, i][truth[:, i] >= 0]) for label, i in columns.items()}
    return {f"auc_{label}": roc_auc_score(*pair) for label, pair in known.items()}


def train_student(sources: Sources, training_file: Path, vocabulary_dir: Path, output: Path) -> None:
    settings = resolve(
        {
            "output_dir": str(output),
            "preprocessing": "robust",
            "parser": "builtin",
            "tokenizer_name": str(vocabulary_dir / "tokenizer.json"),
            "config_overrides": json.dumps(CONFIG),
            "train_sampling_strategy": "group_by_length",
            "warmup_steps": 0.03,
            "load_best_model_at_end": False,
            "metric_for_best_model": None,
            "logging_steps": 1000,
            **TRAINING,
        }
    )
    set_seed(settings.training.seed)
    model, tokenizer = new_sylstm(settings.model, Corpus({}, LABELS, multi_label=True))
    embedding = ProjectedEmbedding(np.load(vocabulary_dir / "features.npy"), model.config.embedding_size)
    model.sylstm.embed_tokens = embedding
    development = pd.concat([sources.olid["dev"], sources.dynahate["dev"], sources.jigsaw["dev"].drop(columns="hate")])
    trainer = GraphTrainer(
        model=model,
        args=settings.training,
        processing_class=tokenizer,
        train_dataset=_features(pd.read_parquet(training_file), tokenizer),
        eval_dataset=encode(
            Dataset.from_dict({"text": development.text.tolist(), "labels": targets(development)}), tokenizer
        ),
        compute_metrics=_areas,
    )
    output.mkdir(exist_ok=True)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(output)))
    model.sylstm.embed_tokens = embedding.folded()
    tokenizer.save_pretrained(output)
    model.save_pretrained(output)
