"""The public sets that the bundled model may learn from, as frames with `text` and a column for each known label."""

import ast
import json
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from hf_offensive.data.corpus import text_key
from hf_offensive.data.tasks import load_task, read_published
from hf_offensive.data.written import WRITTEN, read_messages
from hf_offensive.errors import InputError
from hf_offensive.evaluation import suite
from scripts.bundled.labels import JIGSAW_LABELS, TARGETS, written_frame

ENGLISH_SETS = (
    *("edos", "stormfront", "sbic", "toxichat", "wiki_context", "convabuse"),
    *("goemotions", "aegis", "ailuminate", "realtoxicity"),
)
MULTILINGUAL_SETS = (
    *("multi_jigsaw_val", "multi_mlma", "es_goldstandard", "pt_toldbr", "de_germeval2018", "de_gahd"),
    *("fr_jigsaw_translated", "ru_distorted", "tr_offenseval2020", "ar_mpold", "zh_cold", "ko_beep", "ko_curse"),
    *("parallel_subtitles", "plain_tatoeba", "words_ldnoobw"),
)
_PUBLISHED_SETS = ("olid", "davidson", "jigsaw", "dynahate", "hatemoji", "hatexplain", "toxic_spans", "tweets")
MAY_SHIP = (*_PUBLISHED_SETS, *ENGLISH_SETS, *MULTILINGUAL_SETS)
"""The sets whose terms let a bundled model learn from them. Any other set in the data folder only measures."""


