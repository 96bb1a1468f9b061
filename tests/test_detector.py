"""Reading, scoring and deciding, on the frozen tiny checkpoints."""

import multiprocessing
import os
import sqlite3
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import pairwise
from queue import Queue

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from hf_offensive import Detector, Policy
from hf_offensive.errors import CheckpointError, InputError
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.detector import MAX_CHARACTERS
from hf_offensive.inference.encoding import TextEncoder
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.windows import Windowing
from tests.frozen import FORMAT_1, edited, scores
from tests.samples import FILLER, labelled_texts
from tests.test_normalization import messy_text
from tests.tiny_models import run_python

TINY = FORMAT_1 / "sylstm"
TEXTS = ["hello", *(text for text, _ in labelled_texts(40)), "😀", FILLER * 60 + "You moron. " + FILLER * 9]


@pytest.fixture(scope="module")
def tiny():
    return Detector.load(TINY)


def test_predicting_needs_no_heavy_package_and_leaves_nothing_at_home(tmp_path):
    program = (
        "from hf_offensive import Detector; detector = Detector.load(); "
        "print([detector.predict(text, explain=True).status for text in ('you idiot', 'Das ist ein schöner Tag.')])"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))}
    heavy = ["torch", "transformers", "spacy", "pandas", "scipy", "pyarrow", "wordfreq"]
    assert run_python(program, without=heavy, env=environment | {"HOME": str(tmp_path)}) == "['ok', 'ok']\n"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("model", ["sylstm", "vgcn_bert"])
def test_the_encoder_gives_the_ids_of_the_transformers_tokenizer(model):
    encoder, tokenizer = TextEncoder(Checkpoint.open(FORMAT_1 / model)), load_tokenizer(FORMAT_1 / model)

    @given(st.lists(messy_text | st.just(TEXTS[-1]), min_size=1, max_size=3))
    def check(texts):
        encoded, expected = encoder.encode(texts), tokenizer(texts).input_ids
        assert encoded.lengths.tolist() == list(map(len, expected))
        assert encoded.fields["input_ids"].tolist() == [token for ids in expected for token in ids]

    check()


def test_a_score_does_not_depend_on_its_batch_or_on_threads(tiny):
    alone = scores(map(tiny.predict, TEXTS))
    np.testing.assert_allclose(scores(tiny.stream(iter(TEXTS * 60))), np.tile(alone, (60, 1)), atol=1e-5)
    np.testing.assert_allclose(scores(Detector.load(TINY, threads=1).predict(TEXTS)), alone, atol=1e-5)


def test_a_detector_can_be_shared_by_threads_and_sent_to_processes():
    detector = Detector.load([TINY, "multilingual"], thresholds={"c": 0}, policy=Policy(block=["garden"]))
    expected = detector.predict(TEXTS)
    with ThreadPoolExecutor(4) as threads, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        assert list(threads.map(detector.predict, [TEXTS] * 8)) == [expected] * 8
        assert process.submit(detector.predict, TEXTS).result() == expected


def test_a_stream_answers_each_burst_before_the_next_arrives(tiny):
    arriving, answered = Queue(), Queue()
    with ThreadPoolExecutor(1) as reader:
        reader.submit(lambda: [answered.put(one) for one in tiny.stream(iter(arriving.get, None))])
        try:
            for burst in (1, 5, 2, 1500):
                for _ in range(burst):
                    arriving.put("hello there")
                assert [answered.get(timeout=60).status for _ in range(burst)] == ["ok"] * burst
        finally:
            arriving.put(None)


def test_a_stream_reads_only_a_little_ahead_and_passes_on_its_sources_error(tiny):
    read = []

    def source():
        for number in range(20_000):
            read.append(number)
            yield "hello"
        raise OSError("the disk went away")

    stream = tiny.stream(source())
    next(stream)
    assert len(read) < 5000
    with pytest.raises(OSError, match="went away"):
        list(stream)


def test_a_source_that_is_bound_to_its_thread_is_read_there_on_request(tiny):
    database = sqlite3.connect(":memory:")
    assert len(tiny.predict(text for (text,) in database.execute("select 'hello'"))) == 1
    assert len(list(tiny.stream((text for (text,) in database.execute("select 'hello'")), live=False))) == 1


@pytest.mark.parametrize("empty", ["", " \n", None, float("nan"), pd.NA])
def test_empty_text_is_allowed_without_scores(tiny, empty):
    for prediction in (tiny.predict(empty), tiny.predict(["hi", empty, "you idiot"])[1]):
        assert (prediction.status, prediction.decision, prediction.scores) == ("empty", "allow", {})


