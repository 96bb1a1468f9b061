"""Training the student: a multi-label SyLSTM with the built-in parser and a rationale head."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import set_seed

from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer
from hf_offensive.training.trainer import steady
from scripts.bundled.english.drills import Drills
from scripts.bundled.english.exercises import Exercises, read_exercises
from scripts.bundled.english.lessons import taught_targets
from scripts.bundled.english.mixture import MIXTURE
from scripts.bundled.english.new_text import all_text
from scripts.bundled.english.trees import read_trees
from scripts.bundled.english.word_features import read_features
from scripts.bundled.fitting import fit_batches, save
from scripts.bundled.ragged import Ragged

TRAINING = {"learning_rate": 6e-3, "weight_decay": 0.02, "warmup_steps": 0.02, "adam_beta2": 0.99}
_EPOCHS, _BATCH = 20, 2048
_PROJECTION_SCALE = 0.15
_CORRECTION_SCALE = 0.2
_HIDDEN_FEATURES = 256
_FEATURE_DROPOUT = 0.1
_EMBEDDING_DROPOUT = 0.05
_WORD_DROPOUT = 0.02


class ProjectedEmbedding(nn.Module):
    """The starting table, plus a small network's reading of each token's fixed features, plus a correction of its own.

    What is learned about one word then carries over to similar words that the training text lacks.
    """

    def __init__(self, table: Tensor, features: Tensor) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(table)
        self.features = nn.Embedding.from_pretrained(features)
        self.projection = nn.Linear(features.shape[1], table.shape[1], bias=False)
        self.correction = nn.Embedding.from_pretrained(torch.zeros_like(table), freeze=False)
        self.hidden = nn.Linear(features.shape[1], _HIDDEN_FEATURES)
        self.output = nn.Linear(_HIDDEN_FEATURES, table.shape[1], bias=False)
        self.dropout = nn.Dropout(_FEATURE_DROPOUT)
        nn.init.zeros_(self.projection.weight)
        nn.init.zeros_(self.output.weight)

    def forward(self, input_ids: Tensor) -> Tensor:
        tokens, index = input_ids.unique(return_inverse=True)
        features = self.dropout(self.features(tokens))
        shared = _PROJECTION_SCALE * self.projection(features) + self.output(self.hidden(features / 2).relu()) / 2
        embedded = nn.functional.embedding(
            index, self.table(tokens) + shared + _CORRECTION_SCALE * self.correction(tokens)
        )
        return embedded * (torch.rand_like(embedded[..., :1]) >= _WORD_DROPOUT) if self.training else embedded

    @torch.no_grad()
    def folded(self) -> nn.Embedding:
        return nn.Embedding.from_pretrained(self.eval()(torch.arange(self.table.num_embeddings)), freeze=False)


def _rationales(texts: pd.DataFrame, tokenizer: CleaningTokenizer) -> pd.Series:
    marked = texts.dropna(subset="spans")
    offsets = tokenizer(marked.text.tolist(), return_offsets_mapping=True)["offset_mapping"]
    rows = zip(map(set, marked.spans), offsets, strict=True)
    return pd.Series([[not chosen.isdisjoint(range(*span)) for span in spans] for chosen, spans in rows], marked.index)


def _laid_out(marks: pd.Series, exercises: Exercises, *, unknown: int) -> NDArray[np.int16]:
    """Put some texts' values for each token where those texts stand unchanged among the exercises."""
    values = np.full(len(exercises.ids), unknown, np.int16)
    chosen = exercises.plain & np.isin(exercises.rows, marks.index)
    for end, row in zip(exercises.lengths.cumsum()[chosen], marks[exercises.rows[chosen]], strict=True):
        values[end - len(row) : end] = row
    return values


def drills(texts: pd.DataFrame, exercises: Exercises, lessons: Path, trees: Path, last: Path) -> Drills:
    tokenizer, targets, rows = load_tokenizer(last), taught_targets(texts, lessons), exercises.rows
    usable = (exercises.lengths <= tokenizer.model_max_length) & (targets >= 0).any(axis=1)[rows]
    weights = texts.source.map(MIXTURE.student).to_numpy() / np.bincount(rows)
    heads, ids = read_trees(trees), tokenizer.get_vocab()
    return Drills(
        Ragged.end_to_end(exercises.ids, exercises.lengths).take(usable),
        targets=targets[rows[usable]],
        marks={
            "head_ids": _laid_out(texts.text[texts.text.isin(heads.index)].map(heads), exercises, unknown=0),
            "rationales": _laid_out(_rationales(texts, tokenizer), exercises, unknown=-1),
        },
        weights=weights[rows[usable]],
        is_word=np.array([token[-1].isalnum() for token in sorted(ids, key=ids.__getitem__)]),
        stop=ids["."],
        window=tokenizer.model_max_length,
        size=_BATCH,
        count=math.ceil(_EPOCHS * usable.sum() / _BATCH),
    )


def teach(model: Any, batches: Drills, features: Tensor, scratch: Path) -> None:
    # A batch holds texts of like lengths, so its own statistics are not those of use.
    steady(model)
    embedding = ProjectedEmbedding(model.get_input_embeddings().weight.detach(), features)
    model.sylstm.embed_tokens, model.sylstm.embedding_dropout.p = embedding, _EMBEDDING_DROPOUT
    fit_batches(model, batches, scratch, half=False, **TRAINING)
    model.sylstm.embed_tokens = embedding.folded()


def train_student(
    material: Path,
    samples: Path,
    variations: Path,
    exercises: Path,
    lessons: Path,
    trees: Path,
    features: Path,
    last: Path,
    output: Path,
    scratch: Path,
) -> None:
    set_seed(0)
    batches = drills(all_text(material, samples, variations), read_exercises(exercises), lessons, trees, last)
    model = load_model(last)
    teach(model, batches, read_features(features), scratch)
    # These were fitted to the starting model's scores.
    model.config.update(dict.fromkeys(["thresholds", "block_thresholds", "conditional_thresholds"]))
    model.config.long_text_discount = 0.0
    save((model, load_tokenizer(last)), output)
