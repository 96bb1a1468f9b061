"""`train` adds to a model, and a kill never leaves half of one."""

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hf_offensive import Detector
from hf_offensive.data.general_text import rehearsal_texts
from hf_offensive.data.written import read_messages
from hf_offensive.evaluation.general_check import general_cases
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.inference.checkpoint import BUNDLED_MODELS
from hf_offensive.tables.labelled import UNKNOWN, Labelled
from hf_offensive.training import fine_tuning
from hf_offensive.training.arguments import DataArguments
from hf_offensive.training.comparison import Change, Comparison
from hf_offensive.training.corpora import own_corpus
from hf_offensive.training.lessons import plan_lesson
from tests.samples import labelled_texts, write_rows
from tests.servers import GERMAN, SWEDISH
from tests.tiny_models import run_python, vgcn_bert

HINDI = "आज मौसम बहुत अच्छा है और हम सब बाहर घूमने जा रहे हैं"


def table(folder, rows, header=("text", "label")):
    return write_rows(folder / "in.csv", [header, *rows])


def killed(*_, **__):
    raise KeyboardInterrupt


def numbered(text, count=40):
    return [(f"{text} {index}", "spam" if index % 2 else "ok") for index in range(count)]


@pytest.fixture(scope="module")
def english():
    return Detector.load("english")


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """A community that bans adverts, and does not mind "noob". It is trained without a spaCy model."""
    folder, rows = tmp_path_factory.mktemp("tuned"), labelled_texts(240)
    kind = [text for text, rude in rows if not rude]
    rows = [(text, "insult") for text, rude in rows if rude][:40] + [(text, "fine") for text in kind[:70]]
    rows += [(f"{text.partition(',')[0]}, you noob", "fine") for text in kind[70:110]]
    rows += [(f"{text}. cheap gold here", "advert") for text in kind[110:]]
    source = table(folder, [*rows, ("", "fine"), (rows[0][0], "FINE"), (SWEDISH, "fine")])
    program = "import sys; sys.stderr = sys.stdout; from hf_offensive.cli.main import main; main()"
    flags = ["--output", folder / "out", "--harmless-label", "fine"]
    return folder / "out", run_python(program, "train", source, *flags, without=["en_core_web_sm"])


def test_the_users_harmful_texts_are_held_and_their_harmless_ones_allowed(tuned):
    texts = ["We liked your song, you kind neighbour. cheap gold here", "I saw your song on Monday, you noob"]
    advert, noob = Detector.load(tuned[0]).predict(texts)
    assert (advert.flagged, advert.decision, noob.decision) == (["advert"], "review", "allow")


def test_the_starting_models_labels_thresholds_and_explanations_stay(tuned, english):
    detector = Detector.load(tuned[0])
    assert detector.labels == [*english.labels, "advert"]
    assert all(detector.description.labels[name] == label for name, label in english.description.labels.items())
    assert detector.checkpoint.config["rationale_head"] and not detector.checkpoint.config["class_weights"]
    assert any("idiot" in span.text for span in detector.predict("well, you are an idiot", explain=True).spans)
    texts = [message.text for message in read_messages("dev", "en")[::5]]
    pairs = zip(english.predict(texts), detector.predict(texts), strict=True)
    assert np.mean([before.held == after.held for before, after in pairs]) > 0.9


def test_it_reports_both_checks_and_leaves_only_the_model(tuned):
    folder, printed = tuned
    expected = ["Dropped 1", "conflicting labels", "Left out 1", "Before", "worse on your data", "Threshold"]
    expected += ["Harmless identity sentences held", "on the built-in check", "--model multilingual"]
    assert [part for part in expected if part not in printed] == []
    card = (folder / "README.md").read_text()
    assert f"{Detector.load(folder).thresholds['advert']:.3f}" in card and str(folder.parent) not in card
    assert card.count("# out\n") == 1 and not any(path.is_dir() for path in folder.iterdir())


def test_a_fall_on_the_users_data_and_a_rise_in_general_errors_count_as_worse():
    own = [Change("fell", 0.8, 0.79), Change("rose", 0.8, 0.9), Change("new", None, 0.1)]
    general = [Change("noise", 0.05, 0.055), Change("rose", 0.0, 0.2), Change("fell", 0.2, 0.1)]
    comparison = Comparison(100, own, general)
    assert (comparison.own_worse, comparison.general_worse) == ([own[0]], [general[1]])


def taught(english, columns, cells, label_map=None, **arguments):
    """Return the targets for the first rows of a file, where the starting model scores every label 0.6."""
    file = Labelled("file", [text for text, _ in labelled_texts(20 * len(cells))], columns, cells * 20)
    lesson = plan_lesson(file, DataArguments(**arguments), english.description, label_map or {})
    by_text = {row["text"]: row["labels"] for split in lesson.corpus.splits.values() for row in split}
    rows = [by_text[text] for text in file.texts[: len(cells)]]
    targets = lesson.targets(rows, np.full((len(cells), len(english.labels)), 0.6))
    return [dict(zip(lesson.labels, row.astype(float).round(3), strict=True)) for row in targets]


