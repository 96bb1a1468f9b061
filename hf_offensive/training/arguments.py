"""The training script's own flags. `TrainingArguments` supplies the rest."""

from dataclasses import dataclass, field
from typing import Any


def _flag(default: Any, text: str, **options: Any) -> Any:
    return field(default=default, metadata={"help": text, **options})


@dataclass
class ModelArguments:
    """Which model to train, and where it starts."""

    model_type: str = _flag("sylstm", "The architecture. A checkpoint's own wins.", choices=["sylstm", "vgcn_bert"])
    model_name_or_path: str | None = _flag(None, "One of our checkpoints or, for vgcn_bert, any encoder.")
    config_overrides: str | None = _flag(None, 'Config values, as JSON or as "hidden_size=64,pooling=max".')
    max_seq_length: int | None = _flag(None, "The window. Longer texts are scored in several, never cut.")
    preprocessing: str | None = _flag(
        None,
        "Which paper's cleaning to use. robust is SyLSTM's, and also reads disguised spelling, mentions and links. "
        "multilingual does that for any script.",
        choices=["sylstm", "robust", "vgcn_bert", "multilingual"],
    )
    class_weights: str = _flag("none", "balanced weighs each class by its rarity.", choices=["none", "balanced"])
    parser: str = _flag("spacy", "SyLSTM: where trees come from.", choices=["spacy", "builtin", "random", "none"])
    spacy_model: str = _flag("en_core_web_sm", "SyLSTM: the spaCy model that parses, or teaches the built-in parser.")
    tokenizer_name: str | None = _flag(None, "SyLSTM: a tokenizer.json or a Hub model whose vocabulary to use.")
    embeddings: str = _flag(
        "random", "SyLSTM: random, glove-twitter, a file of vectors, spacy:MODEL or transformer:MODEL."
    )
    num_graph_embeddings: int | None = _flag(None, "VGCN-BERT: 16 in the paper. 0 gives the plain encoder.")
    graph: str = _flag("npmi", "VGCN-BERT: identity is an ablation.", choices=["npmi", "identity"])
    npmi_window: int = _flag(20, "VGCN-BERT: the co-occurrence window.")
    npmi_threshold: float = _flag(0.2, "VGCN-BERT: the least NPMI that makes an edge.")
    teacher: str | None = _flag(None, "A checkpoint to distil: its scores on the training and unlabelled text.")
    early_stopping_patience: int | None = _flag(None, "Stop after this many evaluations without a better score.")
    overwrite_output_dir: bool = _flag(False, "Replace a model that is already in the output folder.")


@dataclass
class DataArguments:
    """Which text to train and evaluate on."""

    task_name: str | None = _flag(None, "olid-a, olid-b, olid-c, davidson, hasoc-a, hasoc-b, hasoc-c or founta.")
    data_dir: str | None = _flag(None, "A folder of public sets. Without it, tasks come from the Hub.")
    dataset_name: str | None = _flag(None, "A data set on the Hub, or a local one that `datasets` can load.")
    dataset_config_name: str | None = _flag(None, "That data set's configuration.")
    train_file: str | None = _flag(None, "A labelled table.")
    validation_file: str | None = _flag(None, "A labelled table. Without it, a tenth of the training data serves.")
    test_file: str | None = _flag(None, "A table to predict, labelled or not.")
    encoding: str = _flag("utf-8", "The files' text encoding.")
    sheet: str | None = _flag(None, "The worksheet of an xlsx file, if several hold text.")
    records: str | None = _flag(None, "The dotted path to a JSON file's list of records.")
    separator: str | None = _flag(None, "The character between cells, or tab, if the header does not show it.")
    quoting: str | None = _flag(None, "Whether quotes enclose a cell, or are text.", choices=["csv", "none"])
    header_line: int | None = _flag(None, "The header's line, if a title above it is as wide.")
    pad_rows: bool = _flag(False, "A row with too few cells lacks only its last, empty ones.")
    minus_one: str | None = _flag(None, "What a label of -1 means beside 0 and 1.", choices=["class", "unknown"])
    text_column: str | None = _flag(None, "The column of text, if it is not obvious.")
    language: str | None = _flag(None, "The ISO 639-1 code of the files' language, in place of detection.")
    label_columns: list[str] | None = _flag(None, "One column of classes, or several yes/no columns.")
    harmless_labels: list[str] | None = _flag(None, "The classes that need no moderation.")
    no_harmless_label: bool = _flag(False, "No class is harmless: the model sorts texts, and decides nothing.")
    rename_labels: list[str] | None = _flag(None, "OLD=NEW, so that a later stage can keep this stage's head.")
    graph_tasks: list[str] | None = _flag(None, "VGCN-BERT: more tasks whose training text the graph covers.")
    unlabelled_files: list[str] | None = _flag(None, "More text for VGCN-BERT's graph and for the teacher to label.")
    max_train_samples: int | None = _flag(None, "Train on a fixed random sample of this size.")
    max_eval_samples: int | None = _flag(None, "Likewise for the development splits.")
    max_predict_samples: int | None = _flag(None, "Likewise for the test split.")
