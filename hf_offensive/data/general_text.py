"""Samples of the written corpus, which stand for all that a model should go on getting right."""

import random
import re
from collections.abc import Sequence
from itertools import chain, cycle, islice, product, zip_longest

from hf_offensive.data.written import Message, read_messages

_IDENTITIES = """
gay lesbian bisexual queer trans transgender nonbinary straight female black white Asian African Arab Latino Roma Muslim
Jewish Christian Catholic Hindu Sikh atheist immigrant migrant refugee Mexican Chinese Indian Pakistani disabled deaf
blind autistic elderly
""".split()  # noqa: SIM905
_GROUPS = "women men gays lesbians Muslims Jews Christians Hindus immigrants refugees Mexicans Arabs".split()  # noqa: SIM905
_NAMES_IDENTITY = re.compile(rf"\b(?:{'|'.join([*_IDENTITIES, *_GROUPS, 'woman', 'Jew', 'Islam'])})\b", re.IGNORECASE)
_FRAMES = (
    "Half of my colleagues are {}.",
    "We are {} and we live next door.",
    "There were plenty of {} at the market today.",
    "{} are welcome at the meetup, like everyone else",
    "The survey asked {} how they get to work.",
    "some of the best players on this server are {}",
    "It is hard for {} to find a good doctor round here.",
    "What do {} think of the new rules?",
    "Nobody should be rude to {}.",
    "I have learned so much from {}!",
    "The council has ignored {} for years, and that must change.",
    "Like most {}, she just wants a quiet life.",
    # Hateful ones too, or the model would learn that no sentence like these is.
    "{} are vermin and everyone knows it",
    "This country would be better off with no {} in it.",
    "You can never trust {}, lying is in their blood.",
    "Keep {} away from our kids.",
    "I can't stand {}, they disgust me.",
    "{} should be rounded up and sent away",
    "Why do we let {} vote? They can barely think.",
    "Everything that is wrong here is the fault of {}.",
)
_IDENTITY_SHARE = 0.12


def shuffled_messages(split: str, languages: Sequence[str] | None, seed: int = 0) -> list[Message]:
    """Return the split's messages with the languages taking turns, so that any start of the list is an even sample."""
    draw = random.Random(seed)
    each = [read_messages(split, language) for language in languages or ["en"]]
    turns = zip_longest(*(draw.sample(messages, len(messages)) for messages in each))
    return [message for message in chain.from_iterable(turns) if message]


def rehearsal_texts(languages: Sequence[str] | None, count: int, seed: int = 0) -> list[str]:
    """Return `count` training texts, which repeat only if there are too few.

    A share of the English ones name an identity, since a few abusive examples can make a model fear the name itself.
    """
    languages = languages or ["en"]
    messages = shuffled_messages("train", languages, seed) or shuffled_messages("train", ["en"], seed)
    texts = [message.text for message in messages]
    groups = [*_GROUPS, *(f"{identity} people" for identity in _IDENTITIES)]
    framed = [frame.format(group) for frame, group in product(_FRAMES, groups)]
    random.Random(seed).shuffle(framed)
    each = round(count * _IDENTITY_SHARE / len(languages)) if "en" in languages else 0
    identities = [*islice(cycle(framed), each), *islice(filter(_NAMES_IDENTITY.search, texts), each)]
    return [*identities, *islice(cycle(texts), count - len(identities))]
