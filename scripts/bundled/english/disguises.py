"""Spellings that cleaning cannot always undo. They are applied to harmless and harmful text alike."""

import random
import re
from collections.abc import Callable

_LEET = {"a": "4@", "e": "3", "i": "1!", "o": "0", "s": "5$", "t": "7", "g": "9", "l": "1", "b": "8", "u": "v"}
_SOUNDS = [("ck", "k"), ("ck", "cc"), ("ck", "q"), ("f", "ph"), ("er", "a"), ("ing", "in"), ("s", "z"), ("i", "y")]
_SOUNDS += [("you", "u"), ("c", "k"), ("u", "uu"), ("i", "ee"), ("o", "oo")]
_WORD = re.compile(r"[A-Za-z]{4,}")

Edit = Callable[[str, int, random.Random], str]
"""Takes a word and a position inside it."""

_EDITS: list[Edit] = [
    lambda word, at, draw: word[:at] + word[at + 1 :],
    lambda word, at, draw: word[:at] + word[at + 1] + word[at] + word[at + 2 :],
    lambda word, at, draw: word[:at] + word[at] + word[at:],
    lambda word, at, draw: word + word[-1],
    lambda word, at, draw: word[:at] + draw.choice("   .-_") + word[at:],
    lambda word, at, draw: word[:at] + "*" + word[at + 1 :],
    lambda word, at, draw: re.sub("(?<=.)[aeiou]", draw.choice(["*", "*", "", "#", "_"]), word),
    lambda word, at, draw: (
        word[0] + "*" * (len(word) - 2) + word[-1] if len(word) < 6 else word[:at] + "**" + word[at + 2 :]
    ),
    lambda word, at, draw: "".join(draw.choice(_LEET.get(c, c)) if draw.random() < 0.6 else c for c in word),
    lambda word, at, draw: draw.choice(" .-").join(word),
    lambda word, at, draw: word.replace(*draw.choice([pair for pair in _SOUNDS if pair[0] in word] or _SOUNDS), 1),
]


def disguise(text: str, draw: random.Random, weight: Callable[[str], float]) -> str:
    """Misspell one or two words, drawn by `weight`, or run a few together, or wrap a short text in a handle or link."""
    words = re.findall(r"[A-Za-z]+", text)
    if 0 < len(words) <= 6 and draw.random() < 0.3:
        wrappers = [("@", "_"), ("@", ""), ("#", ""), ("", ""), ("https://example.com/", "-"), ("www.", "")]
        prefix, joint = draw.choice(wrappers)
        return prefix + joint.join(words) + {"www.": ".com", "@": draw.choice(["", "", "88", "_1"])}.get(prefix, "")
    for _ in range(draw.choice((1, 1, 2))):
        matches = list(_WORD.finditer(text))
        if not matches:
            break
        (match,) = draw.choices(matches, [weight(match[0].lower()) for match in matches])
        before, after = text[: match.start()], text[match.end() :]
        if draw.random() < 0.1:
            text = before.removesuffix(" ") + match[0] + after.removeprefix(" " * draw.randint(0, 1))
        else:
            text = before + draw.choice(_EDITS)(match[0].lower(), draw.randint(1, len(match[0]) - 2), draw) + after
    return text
