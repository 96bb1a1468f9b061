"""The teacher: a pretrained encoder that learns the written messages, and knows more of the world than the student."""

import json
from pathlib import Path

import pandas as pd
from datasets import Dataset
from transformers import AutoTokenizer, set_seed

from hf_offensive.data.corpus import Corpus
from hf_offensive.training.arguments import ModelArguments
from hf_offensive.training.starting_models import Start, new_vgcn_bert
from hf_offensive.training.trainer import steady
from scripts.backbones import Backbone
from scripts.bundled.english.pool import read_pool
from scripts.bundled.fitting import encoded, fit, start_rare
from scripts.bundled.labels import LABEL_SETTINGS, LABELS
from scripts.bundled.sources import Sources, at_most, word_counts

ENCODER_FOLDER = "encoder"
TRAINING = {"per_device_train_batch_size": 56, "learning_rate": 6e-5, "warmup_steps": 0.05, "num_train_epochs": 1}
# Enough real text that it is not lost outside the corpus. For each set: the most harmful texts, and the most others.
_PUBLIC = {"olid": (900, 900), "jigsaw": (900, 900), "dynahate": (1500, 1500), "edos": (500, 300), "sbic": (600, 400)}
_PUBLIC |= {"stormfront": (400, 400), "toxichat": (400, 400), "convabuse": (200, 200), "realtoxicity": (500, 400)}
_PUBLIC |= {"ailuminate": (200, 100), "goemotions": (100, 900), "tweets": (100, 900)}
_MOST_WORDS = 30
# The lowest layers change little in fine-tuning, and leaving them saves a quarter of the time.
_FIXED_SHARE = 1 / 3


def public_sample(pool: Path) -> pd.DataFrame:
    rows = read_pool(pool)
    rows = rows[word_counts(rows) <= _MOST_WORDS]
    harmful = rows[LABELS].max(axis=1) > 0.5
    return pd.concat(
        at_most(rows[(rows.source == name) & (harmful == kind)], count)
        for name, counts in _PUBLIC.items()
        for kind, count in zip((True, False), counts, strict=True)
    )


def untrained(backbone: Backbone) -> Start:
    settings = json.dumps({"pooling": "mean", "dropout": 0.0, **LABEL_SETTINGS})
    arguments = ModelArguments(
        model_name_or_path=backbone.folder(), num_graph_embeddings=0, max_seq_length=128, config_overrides=settings
    )
    model, tokenizer = new_vgcn_bert(arguments, Corpus({"train": Dataset.from_dict({})}, LABELS, multi_label=True))
    start_rare(model)
    return model, tokenizer


def teach(start: Start, rows: pd.DataFrame, scratch: Path) -> None:
    encoder = start[0].vgcn_bert.encoder
    layers = encoder.encoder.layer
    for fixed in (encoder.embeddings, *layers[: int(_FIXED_SHARE * len(layers))]):
        fixed.requires_grad_(False)
    # In one pass nothing is read twice, so dropout would only cost time.
    steady(encoder)
    fit(start, encoded(rows, start[1]), scratch, save_steps=300, logging_steps=50, **TRAINING)


def save_teacher(start: Start, backbone: Backbone, output: Path) -> None:
    for part in start:
        part.save_pretrained(output)
    start[0].vgcn_bert.encoder.save_pretrained(output / ENCODER_FOLDER)
    AutoTokenizer.from_pretrained(backbone.folder()).save_pretrained(output / ENCODER_FOLDER)


def train_teacher(sources: Sources, pool: Path, backbone: Backbone, output: Path, scratch: Path) -> None:
    set_seed(0)
    start = untrained(backbone)
    teach(start, pd.concat([public_sample(pool), sources.written("train", "en")]), scratch)
    save_teacher(start, backbone, output)