class Sources:
    """Each set as `{"train": ..., "dev": ..., "test": ...}`. Training text should come through `train`."""

    def __init__(self, data_dir: Path, more_held_out: Sequence[str] = (), corpus_dir: Path = WRITTEN) -> None:
        self.data_dir = data_dir
        self.corpus_dir = corpus_dir
        self._more_held_out = more_held_out

    def __repr__(self) -> str:
        """With `files`, this is all that decides what a stage reads."""
        return f"Sources(more_held_out={list(self._more_held_out)!r})"

    def files(self) -> list[Path]:
        return [self.data_dir, self.corpus_dir, self._cases_dir, Path(suite.__file__).parent / "assets"]

    @property
    def _cases_dir(self) -> Path:
        return self.data_dir.resolve().parent / "cases"

    def _read(self, name: str) -> pd.DataFrame:
        return read_published(self.data_dir, name)

    def _lines(self, name: str) -> list[str]:
        return (self.data_dir / name).read_text("utf-8").split("\n")

    @cached_property
    def olid(self) -> dict[str, pd.DataFrame]:
        rows = self._read("olid/olid-training-v1.0.tsv")
        frame = pd.DataFrame(
            {"text": rows.tweet, "offensive": rows.subtask_a == "OFF", "targeted": rows.subtask_b == "TIN"}
        )
        frame = frame.assign(**{label: rows.subtask_c == code for code, label in TARGETS.items()})
        frame = frame.astype(dict.fromkeys(frame.columns[1:], float))
        splits = load_task("olid-a", self.data_dir).splits
        in_dev = frame.text.isin(splits["eval"]["text"][:])
        test = splits["test"].to_pandas().rename(columns={"labels": "offensive"})
        return {"train": frame[~in_dev], "dev": frame[in_dev], "test": test}

    @cached_property
    def davidson(self) -> dict[str, pd.DataFrame]:
        """Text only: its labels call much African-American English offensive."""
        splits = load_task("davidson", self.data_dir).splits
        names = {"train": "train", "dev": "eval", "test": "test"}
        return {name: splits[split].to_pandas()[["text"]] for name, split in names.items()}

    @cached_property
    def jigsaw(self) -> dict[str, pd.DataFrame]:
        rows = self._read("jigsaw/toxic_comments.csv.gz").rename(
            columns={"comment_text": "text", "identity_hate": "hate"}
        )
        return _by_split(rows.astype(dict.fromkeys([*JIGSAW_LABELS, "hate"], float)), ["text", *JIGSAW_LABELS, "hate"])

    @cached_property
    def dynahate(self) -> dict[str, pd.DataFrame]:
        rows = self._read("dynahate/dynahate.csv.gz")
        return _by_split(rows.assign(hate=rows.label.astype(float)), ["text", "hate"])

    @cached_property
    def hatemoji(self) -> dict[str, pd.DataFrame]:
        rows = pd.concat(self._read(f"hatemoji/build_{name}.csv") for name in ("train", "validation", "test"))
        return _by_split(rows.assign(hate=rows.label_gold.astype(float)), ["text", "hate"])

    @cached_property
    def hatexplain(self) -> dict[str, pd.DataFrame]:
        rows = self._read("hatexplain/hatexplain.csv.gz")
        texts = rows.post_tokens.map(lambda tokens: " ".join(ast.literal_eval(tokens)).replace("<user>", "@user"))
        rows = rows.assign(
            text=texts.map(lambda text: re.sub(r"<(\w+)>", lambda tag: "5" if tag[1] == "number" else "", text)),
            # "offensive" there is mostly slurs that fell short of its definition of hate, so it says nothing here.
            hate=rows.post_label.map({"hatespeech": 1.0, "normal": 0.0}),
            split=np.where(rows.in_official_val_or_test == "0", "train", "test"),
        )
        return _by_split(rows, ["text", "hate"])

    @cached_property
    def toxic_spans(self) -> dict[str, pd.DataFrame]:
        files = {"train": "tsd_train.csv.gz", "dev": "tsd_trial.csv", "test": "tsd_test.csv"}
        frames = {split: self._read(f"toxic_spans/{file}") for split, file in files.items()}
        return {split: frame.assign(spans=frame.spans.map(ast.literal_eval)) for split, frame in frames.items()}

    @cached_property
    def tweets(self) -> dict[str, pd.DataFrame]:
        lines = pd.read_csv(
            self.data_dir / "tweets/unlabelled.txt.gz", sep="\0", names=["text"], quoting=3, dtype=str, na_filter=False
        )
        return {"train": lines}

    @cached_property
    def hatecheck(self) -> pd.DataFrame:
        return self._read("hatecheck/test_suite_cases.csv")

    @cached_property
    def aave_pairs(self) -> pd.DataFrame:
        return pd.DataFrame({side: self._lines(f"aave_pairs/{side}_samples.txt") for side in ("aave", "sae")})

    @cached_property
    def _repackaged(self) -> dict[str, dict[str, pd.DataFrame]]:
        """The sets that come as one table each, with `text`, `split` and whichever of our labels they know."""
        sets = {}
        for path in sorted([*self.data_dir.glob("english/*.csv.gz"), *self.data_dir.glob("multilingual/*.csv.gz")]):
            rows = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype={"text": str}).dropna(subset="text")
            # These columns count annotators' votes, or hold another classifier's scores.
            if "severe_toxic" not in rows:
                rows = rows.rename(columns={label: f"their_{label}" for label in JIGSAW_LABELS})
            sets[path.name.removesuffix(".csv.gz")] = _by_split(rows, list(rows.columns))
        return sets

    def splits(self, name: str) -> dict[str, pd.DataFrame]:
        if name in _PUBLISHED_SETS:
            return getattr(self, name)
        if name not in self._repackaged:
            raise InputError(f"{self.data_dir} has no {name}.csv.gz in english/ or multilingual/.")
        return self._repackaged[name]

    def written(self, split: str, language: str = "*") -> pd.DataFrame:
        frame = written_frame(read_messages(split, language, self.corpus_dir))
        return self.allowed(frame).drop_duplicates(["text", "lang"], ignore_index=True) if split == "train" else frame

    @cached_property
    def held_out(self) -> set[str]:
        """The keys of every development and test text, the audit's sentences and the cases."""
        sets = [self.splits(name) for name in (*_PUBLISHED_SETS, *self._repackaged)]
        texts = [text for splits in sets for name, frame in splits.items() if name != "train" for text in frame.text]
        texts += [*self.hatecheck.test_case, *self.aave_pairs.aave, *self.aave_pairs.sae, *self._more_held_out]
        texts += [*self.written("dev").text, *self.written("test").text, *(case["text"] for case in self.cases("*"))]
        texts += load_task("hasoc-a", self.data_dir).held_out_texts()
        return set(map(text_key, [*texts, *suite.built_in_cases().text]))

    def cases(self, name: str) -> list[dict[str, str]]:
        """Return the cases in the folder `cases` beside the data folder, if there is one."""
        paths = sorted(self._cases_dir.glob(f"{name}.jsonl"))
        return [json.loads(line) for path in paths for line in path.read_bytes().splitlines() if line.strip()]

    def allowed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Drop the rows that match a development or test text."""
        kept = np.array([text_key(text) not in self.held_out for text in frame.text], dtype=bool)
        return frame[kept].reset_index(drop=True)

    def train(self, name: str) -> pd.DataFrame:
        if name not in MAY_SHIP:
            raise InputError(f"A bundled model may not learn from {name}.")
        return self.allowed(self.splits(name)["train"]).drop_duplicates("text", ignore_index=True).assign(source=name)


def _by_split(rows: pd.DataFrame, columns: list[str]) -> dict[str, pd.DataFrame]:
    return {str(split): frame[columns].reset_index(drop=True) for split, frame in rows.groupby("split")}


def at_most(frame: pd.DataFrame, count: int, seed: int = 0) -> pd.DataFrame:
    return frame.sample(min(count, len(frame)), random_state=seed)


def word_counts(frame: pd.DataFrame) -> pd.Series:
    return frame.text.str.split().str.len()
