"""Teaching a model with another checkpoint's scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from datasets.fingerprint import Hasher
from huggingface_hub import cached_assets_path
from numpy.typing import ArrayLike, NDArray
from tqdm.auto import tqdm

from hf_offensive.data.corpus import Corpus, without_copies
from hf_offensive.errors import InputError
from hf_offensive.files import replacing
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.encoding import TextEncoder
from hf_offensive.inference.rule import Rule
from hf_offensive.inference.runtimes import TorchRuntime
from hf_offensive.inference.scoring import Scores
from hf_offensive.tables.labelled import class_key
from hf_offensive.training.recipes import cpu_has_bf16

_SHARD = 2000


class Teacher:
    """Scores texts with any of our checkpoints. Each shard is cached on disk, so stopped labelling goes on."""

    def __init__(self, source: str | Path) -> None:
        self.checkpoint = Checkpoint.open(source)
        self.description = self.checkpoint.description
        self._encoder = TextEncoder(self.checkpoint)
        on_gpu = torch.cuda.is_available()
        halved = self.description.model_type == "vgcn_bert" and (on_gpu or cpu_has_bf16())
        self._runtime = TorchRuntime(
            self.checkpoint, "cuda" if on_gpu else "cpu", dtype="bfloat16" if halved else "float32"
        )
        self._cache = cached_assets_path("hf_offensive", "teachers", self.checkpoint.fingerprint())

    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float64]:
        """Return `(texts, labels)`."""
        # A shard of like lengths needs few batches and little padding.
        order = np.argsort(list(map(len, texts)), kind="stable")
        shards = tqdm(np.split(order, range(_SHARD, len(texts), _SHARD)), "Labelling", unit="shard")
        logits = np.concatenate([self._logits([texts[row] for row in shard]) for shard in shards])
        return Rule(self.description).probabilities(logits[order.argsort()])

    def _logits(self, texts: list[str]) -> NDArray[np.float32]:
        encoded = self._encoder.encode(texts)
        path = self._cache / f"{Hasher.hash([encoded.lengths, encoded.fields])}.npy"
        if not path.exists():
            logits = Scores(encoded, runtime=self._runtime, windowing=self.description.windowing).logits()
            with replacing(path) as unfinished:
                np.save(unfinished, logits)
        return np.load(path)


def blend(gold: NDArray[Any], taught: NDArray[Any], *, gold_share: ArrayLike = 0.5) -> NDArray[np.float32]:
    """Mix gold targets with a teacher's. Where either is unknown, which is negative, the other stands alone."""
    share = np.where(gold < 0, 0, np.where(taught < 0, 1, gold_share))
    return (share * gold + (1 - share) * taught).astype(np.float32)


def distilled_training_split(corpus: Corpus, teacher: Teacher, unlabelled: Sequence[str]) -> Dataset:
    """Return the training text and `unlabelled` with soft targets. Copies of held-out text are left out."""
    described = teacher.description
    columns = {class_key(label): index for index, label in enumerate(described.labels)}
    # A teacher of several labels has none for a harmless class, which is whatever has none of the others.
    rest = corpus.harmless if described.multi_label and not corpus.multi_label else None
    needed = [class_key(label) for label in corpus.labels if label not in (rest or ())]
    if rest == [] or not columns.keys() >= set(needed):
        raise InputError(
            f"The teacher predicts {', '.join(described.labels)}, and the data has {', '.join(corpus.labels)}. "
            "Train the teacher on the same labels first."
        )
    extra = without_copies(dict.fromkeys(unlabelled), corpus.held_out_texts())
    texts = [*corpus.splits["train"]["text"][:], *extra]
    gold = np.array(corpus.splits["train"]["labels"][:])
    gold = gold if corpus.multi_label else np.eye(len(corpus.labels))[gold]
    gold = np.pad(gold, ((0, len(extra)), (0, 0)), constant_values=-1)
    taught = teacher.probabilities(texts)[:, [columns[key] for key in needed]]
    if rest:
        taught = _as_classes(taught, np.isin(corpus.labels, rest))
    return Dataset.from_dict({"text": texts, "labels": blend(gold, taught)})


def _as_classes(harms: NDArray[Any], is_harmless: NDArray[np.bool_]) -> NDArray[np.float64]:
    classes = np.empty((len(harms), len(is_harmless)))
    classes[:, ~is_harmless] = harms
    classes[:, is_harmless] = (1 - harms.max(axis=1, keepdims=True)) / is_harmless.sum()
    return classes / classes.sum(axis=1, keepdims=True)
