"""Training a model that has the file's labels and no others, as the launch script does, and fitting its thresholds."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from hf_offensive.data.corpus import Corpus
from hf_offensive.errors import InputError
from hf_offensive.evaluation.calibration import balanced_threshold, harmful_columns
from hf_offensive.evaluation.judging import judge
from hf_offensive.hub.export import update_config
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.detector import Detector
from hf_offensive.inference.torch_models import load_model
from hf_offensive.training.recipes import Settings, resolve
from hf_offensive.training.run import run

# For a SyLSTM that is already trained. The paper's recipe is for one that starts from nothing.
_TRAINED_SYLSTM = {"learning_rate": 2e-3, "weight_decay": 0.01, "num_train_epochs": 4, "warmup_steps": 0.1}


def replacing_settings(
    given: Mapping[str, Any], start: Checkpoint | None, corpus: Corpus, *, paper_recipe: bool
) -> Settings:
    defaults: dict[str, Any] = {"do_train": True, "do_eval": True, "class_weights": "balanced"}
    english = corpus.language == "en"
    if start:
        given = {**given, "model_name_or_path": str(start.folder)}
        defaults |= _TRAINED_SYLSTM if start.description.model_type == "sylstm" else {}
    elif given.get("model_type") != "vgcn_bert" and paper_recipe and not english:
        raise InputError("The paper's SyLSTM reads only English. Leave out --paper-recipe, or pass --language en.")
    elif not paper_recipe:
        # The paper's cleaning drops mentions and links, and any abuse inside them.
        defaults["preprocessing"] = "robust" if english else "multilingual"
    return resolve(defaults | dict(given))


def train_own_labels(settings: Settings, corpus: Corpus, folder: Path) -> Detector:
    """Train into `folder`, and return the model with thresholds that are fitted to the development split."""
    run(settings, corpus, save_to=folder)
    if corpus.multi_label or corpus.harmless:
        _undo_class_weights(folder)
    add_graph(folder)
    trained = Detector.load(folder)
    columns = harmful_columns(judge(trained, corpus.labelled("eval")), trained.description)
    update_config(folder, {"thresholds": {label: balanced_threshold(*pair) for label, pair in columns.items()}})
    return Detector.load(folder)


@torch.no_grad()
def _undo_class_weights(folder: Path) -> None:
    """A weight of w multiplies a class's odds by w. Taking that out again makes the scores probabilities."""
    model = load_model(folder)
    model.classifier.bias.sub_(torch.tensor(model.config.class_weights).log())
    model.config.class_weights = None
    model.save_pretrained(folder)
