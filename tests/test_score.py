import json
import resource
import subprocess
import sys

import openpyxl
import pandas as pd
import pytest

from hf_offensive.tables.file_scoring import BLOCK_RECORDS
from hf_offensive.tables.reading import open_table
from tests.samples import read_rows, write_rows
from tests.servers import COMMAND, wait_until

ROWS = [["id", "text"], ["007", "=1+1 you idiot"], ["8", ""], ["9", 'NA, "quoted"\nsecond line']]


@pytest.fixture
def source(tmp_path):
    return write_rows(tmp_path / "in.csv", ROWS)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file of several blocks, and its scores from an unbroken run."""
    folder = tmp_path_factory.mktemp("large")
    write_rows(folder / "in.csv", [["id", "text"], *([row, f"note {row} for you"] for row in range(5 * BLOCK_RECORDS))])
    subprocess.run([COMMAND, "score", folder / "in.csv", "--output", folder / "out.csv"], check=True)
    return folder / "in.csv", (folder / "out.csv").read_bytes()


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl", "json", "parquet", "xlsx"])
def test_every_record_and_cell_is_kept_beside_the_detectors_scores(cli, detector, source, ending):
    output = source.with_name(f"out.{ending}")
    status, summary, _ = cli("score", source, "--output", output)
    table = open_table(output)
    rows = list(table.rows())
    assert status == 0 and "3 records" in summary and "1 empty" in summary
    assert table.columns == [*ROWS[0], *detector.labels, "decision", "status"]
    assert [[cell or "" for cell in row[:2]] for row in rows] == ROWS[1:]
    assert list(map(float, rows[0][2:-2])) == pytest.approx(
        list(detector.predict(ROWS[1][1]).scores.values()), abs=1e-5
    )
    assert rows[1][-2:] == ["allow", "empty"] and not any(rows[1][2:-2])
    assert {path.name for path in source.parent.iterdir()} == {source.name, output.name}


def test_text_that_starts_like_a_formula_stays_text(cli, source):
    cli("score", source, "--output", source.with_suffix(".xlsx"))
    cell = openpyxl.load_workbook(source.with_suffix(".xlsx")).active["B2"]
    assert (cell.value, cell.data_type) == (ROWS[1][1], "s")


def test_typed_and_ragged_records_keep_their_shape(cli, tmp_path):
    records = [{"text": "hi \ud800", "tags": [1, {"a": None}]}, {"n": 2**70, "text": None}]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    cli("score", tmp_path / "in.jsonl", "--output", tmp_path / "out.jsonl")
    written = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [{key: row[key] for key in row.keys() & {"text", "tags", "n"}} for row in written] == records
    frame = pd.DataFrame({"text": ["hi", None], "at": pd.to_datetime([1, 2]), "n": pd.array([2**60, None], "Int64")})
    frame.to_parquet(tmp_path / "in.parquet")
    cli("score", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet")[frame.columns], frame)


def test_a_taken_name_prefixes_every_added_column(cli, detector, tmp_path):
    cli("score", write_rows(tmp_path / "in.csv", [["text", "Status"], ["hi", "new"]]), "--output", tmp_path / "out.csv")
    assert read_rows(tmp_path / "out.csv")[0][2:] == [
        f"pred_{name}" for name in (*detector.labels, "decision", "status")
    ]


def test_nothing_is_overwritten_unasked_and_the_input_never(cli, source):
    output = write_rows(source.with_name("out.csv"), [["precious"]])
    for flags in ([], ["--resume"]):
        assert "already exists" in cli("score", source, "--output", output, *flags)[2]
    assert "is the input" in cli("score", source, "--output", source, "--overwrite")[2]
    assert (read_rows(source), read_rows(output)) == (ROWS, [["precious"]])
    assert cli("score", source, "--output", output, "--overwrite")[0] == 0 and len(read_rows(output)) == 4


def test_a_killed_job_resumes_to_the_same_file_unless_something_changed(cli, large, tmp_path, trained_sylstm):
    (source, expected), output = large, tmp_path / "out.csv"
    with subprocess.Popen([COMMAND, "score", source, "--output", output]) as process:
        wait_until((tmp_path / "out.csv.partial/0.npy").exists, process)
        process.kill()
    assert not output.exists()
    assert "--resume" in cli("score", source, "--output", output)[2]
    assert "input changed" in cli("score", write_rows(tmp_path / "other.csv", ROWS), "--output", output, "--resume")[2]
    assert "model changed" in cli("score", source, "--output", output, "--resume", "--model", trained_sylstm)[2]
    assert cli("score", source, "--output", output, "--resume")[0] == 0
    assert output.read_bytes() == expected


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


def test_one_bad_file_in_a_folder_costs_no_other(cli, tmp_path):
    write_rows(tmp_path / "in/a.csv", [["remark"], ["hi"]])
    write_rows(tmp_path / "in/day/b.csv", ROWS)
    assert "1 of 2 files failed" in cli("score", tmp_path / "in", "--output", tmp_path / "out")[2]
    write_rows(tmp_path / "in/a.csv", ROWS)
    assert cli("score", tmp_path / "in", "--output", tmp_path / "out", "--resume")[0] == 0
    assert read_rows(tmp_path / "out/a.csv") == read_rows(tmp_path / "out/day/b.csv")


_CLUSTER = """
import subprocess, sys
from ray.cluster_utils import Cluster

cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8})
try:
    for _ in range(2):
        cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", object_store_memory=10**8)
    subprocess.run([*sys.argv[1:], "--ray", cluster.address], check=True, timeout=400)
finally:
    cluster.shutdown()
"""


def test_ray_with_two_workers_gives_the_same_files(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps Ray on loopback on every system.
    for part in range(4):
        write_rows(tmp_path / f"in/{part}.csv", [*ROWS, ["10", f"part {part}"]])
    subprocess.run(
        [sys.executable, "-c", _CLUSTER, COMMAND, "score", tmp_path / "in", "--output", tmp_path / "ray"], check=True
    )
    cli("score", tmp_path / "in", "--output", tmp_path / "here")
    assert [read_rows(tmp_path / f"ray/{part}.csv") for part in range(4)] == [
        read_rows(tmp_path / f"here/{part}.csv") for part in range(4)
    ]
