"""The teachers: multi-label VGCN-BERTs. RoBERTa reads context best, and toxic-bert already knows the Jigsaw labels."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from transformers import AutoModelForSequenceClassification, set_seed
from transformers.trainer_utils import get_last_checkpoint

from hf_offensive.data.corpus import Corpus
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.training.features import encode
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import new_vgcn_bert
from hf_offensive.training.trainer import GraphTrainer
from scripts.bundled.sources import JIGSAW_LABELS, LABEL_PARENTS, LABELS, Sources, as_dataset, word_counts
from scripts.bundled.written import Writer
from scripts.peers import TOXIC_BERT

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
ROBERTA = "FacebookAI/roberta-large"
_SHARED = {"num_train_epochs": 3, "learning_rate": 2e-5, "warmup_steps": 0.08, "per_device_train_batch_size": 128}
TEACHERS: dict[str, dict[str, Any]] = {
    "roberta": {"model_name_or_path": ROBERTA, "preprocessing": "robust", **_SHARED},
    "roberta-cased": {"model_name_or_path": ROBERTA, "preprocessing": "vgcn_bert", **_SHARED, "seed": 1},
    "toxic-bert": {"model_name_or_path": TOXIC_BERT, "preprocessing": "robust", **_SHARED}
    | {"num_train_epochs": 2, "learning_rate": 5e-5},
}
_INHERITED_ROWS = {"offensive": "toxic", "hate": "identity_hate", **{label: label for label in JIGSAW_LABELS}}


def _mixture(sources: Sources, seed: int) -> pd.DataFrame:
    hate = pd.concat(sources.train(name).dropna(subset="hate") for name in ("dynahate", "hatemoji", "hatexplain"))
    jigsaw, writer = sources.train("jigsaw"), Writer(seed)
    jigsaw = jigsaw[word_counts(jigsaw) <= 90].sample(frac=0.7, random_state=seed)
    written = sources.allowed(pd.concat([writer.examples(7000), writer.framed(3000)]))
    return pd.concat([sources.train("olid"), hate[word_counts(hate) <= 90], jigsaw, written], ignore_index=True)


@torch.no_grad()
def _inherit_head(model: WindowedClassifier) -> None:
    backbone = AutoModelForSequenceClassification.from_pretrained(TOXIC_BERT)
    for label, source in _INHERITED_ROWS.items():
        model.classifier.weight[LABELS.index(label)] = backbone.classifier.weight[backbone.config.label2id[source]]
        model.classifier.bias[LABELS.index(label)] = backbone.classifier.bias[backbone.config.label2id[source]]


def train_teacher(sources: Sources, name: str, output: Path) -> None:
    settings = resolve(
        {
            "model_type": "vgcn_bert",
            "output_dir": str(output),
            # Sixteen would add half to the cost of every tweet that a teacher labels.
            "num_graph_embeddings": 2,
            "config_overrides": json.dumps({"label_parents": LABEL_PARENTS, "dropout": 0.1}),
            "class_weights": "none",
            "eval_strategy": "no",
            "save_strategy": "steps",
            "save_steps": 1200,
            "save_total_limit": 1,
            **TEACHERS[name],
        }
    )
    set_seed(settings.training.seed)
    corpus = Corpus({"train": as_dataset(_mixture(sources, settings.training.seed))}, LABELS, multi_label=True)
    model, tokenizer = new_vgcn_bert(settings.model, corpus)
    if settings.model.model_name_or_path == TOXIC_BERT:
        _inherit_head(model)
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
