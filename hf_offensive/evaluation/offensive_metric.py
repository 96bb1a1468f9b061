"""The tasks' scores as an `evaluate` metric that needs no network."""

from typing import Any

import datasets
import evaluate
import numpy as np

from hf_offensive.evaluation.metrics import classification_scores, multi_label_scores


class OffensiveMetric(evaluate.Metric):
    """Accuracy, macro F1 and the weighted scores. Use the config name "multilabel" for rows of targets."""

    def _info(self) -> evaluate.MetricInfo:
        multi_label = self.config_name == "multilabel"
        column = datasets.Sequence(datasets.Value("float32")) if multi_label else datasets.Value("int32")
        return evaluate.MetricInfo(
            description="Accuracy, macro F1, and weighted precision, recall and F1.",
            citation="",
            features=datasets.Features({"predictions": column, "references": column}),
        )

    def _compute(self, predictions: Any, references: Any, labels: list[str]) -> dict[str, float]:
        score = multi_label_scores if self.config_name == "multilabel" else classification_scores
        scores = score(np.array(references), np.array(predictions), labels)
        per_class = scores.pop("per_class")
        return scores | {f"f1_{label}": row["f1"] for label, row in per_class.items()}
