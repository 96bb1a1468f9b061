"""A community's own rules, and the file that holds them."""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from hf_offensive.errors import PolicyError
from hf_offensive.inference.description import is_probability
from hf_offensive.inference.ignoring import IGNORABLE
from hf_offensive.inference.prediction import DECISIONS, Decision
from hf_offensive.inference.terms import Terms

MAX_FILE_BYTES = 10_000_000
LONGEST_TERM = 200


@dataclass(frozen=True, eq=False)
class Policy:
    """What a community allows, holds and blocks. The default changes nothing.

    Attributes:
        swearing: What becomes of swearing that is aimed at nobody.
        allow: Words and phrases that are never a reason to hold a text. The rest of the text is still judged.
        review: Words and phrases that hold a text, however they are disguised. Those in `block` block it.
        ignore: Parts of a text that are not judged: "quotes" and "code", in Markdown and BBCode.
        labels: `{label: {"review": threshold, "block": threshold}}`. Either may be left out, or be False for never.
        name: What errors and metrics call the policy.
    """

    swearing: Decision = "review"
    allow: Sequence[str] = ()
    review: Sequence[str] = ()
    block: Sequence[str] = ()
    ignore: Sequence[str] = ()
    labels: Mapping[str, Mapping[str, float | Literal[False]]] = field(default_factory=dict)
    name: str = "default"

    def __post_init__(self) -> None:
        if self.swearing not in DECISIONS:
            raise self._mistake("swearing", self.swearing, _choices(DECISIONS))
        for key in (*DECISIONS, "ignore"):
            self._check_list(key)
        if strange := [part for part in self.ignore if part not in IGNORABLE]:
            raise self._mistake("ignore", strange[0], _choices(IGNORABLE))
        if not isinstance(self.labels, Mapping):
            raise self._mistake("labels", self.labels, "a table for each label, such as [labels.threat]")
        for label, limits in self.labels.items():
            self._check_limits(f"labels.{label}", limits)
        _ = self.terms

    @classmethod
    def from_file(cls, path: str | Path) -> "Policy":
        """Read a TOML file. The policy's name is the file's, without its ending."""
        path = Path(path).expanduser()
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise PolicyError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except (OSError, ValueError, RecursionError) as error:
            raise PolicyError(f"{path} cannot be read as a policy, which is TOML in UTF-8: {error}") from error
        keys = [entry.name for entry in fields(cls) if entry.name != "name"]
        if unknown := [key for key in values if key not in keys]:
            raise PolicyError(f'{path} has the key "{unknown[0]}". The keys are {", ".join(keys)}.')
        return cls(**values, name=path.stem)

    @classmethod
    def of(cls, source: "Policy | str | Path | None") -> "Policy":
        """Return `source` if it is a policy, or else the file that it names, or the default."""
        return source if isinstance(source, Policy) else cls() if source is None else cls.from_file(source)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), tuple(getattr(self, entry.name) for entry in fields(self))

    @cached_property
    def terms(self) -> Terms | None:
        """The terms of all three lists, each with its decision as its kind."""
        listed = [(term, decision) for decision in DECISIONS for term in getattr(self, decision)]
        try:
            return Terms(listed) if listed else None
        except ValueError as error:
            raise PolicyError(f'In the policy "{self.name}", {error}') from error

    def check_labels(self, known: Collection[str], swearing_label: str) -> None:
        """Refuse a policy that asks for something that the models cannot tell."""
        if unknown := [label for label in self.labels if label not in known]:
            raise self._mistake("labels", unknown[0], f"a label that the model flags: {', '.join(known)}")
        if self.swearing != "review" and swearing_label not in known:
            raise self._mistake("swearing", self.swearing, f'"review", because the model has no "{swearing_label}"')

    def _check_list(self, key: str) -> None:
        entries = getattr(self, key)
        if not isinstance(entries, list | tuple | set | frozenset):
            raise self._mistake(key, entries, 'a list of texts, such as ["one", "two words"]')
        for entry in entries:
            if not isinstance(entry, str) or not 0 < len(entry.strip()) <= LONGEST_TERM:
                raise self._mistake(key, entry, f"a text of 1 to {LONGEST_TERM} characters")

    def _check_limits(self, key: str, limits: Any) -> None:
        if not isinstance(limits, Mapping):
            raise self._mistake(key, limits, "a table with review, block or both")
        for name, value in limits.items():
            if name not in ("review", "block"):
                raise self._mistake(key, name, '"review" or "block". Other keys go above the first [labels] table')
            if value is not False and not is_probability(value):
                raise self._mistake(f"{key}.{name}", value, "a number from 0 to 1, or false")
        if limits.get("block", False) is not False and limits.get("review", False) > limits["block"]:
            raise self._mistake(f"{key}.block", limits["block"], f"at least its review threshold, {limits['review']}")

    def _mistake(self, key: str, value: object, allowed: str) -> PolicyError:
        return PolicyError(f'In the policy "{self.name}", {key} has {value!r:.80}, where it takes {allowed}.')


def _choices(values: Collection[str]) -> str:
    return " or ".join(f'"{value}"' for value in values)
