"""The teacher's scores for every text, by a hash of the text.

They are the costliest product, so the shipped model's scores for the material are kept in `teacher_scores/`.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hf_offensive.training.distillation import blend
from scripts.bundled.english.material import hashes
from scripts.bundled.english.mixture import MIXTURE
from scripts.bundled.english.new_text import MINORS, all_text
from scripts.bundled.english.teacher import Teacher
from scripts.bundled.fitting import kept
from scripts.bundled.labels import LABELS, targets

_FILE = "scores.parquet"
_SHARD = 200_000
_STEPS = 255
_HINT_OF_SEX = 0.1


def write_lessons(material: Path, samples: Path, variations: Path, teacher: Path, output: Path, scratch: Path) -> None:
    texts, reader = all_text(material, samples, variations).text.tolist(), Teacher(teacher)
    starts = range(0, len(texts), _SHARD)
    with ThreadPoolExecutor(1) as ahead:
        encoded = {start: ahead.submit(reader.encode, texts[start : start + _SHARD]) for start in starts}

        def scores(start: int) -> pd.DataFrame:
            # Square roots keep the small probabilities apart in one byte.
            steps = np.round(_STEPS * np.sqrt(reader.probabilities(encoded[start].result()))).astype(np.uint8)
            return pd.DataFrame(steps, columns=LABELS).assign(hash=hashes(texts[start : start + _SHARD]))

        rows = pd.concat(kept(scratch / f"{start}.parquet", scores, start) for start in starts)
    rows.to_parquet(output / _FILE, compression="zstd", index=False, use_dictionary=LABELS)


def taught_targets(rows: pd.DataFrame, lessons: Path) -> NDArray[np.float32]:
    """Return the rows' own labels blended with the teacher's. A text that is not to be learned has only unknowns."""
    scores = (pd.read_parquet(lessons / _FILE).set_index("hash").reindex(hashes(rows.text)) / _STEPS) ** 2
    shares = rows.source.map(MIXTURE.own_share).to_numpy()[:, None]
    blended = blend(targets(rows), targets(scores), gold_share=shares)
    made = rows.source.isin(["sampled", "variations"]).to_numpy()
    blended[made & (scores.sexual > _HINT_OF_SEX).to_numpy() & rows.text.str.contains(MINORS).to_numpy()] = -1
    return blended
