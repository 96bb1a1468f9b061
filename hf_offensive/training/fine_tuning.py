"""`hf-offensive train`: a run on the user's file, with fitted thresholds and the scores before and after."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hf_offensive.data.corpus import Corpus
from hf_offensive.errors import InputError
from hf_offensive.evaluation.calibration import balanced_threshold, harmful_columns
from hf_offensive.evaluation.judging import judge
from hf_offensive.evaluation.summary import summarize
from hf_offensive.hub.export import complete_repository, update_config
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.hub.record import Record, Result
from hf_offensive.inference.checkpoint import BUNDLED
from hf_offensive.inference.detector import Detector
from hf_offensive.tables.labelled import class_key
from hf_offensive.training.corpora import load_corpus
from hf_offensive.training.recipes import resolve
from hf_offensive.training.run import is_our_checkpoint, run

# For a SyLSTM that is already trained. The paper's recipe is for one that starts from nothing.
_FINE_TUNING = {"learning_rate": 2e-3, "weight_decay": 0.01, "num_train_epochs": 4, "warmup_steps": 0.1}
_METRICS = ("macro_f1", "weighted_f1")


def fine_tune(given: Mapping[str, Any], *, from_scratch: bool = False) -> dict[str, Any]:
    """Train with the launch script's settings `given`, by default from the bundled model.

    Returns the development scores `before` (None if the starting model has no comparable output) and `after`,
    and the fitted `thresholds`.
    """
    defaults: dict[str, Any] = {"do_train": True, "do_eval": True, "class_weights": "balanced"}
    start = given.get("model_name_or_path")
    if start is None and not from_scratch and given.get("model_type") != "vgcn_bert":
        start = defaults["model_name_or_path"] = str(BUNDLED["english"])
    before = Detector.load(start) if is_our_checkpoint(start) else None
    if before and before.description.model_type == "sylstm":
        defaults |= _FINE_TUNING
    settings = resolve(defaults | dict(given))
    corpus = load_corpus(settings.data)
    scores_before = _scores_before(before, corpus) if before else None
    run(settings, corpus)
    folder = Path(str(settings.training.output_dir))
    for resumable in folder.glob("checkpoint-*"):
        shutil.rmtree(resumable)
    add_graph(folder)
    development = corpus.labelled("eval")
    trained = Detector.load(folder)
    columns = harmful_columns(judge(trained, development), trained.description)
    update_config(folder, {"thresholds": {label: balanced_threshold(*pair) for label, pair in columns.items()}})
    trained = Detector.load(folder)
    after = summarize(judge(trained, development), mistakes=0)
    record = Record.read(folder)
    record.results = [Result(record.results[0].dataset, "validation", metric, after[metric]) for metric in _METRICS]
    record.notes = ["The validation split also chose the epoch and the thresholds, so these figures are a little high."]
    record.write(folder)
    complete_repository(folder)
    return {"before": scores_before, "after": after, "thresholds": trained.thresholds}


def _scores_before(detector: Detector, corpus: Corpus) -> dict[str, Any] | None:
    """Score the starting model where its labels are the data's, or where the data has one harmful class."""
    harmful = [label for label in corpus.labels if label not in corpus.harmless]
    if set(map(class_key, harmful)) <= set(map(class_key, detector.labels)):
        label_map = {}
    elif len(harmful) == 1 and detector.description.harmful:
        label_map = {harmful[0]: detector.description.harmful[0]}
    else:
        return None
    try:
        return summarize(judge(detector, corpus.labelled("eval"), label_map), mistakes=0)
    except InputError:  # The labels do not correspond after all.
        return None
