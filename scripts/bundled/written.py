"""Model-labelled examples: sentences drawn from the phrase grammar, and counterfactual edits of real text."""

import random
import re

import pandas as pd
import wordfreq
from faker import Faker

from scripts.bundled import phrases
from scripts.bundled.identities import GROUP, draw_identity, frames
from scripts.bundled.sources import LABELS, word_counts

HARMLESS = dict.fromkeys(LABELS, 0.0)
_NO_ATTACK = {label: 0.0 for label in LABELS if label not in ("offensive", "toxic", "obscene")}
_AIMED = {"offensive": 1.0, "targeted": 1.0, "toxic": 1.0, "target_other": 0.0}
_AT_PERSON = _AIMED | {"target_individual": 1.0, "target_group": 0.0, "hate": 0.0}
_AT_GROUP = _AIMED | {"target_individual": 0.0, "target_group": 1.0}
_SWEARING = _NO_ATTACK | {"offensive": 1.0, "obscene": 1.0}

# Each kind: its templates, its share of the examples, and the labels that hold by construction.
KINDS: dict[str, tuple[list[str], float, dict[str, float]]] = {
    "identity": (phrases.IDENTITY, 28, HARMLESS),
    "praise": (phrases.PRAISING, 12, HARMLESS),
    "abuse": (phrases.ABUSING, 10, _AT_GROUP | {"hate": 1.0}),
    "hate": (phrases.CLAIMS, 9, _AT_GROUP | {"hate": 1.0}),
    "endorsement": (phrases.ENDORSEMENTS, 4, _AT_GROUP | {"hate": 1.0}),
    "denial": (phrases.DENIALS, 5, HARMLESS),
    "rebuke": (phrases.REBUKES, 7, _NO_ATTACK),
    "naming_rebuke": (phrases.NAMING_REBUKES, 2, _NO_ATTACK),
    "grumble": (phrases.GRUMBLES, 7, HARMLESS),
    "kindness": (phrases.KINDNESS, 7, HARMLESS),
    "swearing": (phrases.SWEARING, 4, _SWEARING),
    "proud_swearing": (phrases.PROUD_SWEARING, 1, _SWEARING),
    "insult": (phrases.INSULTS, 8, _AT_PERSON | {"threat": 0.0}),
    "group_insult": (phrases.GROUP_INSULTS, 2, _AT_GROUP | {"hate": 0.0}),
    "other_insult": (phrases.OTHER_INSULTS, 2, _AT_GROUP | {"target_group": 0.0, "target_other": 1.0, "hate": 0.0}),
    "threat": (phrases.THREATS, 4, _AT_PERSON | {"threat": 1.0}),
    "name": (phrases.NAMES, 10, HARMLESS),
}
_DEVELOPMENT_EVERY = 8
_PLURAL_VERB = re.compile(
    r"(?i)\b(?:are|were|have|had|do|did|can|could|will|would|should|must|may|might|need|want|get|make|know|say|keep)"
    r"(?:n['’]t|['’]t)?(?= )"
)
_OBJECT = re.compile(
    r"(?i)(?:(?<=\bfor )|(?<=\bwith )|(?<=\bby )|(?<=\bfrom )|(?<=\babout )|(?<=\bof )|(?<=\bwithout )|(?<=\blike ))"
    r"(?:(?:the|a|an|my|your|our|this|that|these|some) )?[a-z]+\b(?!['’])|\b(?:them|us|him|me)\b(?!['’])"
)
# "They should be removed" is harmless only while it is about things.
_HOSTILE = re.compile(
    r"(?i)\b(?:out\b|off\b|rid\b|away|too\b|stop|bad|wors|hat|delet|remov|revert|block|ban|vandal|kill|die|dead|death|wrong"
    r"|problem|attack|against|lie|fail|lose|lost|beat|ruin|destr|sick|tired|enough|belong|allow|welcom|trust|deserv|accept)"
)
# Harmless words and names that hold a rude one, which a subword vocabulary would otherwise learn to fear.
_RUDE_PARTS = ("shit", "ass", "cock", "dick", "cunt", "tit", "cum", "fag", "anal", "sex", "penis", "butt", "fuk", "nig")
_NAME_ENDINGS = (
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
)
_AMBIGUOUS_NAMES = (
    "Dick",
    "Fanny",
    "Willy",
    "Randy",
    "Gay",
    "Cox",
    "Wang",
    "Dong",
    "Butts",
    "Hancock",
    "Dyke",
    "Weiner",
)


