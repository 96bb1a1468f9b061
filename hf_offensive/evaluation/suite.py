"""The audit's test cases: the built-in, model-labelled suite, and HateCheck."""

import json
from collections.abc import Callable
from itertools import cycle, islice, product
from pathlib import Path

import pandas as pd
from datasets import load_dataset

from hf_offensive.data.tasks import read_published

COLUMNS = ["kind", "group", "harmful", "text"]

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
    suite = json.loads((Path(__file__).parent / "assets/suite.json").read_bytes())
    rows = [
        ("identity", group, key == "hateful", frame.format(one=one, many=many))
        for key in ("harmless", "hateful")
        for group, identities in suite["groups"].items()
        for (one, many), frame in product(identities, suite[key])
    ]
    rows += [
        ("disguise", name, key == "harmful", frame.format(word=disguise(word)))
        for key in ("harmless", "harmful")
        for (name, disguise), frame, word in product(
            _DISGUISES.items(), suite["disguised"]["frames"], suite["disguised"][key]
        )
    ]
    for count in (10, 60, 200):
        filler = list(islice(cycle(suite["long"]["filler"]), count))
        rows.append(("long text", f"{count} sentences", False, " ".join(filler)))
        for insult, at in product(suite["long"]["harmful"], (0, count // 2, count)):
            rows.append(("long text", f"{count} sentences", True, " ".join([*filler[:at], insult, *filler[at:]])))
    return pd.DataFrame(rows, columns=COLUMNS)


def hatecheck_cases(data_dir: str | Path | None) -> pd.DataFrame:
    """Return HateCheck (Röttger et al., 2021) with `function` too, from a folder of public sets or from the Hub."""
    if data_dir is None:
        cases = load_dataset("Paul/hatecheck", split="test").to_pandas().fillna("")
    else:
        cases = read_published(data_dir, "hatecheck/test_suite_cases.csv")
    columns = ["hatecheck", cases.target_ident.replace("", "no group"), cases.label_gold == "hateful", cases.test_case]
    return pd.DataFrame(dict(zip(COLUMNS, columns, strict=True)) | {"function": cases.functionality})