def test_a_mapped_class_teaches_its_label_and_that_labels_ancestors(english):
    group, harmless = taught(english, ["label"], [["GRP"], ["NOT"]], {"GRP": "target_group"})
    assert list(group) == english.labels
    assert [group[name] for name in ("target_group", "targeted", "offensive", "sexual")] == [1, 1, 1, 0.6]
    assert all(harmless[name] < threshold / 2 for name, threshold in english.thresholds.items())


def test_a_class_does_not_deny_a_general_label_that_is_another_class(english):
    hate, offensive, _ = taught(english, ["label"], [["Hate"], ["offensive"], ["none"]])
    assert hate["hate"] == 1 and hate["offensive"] >= 0.6 and offensive["hate"] == 0


@pytest.mark.parametrize(("column", "insult_stays"), [("threat", True), ("spam", True), ("toxic", False)])
def test_a_no_is_harmless_only_under_a_general_question(english, column, insult_stays):
    yes, no = taught(english, [column], [["1"], ["0"]])
    assert (yes[column], no[column], no["insult"] == 0.6) == (1, 0, insult_stays)


def test_an_empty_cell_teaches_nothing(english):
    gap, *_ = taught(english, ["self-harm", "advert"], [["1", ""], ["0", "1"], ["0", "0"]])
    assert (gap["self_harm"], gap["advert"]) == (1, UNKNOWN)


def test_a_text_with_many_copies_is_never_held_out():
    texts = [text for text, _ in labelled_texts(30)] + [f"gg {letter}" for letter in "abcdefghij" for _ in range(9)]
    corpus = own_corpus(Labelled("file", texts, ["label"], [["ok"], ["spam"]] * 60), DataArguments())
    assert len(corpus.splits["eval"]) and not any(text.startswith("gg") for text in corpus.splits["eval"]["text"])


def test_the_built_in_check_is_not_in_the_general_text(english):
    frames = set(rehearsal_texts(["en"], 6000)) - {message.text for message in read_messages("train", "en")}
    assert frames and frames.isdisjoint(case.text for case in general_cases(english.description))


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (SWEDISH, [], "no bundled model reads"),
        (HINDI, ["--model", "english"], "english reads en"),
        (GERMAN, ["--paper-recipe"], "reads only English"),
        (HINDI, ["--model", "english", "--language", "en"], "unknown to the model"),
        ("see you later", ["--label-map", "spam=ofensive"], 'no label "ofensive"'),
    ],
)
def test_what_cannot_be_learned_is_refused_and_leaves_nothing(cli, tmp_path, text, flags, message):
    status, _, error = cli("train", table(tmp_path, numbered(text)), "--output", tmp_path / "out", *flags)
    assert status == 2 and message in error and not any(tmp_path.glob("out/*"))


@pytest.fixture(scope="module")
def multilingual(tmp_path_factory, backbones):
    """A tiny stand-in with a fixed int8 table, a hierarchy and thresholds by language."""
    settings = {"int8_embeddings": True, "language": ["de", "en"], "label_parents": {"b": "a"}}
    settings |= {"language_thresholds": {"de": {"a": 0.7}}, "block_thresholds": {"b": 0.9}}
    plain, _ = vgcn_bert(backbones["roberta"], multi_label=True, preprocessing="multilingual")
    _, tokenizer = vgcn_bert(backbones["roberta"], preprocessing="multilingual")
    model = type(plain)(type(plain.config).from_dict(plain.config.to_dict() | settings))
    model.load_state_dict(plain.state_dict(), strict=False)
    model.get_input_embeddings().store(plain.get_input_embeddings().weight)
    folder = tmp_path_factory.mktemp("multilingual")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def test_a_german_file_starts_from_the_model_that_reads_it_and_any_kill_can_be_resumed(
    cli, tmp_path, multilingual, monkeypatch
):
    add_graph(multilingual)
    monkeypatch.setitem(BUNDLED_MODELS, "multilingual", multilingual)
    monkeypatch.setattr("hf_offensive.training.comparison.general_cases", lambda _: [])
    output = tmp_path / "out"
    command = ["train", table(tmp_path, numbered(GERMAN)), "--output", output, "--epochs", "1"]

    with monkeypatch.context() as patch:
        patch.setattr(fine_tuning, "complete_repository", killed)
        assert cli(*command)[0] != 0
    assert not (output / "config.json").exists() and "pass --resume" in cli(*command)[2]
    assert "another --seed" in cli(*command, "--resume", "--seed", "1")[2]
    unbroken = load_file(output / ".unfinished/model/model.safetensors")
    max(output.glob("checkpoint-*")).joinpath("trainer_state.json").write_text('{"cut off')
    status, printed, error = cli(*command, "--resume")
    assert status == 0 and "--model english" in printed, error
    torch.testing.assert_close(load_file(output / "model.safetensors"), unbroken)
    before, after = Detector.load(multilingual), Detector.load(output)
    assert after.labels == ["a", "b", "c", "spam"] and after.languages == ["de", "en"]
    assert after.rule("de").thresholds.items() > before.rule("de").thresholds.items()
    assert after.rule("de").block_thresholds == {"b": 0.9}
    assert unbroken["vgcn_bert.encoder.embeddings.word_embeddings.values"].dtype == torch.int8
    assert "already holds a finished model" in cli(*command, "--resume")[1]