@pytest.mark.parametrize(
    "text",
    [
        *("[masked]", "[PAD]", "😀", "\ud800", "\u200b", "\0"),
        *(
            unit * (2**16 // len(unit))
            for unit in ("a", "ab", "a.", "9", "@", "a'", "#a", "<b ", "&c", "a👏", "ﷺ", "ɐ ")
        ),
    ],
    ids=lambda text: ascii(text[:8]),
)
def test_odd_text_gets_scores(tiny, text):
    assert tiny.predict(text).scores.keys() == set(tiny.labels)


@given(text=messy_text)
def test_any_text_gets_a_consistent_prediction(tiny, text):
    text = f"{text} you idiot"
    prediction = tiny.predict(text, explain=True, language="en")
    reached = [label for label, score in prediction.scores.items() if score >= tiny.thresholds[label]]
    assert prediction.flagged == [label for label in reached if label != "b" or "a" in reached]
    assert prediction.held == bool(prediction.flagged) == bool(prediction.reasons) >= bool(prediction.spans)
    assert all(span.text == text[span.start : span.end] and span.weight > 0 for span in prediction.spans)
    assert 0 <= prediction.severity <= 1


def test_text_past_the_limit_is_never_allowed(tiny):
    prediction = tiny.predict("a" * (MAX_CHARACTERS + 1))
    assert (prediction.status, prediction.decision, prediction.scores) == ("too_long", "review", {})


@pytest.mark.parametrize("wrong", [b"bytes", 7, [1], {"text": "hi"}, pd.DataFrame({"text": ["hi"]})])
def test_what_is_not_text_is_refused(tiny, wrong):
    with pytest.raises(TypeError, match="text"):
        tiny.predict(wrong)


@given(length=st.integers(3, 400), size=st.integers(8, 60), framed=st.booleans())
def test_windows_cover_every_token_and_overlap(length, size, framed):
    windows = Windowing(size, size // 6, framed, True, ()).split("input_ids", np.arange(length))
    assert set(windows.flat) == set(range(length)) and windows.shape[1] <= size
    assert all(len(set(first) & set(second)) >= size // 6 + 2 * framed for first, second in pairwise(windows))


def test_the_least_harmless_window_speaks_for_a_single_label_text():
    logits = np.array([[9, 0, 0], [0, 2, 1], [3, 2.5, 0]], dtype=np.float32)
    assert Windowing(8, 1, False, False, (0,)).choose(logits).tolist() == [1, 1, 1]


def test_only_a_text_of_many_windows_is_discounted_and_torch_agrees(tiny, tmp_path):
    model, texts = edited(tmp_path, long_text_discount=0.5), [FILLER * 3, TEXTS[-1]]
    windows = len(tiny.description.windowing.plan(len(load_tokenizer(model)(texts[1]).input_ids))[0])
    plain, discounted = (special.logit(scores(one.predict(texts))) for one in (tiny, Detector.load(model)))
    np.testing.assert_allclose(plain - discounted, [[0] * 3, [0.5 * np.log(windows / 8)] * 3], atol=1e-4)
    logits = load_model(model)(**load_tokenizer(model)(texts, padding=True, return_tensors="pt")).logits
    np.testing.assert_allclose(logits.detach(), discounted, atol=1e-4)


def test_own_thresholds_replace_the_checkpoints():
    assert Detector.load(TINY, thresholds={"a": 1, "c": 0}).predict("hello").flagged == ["c"]
    for wrong in ({"rude": 0.5}, {"a": 50}, {"a": "0.5"}):
        with pytest.raises(InputError, match="threshold"):
            Detector.load(TINY, thresholds=wrong)


def test_a_label_is_neither_flagged_nor_blocks_without_its_parent(tmp_path):
    model = edited(tmp_path, thresholds={"a": 0, "b": 0, "c": 1}, block_thresholds={"b": 0})
    assert Detector.load(model).predict("hello").decision == "block"
    prediction = Detector.load(model, thresholds={"a": 1}).predict("hello")
    assert (prediction.decision, prediction.flagged) == ("allow", [])


def test_an_absent_device_or_folder_is_named():
    with pytest.raises(InputError, match="cuda:99"):
        Detector.load(device="cuda:99")
    with pytest.raises(CheckpointError, match="neither a folder nor a Hub id"):
        Detector.load(["english", "no-such-folder"])


@pytest.mark.parametrize("model", [TINY, "trained_sylstm", FORMAT_1 / "vgcn_bert"], ids=["builtin", "trees", "vgcn"])
def test_torch_on_the_best_device_gives_the_scores_of_onnx(request, model):
    model = request.getfixturevalue(model) if isinstance(model, str) else model
    device = "cuda" if torch.cuda.is_available() else "cpu:0"
    ours, expected = (Detector.load(model, device=name).predict(TEXTS) for name in (device, "cpu"))
    np.testing.assert_allclose(scores(ours), scores(expected), atol=1e-4)
