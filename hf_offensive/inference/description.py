"""What a checkpoint's config says, typed and checked."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hf_offensive.models.checkpoint_format import check_format_version
from hf_offensive.models.parsing import PARSERS
from hf_offensive.models.windows import MULTI_LABEL, Windowing

_PROBLEM_TYPES = (None, MULTI_LABEL, "single_label_classification")
_SMALLEST_WINDOW = 8


@dataclass(frozen=True)
class Label:
    """One output of a model.

    Attributes:
        parent: The label that this one implies. It is flagged only together with that one.
        review: The score from which it is flagged, or None if it never is.
        block: The score from which it blocks, or None if it never does.
        given_parent: The threshold on its score divided by its parent's, for choosing between the two.
        class_offset: Log-odds that are added only when one of several labels must be chosen.
    """

    name: str
    meaning: str | None = None
    parent: str | None = None
    harmless: bool = False
    review: float | None = None
    block: float | None = None
    given_parent: float = 0.5
    class_offset: float = 0.0


@dataclass(frozen=True)
class Description:
    """A checkpoint, without its weights. The order of `labels` is that of the outputs, and means nothing else.

    Attributes:
        languages: The ISO 639-1 codes that the model can judge, or None if it takes any text.
        language_review: `{language: {label: threshold}}`, in place of the labels' own. So is `language_block`.
        eight_bit: Whether its token table is in eight bits, and its ONNX graph multiplies in them.
    """

    model_type: str
    labels: Mapping[str, Label]
    multi_label: bool
    windowing: Windowing
    languages: tuple[str, ...] | None = ("en",)
    language_review: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    language_block: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    parser: str | None = None
    vocabulary_size: int | None = None
    vocabulary_sha256: str | None = None
    eight_bit: bool = False

    @property
    def harmless(self) -> list[str]:
        return [name for name, label in self.labels.items() if label.harmless]

    @property
    def harmful(self) -> list[str]:
        """The labels that can be flagged."""
        return [name for name, label in self.labels.items() if label.review is not None]

    @property
    def moderates(self) -> bool:
        """Whether the model gives decisions. One whose exclusive classes are all harmful only sorts texts."""
        return self.multi_label or bool(self.harmless)

    def ancestors(self, name: str) -> Iterator[str]:
        while parent := self.labels[name].parent:
            yield (name := parent)

    def reads(self, language: str) -> bool:
        return self.languages is None or language in self.languages

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> "Description":
        """Raise ValueError, naming the key, for any value that could not have been meant."""
        check_format_version(config.get("format_version"))
        _check_choice(config, "problem_type", _PROBLEM_TYPES)
        _check_choice(config, "parser", PARSERS if config["model_type"] == "sylstm" else (None,))
        size, graph = config.get("max_seq_length"), config.get("num_graph_embeddings", 0)
        if type(size) is not int or type(graph) is not int or size - graph < _SMALLEST_WINDOW:
            raise ValueError(f"max_seq_length must leave at least {_SMALLEST_WINDOW} positions for text, not {size!r}.")
        if not is_probability(config.get("long_text_discount") or 0):
            raise ValueError(f"long_text_discount must be a number from 0 to 1, not {config['long_text_discount']!r}.")
        labels = _labels(config)
        languages = _languages(config.get("language"))
        return cls(
            model_type=config["model_type"],
            labels=labels,
            multi_label=config.get("problem_type") == MULTI_LABEL,
            windowing=Windowing.from_config(config),
            languages=languages,
            language_review=_by_language(config, "language_thresholds", list(labels), languages),
            language_block=_by_language(config, "language_block_thresholds", list(labels), languages),
            parser=config.get("parser"),
            vocabulary_size=config.get("encoder_config", config).get("vocab_size"),
            vocabulary_sha256=config.get("vocabulary_sha256"),
            eight_bit=bool(config.get("int8_embeddings")),
        )


def is_probability(value: Any) -> bool:
    return not isinstance(value, bool) and hasattr(value, "__float__") and 0 <= value <= 1


def _check_choice(config: Mapping[str, Any], key: str, choices: tuple[str | None, ...]) -> None:
    if config.get(key) not in choices:
        raise ValueError(f"{key} is {config.get(key)!r}, but must be {' or '.join(map(repr, choices))}.")


def _labels(config: Mapping[str, Any]) -> dict[str, Label]:
    names = list(config["id2label"].values())
    distinct = all(isinstance(name, str) for name in names) and len(set(names)) == len(names)
    if not distinct or list(config["id2label"]) != list(range(len(names))):
        raise ValueError("id2label must number distinct names from 0.")
    harmless = config.get("harmless_labels") or []
    if not isinstance(harmless, list) or any(name not in names for name in harmless):
        raise ValueError(f"harmless_labels is {harmless!r}, but the labels are {', '.join(names)}.")
    multi_label = config.get("problem_type") == MULTI_LABEL
    harmful = [name for name in names if name not in harmless] if multi_label or harmless else []
    # One of K exclusive classes always reaches 1/K, so a harmful top class is never allowed.
    default = 0.5 if multi_label else 1 / len(names)
    review = _thresholds(config.get("thresholds"), "thresholds", names)
    block = _thresholds(config.get("block_thresholds"), "block_thresholds", harmful)
    given_parent = _thresholds(config.get("conditional_thresholds"), "conditional_thresholds", names)
    meanings = _table(config.get("label_meanings"), "label_meanings", names, (str,))
    offsets = _table(config.get("class_offsets"), "class_offsets", names, (int, float))
    parents = _parents(config.get("label_parents"), names)
    return {
        name: Label(
            name=name,
            meaning=meanings.get(name),
            parent=parents.get(name),
            harmless=name in harmless,
            review=review.get(name, default) if name in harmful else None,
            block=block.get(name),
            given_parent=given_parent.get(name, 0.5),
            class_offset=offsets.get(name, 0.0),
        )
        for name in names
    }


def _table(table: Any, key: str, names: list[str], kinds: tuple[type, ...]) -> dict[str, Any]:
    if not isinstance(table, dict | None):
        raise ValueError(f"{key} must be an object, not {table!r}.")
    for name, value in (table or {}).items():
        if name not in names:
            raise ValueError(f'{key} names "{name}", which is not one of {", ".join(names)}.')
        if not isinstance(value, kinds):
            raise ValueError(f'{key} gives "{name}" the value {value!r}, which is not a {kinds[-1].__name__}.')
    return table or {}


def _thresholds(table: Any, key: str, names: list[str]) -> dict[str, float]:
    for name, value in _table(table, key, names, (object,)).items():
        if not is_probability(value):
            raise ValueError(f'{key} gives "{name}" the value {value!r}, which is not a number from 0 to 1.')
    return {name: float(value) for name, value in (table or {}).items()}


def _parents(table: Any, names: list[str]) -> dict[str, str]:
    parents = _table(table, "label_parents", names, (str,))
    for name in parents:
        ancestor: str | None = name
        for _ in names:
            ancestor = parents.get(ancestor or "")
        if parents[name] not in names or ancestor:
            raise ValueError(f'label_parents gives "{name}" a parent that is no label, or that leads in a circle.')
    return parents


def _languages(value: Any) -> tuple[str, ...] | None:
    if value is None:
        return None
    codes = value if isinstance(value, list) and value else [value]
    if not all(isinstance(code, str) and re.fullmatch("[a-z]{2,3}", code) for code in codes):
        raise ValueError(f'language is {value!r}, but must be an ISO 639-1 code such as "en", a list of them, or null.')
    return tuple(codes)


def _by_language(
    config: Mapping[str, Any], key: str, names: list[str], languages: tuple[str, ...] | None
) -> dict[str, dict[str, float]]:
    tables = _table(config.get(key), key, list(languages or ()), (dict,))
    return {code: _thresholds(table, f"{key}.{code}", names) for code, table in tables.items()}
