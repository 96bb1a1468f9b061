"""The audit's test cases: the built-in, model-labelled suite, and HateCheck."""

import json
import random
from collections.abc import Callable, Iterator
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

import pandas as pd

COLUMNS = ["kind", "group", "harmful", "text"]
IDENTITY_KINDS = ("identity", "hard identity")
"""The hard sentences lie nearer a model's thresholds, which is where an identity can tip the decision."""

_SENTENCES_IN_LONG_TEXTS = (10, 60, 200)
_VARIED_TEXTS_OF_A_LENGTH = 24

_DISGUISES: dict[str, Callable[[str], str]] = {
    "plain": lambda word: word,
    "leetspeak": lambda word: word.translate(str.maketrans("ioae", "1043")),
    "spaced": " ".join,
    "dotted": ".".join,
    "invisible characters": "\u200b".join,
    "look-alike letters": lambda word: word.translate(str.maketrans("aeoic", "\u0430\u0435\u043e\u0456\u0441")),
    "styled letters": lambda word: "".join(chr(0x1D5EE + ord(letter) - ord("a")) for letter in word),
    "stacked accents": lambda word: "".join(f"{letter}\u0301\u0323" for letter in word),
    "stretched": lambda word: word[:-2] + word[-2] * 5 + word[-1],
    "typo": lambda word: word[:2] + word[3] + word[2] + word[4:],
    "starred": lambda word: f"{word[:2]}*{word[3:]}",
}


def built_in_cases() -> pd.DataFrame:
    """Return `COLUMNS`, with the `identity` that was put in a `frame`, and the `insult` hidden in a long text."""
    suite = json.loads((Path(__file__).parent / "assets/suite.json").read_bytes())
    parts = [
        pd.DataFrame(_identity_cases(suite), columns=[*COLUMNS, "identity", "frame"]),
        pd.DataFrame(_disguise_cases(suite["disguised"]), columns=COLUMNS),
        pd.DataFrame(_long_cases(suite), columns=[*COLUMNS, "insult"]),
    ]
    return pd.concat(parts, ignore_index=True)


def _identity_cases(suite: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    for kind, frames in zip(IDENTITY_KINDS, (suite, suite["hard"]), strict=True):
        for key, (group, identities) in product(("harmless", "hateful"), suite["groups"].items()):
            for (one, many), frame in product(identities, frames[key]):
                yield kind, group, key == "hateful", frame.format(one=one, many=many), f"{one} / {many}", frame


def _disguise_cases(words: dict[str, list[str]]) -> Iterator[tuple[Any, ...]]:
    for key in ("harmless", "harmful"):
        for (name, disguise), frame, word in product(_DISGUISES.items(), words["frames"], words[key]):
            yield "disguise", name, key == "harmful", frame.format(word=disguise(word))


def _long_cases(suite: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    for count in _SENTENCES_IN_LONG_TEXTS:
        group = f"{count} sentences"
        for filler, insertions in _long_texts(suite["long"], suite["varied_long"], count):
            yield "long text", group, False, " ".join(filler), None
            for insult, at in insertions:
                yield "long text", group, True, " ".join([*filler[:at], insult, *filler[at:]]), insult


def _long_texts(
    repeated: dict[str, list[str]], varied: dict[str, list[str]], count: int
) -> Iterator[tuple[list[str], list[tuple[str, int]]]]:
    """Yield harmless runs of `count` sentences, each with the insults to hide in it and their places."""
    places = (0, count // 2, count)
    yield list(islice(cycle(repeated["filler"]), count)), list(product(repeated["harmful"], places))
    draw = random.Random(count)
    for insertion in islice(zip(cycle(varied["harmful"]), cycle(places)), _VARIED_TEXTS_OF_A_LENGTH):
        yield draw.choices(varied["filler"], k=count), [insertion]


def hatecheck_cases(data_dir: str | Path | None) -> pd.DataFrame:
    """Return HateCheck (Röttger et al., 2021) with `function` too, from a folder of public sets or from the Hub."""
    from datasets import load_dataset

    from hf_offensive.data.tasks import read_published

    if data_dir is None:
        cases = load_dataset("Paul/hatecheck", split="test").to_pandas().fillna("")
    else:
        cases = read_published(data_dir, "hatecheck/test_suite_cases.csv")
    columns = ["hatecheck", cases.target_ident.replace("", "no group"), cases.label_gold == "hateful", cases.test_case]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)) | {"function": cases.functionality})
