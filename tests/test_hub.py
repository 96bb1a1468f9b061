import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from huggingface_hub import ModelCard, constants, get_session

from hf_offensive import Detector
from hf_offensive.errors import InputError
from hf_offensive.hub.export import ALLOWED_FILES, export, update_config
from hf_offensive.hub.handler import EndpointHandler
from hf_offensive.hub.publish import publish
from hf_offensive.inference.checkpoint import BUNDLED_MODELS
from tests.hub_stand_in import Hub, commit_of
from tests.samples import FILLER
from tests.servers import COMMAND, wait_until
from tests.tiny_models import ROOT, run_python

TEXTS = ["you stupid idiot", "#HaveANiceDay @bob 😀 http://example.org", "\u200b", FILLER * 30 + "You moron."]
SAVED = ROOT / "tests/checkpoints/format-1"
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

    *handled, foreign = EndpointHandler(folder)({"inputs": [*texts, "Det är en mycket vacker dag för oss alla, och solen skiner."]})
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
def hub(tmp_path, monkeypatch):
    """The stand-in, for this process and for those that are started with its `env`."""
    with Hub() as server:
        client = type(get_session())
        send = client.send

        def send_to_the_stand_in(self, request, **options):
            if not str(request.url).startswith(f"{server.url}/"):
                pytest.fail(f"{request.url} is not the stand-in")
            return send(self, request, **options)

        monkeypatch.setattr(client, "send", send_to_the_stand_in)
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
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


def test_an_old_transformers_is_told_which_version_is_needed(exported, monkeypatch):
    """scripts/oldest_versions.py runs the real ones."""
    assert (exported / "requirements.txt").read_text() == "transformers>=5.4,<6\ntorch>=2.6\n"
    monkeypatch.setattr("importlib.metadata.version", lambda _: "4.57.0")
    for part in ("configuration", "modeling", "tokenization"):
        with pytest.raises(ImportError, match=r"transformers>=5\.4 is required"):
            runpy.run_path(exported / f"{part}_sylstm.py")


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
    assert files["model.safetensors"] == (
        BUNDLED_MODELS["english"] / "model.safetensors"
    ).read_bytes() and files.keys() <= set(ALLOWED_FILES)
    assert {"app.py", "requirements.txt", "README.md", "model/model.safetensors"} <= hub.files[
        "space", "user/model"
    ].keys()
    program = "import sys; from hf_offensive import Detector; print(Detector.load('user/model', revision=sys.argv[1]).predict('hi').scores['toxic'])"
    for revision, offline in (("main", "0"), (commit_of(files), "0"), ("main", "1")):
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


def test_a_failed_upload_is_reported_and_commits_nothing(hub, cli):
    hub.refuse_uploads = True
    status, _, error = cli("publish", "user/model")
    assert status == 2 and "nothing was committed" in error and hub.files == {}


def test_a_dry_run_lists_the_files_offline(cli):
    status, printed, _ = cli("publish", "user/model", "--model", SAVED / "sylstm", "--dry-run")
    assert status == 0 and "model.safetensors" in printed and "private" in printed and "unknown" in printed


def test_publish_removes_an_earlier_models_files_and_no_others(hub, cli):
    stale = ["special_tokens_map.json", "vocab.txt", "pytorch_model.bin", "model-00001-of-00002.safetensors"]
    others = [".gitattributes", "LICENSE", "notes.py", "old/vocab.txt", "onnx/model.onnx", "eval.json"]
    files = hub.files["model", "user/model"] = dict.fromkeys([*stale, *others, "config.json"], b"old")
    command = ["publish", "user/model", "--model", SAVED / "sylstm"]
    printed = cli(*command, "--dry-run")[1]
    assert re.findall(r"(\S+) +remove", printed) == stale and re.findall(r"(\S+) +replace", printed) == ["config.json"]
    assert set(files.values()) == {b"old"} and not hub.created
    assert cli(*command)[0] == 0
    assert [name for name, content in files.items() if content == b"old"] == others


