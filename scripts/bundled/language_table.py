"""The table behind `LanguageIdentifier`: word frequencies by language, with names and abuse marked."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import islice
from pathlib import Path

import numpy as np
import regex
import wordfreq
from anyascii import anyascii
from safetensors.numpy import save_file

from hf_offensive.data.written import WRITTEN, read_messages
from hf_offensive.inference.masking import read_word_list
from hf_offensive.models.language import ABUSIVE, NAME, word_key
from scripts.bundled.labels import LANGUAGES

_SIZES = {"en": 90_000} | dict.fromkeys(["es", "pt", "de", "fr", "it", "tr"], 40_000) | {"ru": 25_000, "ar": 12_000}
_SIZES |= dict.fromkeys(["pl", "nl", "id", "uk"], 15_000)
_SIZES |= dict.fromkeys("bg ca cs da fa fi fil hu is lt lv mk nb ro sh sk sl sv ur vi".split(), 6000)
_SCRIPT = {"ru": "Cyrillic", "uk": "Cyrillic", "bg": "Cyrillic", "mk": "Cyrillic"}
_SCRIPT |= dict.fromkeys(["ar", "fa", "ur"], "Arabic")
_ROMANISED = ("ru", "ar", "zh", "ko", "hi")
_NAME_LOCALES = (
    "en_US en_GB en_IN es_ES es_MX pt_BR pt_PT de_DE fr_FR it_IT tr_TR pl_PL nl_NL id_ID sv_SE ro_RO".split()
)
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}\d]+")
# A personal name is never among a language's few commonest words.
_TOO_COMMON_FOR_A_NAME = 5.55
# A foreign insult that English text also uses this often, such as "idiot", shows nothing about the language.
_ALSO_ENGLISH = 3.0
_WRITTEN_ONLY = (3.7, 5.0)


def _listed(code: str) -> dict[str, float]:
    if code not in _SIZES:
        return {}
    own_script = regex.compile(rf"\p{{{_SCRIPT.get(code, 'Latin')}}}+")
    frequent = (
        (word, share) for word, share in wordfreq.get_frequency_dict(code).items() if own_script.fullmatch(word)
    )
    words = {word: wordfreq.freq_to_zipf(share) for word, share in islice(frequent, _SIZES[code])}
    if code == "en" or code in _SCRIPT:
        return words
    # People often type without accents.
    return {anyascii(word): zipf - 0.8 for word, zipf in reversed(words.items()) if zipf >= 4.0} | words


def _written(code: str, corpus_dir: Path, known: set[str]) -> dict[str, float]:
    """Return the slang and romanised words that the corpus has, and no frequency list."""
    texts = (message.text.lower() for message in read_messages("train", code, corpus_dir))
    counts = Counter(word for text in texts for word in _LATIN_WORD.findall(re.sub(r"\S*[@/]\S*", "", text)))
    least, most = _WRITTEN_ONLY
    if code == "en":
        return {word: min(2.9 + math.log10(count), 4.0) for word, count in counts.items() if count > 1}
    fewest = 1 if code in _ROMANISED else 2
    wanted = ((word, count) for word, count in counts.items() if count >= fewest and word not in known)
    return {word: min(least + 1.2 * math.log10(count), most + 1) for word, count in wanted}


def _names() -> Iterator[str]:
    for locale in _NAME_LOCALES:
        provider = import_module(f"faker.providers.person.{locale}").Provider
        for attribute in ("first_names_male", "first_names_female", "last_names"):
            for name in getattr(provider, attribute, ()):
                yield from (name.casefold(), anyascii(name).casefold())


def write_language_table(path: Path, corpus_dir: Path = WRITTEN) -> None:
    codes = list(dict.fromkeys([*_SIZES, *_ROMANISED]))
    tables = {code: _listed(code) for code in codes}
    english = tables["en"]
    for word, zipf in _written("en", corpus_dir, set()).items():
        english[word] = max(zipf, english.get(word, 0))
    everyday_english = {word for word, zipf in english.items() if zipf >= _ALSO_ENGLISH}
    names, rows = set(_names()), []
    for number, code in enumerate(codes):
        words, abusive = tables[code], set()
        if code != "en":
            words = _written(code, corpus_dir, everyday_english) | words
            entries = (term.casefold() for term, kind in read_word_list(code) if kind in ("swearing", "insult"))
            abusive = {term for term in entries if term.isalnum() and len(term) > 2} - everyday_english
            words |= {word: max(words.get(word, 0), _WRITTEN_ONLY[0]) for word in abusive}
        for word, zipf in words.items():
            flags = ABUSIVE if word in abusive else NAME if word in names and zipf < _TOO_COMMON_FOR_A_NAME else 0
            rows.append((word_key(word), number | (flags if code != "en" else 0), round(10 * zipf)))
    keys, numbers, tenths = np.array(sorted(rows)).T
    columns = {
        "keys": keys.astype(np.uint32),
        "languages": numbers.astype(np.uint8),
        "frequencies": tenths.astype(np.uint8),
    }
    save_file(columns, path, {"about": json.dumps({"codes": codes, "likelier": LANGUAGES})})