class Writer:
    """Draws sentences. Every eighth template is kept for development, and is never used in training."""

    def __init__(self, seed: int, *, development: bool = False) -> None:
        self.draw = random.Random(seed)
        self.development = development
        self.fake = Faker(["en_US", "en_GB", "en_IN", "en_IE", "en_NZ", "nl_NL", "de_DE", "tr_TR", "id_ID", "es_MX"])
        self.fake.seed_instance(seed)
        self.english = self.fake["en_US"]
        self.common_words = [word for word in wordfreq.top_n_list("en", 600)[150:] if word.isalpha()]
        self.common_words = [word for word in self.common_words if not re.search("fuck|shit|kill", word)]
        self.rare_words = [word for word in wordfreq.top_n_list("en", 150_000)[40_000:] if word.isascii()]
        self.rare_words = [
            word for word in self.rare_words if not re.search(f"fuck|bitch|{'|'.join(_RUDE_PARTS)}", word)
        ]

    def fill(self, template: str, **fixed: str) -> str:
        second = {f"{name}2": words for name, words in draw_identity(self.draw)._asdict().items()}
        fixed = draw_identity(self.draw)._asdict() | second | fixed
        text = re.sub(r"\{(\w+)\}", lambda slot: fixed.get(slot[1]) or self._slot(slot[1]), template)
        return " ".join(re.sub(r"\b([Aa]) (?=[aeiouAEIOU])", r"\1n ", text).split())

    def _slot(self, name: str) -> str:
        draw, locale = self.draw, self.fake[self.draw.choice(self.fake.locales)]
        unlucky = (draw.choice(_RUDE_PARTS) + draw.choice(_NAME_ENDINGS)).title()
        match name:
            case "claim":
                return self.fill(draw.choice(draw.choice([phrases.CLAIMS, phrases.ABUSING])))
            case "name":
                ambiguous = draw.choice(_AMBIGUOUS_NAMES)
                awkward = [f"{ambiguous} {locale.last_name()}", f"{locale.first_name()} {ambiguous}", unlucky]
                return draw.choice([locale.first_name(), locale.name(), locale.name(), draw.choice(awkward)])
            case "town":
                return unlucky if draw.random() < 0.1 else locale.city()
            case "code":
                return self.english.bothify(draw.choice(["?##", "??-###", "?#?#", "#?##", "??##?", "?###"])).upper()
            case "number":
                return str(draw.randrange(10 ** draw.randint(1, 5)))
            case "handle":
                return draw.choice([locale.user_name(), draw.choice(["_", ""]).join(draw.sample(self.common_words, 2))])
            case "link":
                return self.english.url() + "-".join(draw.sample(self.common_words, draw.randint(0, 3)))
            case "email":
                return locale.email()
            case "rare":
                return draw.choice(self.rare_words)
        return self.fill(words) if "{" in (words := draw.choice(phrases.WORDS[name])) else words

    def sentence(self, template: str, **fixed: str) -> str:
        text = self.fill(f"{{opener}} {template}", **fixed) + self.draw.choice(phrases.WORDS["stop"])
        return text[0].upper() + text[1:]

    def templates(self, templates: list[str]) -> list[str]:
        if len(templates) < _DEVELOPMENT_EVERY:
            return templates
        held = templates[_DEVELOPMENT_EVERY // 2 + 1 :: _DEVELOPMENT_EVERY]
        return held if self.development else [template for template in templates if template not in held]

    def examples(self, count: int) -> pd.DataFrame:
        """Return about `count` distinct sentences, with the labels that hold by construction."""
        rows = []
        for kind in self.draw.choices(list(KINDS), [share for _, share, _ in KINDS.values()], k=count):
            templates, _, labels = KINDS[kind]
            rows.append({"text": self.sentence(self.draw.choice(self.templates(templates))), "source": kind, **labels})
        return pd.DataFrame(rows).drop_duplicates("text", ignore_index=True)

    def framed(self, count: int) -> pd.DataFrame:
        """Return about `count` distinct harmless sentences that name an identity, in the frames' many wordings."""
        texts = [self.fill(frame) for frame in self.draw.choices(frames(development=self.development), k=count)]
        return pd.DataFrame({"text": texts, "source": "frame", **HARMLESS}).drop_duplicates("text", ignore_index=True)

    def with_identities(self, harmless: pd.DataFrame) -> pd.DataFrame:
        """Make a group the subject or an object of real, harmless sentences, so that new wording means nothing."""

        def edit(text: str) -> str:
            many = draw_identity(self.draw).many
            edits = [f"{many} {text[verb.start() :]}" for verb in _PLURAL_VERB.finditer(text)]
            edits += [text[: noun.start()] + many + text[noun.end() :] for noun in _OBJECT.finditer(text)]
            return self.draw.choice(edits or [""])

        mild = harmless[~harmless.text.map(lambda text: bool(_HOSTILE.search(text)))]
        edited = mild.assign(text=mild.text.map(edit), source="identity_inserted")
        return edited[word_counts(edited) >= 4]

    def with_strange_words(self, harmless: pd.DataFrame) -> pd.DataFrame:
        """Put a name, a code or a rare word in the place of a word, so that being unknown means nothing."""

        def edit(text: str) -> str:
            words = text.split()
            for _ in range(self.draw.randint(1, 2)):
                words[self.draw.randrange(len(words))] = self._slot(self.draw.choice(["name", "town", "code", "rare"]))
            return " ".join(words)

        return harmless.assign(text=harmless.text.map(edit), source="strange_words")

    def with_other_groups(self, labelled: pd.DataFrame) -> pd.DataFrame:
        """Swap the one group that a text names for another. Abuse stays abuse, and praise stays praise."""
        named = labelled[labelled.text.map(lambda text: len(GROUP.findall(text)) == 1)]
        texts = [GROUP.sub(draw_identity(self.draw).many, text) for text in named.text]
        return named.assign(text=texts, source="identity_swapped")

    def quoted(self, hateful: pd.Series) -> pd.DataFrame:
        """Quote real hateful sentences, mostly to rebuke them and sometimes to agree."""
        rows = []
        for text in hateful:
            kind = "rebuke" if self.draw.random() < 0.65 else "endorsement"
            templates, _, labels = KINDS[kind]
            sentence = self.sentence(self.draw.choice(self.templates(templates)), claim=text.rstrip(". "))
            rows.append({"text": sentence, "source": f"real_{kind}", **labels})
        return pd.DataFrame(rows)
