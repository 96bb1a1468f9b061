"""evaluate, calibrate and pick, and the labels that train refuses to guess."""

import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from hf_offensive import Detector
from hf_offensive.data.written import read_messages
from hf_offensive.evaluation.calibration import calibrate, precise_threshold
from hf_offensive.evaluation.judging import judge
from hf_offensive.evaluation.metrics import calibration_error
from hf_offensive.evaluation.picking import pick_rows
from hf_offensive.hub.export import update_config
from hf_offensive.inference.checkpoint import BUNDLED_MODELS, Checkpoint
from hf_offensive.tables.labelled import Labelled
from tests.samples import labelled_texts, read_rows, write_rows
from tests.servers import GERMAN, SWEDISH, TINY, copy_checkpoint


def table(tmp_path, rows, header=("text", "label")):
    return write_rows(tmp_path / "in.csv", [header, *rows])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("01", "--harmless-label"),
        (["red", "blue"], "--harmless-label"),
        (["NOT", "not"], "single class"),
        (range(99), "does not hold classes"),
    ],
)
def test_train_never_guesses(cli, tmp_path, labels, message):
    source = table(
        tmp_path, [(text, labels[index % len(labels)]) for index, (text, _) in enumerate(labelled_texts(60))]
    )
    status, _, error = cli("train", source, "--output", tmp_path / "out")
    assert status == 2 and message in error and not (tmp_path / "out").exists()


def test_evaluate_agrees_with_scikit_learn(cli, detector, tmp_path):
    rows = [(text, rude != (index % 7 == 0)) for index, (text, rude) in enumerate(labelled_texts(120))]
    source = table(tmp_path, [(text, "hof" if rude else "NOT") for text, rude in rows])
    assert "--label-map hof=offensive" in cli("evaluate", source)[2]
    summary = json.loads(cli("evaluate", source, "--label-map", "HOF=offensive", "--json")[1])
    truth, predictions = [rude for _, rude in rows], detector.predict(text for text, _ in rows)
    flags = ["offensive" in one.flagged for one in predictions]
    assert [summary["macro_f1"], summary["weighted_f1"]] == pytest.approx(
        [f1_score(truth, flags, average=a) for a in ("macro", "weighted")]
    )
    assert summary["auc"] == pytest.approx(roc_auc_score(truth, [one.scores["offensive"] for one in predictions]))
    assert summary["intervals"]["macro_f1"][0] < summary["macro_f1"] < summary["intervals"]["macro_f1"][1]
    assert all(mistake["expected"] != mistake["predicted"] for mistake in summary["worst_mistakes"])
    assert "Worst mistakes" in cli("evaluate", source, "--label-map", "HOF=offensive")[1]


def test_evaluate_reads_yes_no_columns_named_as_the_models_labels(cli, tmp_path):
    source = table(
        tmp_path,
        [(7, text, int(rude), "" if rude else 0) for text, rude in labelled_texts(30)],
        ("id", "comment_text", "Toxic", "insult"),
    )
    assert json.loads(cli("evaluate", source, "--json")[1])["per_class"]["Toxic"]["f1"] == 1


@pytest.mark.parametrize(
    ("task", "classes"), [("olid-a", 2), ("olid-b", 2), ("olid-c", 3), ("davidson", 3), ("hasoc-b", 4), ("founta", 2)]
)
def test_the_bundled_model_can_be_evaluated_on_each_task(cli, data_dir, task, classes):
    assert len(json.loads(cli("evaluate", "--task", task, "--data-dir", data_dir, "--json")[1])["per_class"]) == classes


def test_a_label_is_told_from_its_parent_even_without_a_fitted_threshold(tmp_path):
    update_config(shutil.copytree(BUNDLED_MODELS["english"], tmp_path / "model"), {"conditional_thresholds": None})
    texts = ["You are a worthless idiot.", "Fuck, I missed the bus."]
    labelled = Labelled("cases", texts, ["label"], [["targeted"], ["offensive"]])
    judged = judge(Detector.load(tmp_path / "model"), labelled)
    assert judged.predicted.tolist() == [[False, True], [True, False]]


def test_a_single_label_model_is_evaluated_under_other_names(cli, labelled_file, trained_sylstm):
    assert (
        json.loads(cli("evaluate", labelled_file, "--model", trained_sylstm, "--label-map", "HOF=OFF", "--json")[1])[
            "macro_f1"
        ]
        > 0.9
    )


def test_calibration_error_is_near_zero_only_for_true_probabilities():
    draw = np.random.default_rng(0)
    scores = draw.uniform(0.2, 1, 5000)
    assert calibration_error(draw.random(5000) < scores, scores) < 0.015
    assert calibration_error(draw.random(5000) < scores - 0.2, scores) == pytest.approx(0.2, abs=0.02)


