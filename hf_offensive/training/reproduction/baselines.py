"""The baselines that scikit-learn serves. Each returns class indices for every split but `train`."""

from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from hf_offensive.data.cleaning_tables import build_sylstm_normalizer, build_vgcn_bert_normalizer
from hf_offensive.data.corpus import Corpus
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.models.normalization import Normalizer

Predictions = dict[str, np.ndarray]

_MLP_EPOCHS = 100
_MLP_PATIENCE = 10


def _labels(corpus: Corpus, split: str) -> np.ndarray:
    return np.array(corpus.splits[split]["labels"][:])


def _unigrams(corpus: Corpus, normalizer: Normalizer, kind: type, **options: Any) -> dict[str, Any]:
    cleaned = {name: list(map(normalizer.clean, split["text"][:])) for name, split in corpus.splits.items()}
    vectorizer = kind(analyzer=str.split, dtype=np.float32, **options).fit(cleaned["train"])
    return {name: vectorizer.transform(texts) for name, texts in cleaned.items()}


def _predict(model: Any, features: dict[str, Any]) -> Predictions:
    return {name: model.predict(matrix) for name, matrix in features.items() if name != "train"}


def majority(corpus: Corpus, seed: int) -> Predictions:
    commonest = np.bincount(_labels(corpus, "train")).argmax()
    return {name: np.full(len(split), commonest) for name, split in corpus.splits.items() if name != "train"}


def svm(corpus: Corpus, seed: int) -> Predictions:
    """A linear SVM on tf-idf unigrams, with C and the class weights searched on the development split."""
    features = _unigrams(corpus, build_sylstm_normalizer(), TfidfVectorizer, sublinear_tf=True)
    models = (
        LinearSVC(C=c, class_weight=weights, random_state=seed, max_iter=5000).fit(
            features["train"], _labels(corpus, "train")
        )
        for c, weights in product((0.01, 0.03, 0.1, 0.3, 1, 3, 10), (None, "balanced"))
    )
    best = max(models, key=lambda model: macro_f1(_labels(corpus, "eval"), model.predict(features["eval"])))
    return _predict(best, features)


def mlp(corpus: Corpus, seed: int) -> Predictions:
    """The VGCN-BERT paper's MLP on term frequencies, with its weighted loss, stopped on the development split."""
    features = _unigrams(corpus, build_vgcn_bert_normalizer(lowercase=True), CountVectorizer, min_df=2)
    labels = _labels(corpus, "train")
    model = MLPClassifier(
        (512, 100), learning_rate_init=1.5e-3, alpha=2e-5, batch_size=64, random_state=np.random.RandomState(seed)
    )
    best, best_score, best_epoch = model, -1.0, 0
    for epoch in range(_MLP_EPOCHS):
        model.partial_fit(
            features["train"], labels, compute_sample_weight("balanced", labels), range(len(corpus.labels))
        )
        if (score := macro_f1(_labels(corpus, "eval"), model.predict(features["eval"]))) > best_score:
            best, best_score, best_epoch = deepcopy(model), score, epoch
        elif epoch - best_epoch >= _MLP_PATIENCE:
            break
    return _predict(best, features)


BASELINES = {"majority": majority, "svm": svm, "mlp": mlp}
