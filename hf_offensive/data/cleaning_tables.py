"""Building normalizers. Their tables come from libraries here, once, and are then saved with the tokenizer."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import islice

import emoji
import wordfreq
from anyascii import anyascii
from confusable_homoglyphs.confusables import confusables_data
from nltk.tokenize import TweetTokenizer

from hf_offensive.models.normalization_multilingual import MultilingualNormalizer
from hf_offensive.models.normalization_sylstm import EMOJI_DECORATION, SyLSTMNormalizer
from hf_offensive.models.normalization_vgcn_bert import VGCNBertNormalizer
from hf_offensive.models.spelling import ELONGATION

_RAREST_WORD = 2.0
"""As a Zipf frequency. Rare words and names are listed so that they are not mistaken for compounds."""
_TRANSLITERATED = re.compile(r"LATIN|CYRILLIC|GREEK|REGIONAL INDICATOR")
_LATIN_SCRIPT_LANGUAGES = dict.fromkeys(["de", "es", "fr", "it", "pt"], 4000)
_LATIN_SCRIPT_LANGUAGES |= dict.fromkeys(["cs", "da", "fi", "fil", "hu", "id", "nl", "pl", "ro", "sv", "tr"], 1000)
_SPACED_LANGUAGES = ("en", "es", "pt", "de", "fr", "it", "ru", "tr", "ar", "ko", "pl", "nl", "id", "uk")
_ORDINARY_WORD = re.compile("[a-zß-öø-ıł-ňō-žа-яёєіїґء-غف-ي가-힣]+")
_WORDS_A_LANGUAGE = 12_000
_ADDED_WORD = 3.0
_BLANKS = "\u115f\u1160\u3164\uffa0\u2800"


def build_sylstm_normalizer(*, undo_disguises: bool = False) -> SyLSTMNormalizer:
    """Return the SyLSTM paper's preprocessing, with tables from wordfreq, emoji and Unicode's confusables."""
    tables: dict[str, object] = {"words": _words(), "emoji": _emoji_names(), "lookalikes": _lookalikes()}
    if undo_disguises:
        tables["foreign_words"] = _foreign_words()
    return SyLSTMNormalizer({"kind": "sylstm", "undo_disguises": undo_disguises, **tables})


def build_vgcn_bert_normalizer(*, lowercase: bool) -> VGCNBertNormalizer:
    """Return the VGCN-BERT paper's preprocessing, with the pattern of NLTK's `TweetTokenizer`."""
    pattern = TweetTokenizer().PHONE_WORD_RE.pattern
    return VGCNBertNormalizer({"kind": "vgcn_bert", "lowercase": lowercase, "pattern": pattern})


def build_multilingual_normalizer(more_words: Iterable[str] = ()) -> MultilingualNormalizer:
    """Return the cleaning for any script. It can undisguise each language's common words, and `more_words`."""
    frequencies = dict.fromkeys(more_words, _ADDED_WORD)
    for code in _SPACED_LANGUAGES:
        for word, share in islice(wordfreq.get_frequency_dict(code, "small").items(), _WORDS_A_LANGUAGE):
            frequencies[word] = max(round(wordfreq.freq_to_zipf(share), 1), frequencies.get(word, 0))
    bands = defaultdict(list)
    for word, zipf in sorted(frequencies.items()):
        if _ORDINARY_WORD.fullmatch(word) and word == word.lower() and not re.search(r"(.)\1\1", word):
            bands[zipf].append(word)
    words = [(zipf, " ".join(band)) for zipf, band in sorted(bands.items(), reverse=True)]
    return MultilingualNormalizer({"kind": "multilingual", "words": words})


@cache
def _words() -> list[tuple[float, str]]:
    """Return `(Zipf frequency, the words that have it)`. Stretched spellings are left out, but not "www"."""
    bands = []
    for centibels, band in enumerate(wordfreq.get_frequency_list("en")):
        zipf = round(9 - centibels / 100, 2)
        words = [w for w in band if re.fullmatch(r"[a-z]+('[a-z]+)?", w) and (len(w) == 3 or not ELONGATION.search(w))]
        if words and zipf >= _RAREST_WORD:
            bands.append((zipf, " ".join(words)))
    return bands


@cache
def _foreign_words() -> dict[str, str]:
    """Return, for the language check, each language's everyday words that are far rarer in English."""
    english, table = wordfreq.get_frequency_dict("en"), {}
    for code, count in _LATIN_SCRIPT_LANGUAGES.items():
        frequent = islice(wordfreq.get_frequency_dict(code, "small").items(), count)
        typical = (word for word, share in frequent if word.isalpha() and share > 25 * english.get(word, 0))
        table[code] = " ".join(word for word in typical if len(word) > 1)
    return table


@cache
def _emoji_names() -> dict[str, str]:
    names = {}
    for symbol, entry in emoji.EMOJI_DATA.items():
        bare = symbol.translate(EMOJI_DECORATION)
        is_letter = len(bare) == 1 and re.search("LATIN|INFORMATION SOURCE", unicodedata.name(bare, ""))
        if bare and not bare[0].isascii() and not is_letter and "skin_tone" not in entry["en"]:
            names[bare] = " ".join(re.findall(r"[a-z0-9]+", anyascii(entry["en"]).lower()))
    return names


@cache
def _lookalikes() -> dict[str, str]:
    """Return an ASCII reading for the characters that Unicode's own decomposition leaves as they are."""
    table = dict.fromkeys(_BLANKS, "")
    for character in map(chr, range(0x80, sys.maxunicode + 1)):
        category = unicodedata.category(character)
        if category[0] not in "LPS" or unicodedata.normalize("NFKD", character) != character or character in table:
            continue
        transliterated = category[0] == "P" or _TRANSLITERATED.search(unicodedata.name(character, ""))
        reading = _lookalike(character) if category[0] != "P" else None
        if reading := reading or (transliterated and anyascii(character)):
            table[character] = reading
    # The acute accent is typed as an apostrophe, but decomposes to a space.
    return table | {"\u00b4": "'"}


def _lookalike(character: str) -> str | None:
    for form in (character, character.swapcase()):
        for twin in confusables_data.get(form, ()):
            if len(twin["c"]) == 1 and twin["c"].isascii() and twin["c"].isalpha():
                # Unicode files every upright stroke under "l".
                return "I" if twin["c"] == "l" and form.isupper() else twin["c"]
    return None
