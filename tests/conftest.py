"""Tiny, offline fixtures. Every text here is written for the tests."""

import csv
import os
import shutil
import tempfile
from importlib.util import find_spec

# Set before any Hugging Face library reads them, and inherited by the processes that tests start.
os.environ["HF_HOME"] = tempfile.mkdtemp(prefix="hf-offensive-tests-")
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_XET": "1", "GRADIO_ANALYTICS_ENABLED": "False", "COLUMNS": "160"}

import pytest
from hypothesis import settings

from tests.samples import labelled_texts, write_tasks

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

_OPTIONAL = {
    "spacy_model": lambda: find_spec("en_core_web_sm"),
    "scatter": lambda: find_spec("torch_scatter"),
    "browser": lambda: shutil.which("chromium"),
}


def pytest_configure(config):
    for name in _OPTIONAL:
        config.addinivalue_line("markers", f"{name}: skipped where that is not installed, except in CI")


def pytest_unconfigure():
    shutil.rmtree(os.environ["HF_HOME"], ignore_errors=True)


def pytest_runtest_setup(item):
    for name, installed in _OPTIONAL.items():
        if item.get_closest_marker(name) and not installed():
            (pytest.fail if os.environ.get("HF_OFFENSIVE_NO_SKIPS") else pytest.skip)(f"{name} is not installed")


@pytest.fixture(scope="session")
def detector():
    from hf_offensive import Detector

    return Detector.load()


@pytest.fixture(scope="session")
def data_dir(tmp_path_factory):
    return write_tasks(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def labelled_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("labelled") / "labelled.csv"
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(
            [("text", "label"), *((text, "HOF" if rude else "NOT") for text, rude in labelled_texts(300))]
        )
    return path


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    from tests.tiny_models import write_backbones

    return write_backbones(tmp_path_factory.mktemp("backbones"))


@pytest.fixture(scope="session")
def trained_sylstm(tmp_path_factory, data_dir):
    """A single-label SyLSTM that the launch script trained, with trees from its tokenizer."""
    from tests.tiny_models import train

    flags = ["--task_name", "olid-a", "--data_dir", data_dir, "--parser", "random", "--learning_rate", "0.01"]
    return train(tmp_path_factory.mktemp("sylstm"), *flags)


@pytest.fixture(scope="session")
def trained_vgcn_bert(tmp_path_factory, data_dir, backbones):
    from tests.tiny_models import train

    flags = ["--model_type", "vgcn_bert", "--model_name_or_path", backbones["bert"], "--learning_rate", "0.005"]
    flags += ["--task_name", "olid-a", "--data_dir", data_dir, "--graph_tasks", "hasoc-a", "--num_train_epochs", "4"]
    return train(tmp_path_factory.mktemp("vgcn"), *flags)


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    from hf_offensive.hub.export import export

    folder = tmp_path_factory.mktemp("exported")
    export(None, folder, space=True)
    return folder


@pytest.fixture(scope="session")
def community(tmp_path_factory):
    from tests.servers import community_server

    with community_server(tmp_path_factory.mktemp("community")) as server:
        yield server


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command in this process, and return its exit status and its output."""
    from hf_offensive.cli.main import main

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["hf-offensive", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main()
        return (stopped.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
