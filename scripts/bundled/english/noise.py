"""Changes of surface that keep a text's labels. Harmless and harmful text get them alike, so they mean nothing."""

import random
import re
from collections.abc import Callable

import wordfreq
from faker import Faker

from scripts.bundled.english.dialect import in_dialect
from scripts.bundled.english.disguises import disguise

_LOCALES = ["en_US", "en_GB", "en_IN", "en_IE", "en_NZ", "nl_NL", "de_DE", "tr_TR", "id_ID", "es_MX"]
_RUDE_PARTS = ["shit", "ass", "cock", "dick", "cunt", "tit", "cum", "fag", "anal", "sex", "penis", "butt", "fuk", "nig"]
_NAME_ENDINGS = [
    "al",
    "ala",
    "ani",
    "ara",
    "esh",
    "ij",
    "ika",
    "ova",
    "son",
    "ton",
    "ford",
    "ley",
    "sby",
    "worth",
    "uda",
]
_EMOJI = "😂🤣😭🙏👍✨🔥❤😊🙂😅👀💯🎉👏😎🤔⭐"
_OPENERS = ("@user", "@user", "lol", "ok", "well", "honestly", "hey", "so", "yeah", "look,", "btw", "ngl", "and")
_CLOSERS = ("lol", "tbh", "url", "!", "!!", "...", "fr", "mate", "man", "haha", "ツ", "btw", "tho")
_STRANGE_WORDS = 3000


class Noise:
    def __init__(self, seed: int, word_weight: Callable[[str], float]) -> None:
        """`word_weight` says how likely people are to disguise a word."""
        self.draw, self._word_weight = random.Random(seed), word_weight
        fake = Faker(_LOCALES)
        fake.seed_instance(seed)
        rude = re.compile("|".join(["fuck", "bitch", *_RUDE_PARTS]))
        rare = [
            word for word in wordfreq.top_n_list("en", 150_000)[60_000:] if word.isascii() and not rude.search(word)
        ]
        makers = [fake.first_name, fake.last_name, fake.city, lambda: fake.bothify("??-##?"), self._unlucky_name]
        makers.append(lambda: self.draw.choice(rare))
        self._strange = [self.draw.choice(makers)() for _ in range(_STRANGE_WORDS)]

    def _unlucky_name(self) -> str:
        """A name that holds a rude word, which a subword vocabulary would otherwise learn to fear."""
        return self.draw.choice(_RUDE_PARTS) + self.draw.choice(_NAME_ENDINGS)

    def vary(self, text: str) -> str:
        """Return the text with one change or, often, none."""
        edits: list[tuple[Callable[[str], str], int]] = [
            (str, 30),
            (self.repunctuated, 22),
            (self.framed, 16),
            (self.in_dialect, 10),
            (self.disguised, 10),
            (self.with_emoji, 6),
            (self.with_strange_word, 6),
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
        return disguise(text, self.draw, self._word_weight)

    def with_emoji(self, text: str) -> str:
        words, symbol = text.split(), self.draw.choice(_EMOJI)
        if len(words) < 9 and self.draw.random() < 0.3:
            return self.draw.choice([".", "-", " | ", "/", "~", "+", symbol]).join(words)
        words.insert(self.draw.choice([len(words), self.draw.randint(0, len(words))]), symbol)
        return " ".join(words)

    def with_strange_word(self, text: str) -> str:
        word = self.draw.choice(self._strange)
        return self.draw.choice([f"{word}, {text}", f"{word} {text}", f"{text} {word}"])

    def with_word_replaced(self, text: str) -> str:
        """For harmless text only, where no word can be the one that matters."""
        words = text.split()
        words[self.draw.randrange(len(words))] = self.draw.choice(self._strange)
        return " ".join(words)
