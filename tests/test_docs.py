"""The docs' `python` and `sh` blocks run as written, page by page."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hf_offensive.training.reproduction.plan import Options, plan
from hf_offensive.training.reproduction.tables import write_tables
from tests.samples import labelled_texts, write_rows
from tests.servers import COMMAND, serving
from tests.tiny_models import ROOT, run_python

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(scope="module")
def server():
    with serving("--api-key", "your-key") as running:
        yield running


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "(?:sh|python)")], ids=lambda page: page.name)
def test_the_snippets_run(page, tmp_path, data_dir, labelled_file, server):
    shutil.copytree(data_dir, tmp_path / "data")
    shutil.copy(labelled_file, tmp_path / "labelled.csv")
    sample = [(text, "HOF" if rude else "NOT") for text, rude in labelled_texts(150, seed=5)]
    write_rows(tmp_path / "sample.csv", [("text", "label"), *sample])
    write_rows(tmp_path / "comments.csv", [("id", "text"), *enumerate(text for text, _ in sample)])
    environment = os.environ | {"PATH": f"{Path(COMMAND).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {"HF_HUB_OFFLINE": "0", "HF_ENDPOINT": server.url} if page.name == "server.md" else {}
    shell = subprocess.run(
        ["sh", "-ec", "".join(blocks(page, "sh"))], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert shell.returncode == 0, shell.stderr[-3000:]
    program = "".join(blocks(page, "python")).replace("http://127.0.0.1:8000", server.url)
    assert (shell.stdout + run_python(program, cwd=tmp_path, env=environment)).strip()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_results_have_every_run_of_every_table():
    rows = json.loads((ROOT / "docs/results.json").read_bytes())
    done = {(row["task"], row["system"], seed) for row in rows for seed in row["seeds"]}
    assert done == {(run.task, run.system, run.seed) for run in plan(Options())}


def test_the_results_page_is_generated_from_the_results(tmp_path):
    rows = json.loads((ROOT / "docs/results.json").read_bytes())
    write_tables(tmp_path, rows, Options())
    generated, committed = ((folder / "results.md").read_text("utf-8") for folder in (tmp_path, ROOT / "docs"))
    assert re.findall(r"^\|.*", generated, re.MULTILINE) == re.findall(r"^\|.*", committed, re.MULTILINE)
