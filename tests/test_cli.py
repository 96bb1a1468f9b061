import json
import shutil
import subprocess
import sys
import zipfile

import pytest

from hf_offensive.cli.main import app
from tests.servers import COMMAND
from tests.tiny_models import ROOT, run_python


@pytest.mark.parametrize("command", [command.callback.__name__ for command in app.registered_commands])
def test_every_commands_help_has_an_example(cli, command):
    assert f"Example: hf-offensive {command}" in cli(command, "--help")[1]


def test_predict_reads_standard_input_and_prints_a_json_line_for_each(detector):
    done = subprocess.run(
        [COMMAND, "predict", "--json", "--explain"], input="\ufeffyou idiot\r\n\nhé\n".encode(), capture_output=True
    )
    first, empty, last = map(json.loads, done.stdout.splitlines())
    assert first["scores"] == pytest.approx(detector.predict("you idiot").scores, abs=1e-5)
    assert "idiot" in first["spans"][0]["text"] and (empty["status"], last["text"]) == ("empty", "hé")


def test_the_table_highlights_spans_and_treats_markup_and_control_codes_as_text(cli, monkeypatch):
    assert "[bold]you idiot[/x]  [2J" in cli("predict", "[bold]you idiot[/x] \x1b[2J")[1]
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[7;31midiot" in cli("predict", "idiot", "--explain")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("predict hi --model absent", "neither a folder"),
        ("predict hi --model user/absent", "Hub did not give it"),
        ("score absent.csv --output out.csv", "does not exist"),
        ("train absent.csv --output out", "does not exist"),
        ("evaluate", "either a file or --task"),
        ("evaluate --task olid-z", "olid-a"),
        ("evaluate --task olid-a --data-dir .", "olid-training-v1.0.tsv"),
        ("evaluate --task olid-a", "data folder"),
        ("audit --max-hatecheck-error 0.1", "--data-dir"),
        ("reproduce --system cnn --output out", "svm"),
        ("publish a/b/c", "user/model"),
        ("serve --model absent", "neither a folder"),
    ],
)
def test_an_ordinary_mistake_gets_one_clear_message(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, _, error = cli(*arguments.split())
    assert status == 2 and message in error


@pytest.mark.parametrize(("command", "module", "extra"), [("serve", "uvicorn", "serve"), ("audit", "pandas", "train")])
def test_a_missing_extra_is_named(command, module, extra):
    program = "import sys; sys.stderr = sys.stdout; sys.exit = print; from hf_offensive.cli.main import main; main()"
    assert f'pip install ".[{extra}]"' in run_python(program, command, without=[module])


def test_predict_answers_a_pipe_line_by_line():
    with subprocess.Popen([COMMAND, "predict", "--json"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for text in ("hello", "you idiot"):
            process.stdin.write(f"{text}\n".encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["text"] == text


def test_the_wheel_is_small_whole_and_works_outside_the_checkout(tmp_path):
    source = shutil.copytree(
        ROOT / "hf_offensive", tmp_path / "source/hf_offensive", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in ("setup.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source.parent)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source.parent],
        check=True,
        capture_output=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.stat().st_size <= 90_000_000
    needed = (path for path in source.rglob("*.*") if not path.match("corpus/*/test/*"))
    assert {path.relative_to(source.parent).as_posix() for path in needed} <= set(zipfile.ZipFile(wheel).namelist())
    subprocess.run(
        [
            sys.executable,
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-deps",
            "--no-index",
            "--target",
            tmp_path / "site",
            wheel,
        ],
        check=True,
    )
    program = "import hf_offensive.cli.main as cli; print(cli.__file__); cli.main()"
    where, line = run_python(program, "predict", "you idiot", "--json", cwd=tmp_path / "site").splitlines()
    assert where.startswith(str(tmp_path / "site")) and "offensive" in json.loads(line)["flagged"]
