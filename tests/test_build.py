"""The parts of the bundled model's build that keep it honest."""

import random
import string

import pandas as pd

from hf_offensive.data.corpus import text_key
from hf_offensive.evaluation.suite import built_in_cases
from scripts.bundled import phrases
from scripts.bundled.disguises import disguise
from scripts.bundled.sources import Sources
from scripts.bundled.written import KINDS, Writer


def test_a_copy_of_held_out_text_is_dropped_however_it_is_dressed(tmp_path):
    sources = Sources(tmp_path)
    sources.held_out = {text_key("@USER What a day &amp; night! URL")}
    texts = ["RT @bob: what a DAY & night https://t.co/abc", "w h a t a day, night", "What a day and night"]
    assert sources.allowed(pd.DataFrame({"text": texts})).text.tolist() == texts[2:]


def test_written_examples_are_seeded_whole_and_apart_from_the_audits():
    examples = Writer(seed=0).examples(3000)
    assert examples.equals(Writer(seed=0).examples(3000)) and set(examples.source) == set(KINDS)
    assert not examples.text.str.contains("[{}]").any()
    assert not set(map(text_key, examples.text)) & set(map(text_key, built_in_cases().text))


def test_development_templates_are_never_trained_on():
    training, development = (set(Writer(0, development=flag).templates(phrases.IDENTITY)) for flag in (False, True))
    assert development and not training & development and training | development == set(phrases.IDENTITY)


def test_disguises_change_spelling_and_never_fail():
    draw = random.Random(0)
    texts = [
        " ".join("".join(draw.choices(string.ascii_letters, k=draw.randint(4, 9))) for _ in range(count % 9 + 1))
        for count in range(500)
    ]
    assert sum(disguise(text, draw, len) != text for text in texts) > 480
