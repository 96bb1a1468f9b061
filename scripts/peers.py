"""The detectors that ours is measured against."""

import subprocess
import tarfile
import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from huggingface_hub import cached_assets_path
from joblib import cpu_count
from scipy import special
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from hf_offensive.files import replacing
from hf_offensive.inference.runtimes import onnxruntime
from scripts import backbones
from scripts.backbones import Backbone
from scripts.doc_sections import ROOT

Scorer = Callable[[Sequence[str]], np.ndarray]

TOXIC_BERT = backbones.TOXIC_BERT.name
_RELEASE_COMMITS = {"0.2.0": "3ea4649", "0.3.0": "5c2609f"}
_MOST_TOKENS = 512
_BATCH_TOKENS = 1024


class Transformer:
    """A sequence classifier on each text's first 512 tokens, in batches sorted by length.

    `precision` is "int8" for ONNX Runtime, or a torch dtype's name.
    """

    def __init__(self, backbone: Backbone, precision: str, threads: int | None = None) -> None:
        tokenizer = AutoTokenizer.from_pretrained(backbone.folder())
        self._tokenizer, self._padding = tokenizer.backend_tokenizer, tokenizer.pad_token_id
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._session: Any = None
        if precision == "int8":
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads or cpu_count()
            graph = _int8_graph(backbone)
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        else:
            self._model = AutoModelForSequenceClassification.from_pretrained(backbone.folder(), dtype=precision)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """Return the first label's scores."""
        return self.scores(texts)[:, 0]

    def scores(self, texts: Sequence[str]) -> np.ndarray:
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        order = sorted(range(len(rows)), key=lambda row: -len(rows[row]))
        waiting, logits = order, []
        while waiting:
            width = len(rows[waiting[0]])
            batch, waiting = waiting[: _BATCH_TOKENS // width], waiting[_BATCH_TOKENS // width :]
            ids = np.array([rows[row] + [self._padding] * (width - len(rows[row])) for row in batch])
            logits.append(self._run(ids, (ids != self._padding).astype(np.int64)))
        return special.expit(np.concatenate(logits)[np.argsort(order)])

    def _run(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        if self._session:
            return self._session.run(None, {"input_ids": ids, "attention_mask": mask})[0]
        with torch.inference_mode():
            return self._model(torch.from_numpy(ids), torch.from_numpy(mask)).logits.float().numpy()


class ToxicBert(Transformer):
    """Detoxify's model. Its first label is `toxic`, and its last `identity_hate`."""

    def __init__(self, precision: str, threads: int | None = None) -> None:
        super().__init__(backbones.TOXIC_BERT, precision, threads)


def _int8_graph(backbone: Backbone) -> Path:
    from onnxruntime.quantization import quantize_dynamic

    path = cached_assets_path("hf_offensive", "peers") / f"{Path(backbone.name).name}-{backbone.revision}-int8.onnx"
    if not path.exists():
        names = ["input_ids", "attention_mask"]
        with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"), replacing(path) as unfinished:
            torch.onnx.export(
                AutoModelForSequenceClassification.from_pretrained(backbone.folder(), attn_implementation="eager"),
                (torch.tensor([[5, 7, 6], [5, 6, 0]]), torch.tensor([[1, 1, 1], [1, 1, 0]])),
                full := Path(scratch, "model.onnx"),
                input_names=names,
                dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
                opset_version=17,
                dynamo=False,
            )
            quantize_dynamic(full, unfinished)
    return path


def profanity_check(texts: Sequence[str]) -> np.ndarray:
    """alt-profanity-check: a linear model on word counts."""
    from profanity_check import predict_prob

    return predict_prob(list(texts))


def released_package(version: str) -> Path:
    """Return a folder that holds a release's package, from this repository's history."""
    folder = cached_assets_path("hf_offensive", "releases") / _RELEASE_COMMITS[version]
    if not folder.exists():
        command = ["git", "-C", str(ROOT), "archive", folder.name, "hf_offensive"]
        with tarfile.open(fileobj=BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)) as archive:
            archive.extractall(folder.with_suffix(".partial"), filter="data")
        folder.with_suffix(".partial").rename(folder)
    return folder
