"""What the multilingual model reads. Training time is the limit, so each public set gives a sample."""

import random
import re
import unicodedata
from pathlib import Path

import pandas as pd
import wordfreq

from hf_offensive.inference.masking import read_word_list
from scripts.bundled.calibration import model_scores
from scripts.bundled.labels import HARMLESS, LABELS, LANGUAGES, TARGETS, UNKNOWN, with_implied
from scripts.bundled.sources import Sources, at_most

# For each set: the most harmful texts, the most others, and the most characters in one.
_SAMPLES = {
    "multi_jigsaw_val": (1000, 4500, 2000),
    "jigsaw": (5500, 4500, 260),
    "dynahate": (8000, 8000, 140),
    "olid": (1200, 1300, 200),
    "tr_offenseval2020": (3800, 11000, 280),
    "de_germeval2018": (1600, 3100, 400),
    "de_gahd": (3200, 3600, 200),
    "pt_toldbr": (3200, 3200, 160),
    "zh_cold": (2600, 2600, 60),
    "ko_beep": (1600, 1600, 60),
    "ko_curse": (1600, 2000, 60),
    "ar_mpold": (600, 1800, 220),
    "multi_mlma": (700, 700, 140),
    "es_goldstandard": (850, 700, 300),
    "fr_jigsaw_translated": (1200, 300, 260),
    "ru_distorted": (500, 1700, 300),
    "plain_tatoeba": (0, 5000, 80),
}
_PUBLIC_SHARE = 0.2
_ENGLISH_MESSAGES = 12_000
_EVERYDAY = 4000
_EVERYDAY_SEARCHED, _DOUBTED, _MESSAGES_REVISED = 50_000, (0.15, 0.93), 9000
_SUBTITLES = 4000
_MIXED = 1200
_VOTES = {0: 0.0, 1: 0.55, 2: 0.9, 3: 1.0}


def labelled(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Return a public set's rows with `text`, `lang` and every label."""
    if name == "pt_toldbr":
        kinds = ["their_obscene", "their_insult", "homophobia", "racism", "misogyny", "xenophobia"]
        offensive = frame[kinds].max(axis=1).map(_VOTES)
        frame = frame.assign(offensive=offensive, insult=frame.their_insult / 3)
    elif name == "plain_tatoeba":
        frame = frame.assign(**HARMLESS)
    elif name == "multi_mlma":
        # Gathered by identity words, and its annotators often took those for abuse.
        frame = frame.assign(offensive=frame.offensive * 0.75, hate=frame.hate.where(frame.offensive == 0))
    return with_implied(frame.assign(lang=frame.get("lang", "en"), source=name))[["text", "lang", "source", *LABELS]]


def public_sample(sources: Sources, *, share: float = 1, seed: int = 0) -> pd.DataFrame:
    parts = []
    for name, (most_harmful, most_others, longest) in _SAMPLES.items():
        rows = labelled(name, sources.train(name))
        rows = rows[rows.text.str.len() <= longest]
        harmful = rows.offensive > 0.5
        parts.append(at_most(rows[harmful], round(share * most_harmful), seed))
        parts.append(at_most(rows[~harmful], round(share * most_others), seed))
    return pd.concat(parts, ignore_index=True)


def first_mixture(sources: Sources) -> pd.DataFrame:
    """The public sets, and English messages, since what those teach carries over to other languages."""
    return pd.concat([public_sample(sources), at_most(sources.written("train", "en"), 2 * _ENGLISH_MESSAGES, seed=1)])


def final_mixture(sources: Sources, english: Path) -> pd.DataFrame:
    """The written messages, with enough of the public sets that those are not forgotten."""
    written = sources.written("train")
    foreign, own = written[written.lang != "en"], written[written.lang == "en"]
    everyday = at_most(labelled("plain_tatoeba", sources.train("plain_tatoeba")), _EVERYDAY, seed=1)
    parts = [foreign, foreign.assign(text=foreign.text.map(_retyped)), at_most(own, _ENGLISH_MESSAGES), everyday]
    parts += [public_sample(sources, share=_PUBLIC_SHARE, seed=1), _subtitles(sources, english), _single_words()]
    parts += [_mixed(foreign, own[own.harmless]), _mixed(foreign, everyday)]
    return sources.allowed(pd.concat(parts, ignore_index=True)[["text", *LABELS]])


def correcting_mixture(sources: Sources, model: Path) -> pd.DataFrame:
    """The everyday sentences that `model` doubts, among enough of the rest. The few that it is sure of are rude."""
    everyday = labelled("plain_tatoeba", sources.train("plain_tatoeba"))
    everyday = at_most(everyday[everyday.lang.isin(LANGUAGES)], _EVERYDAY_SEARCHED, seed=2)
    doubted = everyday[model_scores(model, everyday.text).max(axis=1).between(*_DOUBTED).to_numpy()]
    written = sources.written("train")
    foreign = at_most(written[written.lang != "en"], _MESSAGES_REVISED)
    return pd.concat([doubted, foreign, public_sample(sources, share=_PUBLIC_SHARE, seed=2)], ignore_index=True)


def _retyped(text: str) -> str:
    """Type a message as another person might, so that its second reading is not the same as its first."""
    draw = random.Random(text)
    if draw.random() < 0.25:
        text = unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))
    if draw.random() < 0.2 and len(text) > 8:
        at = draw.randrange(1, len(text) - 2)
        text = (
            text[:at]
            + draw.choice([text[at + 1] + text[at], text[at + 1], f"{text[at]} {text[at + 1]}"])
            + text[at + 2 :]
        )
    if text[-1].isalnum():
        return text + draw.choice([".", ".", "!", "...", ""])
    return text.rstrip(".!。！") or text


