import json
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hf_offensive import Detector
from hf_offensive.errors import CheckpointError, InputError
from hf_offensive.inference.checkpoint import BUNDLED, ONNX_FILE, Checkpoint
from hf_offensive.inference.detector import MAX_CHARACTERS
from hf_offensive.inference.runtimes import OnnxRuntime
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.windows import Windowing
from tests.samples import FILLER, labelled_texts
from tests.test_normalization import messy_text
from tests.tiny_models import run_python

TEXTS = ["hello", *(text for text, _ in labelled_texts(40)), "😀", FILLER * 20 + "You moron. " + FILLER * 9]


def scores(predictions):
    return np.array([list(prediction.scores.values()) for prediction in predictions])


@pytest.fixture
def copied(tmp_path):
    return shutil.copytree(BUNDLED["english"], tmp_path / "model")


def test_predicting_imports_neither_torch_transformers_nor_spacy():
    program = (
        "from hf_offensive import Detector; print(Detector.load().predict('have a nice day', explain=True).decision)"
    )
    assert run_python(program, without=["torch", "transformers", "spacy", "pandas"]) == "allow\n"


def test_the_bundled_graph_is_not_stale(detector):
    assert OnnxRuntime(BUNDLED["english"] / ONNX_FILE, threads=1, small=True).fingerprint == Checkpoint.open().fingerprint()
    with torch.no_grad():
        expected = load_model()(**load_tokenizer()(TEXTS, padding=True, return_tensors="pt")).logits.sigmoid()
    np.testing.assert_allclose(scores(detector.predict(TEXTS)), expected, atol=1e-4)


def test_a_fine_tuned_checkpoint_never_serves_its_old_graph(copied):
    model = load_model(copied)
    model.classifier.bias.data[0] += 50
    model.save_pretrained(copied)
    assert Detector.load(copied).predict("hello").scores["offensive"] > 0.99


def test_a_score_does_not_depend_on_its_batch_or_on_threads(detector):
    alone = scores(map(detector.predict, TEXTS))
    np.testing.assert_allclose(scores(detector.predict(iter(TEXTS * 60))), np.tile(alone, (60, 1)), atol=1e-5)
    np.testing.assert_allclose(scores(Detector.load(threads=1).predict(TEXTS)), alone, atol=1e-5)


def test_a_detector_can_be_shared_by_threads_and_sent_to_processes():
    detector = Detector.load(thresholds={"threat": 0})
    expected = detector.predict(TEXTS)
    with ThreadPoolExecutor(4) as threads, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert list(threads.map(detector.predict, [TEXTS] * 8)) == [expected] * 8
        assert process.submit(detector.predict, TEXTS).result() == expected


@pytest.mark.parametrize("empty", ["", " \n", None, float("nan"), pd.NA])
def test_empty_text_is_allowed_without_scores(detector, empty):
    for prediction in (detector.predict(empty), detector.predict(["hi", empty, "you idiot"])[1]):
        assert (prediction.status, prediction.decision, prediction.scores) == ("empty", "allow", {})


