"""Released checkpoints keep opening, and damaged ones never do."""

import json
import shutil

import numpy as np
import pytest
import torch

from hf_offensive import Detector
from hf_offensive.errors import CheckpointError
from hf_offensive.files import replacing
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.inference.checkpoint import BUNDLED_MODELS, ONNX_FILE, WEIGHTS_FILE, Checkpoint
from hf_offensive.inference.runtimes import current_onnx
from hf_offensive.inference.torch_models import load_model, load_tokenizer
from hf_offensive.models.checkpoint_format import FORMAT_VERSION
from tests.frozen import FORMAT_1, edited, scores
from tests.samples import FILLER
from tests.tiny_models import run_python

HEAVY = ["torch", "transformers", "spacy", "pandas", "onnx", "scipy", "pyarrow"]


RELEASED = pytest.mark.parametrize(
    "folder",
    sorted(path for path in FORMAT_1.parent.glob("*/*") if path.is_dir()),
    ids=lambda path: f"{path.parent.name}-{path.name}",
)


def frozen_scores(folder):
    rows = json.loads(folder.with_name(f"{folder.name}_scores.json").read_bytes())
    return [row["text"] for row in rows], [list(row["scores"].values()) for row in rows]


def tolerance(folder, exact):
    return 0.03 if Checkpoint.open(folder).description.eight_bit else exact


@RELEASED
def test_a_released_checkpoint_gives_its_old_scores_from_its_own_graph_without_torch(folder):
    texts, expected = frozen_scores(folder)
    program = (
        "import json; from hf_offensive import Detector; "
        "print(json.dumps([list(one.scores.values()) for one in Detector.load(sys.argv[1]).predict(sys.argv[2:])]))"
    )
    np.testing.assert_allclose(json.loads(run_python(program, folder, *texts, without=HEAVY)), expected, atol=1e-5)


@RELEASED
def test_a_released_checkpoint_opens_in_torch_and_is_saved_again_as_the_present_format(folder, tmp_path):
    texts, expected = frozen_scores(folder)
    load_model(folder).save_pretrained(tmp_path)
    load_tokenizer(folder).save_pretrained(tmp_path)
    add_graph(tmp_path)
    assert Checkpoint.open(tmp_path).config["format_version"] == FORMAT_VERSION and (tmp_path / ONNX_FILE).exists()
    np.testing.assert_allclose(scores(Detector.load(tmp_path, device="cpu:0").predict(texts)), expected, atol=1e-5)
    np.testing.assert_allclose(scores(Detector.load(tmp_path).predict(texts)), expected, atol=tolerance(folder, 1e-5))


@pytest.mark.parametrize("name", BUNDLED_MODELS)
def test_a_bundled_graph_is_current_holds_no_copy_of_the_weights_and_agrees_with_torch(name):
    folder, texts = BUNDLED_MODELS[name], ["hello", "😀", "You moron.", FILLER * 9 + "Du Idiot. " + FILLER]
    assert current_onnx(folder / ONNX_FILE, Checkpoint.open(name))
    assert (folder / ONNX_FILE).stat().st_size < (folder / WEIGHTS_FILE).stat().st_size / 10
    with torch.no_grad():
        expected = load_model(name)(**load_tokenizer(name)(texts, padding=True, return_tensors="pt")).logits.sigmoid()
    np.testing.assert_allclose(
        scores(Detector.load(name).predict(texts, language="en")), expected, atol=tolerance(name, 1e-4)
    )


def test_changed_weights_never_serve_their_old_graph_and_without_torch_the_extra_is_named(tmp_path):
    model = load_model(edited(tmp_path))
    model.classifier.bias.data[0] += 50
    model.save_pretrained(tmp_path)
    program = (
        "from hf_offensive import Detector\ntry: Detector.load(sys.argv[1])\nexcept ValueError as error: print(error)"
    )
    assert '"train" extra' in run_python(program, tmp_path, without=HEAVY)
    detector = Detector.load(tmp_path)
    assert detector.predict("hello").scores["a"] > 0.99
    assert run_python(program, tmp_path, without=HEAVY) == ""


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json", "normalizer.json"])
def test_a_truncated_or_missing_file_is_named(tmp_path, name):
    path = edited(tmp_path) / name
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CheckpointError, match="truncated"):
        Detector.load(tmp_path)
    path.unlink()
    with pytest.raises(CheckpointError, match=name):
        Detector.load(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model_type": "bert"}, "not an hf_offensive"),
        ({"format_version": FORMAT_VERSION + 1}, "Upgrade"),
        ({"format_version": "1"}, "format_version"),
        ({"id2label": dict(enumerate("abcd"))}, "match"),
        ({"id2label": dict(enumerate("aab"))}, "id2label"),
        ({"id2label": ["a"]}, "config.json"),
        ({"thresholds": {"a": 50}}, "from 0 to 1"),
        ({"thresholds": {"a": "0.8"}}, "from 0 to 1"),
        ({"thresholds": {"a": float("nan")}}, "from 0 to 1"),
        ({"thresholds": [0.5]}, "must be an object"),
        ({"block_thresholds": {"B": 0.8}}, 'block_thresholds names "B"'),
        ({"harmless_labels": ["z"]}, "harmless_labels"),
        ({"label_parents": {"a": "b", "b": "a"}}, "circle"),
        ({"label_parents": {"a": "z"}}, "no label"),
        ({"language": "English"}, "ISO 639-1"),
        ({"language": []}, "ISO 639-1"),
        ({"language_thresholds": {"de": {"a": 0.5}}}, 'names "de"'),
        ({"problem_type": "multilabel"}, "problem_type"),
        ({"max_seq_length": 0}, "max_seq_length"),
        ({"vocab_size": 3}, "other weights"),
    ],
    ids=str,
)
def test_a_config_that_cannot_have_been_meant_is_refused_by_its_key(tmp_path, change, message):
    with pytest.raises(CheckpointError, match=message):
        Detector.load(edited(tmp_path, **change))


def test_another_vocabulary_of_the_same_size_is_refused(tmp_path):
    path = shutil.copytree(BUNDLED_MODELS["english"], tmp_path / "model") / "tokenizer.json"
    saved = json.loads(path.read_bytes())
    vocabulary = saved["model"]["vocab"]
    vocabulary["you"], vocabulary["idiot"] = vocabulary["idiot"], vocabulary["you"]
    path.write_text(json.dumps(saved))
    for load in (Detector.load, load_tokenizer):
        with pytest.raises(CheckpointError, match="other weights"):
            load(path.parent)


def test_a_folder_wins_over_a_bundled_models_name(tmp_path, monkeypatch):
    edited(tmp_path / "english")
    monkeypatch.chdir(tmp_path)
    assert Detector.load("english").labels == ["a", "b", "c"]
    assert "threat" in Detector.load().labels


def test_a_failed_write_leaves_the_old_file_and_a_whole_one_keeps_its_permissions(tmp_path):
    path = tmp_path / "private.txt"
    path.write_text("old")
    path.chmod(0o640)
    with pytest.raises(KeyboardInterrupt), replacing(path) as unfinished:
        unfinished.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
    with replacing(path) as unfinished:
        unfinished.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)