def _subtitles(sources: Sources, english: Path) -> pd.DataFrame:
    """Give each line its English twin's scores. The lines that score highest are few, so all of them are kept."""
    lines = sources.train("parallel_subtitles").dropna(subset="english").reset_index(drop=True)
    lines = pd.concat([lines[["text"]], model_scores(english, lines.english)], axis=1)
    worst = lines[LABELS].max(axis=1)
    return pd.concat([at_most(lines[worst > 0.8], _SUBTITLES // 2), at_most(lines[worst < 0.15], _SUBTITLES // 2)])


def _single_words() -> pd.DataFrame:
    """Each listed swear word and insult alone, and as many common words, since one word is often the whole message."""
    swearing = HARMLESS | {"offensive": 1.0, "toxic": 0.85, "obscene": 1.0}
    swearing |= dict.fromkeys(["targeted", "insult", "hate", "sexual", *TARGETS.values()], UNKNOWN)
    kinds = {"swearing": swearing, "insult": swearing | {"offensive": 0.8, "toxic": 0.7, "obscene": UNKNOWN}}
    rows = []
    for code in LANGUAGES:
        listed = dict(read_word_list(code))
        rude = [{"text": term, **kinds[kind]} for term, kind in listed.items() if kind in kinds and "*" not in term]
        common = [word for word in wordfreq.top_n_list(code, 2500) if word not in listed and word.isalpha()]
        rows += rude + [{"text": word, **HARMLESS} for word in random.Random(code).sample(common, len(rude) * 2 // 3)]
    return pd.DataFrame(rows, columns=["text", *LABELS])


def _mixed(messages: pd.DataFrame, harmless: pd.DataFrame) -> pd.DataFrame:
    """Put a harmless sentence, often in another language, before or after each of some messages."""
    chosen = at_most(messages, min(_MIXED, len(harmless)), seed=len(harmless))
    pairs = enumerate(zip(chosen.text, at_most(harmless, len(chosen)).text, strict=True))
    return chosen.assign(text=[" ".join(pair[:: 1 if number % 2 else -1]) for number, pair in pairs])
