"""Training the student: a multi-label SyLSTM with the built-in parser and a rationale head."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy import special
from torch import Tensor, nn
from transformers import set_seed

from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.tokenization_cleaning import CleaningTokenizer
from hf_offensive.training.trainer import steady
from scripts.bundled.english.drills import Drills
from scripts.bundled.english.exercises import Exercises
from scripts.bundled.english.material import material
from scripts.bundled.english.trees import read_trees
from scripts.bundled.english.word_features import read_features
from scripts.bundled.fitting import fit_batches, save
from scripts.bundled.labels import LABELS, targets
from scripts.bundled.sources import Sources

TRAINING = {"learning_rate": 4e-3, "weight_decay": 0.02, "warmup_steps": 0.02, "adam_beta2": 0.99}
TRAINING |= {"lr_scheduler_type": "linear"}
_EPOCHS, _BATCH = 2.2, 256
# Softer targets teach the order of the harmless texts too, which a probability near 0 hardly does.
_TEMPERATURE, _SUREST = 1.5, 2e-4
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


def _rationales(texts: pd.DataFrame, tokenizer: CleaningTokenizer) -> pd.Series:
    marked = texts.dropna(subset="spans")
    offsets = tokenizer(marked.text.tolist(), return_offsets_mapping=True)["offset_mapping"]
    rows = zip(map(set, marked.spans), offsets, strict=True)
    return pd.Series([[not chosen.isdisjoint(range(*span)) for span in spans] for chosen, spans in rows], marked.index)


def _drills(texts: pd.DataFrame, trees: Path, last: Path) -> Drills:
    tokenizer, exercises, heads = load_tokenizer(last), Exercises.of(texts, last), read_trees(trees)
    tempered = targets(special.expit(special.logit(texts[LABELS].clip(_SUREST, 1 - _SUREST)) / _TEMPERATURE))
    usable = exercises.tokens.lengths <= tokenizer.model_max_length
    rows, ids = exercises.rows[usable], tokenizer.get_vocab()
    return Drills(
        exercises.tokens.take(usable),
        targets=tempered[rows],
        marks={
            "head_ids": exercises.laid_out(texts.text[texts.text.isin(heads.index)].map(heads), unknown=0),
            "rationales": exercises.laid_out(_rationales(texts, tokenizer), unknown=-1),
        },
        weights=(texts.weight.to_numpy() / np.bincount(exercises.rows))[rows],
        is_word=np.array([token[-1].isalnum() for token in sorted(ids, key=ids.__getitem__)]),
        stop=ids["."],
        window=tokenizer.model_max_length,
        size=_BATCH,
        count=math.ceil(_EPOCHS * len(rows) / _BATCH),
    )


def train_student(
    sources: Sources, last: Path, pool: Path, lessons: Path, trees: Path, features: Path, output: Path, scratch: Path
) -> None:
    set_seed(0)
    model, drills = load_model(last), _drills(material(sources, pool, lessons), trees, last)
    # A batch holds texts of like lengths, so its own statistics are not those of use.
    steady(model)
    embedding = ProjectedEmbedding(model.get_input_embeddings().weight.detach(), read_features(features))
    model.sylstm.embed_tokens, model.sylstm.embedding_dropout.p = embedding, _EMBEDDING_DROPOUT
    fit_batches(model, drills, scratch, **TRAINING)
    model.sylstm.embed_tokens = embedding.folded()
    for weights in model.classifier.parameters():
        weights.data *= _TEMPERATURE
    # These were fitted to the starting model's scores.
    model.config.update(dict.fromkeys(["thresholds", "block_thresholds", "conditional_thresholds"]))
    model.config.long_text_discount = 0.0
    save((model, load_tokenizer(last)), output)
