"""The public sets that the bundled model may learn from, as frames with `text` and a column for each known label."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import Dataset

from hf_offensive.data.corpus import text_key
from hf_offensive.data.tasks import load_task, read_published

TARGETS = {"IND": "target_individual", "GRP": "target_group", "OTH": "target_other"}
JIGSAW_LABELS = ["toxic", "severe_toxic", "obscene", "threat", "insult"]
LABELS = ["offensive", "targeted", *TARGETS.values(), "hate", *JIGSAW_LABELS]
LABEL_PARENTS = {"targeted": "offensive", **dict.fromkeys(TARGETS.values(), "targeted"), "severe_toxic": "toxic"}


class Sources:
    """Each set as `{"train": ..., "dev": ..., "test": ...}`. Training text should come through `train`."""

    def __init__(self, data_dir: Path, more_held_out: Sequence[str] = ()) -> None:
        self.data_dir = data_dir
        self._more_held_out = more_held_out

    def _read(self, name: str, **options: object) -> pd.DataFrame:
        return read_published(self.data_dir, name, **options)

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
    def held_out(self) -> set[str]:
        """The keys of every development and test text."""
        sets = (self.olid, self.davidson, self.jigsaw, self.dynahate, self.hatemoji, self.hatexplain, self.toxic_spans)
        texts = [text for splits in sets for name, frame in splits.items() if name != "train" for text in frame.text]
        texts += [*self.hatecheck.test_case, *self.aave_pairs.aave, *self.aave_pairs.sae, *self._more_held_out]
        texts += load_task("hasoc-a", self.data_dir).held_out_texts()
        return set(map(text_key, texts))

    def allowed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Drop the rows that match a development or test text."""
        return frame[[text_key(text) not in self.held_out for text in frame.text]].reset_index(drop=True)

    def train(self, name: str) -> pd.DataFrame:
        return self.allowed(getattr(self, name)["train"]).drop_duplicates("text", ignore_index=True).assign(source=name)


def _by_split(rows: pd.DataFrame, columns: list[str]) -> dict[str, pd.DataFrame]:
    return {str(split): frame[columns].reset_index(drop=True) for split, frame in rows.groupby("split")}


def targets(frame: pd.DataFrame) -> np.ndarray:
    """Return `(texts, labels)` targets, with -1 where a label is unknown."""
    return frame.reindex(columns=LABELS).fillna(-1).to_numpy(np.float32)


def as_dataset(frame: pd.DataFrame) -> Dataset:
    return Dataset.from_dict({"text": frame.text.tolist(), "labels": targets(frame)})


def word_counts(frame: pd.DataFrame) -> pd.Series:
    return frame.text.str.split().str.len()
