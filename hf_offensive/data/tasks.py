"""The public tasks of both papers, from a folder in the publishers' layout or from the Hub."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from datasets import Dataset, load_dataset

from hf_offensive.data.corpus import Corpus, stratified_split
from hf_offensive.errors import InputError
from hf_offensive.tables.delimited import has_stray_quote, read_delimited, split_lines
from hf_offensive.tables.formats import ReadOptions
from hf_offensive.tables.headers import filled_width
from hf_offensive.tables.label_cells import class_key
from hf_offensive.tables.reading import Table, explained

Frames = dict[str, pd.DataFrame]
"""The publisher's `train` and, if there is one, `test`, with the columns `text` and `label`."""


def _published(data_dir: str | Path, name: str) -> Path:
    path = Path(data_dir, name)
    if not path.is_file():
        raise InputError(f"{path} does not exist. The data folder must hold {name}, as its publisher names it.")
    return path


@contextmanager
def _as_published(path: Path) -> Iterator[None]:
    """The reader's advice names flags, which a public set does not take."""
    try:
        with explained(str(path)):
            yield
    except InputError as error:
        cause = re.split(r"(?<=\.) (?=Pass |Put |Name |Add |If )", str(error))[0]
        raise InputError(f"{cause} Use the file as its publisher gives it, in UTF-8.") from error


def read_published(data_dir: str | Path, name: str, usecols: Sequence[str] | None = None) -> pd.DataFrame:
    """Read one file of a public set, or only the columns `usecols`, keeping every cell as text."""
    path, options = _published(data_dir, name), ReadOptions(usecols[0] if usecols else None, quoting="csv")
    with _as_published(path):
        table = Table(str(path), read_delimited(path, options), options)
        columns = [table.field(column, "--text-column").column for column in usecols or ()]
        frame = pd.DataFrame(table.rows(), columns=table.columns, dtype=str)
    return frame.iloc[:, columns].set_axis(usecols, axis=1) if usecols else frame


def _read_headless(path: Path, names: list[str], separator: str, *, optional: int = 0) -> pd.DataFrame:
    """Read a file that is published without a header. The last `optional` cells of a row may be missing."""
    rows = []
    with _as_published(path):
        plain = split_lines(path, ReadOptions(separator=separator, quoting="none"))
        quoting = "none" if any(has_stray_quote(cell) for _, row in plain for cell in row) else "csv"
        for line, row in split_lines(path, ReadOptions(separator=separator, quoting=quoting)):
            if not len(names) - optional <= filled_width(row) <= len(names):
                raise InputError(f"Line {line} of {path} is not {', '.join(names)}, split by {separator!r}.")
            rows.append([*row, *[""] * optional][: len(names)])
    return pd.DataFrame(rows, columns=names, dtype=str)


def _frame(texts: Any, labels: Any) -> pd.DataFrame:
    return pd.DataFrame({"text": texts, "label": labels})


def _olid(level: str, data_dir: str | Path | None) -> Frames:
    column = f"subtask_{level}"
    if data_dir is None:
        hub = load_dataset("christophsonntag/OLID")
        return {name: _frame(hub[name]["tweet"][:], hub[name][column][:]) for name in ("train", "test")}
    train = read_published(data_dir, "olid/olid-training-v1.0.tsv", usecols=["tweet", column])
    test = read_published(data_dir, f"olid/testset-level{level}.tsv", usecols=["tweet", "id"])
    answers = _published(data_dir, f"olid/labels-level{level}.csv")
    labels = _read_headless(answers, ["id", "label"], ",")
    test["id"], labels["id"] = test["id"].map(class_key), labels["id"].map(class_key)
    if sorted(test["id"]) != sorted(set(labels["id"])) or len(labels) != len(test):
        raise InputError(f"{answers} does not have exactly one label for each id in testset-level{level}.tsv.")
    test = test.merge(labels, "left", "id")
    return {"train": _frame(train["tweet"], train[column]), "test": _frame(test["tweet"], test["label"])}


def _davidson(data_dir: str | Path | None) -> Frames:
    if data_dir is None:
        data = load_dataset("tdavidson/hate_speech_offensive", split="train").to_pandas()
    else:
        data = read_published(data_dir, "davidson/labeled_data.csv", usecols=["tweet", "class"])
    classes = data["class"].astype(str).map(class_key)
    return {"train": _frame(data["tweet"], classes.replace({"0": "HATE", "1": "OFF", "2": "NONE"}))}