def test_a_precise_threshold_holds_on_new_data_and_needs_enough_of_it():
    draw = np.random.default_rng(0)
    scores = draw.random(4000)
    threshold = precise_threshold(draw.random(4000) < scores, scores, 0.9)
    assert 0.9 <= (1 + threshold) / 2 < 0.94  # The true precision, for scores that are uniform and calibrated.
    assert precise_threshold(np.ones(28), np.linspace(0, 1, 28), 0.9) is None
    assert precise_threshold(np.ones(29), np.linspace(0, 1, 29), 0.9) == 0


def test_a_precise_threshold_does_not_sink_into_harmless_texts_that_add_no_recall():
    truth, scores = np.repeat([1, 0], 200), np.r_[np.linspace(0.9, 1, 200), np.linspace(0, 0.001, 200)]
    assert precise_threshold(truth, scores, 0.9) == pytest.approx(0.9, abs=1e-5)


def test_calibrate_writes_a_model_that_blocks_at_that_precision(cli, labelled_file, tmp_path):
    status, printed, _ = cli(
        "calibrate", labelled_file, "--precision", "0.9", "--output", tmp_path / "out", "--label-map", "HOF=offensive"
    )
    rows = read_rows(labelled_file)[1:]
    predictions = Detector.load(tmp_path / "out").predict(text for text, _ in rows)
    blocked = [label for (_, label), one in zip(rows, predictions, strict=True) if one.decision == "block"]
    assert status == 0 and "left for review" in printed and f"{len(blocked) / len(rows):.1%} are blocked" in printed
    assert blocked.count("HOF") >= max(0.9 * len(blocked), 90)


def test_calibrate_says_when_the_data_is_too_small(cli, labelled_file, tmp_path):
    status, _, error = cli(
        "calibrate", labelled_file, "--precision", "0.999", "--output", tmp_path / "out", "--label-map", "HOF=offensive"
    )
    assert status == 2 and "too small" in error and not (tmp_path / "out").exists()


def test_evaluate_scores_the_decision_under_a_policy(cli, labelled_file, tmp_path):
    (tmp_path / "policy.toml").write_text('review = ["garden"]')
    flags = ["--decision", "--policy", tmp_path / "policy.toml", "--language", "en", "--json"]
    summary = json.loads(cli("evaluate", labelled_file, *flags)[1])
    texts, labels = zip(*read_rows(labelled_file)[1:], strict=True)
    held = [one.held for one in Detector.load(policy=tmp_path / "policy.toml").predict(texts)]
    expected = f1_score([label == "HOF" for label in labels], held, average="macro")
    assert summary["macro_f1"] == pytest.approx(expected) and expected < 1


def test_evaluate_routes_a_list_of_models_by_language(cli, tmp_path):
    german = copy_checkpoint(TINY / "vgcn_bert", tmp_path / "german", language="de")
    source = table(tmp_path, [("you are an idiot", "bad"), ("have a nice day", "fine"), (GERMAN, "fine")])
    command = ["evaluate", source, "--harmless-label", "fine", "--json", "--model", "english"]
    assert json.loads(cli(*command)[1])["statuses"] == {"ok": 2, "unsupported_language": 1}
    assert json.loads(cli(*command, "--model", german)[1])["statuses"] == {"ok": 3}


def test_evaluate_compares_two_models_on_the_same_draws(cli, tmp_path):
    rows = [(text, rude != (index % 7 == 0)) for index, (text, rude) in enumerate(labelled_texts(120))]
    source = table(tmp_path, [(text, "HOF" if rude else "NOT") for text, rude in rows])
    jumpy = copy_checkpoint(BUNDLED_MODELS["english"], tmp_path / "jumpy", thresholds={"offensive": 0})
    command = ["evaluate", source, "--decision", "--compare"]
    assert json.loads(cli(*command, "english", "--json")[1])["comparison"]["macro_f1"]["interval"] == [0, 0]
    summary = json.loads(cli(*command, jumpy, "--json")[1])
    compared = summary["comparison"]["macro_f1"]
    assert compared["other"] == pytest.approx(f1_score([rude for _, rude in rows], [True] * 120, average="macro"))
    assert 0 < compared["interval"][0] < summary["macro_f1"] - compared["other"] < compared["interval"][1]
    assert "this model is better" in cli(*command, jumpy)[1]


