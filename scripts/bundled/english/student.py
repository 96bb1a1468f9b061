"""Training the student: a multi-label SyLSTM with the built-in parser and a rationale head."""

from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from transformers import set_seed

from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.training.trainer import steady
from scripts.bundled.english.augment import Augmenter
from scripts.bundled.english.features import TrainingSet
from scripts.bundled.english.lessons import taught_pool
from scripts.bundled.english.vocabulary import FEATURES_FILE
from scripts.bundled.fitting import fit, save
from scripts.bundled.sources import Sources

ROUNDS = 3
TRAINING = {"learning_rate": 5e-3, "weight_decay": 0.02, "per_device_train_batch_size": 256, "warmup_steps": 0.03}
_PROJECTION_SCALE = 0.15
_CORRECTION_SCALE = 0.2
_HIDDEN_FEATURES = 256
_FEATURE_DROPOUT = 0.1
_EMBEDDING_DROPOUT = 0.2
_WORD_DROPOUT = 0.05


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


def train_student(
    sources: Sources, start: Path, pool: Path, lessons: Path, trees: Path, output: Path, scratch: Path
) -> None:
    set_seed(0)
    augmenter = Augmenter(sources, taught_pool(sources, pool, lessons))
    data = TrainingSet(pd.concat([augmenter.round() for _ in range(ROUNDS)], ignore_index=True), start, trees)
    model, tokenizer = load_model(start), load_tokenizer(start)
    features = torch.from_numpy(np.load(start / FEATURES_FILE)).float()
    # A batch holds texts of one length, so its own statistics are not those of use.
    steady(model)
    model.sylstm.graph_dropout.p = model.config.graph_dropout
    embedding = ProjectedEmbedding(model.get_input_embeddings().weight.detach(), features)
    model.sylstm.embed_tokens, model.sylstm.embedding_dropout.p = embedding, _EMBEDDING_DROPOUT
    fit((model, tokenizer), data, scratch, num_train_epochs=1, save_steps=1000, logging_steps=200, **TRAINING)
    model.sylstm.embed_tokens = embedding.folded()
    save((model, tokenizer), output)
