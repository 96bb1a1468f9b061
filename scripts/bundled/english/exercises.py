"""The student's inputs: every text as token ids, and again in other spellings, dialects and identities."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.encoding import TextEncoder
from scripts.bundled.english.noise import Noise
from scripts.bundled.labels import LABELS
from scripts.bundled.ragged import Ragged

_WEIGHT_A_FORM = 1.6
_SHARE_PLAIN = 0.5


class Exercises(NamedTuple):
    """`rows` says which text each exercise is a form of, and `plain` whether it is that text unchanged."""

    tokens: Ragged
    rows: NDArray[np.int64]
    plain: NDArray[np.bool_]

    @classmethod
    def of(cls, texts: pd.DataFrame, model: Path) -> "Exercises":
        """A text that is drawn often has more forms, so that none of them is learned by heart."""
        forms = np.ceil(texts.weight.to_numpy() / _WEIGHT_A_FORM).astype(int)
        rows = np.repeat(np.arange(len(texts)), forms)
        first = np.diff(rows, prepend=-1) > 0
        plain = first & ((forms[rows] > 1) | (np.random.default_rng(0).random(len(rows)) < _SHARE_PLAIN))
        noise = Noise(texts.text[texts[LABELS].max(axis=1) > 0.6], texts.text)
        pairs = zip(texts.text.iloc[rows], plain, strict=True)
        written = [text if unchanged else noise.vary(text) for text, unchanged in pairs]
        encoded = TextEncoder(Checkpoint.open(model)).encode(written)
        return cls(Ragged.end_to_end(encoded.fields["input_ids"], encoded.lengths), rows, plain)

    def laid_out(self, marks: pd.Series, *, unknown: int) -> NDArray[np.int16]:
        """Put some texts' values for each token where those texts stand unchanged among the tokens."""
        values = np.full(len(self.tokens.values), unknown, np.int16)
        chosen = self.plain & np.isin(self.rows, marks.index)
        for start, row in zip(self.tokens.starts[chosen], marks[self.rows[chosen]], strict=True):
            values[start : start + len(row)] = row
        return values
