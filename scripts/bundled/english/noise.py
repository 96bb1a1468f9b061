"""Changes of surface that keep a text's labels. Harmless and harmful text get them alike, so they mean nothing."""

import random
import re
from collections import Counter
from collections.abc import Callable, Iterable

import wordfreq
from faker import Faker

from scripts.bundled.english.dialect import in_dialect
from scripts.bundled.english.disguises import disguise
from scripts.bundled.english.identities import GROUP, draw_identity

_LOCALES = ["en_US", "en_GB", "en_IN", "en_IE", "en_NZ", "nl_NL", "de_DE", "tr_TR", "id_ID", "es_MX"]
_RUDE_PARTS = ["shit", "ass", "cock", "dick", "cunt", "tit", "cum", "fag", "anal", "sex", "penis", "butt", "fuk", "nig"]
_NAME_ENDINGS = "al ala ani ara esh ij ika ova son ton ford ley sby worth uda"
_EMOJI = "😂🤣😭🙏👍✨🔥❤😊🙂😅👀💯🎉👏😎🤔⭐"
_OPENERS = ("@user", "@user", "lol", "ok", "well", "honestly", "hey", "so", "yeah", "look,", "btw", "ngl", "and")
_CLOSERS = ("lol", "tbh", "url", "!", "!!", "...", "fr", "mate", "man", "haha", "ツ", "btw", "tho")
_STRANGE_WORDS = 12_000
_LEAST_WEIGHT = 0.03


def _strange_words() -> list[str]:
    """Return names, codes and rare words. Some names hold a rude word, which word pieces would learn to fear."""
    draw, fake = random.Random(0), Faker(_LOCALES)
    fake.seed_instance(0)
    rude = re.compile("|".join(["fuck", "bitch", *_RUDE_PARTS]))
    rare = [word for word in wordfreq.top_n_list("en", 150_000)[60_000:] if word.isascii() and not rude.search(word)]
    makers = [fake.first_name, fake.last_name, fake.city, lambda: fake.bothify("??-##?"), lambda: draw.choice(rare)]
    makers.append(lambda: draw.choice(_RUDE_PARTS) + draw.choice(_NAME_ENDINGS.split()))
    return [draw.choice(makers)() for _ in range(_STRANGE_WORDS)]


def _word_weights(harmful: Iterable[str], every: Iterable[str]) -> dict[str, float]:
    """People disguise the words that give them away, so weigh a word by how much likelier it is in harmful text."""
    counts, totals = (Counter(re.findall("[a-z]+", " ".join(texts).lower())) for texts in (harmful, every))
    return {word: (count / (totals[word] + 5)) ** 4 for word, count in counts.items() if count > 1}


class Noise:
    def __init__(self, harmful: Iterable[str], every: Iterable[str]) -> None:
        self.draw, self._weights, self._strange = random.Random(0), _word_weights(harmful, every), _strange_words()

    def vary(self, text: str) -> str:
        """Return the text with a change or, sometimes, none."""
        # Abuse stays abuse whichever group it names, and praise stays praise.
        if len(GROUP.findall(text)) == 1:
            text = GROUP.sub(draw_identity(self.draw).many, text)
        edits: list[tuple[Callable[[str], str], int]] = [
            (str, 8),
            (self.repunctuated, 22),
            (self.framed, 16),
            (self.in_dialect, 10),
            (self.disguised, 10),
            (self.with_emoji, 6),
            (self.with_strange_word, 8),
            (self.repeated, 1),
        ]
        (edit,) = self.draw.choices([edit for edit, _ in edits], [share for _, share in edits])
        return edit(text)

    def repunctuated(self, text: str) -> str:
        if text[-1].isalnum():
            return text + self.draw.choice("....!")
        return self.draw.choice([re.sub(r"[,.](?= |$)|['’\"“”]", "", text), text.rstrip(".!?")]) or text

    def framed(self, text: str) -> str:
        return self.draw.choice([f"{self.draw.choice(_OPENERS)} {text}", f"{text} {self.draw.choice(_CLOSERS)}"])

    def in_dialect(self, text: str) -> str:
        return in_dialect(text, self.draw)

    def disguised(self, text: str) -> str:
        return disguise(text, self.draw, lambda word: _LEAST_WEIGHT + self._weights.get(word, 0))

    def with_emoji(self, text: str) -> str:
        words, symbol = text.split(), self.draw.choice(_EMOJI)
        if len(words) < 9 and self.draw.random() < 0.3:
            return self.draw.choice([".", "-", " | ", "/", "~", "+", symbol]).join(words)
        words.insert(self.draw.choice([len(words), self.draw.randint(0, len(words))]), symbol)
        return " ".join(words)

    def with_strange_word(self, text: str) -> str:
        word = self.draw.choice(self._strange)
        return self.draw.choice([f"{word}, {text}", f"{word} {text}", f"{text} {word}"])

    def repeated(self, text: str) -> str:
        return " ".join([text] * self.draw.randint(1, max(1, 40 // len(text.split()))))
