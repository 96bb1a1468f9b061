"""The detectors that ours is measured against."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from huggingface_hub import cached_assets_path
from joblib import cpu_count
from onnxruntime.quantization import quantize_dynamic
from scipy import special
from transformers import AutoModelForSequenceClassification, AutoTokenizer

Scorer = Callable[[Sequence[str]], np.ndarray]

TOXIC_BERT = "unitary/toxic-bert"
_MOST_TOKENS = 512
_BATCH_TOKENS = 1024


class ToxicBert:
    """Detoxify's model: the `toxic` score of each text's first 512 tokens, in batches sorted by length, on all cores.

    `precision` is "int8" for ONNX Runtime, or a torch dtype's name.
    """

    def __init__(self, precision: str) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(TOXIC_BERT).backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._session = self._model = None
        if precision == "int8":
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = cpu_count()
            self._session = onnxruntime.InferenceSession(_int8_graph(), options, providers=["CPUExecutionProvider"])
        else:
            self._model = _torch_model(dtype=precision)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        rows = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        waiting = sorted(range(len(rows)), key=lambda row: -len(rows[row]))
        logits = np.empty(len(rows))
        while waiting:
            width = len(rows[waiting[0]])
            batch, waiting = waiting[: _BATCH_TOKENS // width], waiting[_BATCH_TOKENS // width :]
            ids = np.array([rows[row] + [0] * (width - len(rows[row])) for row in batch])
            logits[batch] = self._run(ids, (ids != 0).astype(np.int64))[:, 0]
        return special.expit(logits)

    def _run(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        if self._session:
            return self._session.run(None, {"input_ids": ids, "attention_mask": mask})[0]
        with torch.inference_mode():
            return self._model(torch.from_numpy(ids), torch.from_numpy(mask)).logits.float().numpy()  # type: ignore[misc]


def _torch_model(**options: Any) -> Any:
    return AutoModelForSequenceClassification.from_pretrained(TOXIC_BERT, **options)


def _int8_graph() -> Path:
    path = cached_assets_path("hf_offensive", "peers") / "toxic-bert-int8.onnx"
    if not path.exists():
        full, names = path.with_name("toxic-bert.onnx"), ["input_ids", "attention_mask"]
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _torch_model(attn_implementation="eager"),
                (torch.tensor([[101, 2017, 102], [101, 102, 0]]), torch.tensor([[1, 1, 1], [1, 1, 0]])),
                full,
                input_names=names,
                dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
                opset_version=17,
                dynamo=False,
            )
        quantize_dynamic(full, path)
        full.unlink()
    return path


def profanity_check(texts: Sequence[str]) -> np.ndarray:
    """alt-profanity-check: a linear model on word counts."""
    from profanity_check import predict_prob

    return predict_prob(list(texts))
