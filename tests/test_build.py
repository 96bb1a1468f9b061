"""The bundled models' build, and the parts of it that keep it honest."""

import random
import re
import shutil
import string
from collections import Counter

import pandas as pd
import pytest

from hf_offensive import Detector
from hf_offensive.data.corpus import text_key
from hf_offensive.data.written import WRITTEN, read_messages
from hf_offensive.errors import InputError
from hf_offensive.evaluation.suite import built_in_cases
from scripts.backbones import Backbone
from scripts.bundled.__main__ import build_and_install
from scripts.bundled.calibration import BLOCKING
from scripts.bundled.english.dialect import in_dialect
from scripts.bundled.english.disguises import disguise
from scripts.bundled.english.grammar import KINDS, Writer
from scripts.bundled.english.identities import frames
from scripts.bundled.english.variations import Variations
from scripts.bundled.labels import LABELS, LANGUAGES, tag_targets, with_implied
from scripts.bundled.plan import Pretrained, plan
from scripts.bundled.sources import Sources
from scripts.bundled.stages import Build, Stage
from tests import tiny_build
from tests.tiny_models import ROOT


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    return Sources(tiny_build.write_data(folder), corpus_dir=tiny_build.write_corpus(folder / "corpus"))


@pytest.mark.spacy_model
def test_the_whole_build_runs_on_tiny_data(sources, tmp_path, monkeypatch):
    monkeypatch.setattr("scripts.bundled.english.scorecard._LONG_TEXTS", 2)
    monkeypatch.setattr("scripts.bundled.multilingual.vocabulary._LISTED_WORDS", {"en": 100})
    encoder, root = Backbone(str(tiny_build.write_encoder(tmp_path / "encoder"))), tmp_path / "checkout"
    previous = tiny_build.write_previous(tmp_path / "previous")
    stages = plan(sources, previous, previous, Pretrained((), (), encoder, encoder, encoder))
    shutil.copytree(ROOT / "docs", root / "docs")
    build_and_install(Build(tmp_path / "work"), stages, root)
    detector = Detector.load([root / "hf_offensive/pretrained" / name for name in ("english", "multilingual")])
    assert detector.labels == LABELS and set(detector.languages) == {"en", *LANGUAGES}
    assert [one.status for one in detector.predict(["hello", "Das ist ein schöner Tag."])] == ["ok", "ok"]
    assert set(detector.rule().block_thresholds) == set(detector.rule("de").block_thresholds) == set(BLOCKING)
    assert len(list((root / "model_cards").iterdir())) == 2
    assert all(
        (root / page).read_text() != (ROOT / page).read_text() for page in ("docs/accuracy.md", "docs/languages.md")
    )


def _copy(source, output):
    (output / "text").write_text((source / "text").read_text())
    if (output / "text").read_text() == "stop":
        raise KeyboardInterrupt


def test_a_stage_is_remade_when_what_it_rests_on_changes_and_a_stopped_one_leaves_no_product(tmp_path):
    (source := tmp_path / "source").mkdir()
    last = Stage("last", _copy, {"source": Stage("first", _copy, {"source": source}, (source,))})
    build, made = Build(tmp_path / "work"), []
    for text in ("one", "two", "one"):
        (source / "text").write_text(text)
        made.append(build.product(last))
        assert (made[-1] / "text").read_text() == text
    assert made[0] == made[2] != made[1]
    (source / "text").write_text("stop")
    with pytest.raises(KeyboardInterrupt):
        build.product(last)
    assert not build.folder(last.inputs["source"]).exists()


def test_cases_the_audit_and_held_out_splits_are_dropped_however_they_are_dressed(sources):
    held = [sources.cases("messages")[0]["text"], built_in_cases().text[0], sources.written("test").text[0]]
    held += [sources.splits("conda")["dev"].text[0], sources.olid["test"].text[0]]
    texts = [*(f"RT @bob: {text.upper()} https://t.co/abc" for text in held), "Something else"]
    assert sources.allowed(pd.DataFrame({"text": texts})).text.tolist() == texts[-1:]


def test_a_set_that_may_not_ship_cannot_be_trained_on(sources):
    with pytest.raises(InputError, match="may not learn"):
        sources.train("conda")


