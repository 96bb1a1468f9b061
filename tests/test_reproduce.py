import json

import numpy as np
import pytest
from datasets import Dataset
from scipy import stats
from sklearn.metrics import f1_score

from hf_offensive.data.corpus import Corpus
from hf_offensive.data.tasks import TASKS
from hf_offensive.training.reproduction.plan import Options, plan
from hf_offensive.training.reproduction.results import compare, result_rows


def rows_of(folder):
    return {row["system"]: row for row in json.loads((folder / "results.json").read_text())}


@pytest.mark.parametrize(
    ("task", "counts", "expected"),
    [
        ("olid-a", [620, 240], [60.4, 12.2]),
        ("olid-b", [213, 27], [83.5, 2.3]),
        ("olid-c", [100, 78, 35], [30.0, 19.6, 4.6]),
    ],
)
def test_the_one_class_rows_have_their_true_values(task, counts, expected):
    corpus = Corpus(
        {"test": Dataset.from_dict({"labels": np.repeat(range(len(counts)), counts)})}, list(TASKS[task].labels)
    )
    run = {"task": task, "system": "majority", "seed": 0, "predictions": {"test": "0" * sum(counts)}}
    (row,) = result_rows([run | dict.fromkeys(["flags", "first_stage", "hardware"])], lambda _: corpus)
    assert [round(100 * scores["weighted_f1"], 1) for scores in row["one_class"].values()] == expected


def test_the_paired_tests_agree_with_scipy_and_see_a_real_gain():
    draw = np.random.default_rng(0)
    truth = draw.integers(2, size=400)
    good, poor = (truth ^ (draw.random((4, 400)) < noise) for noise in (0.1, 0.3))
    result = compare(truth, good, poor, ["a", "b"])
    by_seed = ([f1_score(truth, seed, average="weighted") for seed in side] for side in (good, poor))
    assert result["t_test_p"] == pytest.approx(stats.ttest_rel(*by_seed).pvalue)
    assert 0 < result["macro_f1_gain_interval"][0] < result["macro_f1_gain"] < result["macro_f1_gain_interval"][1]
    assert compare(truth, good, good, ["a", "b"])["macro_f1_gain_interval"] == (0, 0)
    verdicts = [compare(truth, *pair, ["a", "b"])["verdict"] for pair in ((good, poor), (poor, good), (good, good))]
    assert verdicts == ["holds", "fails", "not shown"]


def test_bert_gets_the_same_first_stage_as_vgcn_bert():
    bert, vgcn_bert = plan(Options(), ["hasoc-a"], ["bert", "vgcn-bert"])
    assert bert.first_stage | {"num_graph_embeddings": 16} == vgcn_bert.first_stage and bert.flags == vgcn_bert.flags


def test_a_failed_run_loses_no_other_and_finished_runs_are_not_repeated(cli, data_dir, backbones, tmp_path):
    common = [
        "reproduce",
        "--task",
        "olid-a",
        "--data-dir",
        data_dir,
        "--output",
        tmp_path,
        "--seeds",
        "2",
        "--encoder",
        backbones["bert"],
        "--embeddings",
        "absent.txt",
    ]
    systems = ["majority", "sylstm-pretrained", "svm", "sylstm-no-graph", "bilstm", "bert-frozen", "bert"]
    status, printed, _ = cli(*common, *(flag for system in systems for flag in ("--system", system)))
    rows = rows_of(tmp_path)
    assert status == 1 and "sylstm-pretrained on olid-a, seed 0, failed" in printed
    assert rows.keys() == set(systems) - {"sylstm-pretrained"}
    assert (
        rows["svm"]["macro_f1"] == 1
        and rows["bilstm"]["seeds"] == [0, 1]
        and rows["svm"]["hatecheck"]["accuracy"] > 0.9
    )
    written = {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").iterdir()}
    assert cli(*common, "--system", "bilstm")[0] == 0
    assert rows_of(tmp_path) == rows and written == {
        path: path.stat().st_mtime_ns for path in (tmp_path / "runs").iterdir()
    }
    assert "| svm | 1 | 100.0 | 100.0 | 78.6 |" in (tmp_path / "results.md").read_text()


def test_the_runs_can_be_kept_apart_from_the_tables(cli, data_dir, tmp_path):
    flags = ["--task", "olid-a", "--system", "majority", "--data-dir", data_dir, "--work-dir", tmp_path / "work"]
    assert cli("reproduce", *flags, "--output", tmp_path / "docs")[0] == 0
    assert {path.name for path in (tmp_path / "docs").iterdir()} == {"results.json", "results.md", "results.svg"}
    assert len(list(tmp_path.glob("work/runs/*.json"))) == 1
    assert "--output docs --work-dir work " in (tmp_path / "docs/results.md").read_text()


def test_the_hasoc_table_has_both_validation_splits_and_its_ablation(cli, data_dir, backbones, tmp_path):
    assert (
        cli(
            "reproduce",
            "--task",
            "hasoc-a",
            "--data-dir",
            data_dir,
            "--output",
            tmp_path,
            "--seeds",
            "1",
            "--encoder",
            backbones["bert"],
        )[0]
        == 0
    )
    rows = rows_of(tmp_path)
    assert rows["vgcn-bert"]["comparisons"].keys() == {"mlp", "bert", "vgcn-bert-identity"}
    assert rows["mlp"]["eval"]["macro_f1"] == 1 and rows["mlp"]["valid2"]["macro_f1"] > 0.9


@pytest.mark.spacy_model
def test_the_convolution_over_bert_is_compared_with_its_control(cli, data_dir, backbones, tmp_path):
    flags = ["--system", "bert-frozen", "--system", "bert-frozen-gcn", "--seeds", "1", "--encoder", backbones["bert"]]
    assert cli("reproduce", "--task", "olid-a", "--data-dir", data_dir, "--output", tmp_path, *flags)[0] == 0
    assert "bert-frozen" in rows_of(tmp_path)["bert-frozen-gcn"]["comparisons"]
