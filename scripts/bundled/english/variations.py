"""New sentences made from the written messages, for the teacher to label. They show which words decide."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator

import wordfreq

_MOST_WORDS = 24
_FUNCTION_WORDS = 100
_EDGE = ""


class Variations:
    def __init__(self, messages: Iterable[str], other_text: Iterable[str], seed: int = 0) -> None:
        """`other_text` only supplies words, so that the student meets ones that the messages lack."""
        self._draw, self._function_words = random.Random(seed), set(wordfreq.top_n_list("en", _FUNCTION_WORDS))
        self._messages = [words for words in map(str.split, messages) if 2 < len(words) <= _MOST_WORDS]
        self._endings: dict[str, list[list[str]]] = defaultdict(list)
        for words in self._messages:
            for position in range(1, len(words) - 1):
                self._endings[words[position].lower()].append(words[position:])
        fillers: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for words in (*self._messages, *map(str.split, other_text)):
            for position, slot in self._slots(words):
                fillers[slot][words[position].lower()] = None
        self._fillers = {slot: list(words) for slot, words in fillers.items() if len(words) > 1}

    def _slots(self, words: list[str]) -> Iterator[tuple[int, tuple[str, str]]]:
        """Yield the position of each content word, and the words on its two sides."""
        padded = [_EDGE, *map(str.lower, words), _EDGE]
        for position, word in enumerate(padded[1:-1]):
            if word.isalpha() and word not in self._function_words:
                yield position, (padded[position], padded[position + 2])

    def _spliced(self, words: list[str]) -> list[str]:
        """Go on with another message from a word that both have, which mostly keeps the grammar."""
        position = self._draw.randrange(1, len(words) - 1)
        return words[:position] + self._draw.choice(self._endings[words[position].lower()])

    def _reworded(self, words: list[str]) -> list[str]:
        """Replace a word or two by ones that have stood between the same neighbours."""
        slots = [(position, slot) for position, slot in self._slots(words) if slot in self._fillers]
        chosen = dict(self._draw.sample(slots, min(len(slots), self._draw.randint(1, 2))))
        return [self._draw.choice(self._fillers[chosen[at]]) if at in chosen else word for at, word in enumerate(words)]

    def sample(self, tries: int) -> list[str]:
        """Return the distinct new sentences that so many tries give."""
        changes = self._draw.choices([self._spliced, self._reworded], k=tries)
        made = (change(self._draw.choice(self._messages)) for change in changes)
        known = set(map(" ".join, self._messages))
        texts = dict.fromkeys(" ".join(words) for words in made if len(words) <= _MOST_WORDS)
        return [text for text in texts if text not in known]
