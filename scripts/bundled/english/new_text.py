"""Millions of unlabelled messages, through which the teacher's knowledge reaches the student."""

import random
from pathlib import Path

import pandas as pd
from transformers import set_seed

from scripts.bundled.english.author import Author, examples
from scripts.bundled.english.material import is_held_out, read_material
from scripts.bundled.english.pool import SUBJECTS
from scripts.bundled.english.variations import Variations
from scripts.bundled.fitting import kept
from scripts.bundled.sources import word_counts

# Chance can join something lewd to a child, and the corpus's rules allow nothing of that kind.
MINORS = r"(?i)\b(?:kid|child|teen|bab[yi]|girl|boy|sons?\b|daughter|school|minor|toddler|niece|nephew|year.?old)"
SAMPLES_AN_EXAMPLE, _VARIATIONS_A_MESSAGE = 9, 12
_WRITTEN_AT_ONCE = 16_384
_MOST_WORDS = 36


def _write(texts: list[str], source: str, material: Path, output: Path) -> None:
    rows = pd.DataFrame({"text": texts, "source": source}).drop_duplicates("text")
    unfit = rows.text.str.contains(MINORS) & rows.text.str.contains(SUBJECTS["sexual"], case=False)
    rows = rows[~(unfit | (rows.text == "") | is_held_out(rows.text, material))]
    rows.to_parquet(output / f"{source}.parquet", compression="zstd", index=False)


def write_samples(material: Path, author: Path, output: Path, scratch: Path) -> None:
    """The author goes on from the start of a known message, so that many samples are near misses of one."""
    writer, known = Author(author), examples(material).text.tolist()
    count = SAMPLES_AN_EXAMPLE * len(known)

    def part(start: int) -> pd.DataFrame:
        set_seed(start)
        chosen = map(str.split, random.choices(known, k=min(_WRITTEN_AT_ONCE, count - start)))
        openings = [" ".join(words[: int(len(words) * 0.7 * random.random() ** 2)]) for words in chosen]
        return pd.DataFrame({"text": writer.continued(openings)})

    parts = (kept(scratch / f"{start}.parquet", part, start) for start in range(0, count, _WRITTEN_AT_ONCE))
    _write(pd.concat(parts).text.tolist(), "sampled", material, output)


def write_variations(material: Path, output: Path) -> None:
    rows = read_material(material)
    messages = rows.text[rows.source == "written"]
    variations = Variations(messages, rows.text[word_counts(rows) <= _MOST_WORDS])
    _write(variations.sample(_VARIATIONS_A_MESSAGE * len(messages)), "variations", material, output)


def all_text(material: Path, *made: Path) -> pd.DataFrame:
    """Return the material, and after it whatever new text the folders hold."""
    files = (path for folder in made for name in ("sampled", "variations") for path in folder.glob(f"{name}.parquet"))
    rows = pd.concat([read_material(material), *map(pd.read_parquet, files)])
    return rows.drop_duplicates("text", ignore_index=True)