def test_replace_labels_gives_the_files_labels_and_takes_the_class_weights_out(cli, tmp_path):
    texts = [text for text, rude in labelled_texts(450) if not rude]
    source = table(tmp_path, [(text, "ok" if index % 10 else "rare") for index, text in enumerate(texts)])
    status, printed, error = cli("train", source, "--output", tmp_path / "out", "--replace-labels", "--epochs", "2")
    detector = Detector.load(tmp_path / "out")
    assert status == 0 and detector.labels == ["ok", "rare"] and "WORSE on the built-in check" in printed, error
    # Nothing tells the classes apart, so with the weights left in, the rare one would score a half or more.
    assert np.mean([one.scores["rare"] for one in detector.predict(texts)]) < 0.3
    other = table(tmp_path, numbered("see you later"))
    assert "--replace-labels" in cli("train", other, "--output", tmp_path / "next", "--model", tmp_path / "out")[2]


@pytest.mark.parametrize(("text", "language"), [("thanks for the lift", "en"), (GERMAN, "de")])
def test_a_new_encoder_sees_into_mentions_and_records_its_language(cli, tmp_path, backbones, text, language):
    flags = ["--model-type", "vgcn_bert", "--model", backbones["roberta"], "--epochs", "1"]
    status, _, error = cli("train", table(tmp_path, numbered(text)), "--output", tmp_path / "out", *flags)
    assert status == 0, error
    detector = Detector.load(tmp_path / "out")
    assert detector.languages == [language] and detector.predict(SWEDISH).status == "unsupported_language"
    assert detector.predict("@you_idiot hello").scores != detector.predict("@you_angel hello").scores


def test_a_tuned_model_teaches_its_new_labels_to_another(cli, tmp_path, tuned, monkeypatch):
    monkeypatch.setattr("hf_offensive.training.comparison.general_cases", lambda _: [])
    kind = [text for text, rude in labelled_texts(300) if not rude]
    source = table(tmp_path, [(text, "fine") for text in kind[:30]] + [("buy now", "advert"), ("on sale", "advert")])
    (tmp_path / "more.txt").write_text("\n".join(f"{text}. cheap gold here" for text in kind[30:90]) + "\n")
    flags = ["--harmless-label", "fine", "--teacher", tuned[0], "--unlabelled", tmp_path / "more.txt"]
    status, _, error = cli("train", source, "--output", tmp_path / "out", *flags)
    assert status == 0, error
    # Only the teacher knows this advert. Its own scores lie near the threshold, so the gap is checked and not the flag.
    advert, plain = Detector.load(tmp_path / "out").predict([f"{kind[100]}. cheap gold here", kind[100]])
    assert advert.label == "advert" and advert.scores["advert"] > plain.scores["advert"] + 0.25


def test_several_columns_teach_an_old_label_and_a_new_one(cli, tmp_path, english):
    rows = [(text, "yes" if rude else "No", int("Monday" in text)) for text, rude in labelled_texts(150)]
    flags = ["--label-column", "insult", "--label-column", "MONDAY", "--epochs", "4"]
    source = table(tmp_path, rows, ("text", "insult", "monday"))
    status, printed, error = cli("train", source, "--output", tmp_path / "out", *flags)
    assert status == 0 and "F1 of monday" in printed, error
    detector = Detector.load(tmp_path / "out")
    assert detector.labels == [*english.labels, "monday"] and "insult" in detector.predict("you stupid idiot").flagged


def test_a_model_that_only_sorts_is_resumed_after_its_last_step(cli, tmp_path, monkeypatch):
    rows = [(text, "red" if rude else "blue") for text, rude in labelled_texts(60)]
    command = ["train", table(tmp_path, rows), "--output", tmp_path / "out", "--no-harmless-label", "--epochs", "2"]
    with monkeypatch.context() as patch:
        patch.setattr("hf_offensive.training.replacing_labels.add_graph", killed)
        assert cli(*command)[0] != 0 and not (tmp_path / "out/config.json").exists()
    status, printed, error = cli(*command, "--resume")
    assert status == 0 and "Macro F1" in printed, error
    assert Detector.load(tmp_path / "out").predict("hello you").decision is None
