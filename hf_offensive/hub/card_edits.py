"""Carrying what a user wrote in a card over to its next version.

A comment in the card has a hash of each paragraph and metadata entry that was generated. All else is the user's.
"""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from huggingface_hub import CardData
from yaml import YAMLError, safe_load

from hf_offensive.errors import InputError
from hf_offensive.files import replacing

CARD_FILE = "README.md"

_MARK = re.compile(r"<!-- hf_offensive keeps your edits\. It generated: ([0-9a-f ]*)-->")
_METADATA = re.compile(r"\A\s*---\n.*?^---[ \t]*$", re.DOTALL | re.MULTILINE)
_PARAGRAPH = re.compile(r"(?:^```(?s:.*?)^```.*\n|^.*\S.*\n)+", re.MULTILINE)
# In a card that is not ours, these describe the model that is being replaced.
_OF_ANOTHER_MODEL = ("library_name", "pipeline_tag", "model-index", "widget")


def _hash(part: object) -> str:
    return hashlib.sha256(json.dumps(part, sort_keys=True, default=str).encode()).hexdigest()[:8]


def _hashes(metadata: dict[str, Any], paragraphs: list[str]) -> frozenset[str]:
    return frozenset(map(_hash, [*metadata.items(), *paragraphs]))


def _paragraphs(text: str) -> list[str]:
    return [paragraph.rstrip() for paragraph in _PARAGRAPH.findall(text + "\n")]


@dataclass
class Card:
    metadata: dict[str, Any]
    paragraphs: list[str]
    generated: frozenset[str]

    @classmethod
    def new(cls, metadata: dict[str, Any], text: str) -> "Card":
        paragraphs = _paragraphs(text)
        return cls(dict(metadata), paragraphs, _hashes(metadata, paragraphs))

    @classmethod
    def read(cls, path: Path) -> "Card":
        try:
            content = path.read_text("utf-8-sig")
            header = _METADATA.match(content)
            metadata = dict(safe_load(header[0].strip()[3:-3]) or {}) if header else {}
        except (TypeError, ValueError, YAMLError) as error:
            raise InputError(f"{path} must be Markdown in UTF-8, with valid YAML at its top: {error}") from error
        text = content[header.end() :] if header else content
        return cls(metadata, _paragraphs(_MARK.sub("", text)), frozenset(" ".join(_MARK.findall(text)).split()))

    def write(self, path: Path) -> None:
        header = f"---\n{CardData(**self.metadata).to_yaml()}\n---"
        mark = f"<!-- hf_offensive keeps your edits. It generated: {' '.join(sorted(self.generated))} -->"
        with replacing(path) as unfinished:
            unfinished.write_text("\n\n".join([header, mark, *self.paragraphs]) + "\n", "utf-8")

    def set_license(self, license: str) -> None:
        """Name the licence as the user's own choice, which later versions keep."""
        self.generated -= {_hash(("license", license))}
        self.metadata["license"] = license

    def keep_edits(self, earlier: "Card") -> None:
        """Repeat here what the user added to an earlier card, changed in it or deleted from it.

        Where the user has set a metadata entry in both, this card's stays.
        """
        own = dict(earlier._own_metadata()) | dict(self._own_metadata())
        deleted = (earlier.generated & self.generated) - _hashes(earlier.metadata, earlier.paragraphs)
        self.metadata = {key: value for key, value in self.metadata.items() if _hash((key, value)) not in deleted} | own
        self.generated -= _hashes(own, [])
        self.paragraphs = [paragraph for paragraph in self.paragraphs if _hash(paragraph) not in deleted]
        position = 0
        for paragraph in earlier.paragraphs:
            ahead = self.paragraphs[position:]
            if paragraph in ahead:
                position += ahead.index(paragraph) + 1
            elif _hash(paragraph) in earlier.generated:
                # It is out of date, so step over what takes its place.
                position += bool(ahead) and ahead[0] not in earlier.paragraphs
            elif self.paragraphs.count(paragraph) < earlier.paragraphs.count(paragraph):
                self.paragraphs.insert(position, paragraph)
                position += 1

    def _own_metadata(self) -> Iterator[tuple[str, Any]]:
        for key, value in self.metadata.items():
            if _hash((key, value)) not in self.generated and (self.generated or key not in _OF_ANOTHER_MODEL):
                yield key, value
