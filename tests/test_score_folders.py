import json
import subprocess
import sys

import pytest

from hf_offensive.tables.file_scoring import ScoringJob
from hf_offensive.tables.folder_scoring import FileTask
from hf_offensive.tables.journal import Journal
from hf_offensive.tables.scorer import Scorer
from tests.samples import read_rows, write_rows
from tests.servers import COMMAND

ROWS = [["id", "text"], ["1", "you are an idiot"], ["2", "have a nice day"]]


@pytest.fixture
def score(cli, tmp_path):
    return lambda *flags: cli("score", tmp_path / "in", "--output", tmp_path / "out", *flags)


def test_one_bad_file_costs_no_other(score, tmp_path):
    write_rows(tmp_path / "in/a.csv", [["remark"], ["hi"]])
    write_rows(tmp_path / "in/day/b.csv", ROWS)
    assert "1 of 2 files failed" in score()[2]
    write_rows(tmp_path / "in/a.csv", ROWS)
    assert "4 records" in score("--resume")[1]
    assert read_rows(tmp_path / "out/a.csv") == read_rows(tmp_path / "out/day/b.csv")


def test_resume_keeps_only_outputs_that_would_come_out_the_same(score, tmp_path, caplog):
    for name in "abc":
        write_rows(tmp_path / f"in/{name}.csv", ROWS)
    score()
    untouched = (tmp_path / "out/a.csv").stat().st_ino
    write_rows(tmp_path / "in/b.csv", ROWS[:2])
    (tmp_path / "in/c.csv").unlink()
    assert score("--resume")[0] == 0 and "inputs are gone: c.csv" in caplog.text
    assert (tmp_path / "out/a.csv").stat().st_ino == untouched and len(read_rows(tmp_path / "out/b.csv")) == 2
    assert score("--resume", "--mask")[0] == 0 and read_rows(tmp_path / "out/a.csv")[0][-1] == "masked"
    write_rows(tmp_path / "out/a.csv", [["my own notes"]])
    assert "already exists" in score("--resume")[2] and read_rows(tmp_path / "out/a.csv") == [["my own notes"]]


def test_every_file_is_scored_or_named(score, tmp_path, caplog):
    for name in ("_a.csv", "_part/b.csv", ".c.csv", "_SUCCESS"):
        write_rows(tmp_path / "in" / name, ROWS)
    assert "4 records" in score()[1] and ".c.csv, _SUCCESS" in caplog.text


def test_a_slack_export_needs_no_flag(score, tmp_path, caplog):
    (tmp_path / "in/random").mkdir(parents=True)
    files = {"users": [{"id": "U"}], "channels": [{"topic": {"value": "x"}}], "canvases": []}
    for name, records in (files | {"random/2020-05-06": [{"user": "U", "text": "hi"}]}).items():
        (tmp_path / f"in/{name}.json").write_text(json.dumps(records))
    assert score()[0] == 0 and "canvases.json, channels.json, users.json" in caplog.text
    assert json.loads((tmp_path / "out/random/2020-05-06.json").read_text())[0]["decision"] == "allow"


def test_a_task_that_is_run_again_goes_on_with_its_own_work(detector, tmp_path, monkeypatch):
    job = ScoringJob(write_rows(tmp_path / "in.csv", ROWS), tmp_path / "out.csv", receipt=tmp_path / "receipt")
    task, save = FileTask(Scorer(detector), [job]), Journal.save
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Journal, "save", lambda *arguments: sys.exit(save(*arguments)))
        task({"id": 0})
    after_death, after_success = task({"id": 0}), task({"id": 0})
    assert after_death == after_success and json.loads(after_death["counts"])["records"] == 2
    assert len(read_rows(job.output)) == 3


def test_a_cluster_is_never_started(score, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    write_rows(tmp_path / "in/a.csv", ROWS)
    assert score("--ray", "local")[0] == 0
    assert '"ray" extra' in score("--ray", "auto", "--overwrite")[2]


_CLUSTER = """
import subprocess, sys
from ray._private import services
from ray.cluster_utils import Cluster

# Even with the dashboard and statistics off, its process looks up the cloud provider and reports to Ray's makers.
assert services.start_api_server
services.start_api_server = lambda *arguments, **options: ("", None)
cluster = Cluster(initialize_head=True, head_node_args={"num_cpus": 0, "include_dashboard": False, "node_ip_address": "127.0.0.1", "object_store_memory": 10**8})
try:
    assert "dashboard" not in cluster.head_node.all_processes
    for _ in range(2):
        cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", object_store_memory=10**8)
    subprocess.run([*sys.argv[1:], "--ray", cluster.address], check=True, timeout=400)
finally:
    cluster.shutdown()
"""


def test_ray_with_two_workers_gives_the_same_files(score, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Keeps Ray on loopback on every system.
    for part in range(4):
        write_rows(tmp_path / f"in/{part}.csv", [*ROWS, ["10", f"part {part}"]])
    subprocess.run(
        [sys.executable, "-c", _CLUSTER, COMMAND, "score", tmp_path / "in", "--output", tmp_path / "ray"], check=True
    )
    score()
    assert [read_rows(tmp_path / f"ray/{part}.csv") for part in range(4)] == [
        read_rows(tmp_path / f"out/{part}.csv") for part in range(4)
    ]
