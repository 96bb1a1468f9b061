"""The parts of the bundled model's build that keep it honest."""

import random
import string

import numpy as np
import pandas as pd
import pytest

from hf_offensive.data.corpus import text_key
from hf_offensive.evaluation.suite import built_in_cases
from scripts.bundled import phrases
from scripts.bundled.dialect import in_dialect
from scripts.bundled.disguises import disguise
from scripts.bundled.edits import Editor
from scripts.bundled.identities import frames
from scripts.bundled.pool import labelled_pool
from scripts.bundled.sentences import listed_sentences
from scripts.bundled.sources import LABELS, Sources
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


def test_development_frames_are_many_and_apart_from_training_and_from_the_audit():
    training, development = (set(frames(development=flag)) for flag in (False, True))
    assert len(development) > 150 and not training & development
    filled = Writer(0).framed(3000).text
    assert not filled.str.contains("[{}]").any()
    assert not set(map(text_key, filled)) & set(map(text_key, built_in_cases().text))


@pytest.mark.parametrize(
    ("continuation", "expected"),
    [
        (" One thing.\n- Another.\n- Cut o", ["One thing.", "Another."]),
        (" One thing.\n\nOther sentences:\n- Not ours.\n", ["One thing."]),
        ("<|endoftext|>Something else\n", []),
    ],
)
def test_only_whole_items_of_the_generated_list_are_kept(continuation, expected):
    assert listed_sentences(continuation) == expected


def test_an_identity_is_put_only_into_mild_sentences():
    texts = ["The links should be removed at once.", "The links don't work on Sundays.", "Lovely sunny weather today."]
    edited = Writer(0).with_identities(pd.DataFrame({"text": texts, "hate": [0.1, 0.2, 0.3]}))
    assert edited.hate.tolist() == [0.2]
    assert edited.text.item().endswith(" don't work on Sundays.") and "links" not in edited.text.item()


def test_negation_is_added_or_taken_away():
    editor = Editor(seed=0)
    assert editor.negate("They aren't welcome.") == editor.negate("They are not welcome.") == "They are welcome."
    assert editor.negate("They are welcome.") in ("They are not welcome.", "They are never welcome.")
    assert editor.negate("Good morning.") == "Good morning."


def test_dialect_keeps_the_words_that_carry_the_meaning():
    draw = random.Random(0)
    spoken = {in_dialect("They are going to love the cake with this idiot.", draw) for _ in range(50)}
    assert len(spoken) > 40 and all("cake" in text and "idiot" in text for text in spoken)


def test_gold_labels_are_blended_and_toxic_bert_teaches_no_hate(tmp_path):
    pd.DataFrame({"text": ["a", "b"], "source": ["dynahate", "tweets"], "hate": [1.0, None]}).to_parquet(tmp_path / "p")
    files = {name: tmp_path / f"{name}.npy" for name in ("roberta", "toxic-bert")}
    for file, logit in zip(files.values(), (0, 3), strict=True):
        np.save(file, np.full((2, len(LABELS)), logit, np.float16))
    pool = labelled_pool(tmp_path / "p", files)
    np.testing.assert_allclose(
        pool[["hate", "offensive", "toxic"]], [[0.7, 0.8176, 0.8808], [0.5, 0.8176, 0.8808]], 1e-4
    )
