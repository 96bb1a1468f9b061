"""From runs' predictions to the rows of `results.json`: means, spreads and paired comparisons."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

from hf_offensive.data.corpus import Corpus
from hf_offensive.evaluation.metrics import bootstrap_interval, classification_scores, macro_f1

METRICS = ("macro_f1", "weighted_f1", "weighted_precision", "weighted_recall")
CLAIMS: dict[str, tuple[str, str]] = {
    "SyLSTM beats the SVM": ("sylstm", "svm"),
    "SyLSTM beats the two-channel BiLSTM": ("sylstm", "bilstm"),
    "SyLSTM beats fine-tuned BERT": ("sylstm", "bert"),
    "Pretrained embeddings improve SyLSTM": ("sylstm-pretrained", "sylstm"),
    "The dependency graph helps": ("sylstm", "sylstm-no-graph"),
    "spaCy's trees beat random trees": ("sylstm", "sylstm-random-trees"),
    "spaCy's trees beat the built-in parser's": ("sylstm", "sylstm-builtin-parser"),
    "A convolution over BERT's states helps (the paper says that it does not)": ("bert-frozen-gcn", "bert-frozen"),
    "VGCN-BERT beats the MLP": ("vgcn-bert", "mlp"),
    "VGCN-BERT beats BERT": ("vgcn-bert", "bert"),
    "The NPMI graph beats the identity graph": ("vgcn-bert", "vgcn-bert-identity"),
}


def _split_scores(truth: np.ndarray, seeds: np.ndarray, labels: list[str]) -> dict[str, Any]:
    scores = [classification_scores(truth, predicted, labels) for predicted in seeds]
    row: dict[str, Any] = {}
    for metric in METRICS:
        values = [score[metric] for score in scores]
        row |= {
            metric: float(np.mean(values)),
            f"{metric}_std": float(np.std(values, ddof=1)) if len(values) > 1 else None,
        }
    row["weighted_f1_by_seed"] = [score["weighted_f1"] for score in scores]
    row["per_class"] = {
        label: {key: float(np.mean([score["per_class"][label][key] for score in scores])) for key in first}
        for label, first in scores[0]["per_class"].items()
    }
    return row


def compare(truth: np.ndarray, ours: np.ndarray, theirs: np.ndarray, labels: list[str]) -> dict[str, Any]:
    """Compare two systems' `(seeds, texts)` predictions on one test set.

    The paper's paired t-test is on weighted F1 over seeds, with a single run standing in for each seed.
    The bootstrap resamples test texts, the same ones for both systems.
    """

    def gain(truth: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> float:
        first, second = (np.mean([macro_f1(truth, seed) for seed in side.T]) for side in (ours, theirs))
        return float(first - second)

    first, second = (np.array(_split_scores(truth, side, labels)["weighted_f1_by_seed"]) for side in (ours, theirs))
    differences = first - second if len(first) == len(second) or 1 in (len(first), len(second)) else np.zeros(1)
    low, high = bootstrap_interval(gain, truth, ours.T, theirs.T, draws=1000)
    return {
        "macro_f1_gain": gain(truth, ours.T, theirs.T),
        "macro_f1_gain_interval": (low, high),
        "verdict": "holds" if low > 0 else "fails" if high < 0 else "not shown",
        "t_test_p": float(stats.ttest_1samp(differences, 0).pvalue) if np.ptp(differences) > 0 else None,
    }


def result_rows(runs: list[dict[str, Any]], corpus_of: Callable[[str], Corpus]) -> list[dict[str, Any]]:
    """Return a row for each task and system. Its top-level scores are for the test set."""
    cells = defaultdict(list)
    for run in runs:
        cells[run["task"], run["system"]].append(run)

    def predictions(task: str, system: str, split: str) -> np.ndarray:
        return np.array([list(run["predictions"][split]) for run in cells[task, system]], dtype=int)

    rows = []
    for (task, system), own in cells.items():
        corpus = corpus_of(task)
        truth = {name: np.array(split["labels"][:]) for name, split in corpus.splits.items() if name != "train"}
        row = {"task": task, "system": system, "seeds": [run["seed"] for run in own]}
        row |= _split_scores(truth["test"], predictions(task, system, "test"), corpus.labels)
        for split in sorted(truth.keys() & {"eval", "valid2"}):
            row[split] = _split_scores(truth[split], predictions(task, system, split), corpus.labels)
        if "hatecheck" in truth:
            right = predictions(task, system, "hatecheck") == truth["hatecheck"]
            parts = {
                "accuracy": truth["hatecheck"] >= 0,
                "hateful": truth["hatecheck"] == 1,
                "non_hateful": truth["hatecheck"] == 0,
            }
            row["hatecheck"] = {name: float(right[:, part].mean()) for name, part in parts.items()}
        if system == "majority":
            row["one_class"] = {
                label: _split_scores(truth["test"], np.full((1, len(truth["test"])), index), corpus.labels)
                for index, label in enumerate(corpus.labels)
            }
        row["comparisons"] = {
            other: compare(
                truth["test"], predictions(task, system, "test"), predictions(task, other, "test"), corpus.labels
            )
            for ours, other in CLAIMS.values()
            if ours == system and (task, other) in cells
        }
        rows.append(row | {key: own[0][key] for key in ("flags", "first_stage", "hardware")})
    return rows
