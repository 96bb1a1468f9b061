import json
import os
import re
import subprocess
import sys
import threading

import numpy as np
import pytest
from huggingface_hub import ModelCard

from hf_offensive import Detector
from hf_offensive.hub.export import ALLOWED_FILES
from hf_offensive.inference.checkpoint import BUNDLED
from tests.hub_stand_in import COMMIT, Hub
from tests.samples import FILLER
from tests.servers import COMMAND, free_port, running
from tests.tiny_models import ROOT, run_python

TEXTS = ["you stupid idiot", "#HaveANiceDay @bob 😀 http://example.org", "\u200b", FILLER * 30 + "You moron."]
NOT_INSTALLED = [
    "hf_offensive",
    "spacy",
    "nltk",
    "wordfreq",
    "emoji",
    "anyascii",
    "confusable_homoglyphs",
    "torch_scatter",
]
_WITH_TRANSFORMERS_ALONE = """
import json, sys
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer, pipeline

folder, texts, trusted = sys.argv[1], json.loads(sys.argv[2]), {"trust_remote_code": True}
inputs = AutoTokenizer.from_pretrained(folder, **trusted)(texts[:2], padding=True, return_tensors="pt")
encoder, report = AutoModel.from_pretrained(folder, output_loading_info=True, **trusted)
assert not report["missing_keys"] and len(encoder(**inputs).pooler_output) == 2
logits = AutoModelForSequenceClassification.from_pretrained(folder, **trusted)(**inputs).logits
assert logits.shape == (2, AutoConfig.from_pretrained(folder, **trusted).num_labels)
classify = pipeline("text-classification", folder, top_k=None, **trusted)
replies = [[classify(text)[0] for text in texts], classify(texts, batch_size=4)]
if len(sys.argv) > 3:
    sys.path.append(folder)
    from handler import EndpointHandler

    *handled, foreign = EndpointHandler(folder)({"inputs": [*texts, "Das ist ein sehr schöner Tag für uns alle."]})
    assert foreign[0]["label"] == "unsupported_language"
    replies.append(handled)
print(json.dumps(replies))
"""


def assert_transformers_alone_agrees(source, detector, *handler, **options):
    printed = run_python(
        _WITH_TRANSFORMERS_ALONE, source, json.dumps(TEXTS), *handler, without=NOT_INSTALLED, **options
    )
    for replies in json.loads(printed.splitlines()[-1]):
        for reply, prediction in zip(replies, detector.predict(TEXTS), strict=True):
            assert {entry["label"]: entry["score"] for entry in reply} == pytest.approx(prediction.scores, abs=1e-4)


@pytest.fixture
def hub(tmp_path):
    with Hub() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        server.env = os.environ | {
            "HF_ENDPOINT": server.url,
            "HF_HUB_OFFLINE": "0",
            "HF_TOKEN": "hf_test",
            "HF_HOME": str(tmp_path / "home"),
        }
        yield server
        server.shutdown()


