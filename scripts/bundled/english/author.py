"""The author: a small language model that learns to write messages like ours, for the teacher to label."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed

from scripts.backbones import Backbone
from scripts.bundled.english.material import read_material
from scripts.bundled.english.mixture import mixed
from scripts.bundled.fitting import fit_batches, for_inference
from scripts.bundled.ragged import Ragged, token_ids
from scripts.bundled.sources import word_counts

_TRAINING = {"learning_rate": 4e-4, "warmup_steps": 0.05, "weight_decay": 0.01}
_BATCH = 448
_MOST_WORDS, _MOST_TOKENS = 38, 56
_TEMPERATURE = 0.9
_IGNORED = -100
# Dropping the finished texts copies the whole cache.
_STEPS_BETWEEN_DROPS = 3


def examples(material: Path) -> pd.DataFrame:
    rows = mixed(read_material(material), "author")
    return rows[word_counts(rows) <= _MOST_WORDS]


def train_author(material: Path, backbone: Backbone, output: Path, scratch: Path) -> None:
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(backbone.folder())
    model, edge = AutoModelForCausalLM.from_pretrained(backbone.folder(), dtype=torch.float32), tokenizer.eos_token_id
    rows = token_ids(tokenizer.backend_tokenizer, examples(material).text.tolist(), most=_MOST_TOKENS)
    tokens = Ragged.of([[edge, *ids, edge] for ids in rows])
    # Padding comes last, where no real token attends to it.
    parts = map(tokens.take, tokens.by_length(size=_BATCH))
    batches = [{"input_ids": part.padded(edge), "labels": part.padded(_IGNORED)} for part in parts]
    fit_batches(model, batches, scratch, half=True, **_TRAINING)
    for part in (model, tokenizer):
        part.save_pretrained(output)


class Author:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = for_inference(AutoModelForCausalLM.from_pretrained(folder))

    def continued(self, openings: Sequence[str]) -> list[str]:
        """Return a message for each opening. One that does not end in time is cut, as a window would cut it."""
        edge, tokenizer = self._tokenizer.eos_token_id, self._tokenizer.backend_tokenizer
        given = Ragged.of([[edge, *ids] for ids in token_ids(tokenizer, openings, most=_MOST_TOKENS - 1)]).padded(-1)
        written = self._write(torch.nn.functional.pad(given, (0, _MOST_TOKENS - given.shape[1]), value=-1), edge)
        return [text.strip() for text in tokenizer.decode_batch([row[row != edge].tolist() for row in written])]

    @torch.inference_mode()
    def _write(self, given: torch.Tensor, edge: int) -> np.ndarray:
        """Fill the negative places of `(texts, tokens)`. Unlike `generate`, this stops paying for a finished text."""
        tokens, cache = given.to(self._model.device), None
        rows = torch.arange(len(tokens), device=tokens.device)
        for at in range(1, tokens.shape[1]):
            last = tokens[rows, at - 1]
            outputs = self._model(last[:, None], cache=cache, use_cache=True)
            logits, cache = outputs.logits[:, 0].float(), outputs.cache
            drawn = logits.sub_(torch.empty_like(logits).exponential_().log_(), alpha=_TEMPERATURE).argmax(dim=1)
            drawn = drawn.masked_fill((last == edge) & (at > 1), edge)
            tokens[rows, at] = tokens[rows, at].where(tokens[rows, at] >= 0, drawn)
            if at % _STEPS_BETWEEN_DROPS == 0:
                going = (tokens[rows, at] != edge).nonzero()[:, 0]
                if not len(going):
                    break
                rows = rows[going]
                cache.batch_select_indices(going)
        return tokens.masked_fill(tokens < 0, edge).cpu().numpy()
