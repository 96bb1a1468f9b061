"""The corpus that the flags describe: a public task, a `datasets` data set, or the user's files."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import partial
from statistics import median

import datasets
from datasets import Dataset

from hf_offensive.data.corpus import SPLIT_SEED, Corpus, stratified_split, text_key
from hf_offensive.data.tasks import load_task
from hf_offensive.errors import InputError
from hf_offensive.evaluation.label_names import harmless_names, label_position
from hf_offensive.tables.formats import Contents, ReadOptions, Row
from hf_offensive.tables.labelled import Labelled, class_key, has_labels, read_labelled, warn_of_conflicts
from hf_offensive.tables.reading import Table, open_table
from hf_offensive.training.arguments import DataArguments
from hf_offensive.training.languages import text_languages

_DEVELOPMENT_SHARE = 0.1
_FREQUENT_SHARE = 0.002
_MOST_CLASSES = 100


def load_corpus(arguments: DataArguments) -> Corpus:
    if sum(map(bool, (arguments.task_name, arguments.dataset_name, arguments.train_file))) != 1:
        raise InputError("Pass exactly one of --task_name, --dataset_name and --train_file.")
    if arguments.task_name and (arguments.validation_file or arguments.test_file):
        raise InputError("A task has its own splits. Use --validation_file and --test_file with --train_file.")
    corpus = load_task(arguments.task_name, arguments.data_dir) if arguments.task_name else _from_tables(arguments)
    limits = {"train": arguments.max_train_samples, "test": arguments.max_predict_samples}
    for name, split in corpus.splits.items():
        limit = limits.get(name, arguments.max_eval_samples)
        if limit is not None and limit < len(split):
            corpus.splits[name] = split.shuffle(SPLIT_SEED, keep_in_memory=True).select(range(limit))
    renamed = dict(pair.partition("=")[::2] for pair in arguments.rename_labels or ())
    if not renamed.keys() <= set(corpus.labels) or not all(renamed.values()):
        raise InputError(f"--rename_labels takes OLD=NEW, where OLD is one of {', '.join(corpus.labels)}.")
    labels, harmless = ([renamed.get(label, label) for label in names] for names in (corpus.labels, corpus.harmless))
    return replace(corpus, labels=labels, harmless=harmless)


def load_unlabelled(arguments: DataArguments) -> list[str]:
    options = ReadOptions(encoding=arguments.encoding, quoting=arguments.quoting)
    tables = (open_table(path, options) for path in arguments.unlabelled_files or ())
    return [text for table in tables for text in table.texts() if text.strip()]


def _tables(arguments: DataArguments) -> dict[str, Table]:
    options = ReadOptions(**{option.name: getattr(arguments, option.name) for option in fields(ReadOptions)})
    files = {"train": arguments.train_file, "eval": arguments.validation_file, "test": arguments.test_file}
    tables = {}
    if arguments.dataset_name:
        loaded = datasets.load_dataset(arguments.dataset_name, arguments.dataset_config_name)
        if "train" not in loaded:
            raise InputError(f"{arguments.dataset_name} has no train split, only {', '.join(loaded)}.")
        names = {"train": "train", "validation": "eval", "dev": "eval", "test": "test"}
        for name in (name for name in names if name in loaded):
            contents = Contents(loaded[name].column_names, partial(_named_rows, loaded[name]))
            tables[names[name]] = Table.of(f"{arguments.dataset_name} ({name})", contents, options)
    return tables | {name: open_table(path, options) for name, path in files.items() if path}


def _named_rows(split: Dataset) -> Iterator[Row]:
    """Yield rows with class names for class indices. An index of -1 is the convention for a hidden label."""
    names = [getattr(feature, "names", None) for feature in split.features.values()]
    for row in split.to_list():
        cells = zip(names, row.values(), strict=True)
        yield [cell if own is None or cell is None else own[cell] if cell >= 0 else None for own, cell in cells]


def read_training_file(arguments: DataArguments, known: Collection[str] = ()) -> Labelled:
    return read_labelled(_tables(arguments)["train"], arguments.label_columns, known=known)


def _from_tables(arguments: DataArguments) -> Corpus:
    tables = _tables(arguments)
    return own_corpus(read_labelled(tables.pop("train"), arguments.label_columns), arguments, tables)


def own_corpus(train: Labelled, arguments: DataArguments, held_out: Mapping[str, Table] | None = None) -> Corpus:
    labels = train.columns if train.multi_label else _class_names(train)
    splits = {"train": _dataset(train, labels)}
    warn_of_conflicts(train.name, train.texts, splits["train"]["labels"][:])
    for name, table in (held_out or {}).items():
        if name == "test" and not has_labels(table, train):
            splits[name] = Dataset.from_dict({"text": list(table.texts())})
        else:
            splits[name] = _dataset(read_labelled(table, like=train), labels)
    if "eval" not in splits:
        splits |= _with_development_split(splits["train"], train.name)
    harmless = []
    if arguments.harmless_labels or not arguments.no_harmless_label:
        otherwise = ", or --no-harmless-label if the classes only sort texts"
        harmless = harmless_names(train, arguments.harmless_labels, otherwise=otherwise)
    languages = text_languages(train.texts, arguments.language)
    return Corpus(splits, labels, harmless, train.multi_label, languages if len(languages) > 1 else languages[0])


def _class_names(train: Labelled) -> list[str]:
    counts = Counter(train.classes())
    if len(counts) == 1:
        raise InputError(f'{train.name} has a single class, "{min(counts)}". Training needs examples of at least two.')
    if len(counts) > min(_MOST_CLASSES, max(len(train.texts) / 2, 2)):
        raise InputError(
            f'"{train.columns[0]}" in {train.name} has {len(counts)} different values, so it does not hold classes. '
            "Pass --label-column with one that does."
        )
    return sorted(counts, key=class_key)


def _dataset(labelled: Labelled, labels: Sequence[str]) -> Dataset:
    if labelled.multi_label:
        return Dataset.from_dict({"text": labelled.texts, "labels": labelled.targets()})
    indices = [label_position(labels, name, f"{labelled.name} has") for name in labelled.classes()]
    return Dataset.from_dict({"text": labelled.texts, "labels": indices})


def _with_development_split(data: Dataset, name: str) -> dict[str, Dataset]:
    """Hold out a tenth of the distinct texts. Copies stay together, or the development score would flatter.

    A text with many copies, such as a game's "gg", is too much of the traffic to go unlearned, so it always trains.
    """
    keys = [text_key(text) for text in data["text"][:]]
    copies = Counter(keys)
    most = max(len(keys) * _FREQUENT_SHARE, 2 * median(copies.values()))
    rows = {key: index for index, key in enumerate(keys) if copies[key] <= most}
    distinct = data.select(list(rows.values()), keep_in_memory=True)
    strata = [[target >= 0.5 for target in row] if isinstance(row, list) else row for row in distinct["labels"][:]]
    share = max(_DEVELOPMENT_SHARE, min(10 / len(distinct), 0.3))
    held = set(map(text_key, stratified_split(distinct, {"eval": share}, strata=strata)["eval"]["text"][:]))
    if not held:
        raise InputError(f"{name} has only {len(copies)} distinct texts, too few to hold any out for development.")
    return {
        split: data.select([index for index, key in enumerate(keys) if (key in held) == is_held], keep_in_memory=True)
        for split, is_held in (("train", False), ("eval", True))
    }