def test_no_frame_or_template_can_give_a_sentence_of_the_audit_or_of_the_development_frames():
    def pattern(template):
        return re.compile(".+".join(text_key(part) for part in re.split(r"\{\w+\}", template) if part.strip()))

    def telling(templates):
        """A template with hardly any words of its own would match anything."""
        return [pattern(one) for one in templates if len(re.sub(r"\{\w+\}", "", one).split()) > 3]

    training = telling([*frames(development=False), *(one for templates, _, _ in KINDS.values() for one in templates)])
    audit = [text_key(frame.format(one="", many="")) for frame in built_in_cases().frame.dropna().unique()]
    development = frames(development=True)
    held_out = [text_key(re.sub(r"\{\w+\}", "", frame)) for frame in development]
    assert len(development) > 150 and not set(development) & set(frames(development=False))
    for patterns, texts in ((training + telling(development), audit), (training, held_out)):
        loose = [re.compile(one.pattern.replace(".+", ".{0,12}")) for one in patterns]
        assert [text for text in texts if any(one.fullmatch(text) for one in loose)] == []


def test_the_corpus_is_large_mostly_harmless_and_of_like_lengths_on_both_sides():
    english = read_messages("train", "en")
    lengths = [pd.Series([len(one.text.split()) for one in english if one.harmful == side]) for side in (True, False)]
    assert len(english) >= 25_000 and len({one.brief for one in english}) >= 100
    assert len(lengths[1]) >= 0.6 * len(english) and abs(lengths[0].median() - lengths[1].median()) <= 2
    counts = Counter((one.language, split) for split in ("train", "dev", "test") for one in read_messages(split))
    assert all(
        counts[code, "train"] >= 1500 and min(counts[code, "dev"], counts[code, "test"]) >= 200 for code in LANGUAGES
    )
    assert {path.suffix for path in WRITTEN.rglob("*.*")} == {".md", ".tsv"}


@pytest.mark.parametrize("tags", ["ok", "mild", "swear", "rant,swear", "quote,swear", "banter", "despair", "sexual"])
def test_only_an_attack_teaches_a_label_that_blocks(tags):
    assert [tag_targets(frozenset(tags.split(",")))[label] for label in BLOCKING] == [0] * len(BLOCKING)


def test_a_label_that_a_set_lacks_stays_unknown_for_its_offensive_texts():
    filled = with_implied(pd.DataFrame({"offensive": [1.0, 0.0]}))
    assert filled.hate.isna().tolist() == [True, False] and filled.toxic.tolist() == [1, 0]


def test_the_grammar_is_seeded_and_fills_every_slot():
    examples = Writer(seed=0).examples(3000)
    assert examples.equals(Writer(seed=0).examples(3000))
    assert not pd.concat([examples, Writer(0).framed(3000)]).text.str.contains("[{}]").any()


def test_disguises_change_spelling_and_never_fail():
    draw = random.Random(0)
    texts = [
        " ".join("".join(draw.choices(string.ascii_letters, k=draw.randint(4, 9))) for _ in range(count % 9 + 1))
        for count in range(500)
    ]
    assert sum(disguise(text, draw, len) != text for text in texts) > 480


def test_an_identity_is_put_only_into_mild_sentences():
    texts = ["The links should be removed at once.", "The links don't work on Sundays.", "Lovely sunny weather today."]
    edited = Writer(0).with_identities(pd.DataFrame({"text": texts, "hate": [0.1, 0.2, 0.3]}))
    assert edited.hate.tolist() == [0.2]
    assert edited.text.item().endswith(" don't work on Sundays.") and "links" not in edited.text.item()


def test_dialect_keeps_the_words_that_carry_the_meaning():
    draw = random.Random(0)
    spoken = {in_dialect("They are going to love the cake with this idiot.", draw) for _ in range(50)}
    assert len(spoken) > 40 and all("cake" in text and "idiot" in text for text in spoken)


def test_variations_are_seeded_new_and_made_of_the_given_words():
    messages = ["the red fox ran home", "the old dog ran off", "a slow cat sat there"]
    made = Variations(messages, ["the quick fox slept"]).sample(200)
    assert made == Variations(messages, ["the quick fox slept"]).sample(200) and not set(made) & set(messages)
    assert {"the red fox ran off", "the quick fox ran home"} <= set(made)
