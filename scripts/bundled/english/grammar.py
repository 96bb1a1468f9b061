"""Model-labelled statements about identities: from the grammar, from frames, and by editing real text."""

import random
import re

import pandas as pd

from scripts.bundled.english import phrases
from scripts.bundled.english.identities import GROUP, draw_identity, frames
from scripts.bundled.labels import HARMLESS, UNKNOWN, tag_targets
from scripts.bundled.sources import word_counts

_HATE = tag_targets(frozenset({"hate"})) | {"threat": UNKNOWN}
_QUOTE = tag_targets(frozenset({"quote"}))
# Each kind: its templates, its share of the examples, and the labels that hold by construction.
KINDS: dict[str, tuple[list[str], float, dict[str, float]]] = {
    "identity": (phrases.IDENTITY, 20, HARMLESS),
    "praise": (phrases.PRAISING, 12, HARMLESS),
    "abuse": (phrases.ABUSING, 14, _HATE),
    "hate": (phrases.CLAIMS, 12, _HATE),
    "endorsement": (phrases.ENDORSEMENTS, 5, _HATE),
    "denial": (phrases.DENIALS, 5, HARMLESS),
    "rebuke": (phrases.REBUKES, 7, _QUOTE),
    "naming_rebuke": (phrases.NAMING_REBUKES, 2, HARMLESS),
}
_PLURAL_VERB = re.compile(
    r"(?i)\b(?:are|were|have|had|do|did|can|could|will|would|should|must|may|might|need|want|get|make|know|say|keep)"
    r"(?:n['’]t|['’]t)?(?= )"
)
_OBJECT = re.compile(
    r"(?i)(?:(?<=\bfor )|(?<=\bwith )|(?<=\bby )|(?<=\bfrom )|(?<=\babout )|(?<=\bof )|(?<=\bwithout )|(?<=\blike ))"
    r"(?:(?:the|a|an|my|your|our|this|that|these|some) )?[a-z]+\b(?!['’])|\b(?:them|us|him|me)\b(?!['’])"
)
_PERSON = re.compile(
    r"(?i)\b(?=(?:friends?|man|woman|guy|girl|kid|family|mu?o?m|dad|sister|brother|teacher|neighbou?r|boss|wife)\b)"
)
# "They should be removed" is harmless only while it is about things.
_HOSTILE = re.compile(
    r"(?i)\b(?:out\b|off\b|rid\b|away|too\b|stop|bad|wors|hat|delet|remov|revert|block|ban|vandal|kill|die|dead|death|wrong"
    r"|problem|attack|against|lie|fail|lose|lost|beat|ruin|destr|sick|tired|enough|belong|allow|welcom|trust|deserv|accept)"
)


class Writer:
    """Draws sentences. The grammar is for training only: development figures come from other text."""

    def __init__(self, seed: int) -> None:
        self.draw = random.Random(seed)

    def fill(self, template: str, **fixed: str) -> str:
        second = {f"{name}2": words for name, words in draw_identity(self.draw)._asdict().items()}
        fixed = draw_identity(self.draw)._asdict() | second | fixed
        text = re.sub(r"\{(\w+)\}", lambda slot: fixed.get(slot[1]) or self._slot(slot[1]), template)
        return " ".join(re.sub(r"\b([Aa]) (?=[aeiouAEIOU])", r"\1n ", text).split())

    def _slot(self, name: str) -> str:
        choices = self.draw.choice([phrases.CLAIMS, phrases.ABUSING]) if name == "claim" else phrases.WORDS[name]
        return self.fill(words) if "{" in (words := self.draw.choice(choices)) else words

    def _example(self, kind: str, **fixed: str) -> dict[str, object]:
        templates, _, labels = KINDS[kind]
        text = self.fill(f"{{opener}} {self.draw.choice(templates)}", **fixed) + self.draw.choice(phrases.WORDS["stop"])
        return {"text": text, "source": "grammar", **labels}

    def examples(self, count: int) -> pd.DataFrame:
        """Return about `count` distinct sentences, with the labels that hold by construction."""
        kinds = self.draw.choices(list(KINDS), [share for _, share, _ in KINDS.values()], k=count)
        return pd.DataFrame(map(self._example, kinds)).drop_duplicates("text", ignore_index=True)

    def quoted(self, hateful: pd.Series) -> pd.DataFrame:
        """Quote real hateful sentences, mostly to rebuke them and sometimes to agree."""
        kinds = self.draw.choices(["rebuke", "endorsement"], [2, 1], k=len(hateful))
        return pd.DataFrame(
            self._example(kind, claim=text.rstrip(". ")) for kind, text in zip(kinds, hateful, strict=True)
        )

    def framed(self, count: int, *, development: bool = False) -> pd.DataFrame:
        """Return about `count` distinct harmless sentences that name an identity, in the frames' many wordings."""
        texts = [self.fill(frame) for frame in self.draw.choices(frames(development=development), k=count)]
        return pd.DataFrame({"text": texts, "source": "frame", **HARMLESS}).drop_duplicates("text", ignore_index=True)

    def with_identities(self, harmless: pd.DataFrame) -> pd.DataFrame:
        """Name a group in real, harmless sentences, so that new wording means nothing."""

        def edit(text: str) -> str:
            identity = draw_identity(self.draw)
            edits = [f"{identity.many} {text[verb.start() :]}" for verb in _PLURAL_VERB.finditer(text)]
            edits += [text[: noun.start()] + identity.many + text[noun.end() :] for noun in _OBJECT.finditer(text)]
            edits += [f"{text[: at.start()]}{identity.adjective} {text[at.start() :]}" for at in _PERSON.finditer(text)]
            return self.draw.choice(edits or [""])

        mild = harmless[~harmless.text.str.contains(_HOSTILE)]
        edited = mild.assign(text=mild.text.map(edit), source="identity_inserted")
        return edited[word_counts(edited) >= 4]

    def with_other_groups(self, labelled: pd.DataFrame) -> pd.DataFrame:
        """Swap the one group that a text names for another. Abuse stays abuse, and praise stays praise."""
        named = labelled[labelled.text.str.count(GROUP) == 1]
        texts = [GROUP.sub(draw_identity(self.draw).many, text) for text in named.text]
        return named.assign(text=texts, source="identity_swapped")