def _hasoc(column: str, data_dir: str | Path | None) -> Frames:
    if data_dir is None:
        raise InputError("HASOC 2019 is not on the Hub. Get it from its organisers, and pass its data folder.")
    files = {"train": "hasoc2019/english_dataset.tsv", "test": "hasoc2019/hasoc2019_en_test-2919.tsv"}
    data = {name: read_published(data_dir, file, usecols=["text", column]) for name, file in files.items()}
    return {name: _frame(frame["text"], frame[column]) for name, frame in data.items()}


def _founta(data_dir: str | Path | None) -> Frames:
    files = sorted(Path(data_dir, "founta").glob("*.[ct]sv")) if data_dir else []
    if len(files) != 1:
        raise InputError(
            "Founta et al. give out their data on request. Put their file (tab-separated: text, label, votes) "
            "in founta/ under the data folder, as its only .csv or .tsv file, and pass that folder."
        )
    data = _read_headless(files[0], ["text", "label", "votes"], "\t", optional=1)
    merged = {"normal": "NOT", "spam": "NOT", "hateful": "HOF", "abusive": "HOF"}
    return {"train": _frame(data["text"], data["label"].map(class_key).replace(merged))}


@dataclass(frozen=True)
class Task:
    """A public task: how to read it, its labels, and the shares of the publisher's training set that are held out."""

    read: Callable[[str | Path | None], Frames]
    labels: tuple[str, ...]
    harmless: tuple[str, ...]
    held_out: dict[str, float]
    source: str


_OLID = "OLID (Zampieri et al., 2019). No licence is stated; the authors ask for a citation."
_HASOC = "HASOC 2019, English (Mandl et al., 2019). No licence is stated; the organisers ask users to register."
_TENTH = {"eval": 0.1}
_TWO_VALIDATIONS = {"eval": 0.05, "valid2": 0.15}
TASKS = {
    "olid-a": Task(partial(_olid, "a"), ("NOT", "OFF"), ("NOT",), _TENTH, _OLID),
    "olid-b": Task(partial(_olid, "b"), ("TIN", "UNT"), (), _TENTH, _OLID),
    "olid-c": Task(partial(_olid, "c"), ("IND", "GRP", "OTH"), (), _TENTH, _OLID),
    "davidson": Task(
        _davidson, ("HATE", "OFF", "NONE"), ("NONE",), {"eval": 0.1, "test": 0.1}, "Davidson et al., 2017. MIT licence."
    ),
    "hasoc-a": Task(partial(_hasoc, "task_1"), ("NOT", "HOF"), ("NOT",), _TWO_VALIDATIONS, _HASOC),
    "hasoc-b": Task(partial(_hasoc, "task_2"), ("NONE", "HATE", "OFFN", "PRFN"), ("NONE",), _TWO_VALIDATIONS, _HASOC),
    "hasoc-c": Task(partial(_hasoc, "task_3"), ("NONE", "TIN", "UNT"), ("NONE",), _TWO_VALIDATIONS, _HASOC),
    "founta": Task(_founta, ("NOT", "HOF"), ("NOT",), _TWO_VALIDATIONS, "Founta et al., 2018. Given out on request."),
}


def load_task(name: str, data_dir: str | Path | None = None) -> Corpus:
    """Load a task with its fixed, stratified splits. Without `data_dir` it comes from the Hub."""
    if name not in TASKS:
        raise InputError(f'There is no task "{name}". The tasks are {", ".join(TASKS)}.')
    task = TASKS[name]
    try:
        frames = task.read(data_dir)
    except OSError as error:
        raise InputError(f"Could not load {name}: {error}. Pass a data folder that holds it.") from error
    splits = {}
    for split, frame in frames.items():
        # OLID labels its lower levels only where the level above applies.
        given = frame["label"].fillna("NULL").map(class_key)
        labelled = frame[given != "null"] if name in ("olid-b", "olid-c") else frame
        keys, given = [class_key(label) for label in task.labels], given[labelled.index]
        if strange := set(labelled["label"][~given.isin(keys)].astype(str)):
            raise InputError(f"{name} has the labels {', '.join(task.labels)}, but its file holds {min(strange)!r}.")
        if labelled.empty:
            raise InputError(f"The {split} file of {name} has no labelled text.")
        labels = [keys.index(label) for label in given]
        splits[split] = Dataset.from_dict({"text": labelled["text"].tolist(), "labels": labels})
    return Corpus(splits | stratified_split(splits["train"], task.held_out), list(task.labels), list(task.harmless))
