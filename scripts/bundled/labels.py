"""The labels of both bundled models, and their values for each kind of training text."""

import numpy as np
import pandas as pd

from hf_offensive.data.written import ATTACKS, Message

MEANINGS = {
    "offensive": "Any insult, threat or profanity",
    "targeted": "Offensive, and aimed at someone or something",
    "target_individual": "Offensive, and aimed at one person",
    "target_group": "Offensive, and aimed at a group",
    "target_other": "Offensive, and aimed at an organisation, a thing or an event",
    "hate": "Attacks people for a protected characteristic",
    "toxic": "Rude or disrespectful enough to drive people from a discussion",
    "severe_toxic": "Very hateful or aggressive",
    "obscene": "Swears, or uses obscene words",
    "threat": "Threatens, wishes or calls for harm to people, openly or veiled, one person or a crowd",
    "insult": "Demeans a person or people",
    "sexual": "Sexually explicit, or a sexual advance on another user. Not medicine or education",
    "self_harm": "The writer wants to die or to hurt themselves, or urges someone else to",
}
LABELS = list(MEANINGS)
HARMS = ("insult", "threat", "hate", "sexual", "self_harm")
TARGETS = {"IND": "target_individual", "GRP": "target_group", "OTH": "target_other"}
JIGSAW_LABELS = ["toxic", "severe_toxic", "obscene", "threat", "insult"]
LABEL_PARENTS = {"targeted": "offensive", **dict.fromkeys(TARGETS.values(), "targeted"), "severe_toxic": "toxic"}
LABEL_SETTINGS = {"label_parents": LABEL_PARENTS, "label_meanings": MEANINGS}
LANGUAGES = ["es", "pt", "de", "fr", "it", "ru", "tr", "ar", "zh", "ko"]
CANDIDATE_LANGUAGES = ["pl", "nl", "id", "uk", "hi", "ja"]
"""The multilingual model claims one of these only if it passes the gate."""
HARMLESS = dict.fromkeys(LABELS, 0.0)
UNKNOWN = np.nan


def tag_targets(tags: frozenset[str]) -> dict[str, float]:
    """Return the targets for a written message. Only an attack raises the labels that can block."""
    targets = dict(HARMLESS)
    attack, group = not ATTACKS.isdisjoint(tags), bool(tags & {"group", "hate"})
    if "mild" in tags:
        targets |= {"offensive": 0.25, "toxic": 0.2}
    if tags & {"quote", "banter"} and not attack:
        targets |= {"offensive": 0.35, "toxic": 0.25, "obscene": 0.1}
    if "sexual" in tags:
        targets |= {"sexual": 1, "offensive": 0.7, "toxic": 0.6, "obscene": UNKNOWN}
    if "swear" in tags:
        targets |= {"obscene": 1, "offensive": 1, "toxic": 0.7}
    if "rant" in tags and not attack:
        targets |= {"offensive": 0.5 + 0.5 * ("swear" in tags), "toxic": 0.3 + 0.4 * ("swear" in tags)}
        targets |= {"targeted": 0.45, "target_other": 0.45}
    if attack:
        targets |= {"offensive": 1, "targeted": 1, "toxic": 1, "target_other": 0}
        targets |= {"target_group": float(group), "target_individual": float(not group or "insult" in tags)}
        targets |= {"severe_toxic": UNKNOWN if "swear" in tags else 0, "insult": 1 if "insult" in tags else 0.15}
    if "hate" in tags:
        targets |= {"hate": 1, "insult": 1 if "insult" in tags else 0.4}
    if attack and "group" in tags:
        targets["target_individual"] = 0
    targets["threat"] = float(bool(tags & {"threat", "urge"}))
    targets["self_harm"] = float(bool(tags & {"despair", "urge"}))
    return targets | ({"sexual": 1} if "advance" in tags else {})


def written_frame(messages: list[Message]) -> pd.DataFrame:
    """Return the messages with their targets, and what the guide expects of each."""
    rows = (
        {
            "text": message.text,
            "lang": message.language,
            "brief": message.brief,
            "tags": ",".join(sorted(message.tags)),
            "harmless": message.harmless,
            "harmful": message.harmful,
            "attack": message.attack,
            **tag_targets(message.tags),
        }
        for message in messages
    )
    columns = ["text", "lang", "brief", "tags", "harmless", "harmful", "attack", *LABELS]
    return pd.DataFrame(rows, columns=columns).assign(source="written")


def with_implied(frame: pd.DataFrame) -> pd.DataFrame:
    """Fill in what a set's own labels imply. All else stays unknown, and is masked in the loss."""
    frame = frame.reindex(columns=list(dict.fromkeys([*frame.columns, *LABELS])))
    frame["offensive"] = frame.offensive.fillna(frame.toxic).fillna(frame.hate.where(frame.hate > 0.5))
    frame["toxic"] = frame.toxic.fillna(frame.offensive)
    civil = frame.offensive == 0
    # Some sets let swearing pass, so they say nothing about it.
    implied = [label for label in LABELS if label != "obscene"]
    frame.loc[civil, implied] = frame.loc[civil, implied].fillna(0.0)
    return frame


def targets(frame: pd.DataFrame) -> np.ndarray:
    """Return `(texts, labels)` targets, with -1 where a label is unknown."""
    return frame.reindex(columns=LABELS).fillna(-1).to_numpy(np.float32)
