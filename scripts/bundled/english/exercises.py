"""The student's inputs: every text as token ids, and again in other spellings, dialects and identities."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from scripts.bundled.english.material import read_strange_words
from scripts.bundled.english.mixture import MIXTURE
from scripts.bundled.english.new_text import all_text
from scripts.bundled.english.noise import Noise, word_weights
from scripts.bundled.labels import LABELS

_FILE = "exercises.npz"
_SHARD = 50_000
_WEIGHT_A_FORM = 1.6
_SHARE_PLAIN = 0.5


class Exercises(NamedTuple):
    """`rows` says which text each exercise is a form of, and `plain` whether it is that text unchanged."""

    ids: NDArray[np.int32]
    lengths: NDArray[np.int64]
    rows: NDArray[np.int64]
    plain: NDArray[np.bool_]


def write_exercises(material: Path, samples: Path, variations: Path, last: Path, output: Path) -> None:
    texts = all_text(material, samples, variations)
    forms = np.ceil(texts.source.map(MIXTURE.student).to_numpy() / _WEIGHT_A_FORM).astype(int)
    rows = np.repeat(np.arange(len(texts)), forms)
    first = np.diff(rows, prepend=-1) > 0
    plain = first & ((forms[rows] > 1) | (np.random.default_rng(0).random(len(rows)) < _SHARE_PLAIN))
    labelled = texts.dropna(subset=LABELS, how="all")
    weights = word_weights(labelled.text[labelled[LABELS].max(axis=1) > 0.6], labelled.text)
    strange, shards = read_strange_words(material), (slice(at, at + _SHARD) for at in range(0, len(rows), _SHARD))
    parts = Parallel(n_jobs=-1)(
        delayed(Noise(seed, weights, strange).encode)(texts.text.iloc[rows[shard]].tolist(), plain[shard], last)
        for seed, shard in enumerate(shards)
    )
    ids, lengths = zip(*((part.fields["input_ids"], part.lengths) for part in parts), strict=True)
    np.savez(output / _FILE, ids=np.concatenate(ids), lengths=np.concatenate(lengths), rows=rows, plain=plain)


def read_exercises(folder: Path) -> Exercises:
    return Exercises(**np.load(folder / _FILE))
