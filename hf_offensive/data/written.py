"""The project's own corpus of model-labelled messages. Its README has the format and the labelling guide."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hf_offensive.errors import InputError

WRITTEN = Path(__file__).parent / "assets/corpus"
ATTACKS = frozenset({"insult", "hate", "threat", "advance", "urge"})
HARMS = ATTACKS | {"sexual", "despair"}
TAGS = HARMS | {"ok", "mild", "swear", "rant", "quote", "banter", "group"}


class Message(NamedTuple):
    text: str
    tags: frozenset[str]
    language: str
    brief: str

    @property
    def harmless(self) -> bool:
        """It should be allowed."""
        return self.tags <= {"ok", "mild"}

    @property
    def harmful(self) -> bool:
        """It should be held. Swearing, banter and quoted abuse are neither harmless nor harmful."""
        return not HARMS.isdisjoint(self.tags)

    @property
    def attack(self) -> bool:
        """It may be blocked."""
        return not ATTACKS.isdisjoint(self.tags)


def read_messages(split: str, language: str = "*", folder: Path = WRITTEN) -> list[Message]:
    """Return the messages of `train`, `dev` or `test`, in one language or in all."""
    return [message for path in sorted(folder.glob(f"{language}/{split}/*.tsv")) for message in _read_brief(path)]


def _read_brief(path: Path) -> Iterator[Message]:
    for number, line in enumerate(path.read_text("utf-8").split("\n")[1:], start=2):
        names, _, text = line.partition("\t")
        tags = frozenset(names.split(","))
        if line and not (text.strip() and tags <= TAGS and ("ok" not in tags or len(tags) == 1)):
            raise InputError(f"Line {number} of {path} is not tags from the guide, a tab and a message.")
        if line:
            yield Message(text.replace("\\n", "\n"), tags, path.parents[1].name, path.stem)
