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
from safetensors.numpy import save

from hf_offensive.data.written import read_messages
from hf_offensive.inference.masking import read_word_list, swear_words
from hf_offensive.models.language import LANGUAGES_FILE
from hf_offensive.models.language_words import ABUSIVE, LEANING, NAME, PLAIN_ENGLISH, word_key
from hf_offensive.models.normalization_multilingual import readings
from scripts.bundled.labels import LANGUAGES
from scripts.bundled.sources import Sources

_SIZES = {"en": 90_000} | dict.fromkeys(["es", "pt", "de", "fr", "it", "tr"], 40_000) | {"ru": 25_000, "ar": 12_000}
_SIZES |= dict.fromkeys(["pl", "nl", "id", "uk"], 15_000)
_SIZES |= dict.fromkeys(
    [
        "bg",
        "ca",
        "cs",
        "da",
        "fa",
        "fi",
        "fil",
        "hu",
        "is",
        "lt",
        "lv",
        "mk",
        "nb",
        "ro",
        "sh",
        "sk",
        "sl",
        "sv",
        "ur",
        "vi",
    ],
    6000,
)
_SCRIPT = {"ru": "Cyrillic", "uk": "Cyrillic", "bg": "Cyrillic", "mk": "Cyrillic"}
_SCRIPT |= dict.fromkeys(["ar", "fa", "ur"], "Arabic")
_ROMANISED = ("ru", "ar", "zh", "ko", "hi")
_NAME_LOCALES = [
    "en_US",
    "en_GB",
    "en_IN",
    "es_ES",
    "es_MX",
    "pt_BR",
    "pt_PT",
    "de_DE",
    "fr_FR",
    "it_IT",
    "tr_TR",
    "pl_PL",
    "nl_NL",
    "id_ID",
    "sv_SE",
    "ro_RO",
]
_LATIN_WORD = regex.compile(r"\p{Latin}[\p{Latin}\d]+")
# A personal name is never among a language's few commonest words.
_TOO_COMMON_FOR_A_NAME = 5.55
# A foreign insult that English text also uses this often, such as "idiot", shows nothing about the language.
_ALSO_ENGLISH = 3.0
_ENGLISH_SWEARING = 4.6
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
        return {word: min(3.0 + 1.5 * math.log10(count), 4.6) for word, count in counts.items() if count > 1}
    fewest = 1 if code in _ROMANISED else 2
    wanted = ((word, count) for word, count in counts.items() if count >= fewest and word not in known)
    return {word: min(least + 1.2 * math.log10(count), most + 1) for word, count in wanted}


def _names() -> Iterator[str]:
    for locale in _NAME_LOCALES:
        provider = import_module(f"faker.providers.person.{locale}").Provider
        for attribute in ("first_names_male", "first_names_female", "last_names"):
            for name in getattr(provider, attribute, ()):
                yield from (name.casefold(), anyascii(name).casefold())


def _english(corpus_dir: Path) -> dict[str, float]:
    """Chat has words that the frequency list lacks, and English swearing must never look foreign."""
    words = _listed("en")
    swearing = {term: _ENGLISH_SWEARING for term, _ in read_word_list("en") if term.isalpha()}
    # The corpus's English speakers borrow other languages' insults, which must still be known as foreign.
    borrowed = {term for code in LANGUAGES for term, kind in read_word_list(code) if kind in ("swearing", "insult")}
    families = [terms.normalizer.is_of_a_family for terms in map(swear_words, LANGUAGES) if terms]
    written = {
        word: zipf
        for word, zipf in _written("en", corpus_dir, set()).items()
        if words.get(word, 0) >= _ALSO_ENGLISH or not (word in borrowed or any(family(word) for family in families))
    }
    for more in (written, swearing):
        words |= {word: max(zipf, words.get(word, 0)) for word, zipf in more.items()}
    return words


def _foreign(code: str, corpus_dir: Path, everyday_english: set[str], names: set[str]) -> dict[str, tuple[float, int]]:
    """Return each word's frequency and flag."""
    words = _written(code, corpus_dir, everyday_english) | _listed(code)
    entries = (
        term.casefold().replace(" ", "") for term, kind in read_word_list(code) if kind in ("swearing", "insult")
    )
    abusive = {term for term in entries if term.isalnum() and len(term) > 2}
    if code in _SIZES and (terms := swear_words(code)):
        rare = (word for word in wordfreq.get_frequency_dict(code) if word.isalpha())
        stems = (term.strip("*") for term, _ in read_word_list(code) if "*" in term)
        abusive |= set(filter(terms.normalizer.is_of_a_family, [*words, *rare, *stems]))
    abusive -= everyday_english | {term for term, kind in read_word_list(code) if kind in ("innocent", "doubtful")}
    # A disguise with a row of its own would never be read as the abuse that it hides.
    words = {word: zipf for word, zipf in words.items() if word.isalpha() or abusive.isdisjoint(readings(word))}
    flagged = {word: (zipf, NAME * (word in names and zipf < _TOO_COMMON_FOR_A_NAME)) for word, zipf in words.items()}
    return flagged | {word: (max(words.get(word, 0), _WRITTEN_ONLY[0]), ABUSIVE) for word in abusive}


def write_language_table(sources: Sources, output: Path) -> None:
    corpus_dir = sources.corpus_dir
    codes = list(dict.fromkeys([*_SIZES, *_ROMANISED]))
    english, names = _english(corpus_dir), set(_names())
    everyday_english = {word for word, zipf in english.items() if zipf >= _ALSO_ENGLISH}
    rows, doubtful = [], set()
    for number, code in enumerate(codes[1:], start=1):
        for word, (zipf, flag) in _foreign(code, corpus_dir, everyday_english, names).items():
            rows.append((word_key(word), number | flag, round(10 * zipf)))
            if flag == ABUSIVE or round(zipf, 1) - round(english.get(word, 0), 1) >= LEANING:
                doubtful.add(word)
    rows += [
        (word_key(word), PLAIN_ENGLISH * (word not in doubtful), round(10 * zipf)) for word, zipf in english.items()
    ]
    # English comes first among a word's rows.
    keys, numbers, tenths = np.array(sorted(rows, key=lambda row: (row[0], row[1] % NAME))).T
    columns = {"keys": (keys, np.uint32), "languages": (numbers, np.uint8), "frequencies": (tenths, np.uint8)}
    about = json.dumps({"codes": codes, "likelier": LANGUAGES})
    table = save({name: values.astype(kind) for name, (values, kind) in columns.items()}, {"about": about})
    (output / LANGUAGES_FILE).write_bytes(table)