def test_the_more_specific_label_wins_wherever_it_is_listed(tmp_path):
    config = Checkpoint.open("english").config
    swap = {"offensive": "insult", "insult": "offensive"}
    names = {row: swap.get(name, name) for row, name in config["id2label"].items()}
    changes = {"id2label": names, "label_parents": None}
    swapped = Detector.load(copy_checkpoint(BUNDLED_MODELS["english"], tmp_path / "model", **changes), device="cpu:0")
    labelled = Labelled("cases", ["You are a worthless idiot."] * 3, ["label"], [["insult"], ["offensive"], ["NOT"]])
    for detector in (swapped, Detector.load("english")):
        judged = judge(detector, labelled)
        assert judged.names[judged.predicted[0].argmax()] == "insult"


def calibrated(tmp_path, source, labelled, **settings):
    folder = copy_checkpoint(source, tmp_path / "model", **settings)
    result = calibrate(Checkpoint.open(folder), labelled, 0.9, {"HOF": "offensive"})
    update_config(folder, result.settings)
    return result, Detector.load(folder)


def sample():
    rows = labelled_texts(300)
    return Labelled("sample", [text for text, _ in rows], ["label"], [["HOF" if rude else "NOT"] for _, rude in rows])


def test_calibrate_leaves_the_labels_that_the_file_lacks_blocking(tmp_path):
    _, detector = calibrated(tmp_path, BUNDLED_MODELS["english"], sample())
    before = Detector.load("english").rule().block_thresholds
    assert before and detector.rule().block_thresholds.items() > before.items()


def test_calibrates_precision_counts_the_blocks_of_every_label(tmp_path):
    labelled, careless = sample(), {"thresholds": {"toxic": 0}, "block_thresholds": {"toxic": 0}}
    result, detector = calibrated(tmp_path, BUNDLED_MODELS["english"], labelled, **careless)
    pairs = zip(labelled.classes(), detector.predict(labelled.texts), strict=True)
    blocked = [label == "HOF" for label, one in pairs if one.decision == "block"]
    assert np.mean(blocked) == result.block["precision"] >= 0.9
    assert 0 < detector.rule().block_thresholds["toxic"] < 1 and "None now blocks below" in result.notes[0]


def test_calibrate_changes_only_the_languages_of_the_file(tmp_path):
    tables = {"en": {"offensive": 0.9999}, "de": {"offensive": 0.123}}
    settings = {"language": ["en", "de"], "language_thresholds": tables}
    result, detector = calibrated(tmp_path, BUNDLED_MODELS["english"], sample(), **settings)
    assert detector.rule("en").thresholds["offensive"] == result.labels["offensive"]["review_threshold"] < 0.9999
    assert "offensive" in detector.rule("en").block_thresholds.keys() - detector.rule("de").block_thresholds.keys()
    assert detector.rule("de").thresholds["offensive"] == 0.123


def test_calibrate_fits_the_model_that_reads_most_of_the_file(cli, labelled_file, tmp_path):
    german = copy_checkpoint(TINY / "vgcn_bert", tmp_path / "german", language="de")
    source = table(tmp_path, [*read_rows(labelled_file)[1:], (GERMAN, "NOT")])
    flags = ["--model", german, "--model", "english", "--label-map", "HOF=offensive", "--output", tmp_path / "out"]
    status, printed, error = cli("calibrate", source, *flags)
    assert status == 0 and f"--model {german} --model {tmp_path / 'out'}" in printed and "Left out" in printed, error
    assert Detector.load(tmp_path / "out").languages == ["en"]


def test_pick_writes_whole_records_that_are_distinct_and_ready_to_label(cli, tmp_path):
    texts = [text for text, _ in labelled_texts(90)] + ["=what a noob"] * 20 + ["", SWEDISH]
    source, output = table(tmp_path, list(enumerate(texts)), ("id", "text")), tmp_path / "picked.csv"
    assert cli("pick", source, "--count", "30", "--output", output)[0] == 0
    header, *rows = read_rows(output)
    assert header == ["id", "text", "label"] and len({text for _, text, _ in rows}) == 30
    assert all(text.lstrip("'") == texts[int(number)] and not label for number, text, label in rows)
    assert "'=what a noob" in [text for _, text, _ in rows]
    assert "already exists" in cli("pick", source, "--output", output)[2]
    assert "only 91 different texts" in cli("pick", source, "--output", tmp_path / "all.jsonl")[1]


def test_picks_are_more_uncertain_than_the_rest(detector):
    texts = [message.text for message in read_messages("dev", "en")[::3]]
    harm = np.array([max(one.scores.values()) for one in detector.predict(texts)])
    doubt = harm * (1 - harm)
    assert doubt[pick_rows(detector, texts.copy, 50)].mean() > 1.2 * doubt.mean()
