import json
import resource
import shutil
import subprocess
import sys

import openpyxl
import pandas as pd
import psutil
import pyarrow as pa
import pytest
from pyarrow import parquet

from hf_offensive.inference import feeding
from hf_offensive.inference.detector import MAX_CHARACTERS
from hf_offensive.tables import scorer
from hf_offensive.tables.journal import Journal
from hf_offensive.tables.reading import open_table
from tests.samples import read_rows, write_rows
from tests.servers import COMMAND, wait_until
from tests.tiny_models import ROOT

ROWS = [["id", "text"], ["007", "you are an idiot"], ["8", ""], ["9", 'NA, "quoted"\r\nsecond line _x0041_']]
OUTCOME = ["decision", "status", "severity", "reasons", "language"]
TINY = ROOT / "tests/checkpoints/format-1/sylstm"


@pytest.fixture
def source(tmp_path):
    return write_rows(tmp_path / "in.csv", ROWS)


@pytest.fixture
def score(cli, tmp_path):
    """Score records into a file with that ending, and return its path and what was printed."""

    def run(records, ending, *flags):
        (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
        status, *printed = cli("score", tmp_path / "in.jsonl", "--output", tmp_path / f"out.{ending}", *flags)
        return (tmp_path / f"out.{ending}" if status == 0 else None), "".join(printed)

    return run


def notes(path, count):
    return write_rows(
        path, [["id", "text"], *([row, f"note {row} for you{' idiot' * (row % 3)}"] for row in range(count))]
    )


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of several blocks, and its scores from an unbroken run."""
    source = notes(tmp_path_factory.mktemp("large") / "in.csv", 25_000)
    subprocess.run([COMMAND, "score", source, "--output", source.with_name("out.csv"), "--workers", "1"], check=True)
    return source, source.with_name("out.csv").read_bytes()


@pytest.fixture
def after_second_block(monkeypatch):
    """Make blocks small, and run something once, when the second has been saved."""
    monkeypatch.setattr(feeding, "_CHUNK_TEXTS", 4)
    save, actions = Journal.save, []

    def save_and_act(journal, number, block):
        save(journal, number, block)
        if number == 1 and actions:
            actions.pop()()

    monkeypatch.setattr(Journal, "save", save_and_act)
    return actions.append


def fail():
    raise OSError("No space left")


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "jsonl.zst", "json", "parquet", "xlsx", "xlsx.gz"])
def test_every_record_and_cell_is_kept_beside_the_detectors_results(cli, detector, source, ending):
    output = source.with_name(f"out.{ending}")
    status, summary, _ = cli("score", source, "--output", output)
    table, expected = open_table(output), detector.predict(ROWS[1][1])
    rows = list(table.rows())
    assert status == 0 and "3 records" in summary and "1 empty" in summary
    assert table.columns == [*ROWS[0], *detector.labels, *OUTCOME]
    assert [[cell or "" for cell in row[:2]] for row in rows] == ROWS[1:]
    first = dict(zip(table.columns, rows[0], strict=True))
    for name, value in (expected.scores | {"severity": expected.severity}).items():
        assert float(first[name]) == pytest.approx(value, abs=1e-5)
    assert expected.reasons and first["reasons"] in (expected.reasons, ", ".join(expected.reasons))
    assert (first["decision"], first["language"] or None) == (expected.decision, expected.language)
    assert rows[1][-5:-3] == ["allow", "empty"] and not any(rows[1][2:-5])
    assert {path.name for path in source.parent.iterdir()} == {source.name, output.name}


def test_models_policy_language_words_and_mask(score, tmp_path):
    (tmp_path / "rules.toml").write_text('block = ["zorp"]')
    flags = ["--policy", tmp_path / "rules.toml", "--explain", "--mask", "--model", "english", "--model", TINY]
    output, _ = score(
        [{"text": "a zorp day"}, {"text": "a" * (MAX_CHARACTERS + 1)}], "json", *flags, "--language", "en"
    )
    first, too_long = json.loads(output.read_text())
    assert (first["decision"], first["reasons"][0], first["masked"]) == ("block", "zorp", "a **** day")
    assert "zorp" in first["words"] and first["language"] == "en"
    assert first["offensive"] >= 0 and first["a"] is None
    assert (too_long["status"], too_long["masked"]) == ("too_long", None)


FORMULAS = ['=HYPERLINK("x","y")', " =1+1", "+SUM(A1:A2)", "-2+3", "@SUM(1,2)", "-1+cmd|' /C calc'!A0", "＝1+1", "+A1"]
PLAIN = ["@user hi", "-5", "-1.5e-05", "+1 to that", "- a point (or two)", "@user (really) no!", "a=b", "=)", "-"]


def test_only_cells_that_a_spreadsheet_would_run_are_changed(score):
    records = [{"text": text, "=1": -5} for text in FORMULAS + PLAIN]
    output, printed = score(records, "csv")
    assert [row[:2] for row in read_rows(output)] == [
        ["text", "'=1"],
        *([text, "-5"] for text in (*(f"'{text}" for text in FORMULAS), *PLAIN)),
    ]
    assert f"{len(FORMULAS) + 1} cells" in printed
    output, printed = score(records, "csv", "--raw-cells", "--overwrite")
    assert [row[0] for row in read_rows(output)[1:]] == FORMULAS + PLAIN and "formula" not in printed
    cell = openpyxl.load_workbook(score(records, "xlsx")[0]).active["A2"]
    assert (cell.value, cell.data_type) == (FORMULAS[0], "s")


def test_typed_and_ragged_records_keep_their_shape_in_standard_json(score):
    records = [{"text": "hi \ud800", "tags": [1, {"a": None}]}, {"n": 2**70, "text": None}]
    output, _ = score([*records, {"n": float("nan"), "tags": [float("inf")]}], "jsonl")
    written = [json.loads(line, parse_constant=pytest.fail) for line in output.read_text().splitlines()]
    kept = [{key: row[key] for key in row.keys() & {"text", "tags", "n"}} for row in written]
    assert kept == [*records, {"n": None, "tags": [None]}]


def test_parquet_gets_the_type_that_holds_each_column(score):
    records = [{"text": "cut \ud83d", "n": 1, "id": 2**60, "mixed": 2**60}, {"text": "hi", "n": 1.5, "mixed": 0.5}]
    assert parquet.read_table(score(records, "parquet")[0], columns=list(records[0])).to_pydict() == {
        "text": ["cut \\ud83d", "hi"],
        "n": [1.0, 1.5],
        "id": [2**60, None],
        "mixed": [str(2**60), "0.5"],
    }


def test_parquet_values_that_python_cannot_hold_are_kept(cli, tmp_path):
    times = pa.array([0, 2**50], pa.timestamp("ms"))
    table = pa.table({"text": ["hi", None], "at": times, "all": pa.ListArray.from_arrays([0, 1, 2], times)})
    parquet.write_table(table, tmp_path / "in.parquet")
    for ending in ("parquet", "csv"):
        assert cli("score", tmp_path / "in.parquet", "--output", tmp_path / f"out.{ending}")[0] == 0
    assert parquet.read_table(tmp_path / "out.parquet", columns=table.column_names).equals(table)
    assert read_rows(tmp_path / "out.csv")[2][1].startswith("37648-")


def test_a_data_frame_keeps_its_types(cli, tmp_path):
    frame = pd.DataFrame({"text": ["hi", None], "at": pd.to_datetime([1, 2]), "n": pd.array([2**60, None], "Int64")})
    frame.to_parquet(tmp_path / "in.parquet")
    cli("score", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[frame.columns], frame)


def test_what_the_output_cannot_hold_is_refused_before_any_work(score, tmp_path):
    output, printed = score([{"text": "hi"}, {"text": "hi", "note": "a" * 40_000}], "xlsx")
    assert output is None and "too long for xlsx" in printed and not (tmp_path / "out.xlsx.partial").exists()


def test_a_taken_name_gives_a_prefix(score, detector):
    output, _ = score([{"text": "hi", "Status": "new"}], "csv")
    assert read_rows(output)[0][2:] == [f"pred_{name}" for name in (*detector.labels, *OUTCOME)]
    output, _ = score([{"text": "hi", "language": "en"}], "csv", "--overwrite")
    assert read_rows(output)[0][-5:] == [*OUTCOME[:-1], "pred_language"]


def test_nothing_is_overwritten_unasked_and_the_input_never(cli, source):
    output = write_rows(source.with_name("out.csv"), [["precious"]])
    output.chmod(0o600)
    for flags in ([], ["--resume"]):
        assert "already exists" in cli("score", source, "--output", output, *flags)[2]
    assert "is the input" in cli("score", source, "--output", source, "--overwrite")[2]
    assert (read_rows(source), read_rows(output)) == (ROWS, [["precious"]])
    assert cli("score", source, "--output", output, "--overwrite")[0] == 0 and len(read_rows(output)) == 4
    assert output.stat().st_mode & 0o777 == 0o600


def test_an_input_that_is_replaced_during_the_run_gives_no_output(cli, tmp_path, after_second_block):
    source, output = notes(tmp_path / "in.csv", 100), tmp_path / "out.csv"
    header, *rows = read_rows(source)
    after_second_block(lambda: write_rows(tmp_path / "new.csv", [header, *reversed(rows)]).replace(source))
    assert "changed while" in cli("score", source, "--output", output)[2] and not output.exists()
    assert "input changed" in cli("score", source, "--output", output, "--resume")[2]


def test_a_job_resumes_only_if_nothing_that_decides_the_results_has_changed(cli, tmp_path, after_second_block):
    source, rules, second = notes(tmp_path / "in.csv", 100), tmp_path / "rules.toml", tmp_path / "second"
    rules.write_text('review = ["note"]')
    shutil.copytree(TINY, second)
    command = ["score", source, "--policy", rules, "--model", "english", "--model", second, "--output"]
    after_second_block(fail)
    assert "--resume" in cli(*command, tmp_path / "out.csv")[2]
    resume = [*command, tmp_path / "out.csv", "--resume"]
    for flags in (["--explain"], ["--mask"], ["--language", "en"], ["--text-column", "id"]):
        assert "options changed" in cli(*resume, *flags)[2]
    for file, name in ((rules, "policy"), (second / "config.json", "model")):
        before = file.read_text()
        file.write_text(before.replace("review", "block") + "\n")
        assert f"{name} changed" in cli(*resume)[2]
        file.write_text(before)
    assert cli(*resume)[0] == cli(*command, tmp_path / "unbroken.csv")[0] == 0
    assert (tmp_path / "out.csv").read_bytes() == (tmp_path / "unbroken.csv").read_bytes()


def test_a_killed_job_leaves_no_process_and_resumes_to_the_same_file(cli, large, tmp_path):
    (source, expected), output = large, tmp_path / "out.csv"
    with subprocess.Popen([COMMAND, "score", source, "--output", output, "--workers", "2"]) as process:
        wait_until((tmp_path / "out.csv.partial/0.npz").exists, process)
        workers = psutil.Process(process.pid).children()
        process.kill()
    _, left = psutil.wait_procs(workers, timeout=10)
    assert len(workers) >= 2 and all(one.status() == psutil.STATUS_ZOMBIE for one in left)
    assert not output.exists() and "--resume" in cli("score", source, "--output", output)[2]
    assert cli("score", source, "--output", output, "--resume", "--workers", "2")[0] == 0
    assert output.read_bytes() == expected and list(tmp_path.iterdir()) == [output]


@pytest.mark.parametrize(("cores", "seconds", "started"), [(8, 0, [8]), (8, 1e9, []), (2, 0, [2]), (1, 0, [])])
def test_processes_start_only_for_long_work_on_many_cores(detector, monkeypatch, cores, seconds, started):
    pools = []
    monkeypatch.setattr(scorer, "cpu_count", lambda: cores)
    monkeypatch.setattr(scorer, "_FEWEST_SECONDS", seconds)
    monkeypatch.setattr(
        scorer.Scorer,
        "_score_in_processes",
        lambda self, blocks, count: pools.append(count) or self._score_here(blocks),
    )
    blocks = scorer.Scorer(detector).score(iter([["hi"], ["", "hi"], ["hi", "hi", ""]]), 6)
    assert [[words[1] for words in block.words] for block in blocks] == [["ok"], ["empty", "ok"], ["ok", "ok", "empty"]]
    assert pools == started


def test_a_job_that_ran_out_of_space_resumes(cli, large, tmp_path):
    (source, expected), output = large, tmp_path / "out.csv"
    full = subprocess.run(
        [COMMAND, "score", source, "--output", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21)),
        capture_output=True,
        text=True,
    )
    assert full.returncode == 2 and "--resume" in full.stderr and "Traceback" not in full.stderr and not output.exists()
    cli("score", source, "--output", output, "--resume")
    assert output.read_bytes() == expected


_BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["pandas", "pyarrow", "openpyxl", "torch", "transformers", "ray"]))
from hf_offensive.cli.main import main
main()
"""


def test_the_base_install_scores_text_formats_and_names_the_extra_for_parquet(source):
    command = [sys.executable, "-c", _BASE_INSTALL, "score", source, "--output"]
    subprocess.run([*command, source.with_name("out.jsonl.zst")], check=True)
    refused = subprocess.run([*command, source.with_name("out.parquet")], capture_output=True, text=True)
    assert refused.returncode == 2 and '"parquet" extra' in refused.stderr
