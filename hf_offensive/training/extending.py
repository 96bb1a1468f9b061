"""Fine-tuning that keeps what a model knows: the user's texts are mixed with general ones that it labels itself."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from datasets import Dataset
from numpy.typing import NDArray
from scipy import special
from sklearn.linear_model import LogisticRegression
from torch import nn
from transformers import TrainingArguments, set_seed

from hf_offensive.data.corpus import without_copies
from hf_offensive.data.general_text import rehearsal_texts
from hf_offensive.evaluation.judging import label_scores
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.modeling_classifier import WindowedClassifier
from hf_offensive.tables.labelled import UNKNOWN
from hf_offensive.training.features import encode
from hf_offensive.training.languages import check_vocabulary_covers
from hf_offensive.training.lessons import Lesson
from hf_offensive.training.recipes import resolve
from hf_offensive.training.starting_models import Start
from hf_offensive.training.trainer import GraphTrainer, steady


class Recipe(NamedTuple):
    """How one type of model is extended.

    Attributes:
        general_texts: How many are mixed in for each of the user's, in each epoch.
        embedding_speed: The token embeddings' learning rate as a multiple of the rest's. So is `head_speed`.
    """

    epochs: int
    general_texts: float
    batch_size: int
    learning_rate: float
    embedding_speed: float
    head_speed: float


_RECIPES = {
    # A community's jargon is learned mostly in its own words' embeddings, which leaves other text as it was.
    "sylstm": Recipe(3, 4, batch_size=32, learning_rate=6e-4, embedding_speed=70, head_speed=5),
    "vgcn_bert": Recipe(3, 1, batch_size=16, learning_rate=3e-5, embedding_speed=1, head_speed=30),
}
_FEWEST_TEXTS_SEEN = {"sylstm": 4500, "vgcn_bert": 1000}
_MOST_EPOCHS = 10
_EMBEDDING_EPSILON = 2e-5
"""With the usual 1e-8, Adam moves a rare word as far for a tiny error as for a real one."""
_SAVES = 4
_MOST_STEPS_UNSAVED = 500
_PROBE_STRENGTH = 0.03
_SMALLEST_SCORE = 1e-6


def default_recipe(model_type: str, texts: int) -> Recipe:
    """A small file gets more epochs, or the run would be too few steps to learn anything."""
    recipe = _RECIPES[model_type]
    epochs = min(math.ceil(_FEWEST_TEXTS_SEEN[model_type] / texts), _MOST_EPOCHS)
    return recipe._replace(epochs=max(epochs, recipe.epochs))


def extend(start: Detector, lesson: Lesson, split: Dataset, recipe: Recipe, given: Mapping[str, Any]) -> Start:
    """Return the starting model with the lesson's labels, trained on `split`.

    Args:
        given: `TrainingArguments` values, with at least `output_dir` and `seed`.
    """
    set_seed(given["seed"])
    model, tokenizer = load_model(start.checkpoint.folder), load_tokenizer(start.checkpoint.folder)
    texts = split["text"][:]
    check_vocabulary_covers(tokenizer, texts)
    scores = label_scores(start.predict(texts), start.labels)
    targets = lesson.targets(split["labels"][:], scores)
    _add_labels(model, lesson, scores, targets)
    count = round(recipe.general_texts * recipe.epochs * len(texts))
    general = rehearsal_texts(start.languages, count, given["seed"])
    general = without_copies(general, [*texts, *lesson.corpus.held_out_texts()])
    # All epochs make one pass, so that each meets other general texts.
    examples = encode(Dataset.from_dict({"text": texts, "labels": targets}), tokenizer).to_list() * recipe.epochs
    examples += encode(_self_labelled(start, general, len(lesson.new_labels)), tokenizer).to_list()
    # Anything else would move it off its own targets.
    steady(model)
    trainer = GraphTrainer(
        model=model,
        args=_arguments(start, recipe, len(examples), given),
        processing_class=tokenizer,
        train_dataset=examples,
        optimizer_cls_and_kwargs=(torch.optim.Adam, {"params": _parameter_groups(model, recipe), "fused": True}),
    )
    trainer.train(resume_from_checkpoint=given.get("resume_from_checkpoint"))
    return model.cpu().eval(), tokenizer


def _self_labelled(start: Detector, texts: Sequence[str], new_labels: int) -> Dataset:
    """A general text that the model allows has none of the new labels. Of one that it holds, nothing is known."""
    predictions = start.predict(texts)
    new = np.where([prediction.held for prediction in predictions], UNKNOWN, 0)
    targets = np.column_stack([label_scores(predictions, start.labels), *[new] * new_labels])
    return Dataset.from_dict({"text": texts, "labels": targets.astype(np.float32)})


@torch.no_grad()
def _add_labels(model: WindowedClassifier, lesson: Lesson, scores: NDArray[Any], targets: NDArray[Any]) -> None:
    """Give the head a row for each new label: the mix of the old, unconditional rows that best predicts it."""
    head, config = model.classifier, model.config
    roots = [row for row, label in enumerate(lesson.start.labels.values()) if label.parent is None]
    logits = special.logit(scores[:, roots].clip(_SMALLEST_SCORE, 1 - _SMALLEST_SCORE))
    thresholds = dict(config.thresholds or {})
    for label in lesson.new_labels:
        column = targets[:, lesson.labels.index(label)]
        known, positive = column >= 0, column[column >= 0] >= 0.5
        probe = LogisticRegression(C=_PROBE_STRENGTH).fit(logits[known], positive)
        mix = head.weight.new_tensor(probe.coef_)
        head.weight = nn.Parameter(torch.cat([head.weight, mix @ head.weight[roots]]))
        head.bias = nn.Parameter(torch.cat([head.bias, mix @ head.bias[roots] + float(probe.intercept_[0])]))
        # For calibrated scores, macro F1 peaks between the label's rate and a half. A small sample cannot say where.
        thresholds[label] = round((min(float(positive.mean()), 0.5) + 0.5) / 2, 4)
    head.out_features = len(lesson.labels)
    config.id2label = dict(enumerate(lesson.labels))
    config.label2id = {label: row for row, label in enumerate(lesson.labels)}
    config.thresholds, config.class_weights = thresholds, None


def _parameter_groups(model: WindowedClassifier, recipe: Recipe) -> list[dict[str, Any]]:
    embeddings, head = list(model.get_input_embeddings().parameters()), list(model.classifier.parameters())
    apart = {*embeddings, *head}
    rate = recipe.learning_rate
    groups: list[dict[str, Any]] = [
        {"params": [one for one in model.parameters() if one not in apart], "lr": rate},
        {"params": head, "lr": rate * recipe.head_speed},
        {"params": embeddings, "lr": rate * recipe.embedding_speed, "eps": _EMBEDDING_EPSILON},
    ]
    # An int8 table has no parameters.
    return [group for group in groups if group["params"]]


def _arguments(start: Detector, recipe: Recipe, examples: int, given: Mapping[str, Any]) -> TrainingArguments:
    values = {
        "model_type": start.description.model_type,
        "num_train_epochs": 1,
        "per_device_train_batch_size": recipe.batch_size,
        "train_sampling_strategy": "group_by_length",
        "lr_scheduler_type": "linear",
        "warmup_steps": 0.1,
        "eval_strategy": "no",
        "logging_strategy": "no",
        "save_strategy": "steps",
        "save_steps": min(examples // (recipe.batch_size * _SAVES) + 1, _MOST_STEPS_UNSAVED),
    }
    return resolve(values | dict(given)).training