@pytest.mark.parametrize("model", ["exported", "trained_sylstm", "trained_vgcn_bert"])
def test_an_output_folder_works_without_the_package(request, model, tmp_path):
    folder = request.getfixturevalue(model)
    environment = os.environ | {"HF_MODULES_CACHE": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert_transformers_alone_agrees(folder, Detector.load(folder), "handler", cwd=tmp_path, env=environment)


@pytest.mark.parametrize("model", ["trained_sylstm", "trained_vgcn_bert"])
def test_an_export_holds_only_allowed_files_and_no_local_path(request, cli, model, tmp_path, tmp_path_factory):
    assert cli("export", tmp_path, "--model", request.getfixturevalue(model))[0] == 0
    assert (
        {"model.onnx", "handler.py", "README.md", "requirements.txt"}
        <= {path.name for path in tmp_path.iterdir()}
        <= set(ALLOWED_FILES)
    )
    for place in (tmp_path_factory.getbasetemp(), ROOT):
        assert [path.name for path in tmp_path.iterdir() if str(place).encode() in path.read_bytes()] == []
    assert "not empty" in cli("export", tmp_path)[2]


def test_the_card_holds_the_runs_results_and_the_models_real_outputs(trained_vgcn_bert):
    card, results = (
        ModelCard.load(trained_vgcn_bert / "README.md"),
        json.loads((trained_vgcn_bert / "all_results.json").read_text()),
    )
    listed = {(result.dataset_split, result.metric_type): result.metric_value for result in card.data.eval_results}
    assert listed["test", "macro_f1"] == pytest.approx(results["test_macro_f1"], abs=1e-4)
    assert card.data.pipeline_tag == "text-classification" and "Zampieri" in card.text and "own text" not in card.text


def test_the_committed_card_is_the_bundled_models(detector, exported):
    committed, fresh = ModelCard.load(ROOT / "model_cards/sylstm-offensive.md"), ModelCard.load(exported / "README.md")
    assert committed.text.split("## Labels")[1] == fresh.text.split("## Labels")[1]
    for example in committed.data.widget:
        assert {entry["label"]: entry["score"] for entry in example["output"]} == pytest.approx(
            detector.predict(example["text"]).scores, abs=1e-3
        )


def test_the_card_says_when_the_vocabulary_is_the_users_own(labelled_file, tmp_path):
    from tests.tiny_models import main

    main(
        [
            "--train_file",
            str(labelled_file),
            "--parser",
            "none",
            "--max_steps",
            "2",
            "--do_train",
            "--output_dir",
            str(tmp_path),
        ]
    )
    assert "built from the trainer's own text" in (tmp_path / "README.md").read_text()


def test_publish_is_private_and_loads_by_id_without_running_code_then_offline(hub, detector):
    subprocess.run([COMMAND, "publish", "user/model", "--space"], env=hub.env, check=True)
    files = hub.files["model", "user/model"]
    assert [asked.get("private") or asked.get("visibility") == "private" for asked in hub.created.values()] == [
        True,
        True,
    ]
    assert files["model.safetensors"] == (BUNDLED["english"] / "model.safetensors").read_bytes() and files.keys() <= set(
        ALLOWED_FILES
    )
    assert {"app.py", "requirements.txt", "README.md", "model/model.safetensors"} <= hub.files[
        "space", "user/model"
    ].keys()
    program = "import sys; from hf_offensive import Detector; print(Detector.load('user/model', revision=sys.argv[1]).predict('hi').scores['toxic'])"
    for revision, offline in (("main", "0"), (COMMIT, "0"), ("main", "1")):
        printed = run_python(program, revision, env=hub.env | {"HF_HUB_OFFLINE": offline}, without=["torch"])
        np.testing.assert_allclose(float(printed), detector.predict("hi").scores["toxic"])
    assert not [path for path in hub.downloads if path.endswith(".py")]
    for snippet in re.findall(r"```python\n(.*?)```", files["README.md"].decode(), re.DOTALL):
        assert "offensive" in run_python(snippet, env=hub.env)


def test_the_script_pushes_the_same_repository(hub, data_dir, tmp_path):
    flags = [
        "--task_name",
        "olid-a",
        "--data_dir",
        data_dir,
        "--parser",
        "none",
        "--max_steps",
        "2",
        "--do_train",
        "--do_predict",
    ]
    flags += ["--output_dir", tmp_path / "out", "--push_to_hub", "--hub_model_id", "user/trained"]
    subprocess.run([sys.executable, ROOT / "scripts/run_glue_style.py", *flags], env=hub.env, check=True)
    assert hub.files["model", "user/trained"].keys() == set(ALLOWED_FILES)
    assert "private" in json.dumps(hub.created["model", "user/trained"]).replace('"private": false', "")


def test_the_stock_push_to_hub_loads_in_the_auto_classes(hub, trained_vgcn_bert, tmp_path):
    program = """
import sys
from hf_offensive import VGCNBertForSequenceClassification, VGCNBertTokenizer
for kind in (VGCNBertForSequenceClassification, VGCNBertTokenizer):
    kind.from_pretrained(sys.argv[1]).push_to_hub("user/stock")
"""
    run_python(program, trained_vgcn_bert, env=hub.env)
    assert_transformers_alone_agrees("user/stock", Detector.load(trained_vgcn_bert), env=hub.env, cwd=tmp_path)


def test_a_failed_upload_is_reported_and_commits_nothing(hub):
    hub.refuse_uploads = True
    failed = subprocess.run([COMMAND, "publish", "user/model"], env=hub.env, capture_output=True, text=True)
    assert failed.returncode == 2 and "nothing was committed" in failed.stderr and "Traceback" not in failed.stderr
    assert hub.files == {}


def test_a_dry_run_lists_the_files_offline(cli):
    status, printed, _ = cli("publish", "user/model", "--dry-run")
    assert status == 0 and "model.safetensors" in printed and "private" in printed


@pytest.mark.browser
def test_the_space_runs_in_a_browser(exported, page):
    port = free_port()
    environment = os.environ | {"GRADIO_SERVER_PORT": str(port), "PYTHONDONTWRITEBYTECODE": "1"}
    with running([sys.executable, "app.py"], port, cwd=exported / "space", env=environment) as space:
        page.route(
            "**/*", lambda route: route.continue_() if route.request.url.startswith(space.url) else route.abort()
        )
        page.goto(space.url)
        page.get_by_label("Text").fill("You are a complete idiot.")
        page.get_by_role("button", name="Submit").click()
        assert re.search(r"\b(9\d|100)%", page.get_by_test_id("insult-confidence-set").inner_text(timeout=90_000))
