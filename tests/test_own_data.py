"""train, evaluate and calibrate."""

import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from hf_offensive import Detector
from hf_offensive.evaluation.calibration import precise_threshold
from hf_offensive.evaluation.judging import judge
from hf_offensive.evaluation.metrics import calibration_error
from hf_offensive.hub.export import update_config
from hf_offensive.inference.checkpoint import BUNDLED
from hf_offensive.tables.labelled import Labelled
from tests.samples import labelled_texts, read_rows, write_rows
from tests.tiny_models import run_python


def table(tmp_path, rows, header=("text", "label")):
    return write_rows(tmp_path / "in.csv", [header, *rows])


def test_train_learns_a_new_rule_without_a_spacy_model(tmp_path):
    rows = [(text, "banned" if "garden" in text or "photo" in text else "fine") for text, _ in labelled_texts(500)]
    source = table(tmp_path, [*rows, ("", "fine"), (rows[0][0], "FINE" if rows[0][1] == "banned" else "Banned")])
    program = "import sys; sys.stderr = sys.stdout; from hf_offensive.cli.main import main; main()"
    printed = run_python(
        program,
        "train",
        source,
        "--output",
        tmp_path / "out",
        "--harmless-label",
        "fine",
        "--epochs",
        "12",
        without=["en_core_web_sm"],
    )
    assert all(part in printed for part in ("Dropped 1", "conflicting labels", "Before", "After", "Threshold"))
    detector = Detector.load(tmp_path / "out")
    assert [
        one.flagged
        for one in detector.predict(
            ["I saw your garden on Friday, you kind neighbour", "I saw your essay on Friday, you kind neighbour"]
        )
    ] == [["banned"], []]
    card = (tmp_path / "out/README.md").read_text()
    assert f"{detector.thresholds['banned']:.3f}" in card and str(tmp_path) not in card


def test_train_takes_several_label_columns(cli, tmp_path):
    source = table(
        tmp_path,
        [(text, "yes" if rude else "No", int("Monday" in text)) for text, rude in labelled_texts(150)],
        ("text", "insult", "monday"),
    )
    assert (
        cli("train", source, "--output", tmp_path / "out", "--label-column", "insult", "--label-column", "MONDAY")[0]
        == 0
    )
    assert "insult" in Detector.load(tmp_path / "out").predict("you stupid idiot").flagged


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
    update_config(shutil.copytree(BUNDLED["english"], tmp_path / "model"), {"conditional_thresholds": None})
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