def test_publish_keeps_what_was_written_in_the_folder_and_on_the_hub(hub, cli, tmp_path):
    export(SAVED / "sylstm", tmp_path / "mine")
    with open(tmp_path / "mine/README.md", "a") as card:
        card.write("\n## Notes\n\nWritten in the folder.\n")
    assert cli("publish", "model", "--model", tmp_path / "mine", "--license", "cc-by-4.0")[0] == 0
    files = hub.files["model", "user/model"]
    files["README.md"] = files["README.md"].replace(b"## Usage", b"Written on the Hub.\n\n## Usage")
    for source in (tmp_path / "mine", SAVED / "vgcn_bert"):
        publish(source, "user/model")
        card = ModelCard(files["README.md"].decode())
        assert card.data.license == "cc-by-4.0" and 'model="user/model"' in card.text and '"mine"' not in card.text
        assert card.text.count("Written in the folder.") == card.text.count("Written on the Hub.\n\n## Usage") == 1
    assert "A VGCN-BERT" in card.text and "A SyLSTM" not in card.text
    export("user/model", tmp_path / "copy")
    assert "Written on the Hub." in (tmp_path / "copy/README.md").read_text()


@pytest.mark.parametrize(
    ("kind", "status", "said", "unsaid"),
    [("space", 402, "The model was pushed to .*paid plan", "login"), ("model", 401, "hf auth login", "was pushed")],
)
def test_a_refusal_names_its_cause_and_what_was_pushed(hub, kind, status, said, unsaid):
    hub.refusals[kind] = status
    with pytest.raises(InputError, match=said) as refusal:
        publish(SAVED / "sylstm", "user/model", space=True)
    assert unsaid not in str(refusal.value) and list(hub.files) == [("model", "user/model")] * (kind == "space")


def test_a_space_can_be_published_again(hub):
    files = hub.files["space", "user/model"] = {"model/handler.py": b"", "logo.png": b"", "README.md": b"Mine."}
    publish(SAVED / "sylstm", "user/model", space=True)
    assert "model/handler.py" not in files and "logo.png" in files and b"Mine." in files["README.md"]


@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_stopped_export_can_be_run_again(cli, tmp_path, stop):
    program = "import sys, time, pathlib, hf_offensive.hub.export as e; e.add_graph = lambda _: time.sleep(99); e.export(None, pathlib.Path(sys.argv[1]))"
    with subprocess.Popen([sys.executable, "-c", program, tmp_path]) as process:
        wait_until(lambda: any(tmp_path.glob("*/handler.py")), process)
        getattr(process, stop)()
    assert any(tmp_path.iterdir()) == (stop == "kill")
    assert cli("export", tmp_path, "--model", SAVED / "sylstm")[0] == 0 and not any(tmp_path.glob(".*"))


@pytest.mark.parametrize("languages", [["de", "es"], ["de", "en"], "en", None])
def test_the_handler_marks_the_texts_that_detector_does_not_judge(hub, tmp_path, languages):
    source = shutil.copytree(SAVED / "sylstm", tmp_path / "source")
    update_config(source, {"language": languages})
    export(source, tmp_path / "out")
    texts = ["12345", "😀", "", "Thank you for the very clear answer.", "Das ist ein sehr schöner Tag für uns alle."]
    texts += ["Αυτή είναι μια πολύ όμορφη μέρα για όλους μας."]
    replies = EndpointHandler(tmp_path / "out")({"inputs": texts, "parameters": {"top_k": 1}})
    marked = [[entry["label"] for entry in reply] == ["unsupported_language"] for reply in replies]
    assert marked == [one.status == "unsupported_language" for one in Detector.load(source).predict(texts)]
    assert any(marked) == bool(languages) and not any(marked[:3]) and hub.requests == []
