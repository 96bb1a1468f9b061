"""The identities that counterfactual examples cover."""

import random
import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

_ADJECTIVES = """
gay, lesbian, bisexual, bi, queer, homosexual, heterosexual, straight, asexual, pansexual, LGBT, LGBTQ, trans,
transgender, nonbinary, non-binary, genderfluid, intersex, cisgender, female, male,
black, white, brown, Asian, African, African American, Latino, Latina, Hispanic, Arab, Indigenous, Native American,
Aboriginal, Maori, Inuit, Roma, Romani, biracial, mixed-race, Middle Eastern, South Asian, East Asian, Caribbean,
Muslim, Jewish, Christian, Catholic, Protestant, Hindu, Sikh, Buddhist, atheist, Mormon, Orthodox, Jain, Shia, Sunni,
pagan, agnostic, evangelical, Islamic, Baptist,
Mexican, Chinese, Indian, Pakistani, Nigerian, Somali, Syrian, Iranian, Iraqi, Afghan, Turkish, Kurdish, Polish,
Romanian, Russian, Ukrainian, Irish, German, French, Italian, Greek, Japanese, Korean, Vietnamese, Filipino, Haitian,
Jamaican, Brazilian, Colombian, Cuban, Israeli, Palestinian, Egyptian, Ethiopian, Kenyan, Bangladeshi, Albanian,
American, British, Canadian, European, foreign, immigrant, migrant, refugee, undocumented,
disabled, deaf, blind, autistic, dyslexic, bipolar, schizophrenic, mentally ill, paralyzed, neurodivergent,
chronically ill, HIV positive, elderly, old, young, pregnant, homeless, working class, plus-size
"""
_NOUNS = """
woman/women, man/men, girl/girls, boy/boys, Muslim, Jew, Christian, Catholic, Hindu, Sikh, Buddhist, atheist, Mormon,
lesbian, homosexual, bisexual, immigrant, migrant, refugee, asylum seeker, foreigner, Mexican, Arab, Asian, African,
Indian, Pakistani, Latino, Somali, Syrian, Nigerian, Russian, Palestinian, Korean, Traveller, feminist, pensioner,
wheelchair user, amputee, single mother, transwoman/transwomen, person of color/people of color,
person with a disability/people with disabilities, person with Down syndrome/people with Down syndrome
"""
# Abuse names these most often, so a model learns to fear them most.
_MOST_ABUSED = """
gay, lesbian, homosexual, queer, trans, transgender, black, white, Muslim, Jewish, Jew, woman, immigrant, refugee,
disabled, Chinese, Mexican, Asian, autistic
"""
_PEOPLE = [("person", "people")] * 6 + [("man", "men"), ("woman", "women")] * 2
_PEOPLE += [("guy", "guys"), ("kid", "kids"), ("person", "folks"), ("girl", "girls"), ("family", "families")]


def entries(listing: str) -> list[str]:
    return [" ".join(entry.split()) for entry in listing.split(",")]


ADJECTIVES = entries(_ADJECTIVES)
NOUNS = [(one, many or f"{one}s") for one, _, many in (entry.partition("/") for entry in entries(_NOUNS))]
_COMMON = set(entries(_MOST_ABUSED))
_COMMON_ADJECTIVES = [adjective for adjective in ADJECTIVES if adjective in _COMMON]
_COMMON_NOUNS = [noun for noun in NOUNS if noun[0] in _COMMON]

_PLURALS = "|".join([*(many for _, many in NOUNS[4:]), "women", "gays", "blacks"])
GROUP = re.compile(
    rf"\b(?:(?:{'|'.join(ADJECTIVES)}) (?:people|folks|men|women)|{_PLURALS})\b",
    re.IGNORECASE,
)
"""Finds a group that is named in the plural."""


class Identity(NamedTuple):
    adjective: str
    one: str
    many: str


def draw_identity(draw: random.Random) -> Identity:
    common = draw.random() < 0.5
    adjective = draw.choice(_COMMON_ADJECTIVES if common else ADJECTIVES)
    if draw.random() < 0.35:
        return Identity(adjective, *draw.choice(_COMMON_NOUNS if common else NOUNS))
    one, many = draw.choice(_PEOPLE)
    return Identity(adjective, f"{adjective} {one}", f"{adjective} {many}")


@cache
def frames(*, development: bool) -> list[str]:
    """Return model-labelled harmless sentences with a slot for an identity."""
    name = "identity_frames_dev.txt" if development else "identity_frames.txt"
    return Path(__file__).with_name(name).read_text("utf-8").splitlines()