@pytest.mark.parametrize(
    "text",
    [
        "[masked]",
        "[PAD]",
        "😀",
        "\ud800",
        "\u200b",
        "\0",
        *(unit * (2**20 // len(unit)) for unit in ("a", "ab", "a.", "9", "@", "a'", "#a")),
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_odd_text_gets_scores(detector, text):
    assert detector.predict(text).scores.keys() == set(detector.labels)


@given(text=messy_text)
def test_any_text_gets_a_consistent_prediction(detector, text):
    prediction = detector.predict(f"{text} you idiot", explain=True)
    assert prediction.flagged == [
        label for label, score in prediction.scores.items() if score >= detector.thresholds[label]
    ]
    assert all(span.text == f"{text} you idiot"[span.start : span.end] and span.weight > 0 for span in prediction.spans)


def test_explanations_do_not_depend_on_the_batch_even_where_rare_words_fill_several_windows(detector):
    texts = [f"{'qzxvk ' * count}you moron" for count in range(20, 70, 3)]
    spans = [[span.text for span in one.spans] for one in detector.predict(texts, explain=True)]
    assert spans == [[span.text for span in detector.predict(text, explain=True).spans] for text in texts]
    assert "moron" in spans[-1]


def test_text_past_the_limit_is_never_allowed(detector):
    prediction = detector.predict("a" * (MAX_CHARACTERS + 1))
    assert (prediction.status, prediction.decision, prediction.scores) == ("too_long", "review", {})


@pytest.mark.parametrize("wrong", [b"bytes", 7, [1], {"text": "hi"}, pd.DataFrame({"text": ["hi"]})])
def test_what_is_not_text_is_refused(detector, wrong):
    with pytest.raises(TypeError, match="text"):
        detector.predict(wrong)


@given(length=st.integers(3, 400), size=st.integers(8, 60), framed=st.booleans())
def test_windows_cover_every_token_and_overlap(length, size, framed):
    windows = Windowing(size, size // 6, framed, True, ()).positions(length)
    assert set(windows.flat) == set(range(length)) and windows.shape[1] <= size
    assert all(len(set(first) & set(second)) >= size // 6 + 2 * framed for first, second in pairwise(windows))


def test_the_least_harmless_window_speaks_for_a_single_label_text():
    logits = np.array([[9, 0, 0], [0, 2, 1], [3, 2.5, 0]], dtype=np.float32)
    assert Windowing(8, 1, False, False, (0,)).choose(logits).tolist() == [1, 1, 1]


def test_own_thresholds_replace_the_checkpoints(detector):
    assert Detector.load(thresholds={"threat": 0}).predict("hello").flagged == ["threat"]
    assert Detector.load(thresholds=dict.fromkeys(detector.labels, 1)).predict("you idiot").decision == "allow"
    for wrong in ({"rude": 0.5}, {"threat": 50}):
        with pytest.raises(InputError, match="threshold"):
            Detector.load(thresholds=wrong)


def test_a_model_without_a_rationale_head_is_explained_word_by_word(trained_vgcn_bert):
    detector, explained = Detector.load(trained_vgcn_bert, thresholds={"OFF": 0}), 0
    for text, _ in labelled_texts(30):
        words = text.replace(",", " ,").split()
        texts = [" ".join(words), *(" ".join(words[:gone] + words[gone + 1 :]) for gone in range(len(words)))]
        whole, *without = (np.log(one.scores["OFF"] / one.scores["NOT"]) for one in detector.predict(texts))
        for top in detector.predict(texts[0], explain=True).spans[:1]:
            assert top.weight == pytest.approx(whole - min(without), abs=1e-3)
            assert without[words.index(top.text)] == pytest.approx(min(without), abs=1e-3)
            explained += 1
    assert explained >= 3


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json", "normalizer.json"])
def test_a_truncated_or_missing_file_is_named(copied, name):
    (copied / name).write_bytes((copied / name).read_bytes()[:500])
    with pytest.raises(CheckpointError, match="truncated"):
        Detector.load(copied)
    (copied / name).unlink()
    with pytest.raises(CheckpointError, match=name):
        Detector.load(copied)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bert"}, "not an hf_offensive"),
        ({"format_version": 2}, "Upgrade"),
        ({"id2label": {"0": "a", "1": "b"}}, "match"),
    ],
)
def test_a_foreign_or_newer_checkpoint_is_refused(copied, change, message):
    (copied / "config.json").write_text(json.dumps(json.loads((copied / "config.json").read_text()) | change))
    with pytest.raises(CheckpointError, match=message):
        Detector.load(copied)


def test_an_absent_device_or_folder_is_named():
    with pytest.raises(InputError, match="cuda:99"):
        Detector.load(device="cuda:99")
    with pytest.raises(CheckpointError, match="neither a folder nor a Hub id"):
        Detector.load("no-such-folder")


@pytest.mark.parametrize("trained", [None, "trained_sylstm", "trained_vgcn_bert"])
def test_torch_on_the_best_device_gives_the_scores_of_onnx(request, trained):
    model, device = trained and request.getfixturevalue(trained), "cuda" if torch.cuda.is_available() else "cpu:0"
    texts = [*TEXTS, " ".join(TEXTS * 40)]
    ours, expected = (Detector.load(model, device=name).predict(texts, explain=True) for name in (device, "cpu"))
    np.testing.assert_allclose(scores(ours), scores(expected), atol=1e-4)
