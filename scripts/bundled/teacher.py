"""The teacher: one multi-label VGCN-BERT on toxic-bert, which already knows the Jigsaw labels."""

import json
from pathlib import Path

import pandas as pd
import torch
from datasets import Dataset
from transformers import AutoModelForSequenceClassification, set_seed
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.data.corpus import Corpus
from hf_offensive.training.features import encode
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import new_vgcn_bert
from hf_offensive.training.trainer import GraphTrainer
from scripts.bundled.sources import JIGSAW_LABELS, LABEL_PARENTS, LABELS, Sources, targets, word_counts
from scripts.bundled.written import Writer

BACKBONE = "unitary/toxic-bert"
TRAINING = {"num_train_epochs": 1, "learning_rate": 4e-5, "warmup_steps": 0.05, "per_device_train_batch_size": 32}
_INHERITED_ROWS = {"offensive": "toxic", "hate": "identity_hate", **{label: label for label in JIGSAW_LABELS}}


def _mixture(sources: Sources) -> pd.DataFrame:
    """One pass, sized for two CPU cores: OLID twice, and the shorter texts of the other sets."""

    def short(name: str, words: int, count: int) -> pd.DataFrame:
        frame = sources.train(name).dropna(subset="hate")
        frame = frame[word_counts(frame) <= words]
        return frame.sample(min(count, len(frame)), random_state=0)

    olid = sources.train("olid")
    parts = [olid, olid, short("dynahate", 30, 18_000), short("hatemoji", 25, 2500), short("hatexplain", 25, 2000)]
    parts += [short("jigsaw", 45, 4500), sources.allowed(Writer(seed=1).examples(5000))]
    return pd.concat(parts, ignore_index=True)


def _dataset(frame: pd.DataFrame) -> Dataset:
    return Dataset.from_dict({"text": frame.text.tolist(), "labels": targets(frame)})


def train_teacher(sources: Sources, output: Path) -> None:
    settings = resolve(
        {
            "model_type": "vgcn_bert",
            "model_name_or_path": BACKBONE,
            "output_dir": str(output),
            "preprocessing": "robust",
            # Sixteen would add half to the cost of every tweet that the teacher labels.
            "num_graph_embeddings": 2,
            "config_overrides": json.dumps({"label_parents": LABEL_PARENTS, "dropout": 0.1}),
            "class_weights": "none",
            **TRAINING,
            "eval_strategy": "no",
            "save_strategy": "steps",
            "save_steps": 100,
            "save_total_limit": 1,
        }
    )
    set_seed(settings.training.seed)
    corpus = Corpus({"train": _dataset(_mixture(sources))}, LABELS, multi_label=True)
    model, tokenizer = new_vgcn_bert(settings.model, corpus)
    backbone = AutoModelForSequenceClassification.from_pretrained(BACKBONE)
    with torch.no_grad():
        for label, source in _INHERITED_ROWS.items():
            model.classifier.weight[LABELS.index(label)] = backbone.classifier.weight[backbone.config.label2id[source]]
            model.classifier.bias[LABELS.index(label)] = backbone.classifier.bias[backbone.config.label2id[source]]
    del backbone
    trainer = GraphTrainer(
        model=model,
        args=settings.training,
        processing_class=tokenizer,
        train_dataset=encode(corpus.splits["train"], tokenizer),
    )
    output.mkdir(parents=True, exist_ok=True)
    trainer.train(resume_from_checkpoint=get_last_checkpoint(str(output)))
    tokenizer.save_pretrained(output)
    model.save_pretrained(output)
