import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from hf_offensive import Detector
from hf_offensive.data.tasks import TASKS, load_task
from hf_offensive.errors import InputError
from hf_offensive.evaluation.offensive_metric import OffensiveMetric
from hf_offensive.training.distillation import Teacher
from hf_offensive.training.recipes import read_flags, resolve
from tests.samples import labelled_texts, read_rows, write_rows
from tests.servers import free_port
from tests.tiny_models import ROOT, train

SCRIPT = str(ROOT / "scripts/run_glue_style.py")


def results(folder):
    return json.loads((folder / "all_results.json").read_text())


def weights(folder):
    return load_file(folder / "model.safetensors")


@pytest.mark.parametrize("name", TASKS)
def test_each_task_loads_with_fixed_disjoint_stratified_splits(data_dir, name):
    corpus = load_task(name, data_dir)
    texts = [text for split in corpus.splits.values() for text in split["text"][:]]
    assert len(set(texts)) == len(texts)
    assert set(corpus.splits["train"]["labels"][:]) == set(range(len(corpus.labels)))
    assert corpus.splits["eval"][:] == load_task(name, data_dir).splits["eval"][:]


def test_labels_keep_their_texts_and_splits_have_the_papers_shares(data_dir):
    for name in ("olid-a", "founta", "hasoc-a"):
        for split in load_task(name, data_dir).splits.values():
            rude = [
                any(word in text for word in ("idiot", "moron", "bastard", "loser", "asshole"))
                for text in split["text"][:]
            ]
            assert split["labels"][:] == rude
    assert {name: len(split) for name, split in load_task("hasoc-b", data_dir).splits.items()} == {
        "train": 192,
        "eval": 12,
        "valid2": 36,
        "test": 60,
    }


def test_tasks_load_from_the_hubs_layout(monkeypatch):
    from datasets import Dataset

    rows = Dataset.from_dict({"tweet": [f"t{i}" for i in range(40)], "subtask_b": ["TIN", "UNT", None, "TIN"] * 10})
    monkeypatch.setattr(
        "hf_offensive.data.tasks.load_dataset", {"christophsonntag/OLID": {"train": rows, "test": rows}}.get
    )
    assert load_task("olid-b").splits["test"]["labels"][:] == [0, 1, 0] * 10


def test_recipes_are_defaults_that_a_file_and_then_flags_override(tmp_path):
    paper = resolve({"task_name": "olid-a"}).training
    assert (paper.learning_rate, paper.weight_decay, paper.lr_scheduler_type) == (1e-3, 0.1, "cosine")
    (tmp_path / "run.json").write_text('{"model_type": "vgcn_bert", "task_name": "hasoc-b", "seed": 1, "max_steps": 3}')
    own = resolve(read_flags([str(tmp_path / "run.json"), "--seed", "2"])).training
    assert (own.learning_rate, own.weight_decay, own.seed, own.max_steps) == (4e-5, 0.07, 2, 3)


def test_the_metric_agrees_with_scikit_learn():
    from sklearn.metrics import f1_score

    truth, predicted = [0, 0, 1, 2, 2, 2], [0, 1, 1, 2, 0, 0]
    scores = OffensiveMetric().compute(predictions=predicted, references=truth, labels=["a", "b", "c"])
    assert [scores["macro_f1"], scores["weighted_f1"]] == pytest.approx(
        [f1_score(truth, predicted, average=a) for a in ("macro", "weighted")]
    )


@pytest.mark.parametrize("model", ["trained_sylstm", "trained_vgcn_bert"])
def test_a_run_learns_and_its_predictions_are_the_detectors(request, data_dir, model):
    folder = request.getfixturevalue(model)
    assert (
        min(results(folder)[f"{split}_{metric}_f1"] for split in ("eval", "test") for metric in ("macro", "weighted"))
        > 0.9
    )
    predictions = Detector.load(folder).predict(load_task("olid-a", data_dir).splits["test"]["text"][:])
    assert [row[1] for row in read_rows(folder / "predict_results.tsv", delimiter="\t")[1:]] == [
        one.label for one in predictions
    ]
    assert {(one.decision, *one.flagged) for one in predictions} == {("allow",), ("review", "OFF")}


def test_the_same_seed_and_a_resumed_run_give_the_same_weights(tmp_path, data_dir):
    flags = [
        "--task_name",
        "olid-c",
        "--data_dir",
        data_dir,
        "--parser",
        "none",
        "--num_train_epochs",
        "3",
        "--save_total_limit",
        "3",
    ]
    flags += ["--load_best_model_at_end", "false"]
    first, again = train(tmp_path / "first", *flags), train(tmp_path / "again", *flags)
    torch.testing.assert_close(weights(first), weights(again), rtol=0, atol=0)
    with pytest.raises(InputError, match="already holds a model"):
        train(first, *flags)
    for checkpoint in again.glob("checkpoint-*"):
        shutil.rmtree(checkpoint)
    with pytest.raises(InputError, match="already holds a model"):
        train(again, *flags, "--resume_from_checkpoint", "last")
    shutil.copytree(first / "checkpoint-4", tmp_path / "resumed/checkpoint-4")
    torch.testing.assert_close(
        weights(first), weights(train(tmp_path / "resumed", *flags, "--resume_from_checkpoint", "last"))
    )
    assert Detector.load(first).predict("hello you").decision is None


@pytest.mark.spacy_model
@pytest.mark.parametrize("parser", ["spacy", "builtin"])
def test_accelerate_launches_the_script_with_spacys_trees(tmp_path, data_dir, parser):
    flags = [
        "--task_name",
        "davidson",
        "--data_dir",
        data_dir,
        "--parser",
        parser,
        "--output_dir",
        tmp_path,
        "--do_train",
        "--do_eval",
    ]
    subprocess.run(
        [sys.executable, "-m", "accelerate.commands.launch", SCRIPT, *flags, "--learning_rate", "0.01"], check=True
    )
    assert results(tmp_path)["eval_f1_NONE"] > 0.9
    assert ("en_core_web_sm" in (tmp_path / "requirements.txt").read_text()) == (parser == "spacy")
    assert Detector.load(tmp_path).tree("we liked your essay")[:2] == [("we", 1), ("liked", 1)]


def test_a_second_stage_keeps_the_graph_and_gets_a_new_head(tmp_path, data_dir, trained_vgcn_bert):
    train(
        tmp_path,
        "--model_name_or_path",
        trained_vgcn_bert,
        "--task_name",
        "hasoc-b",
        "--data_dir",
        data_dir,
        "--max_steps",
        "2",
    )
    first, second = weights(trained_vgcn_bert), weights(tmp_path)
    assert torch.equal(first["vgcn_bert.graph.neighbours"], second["vgcn_bert.graph.neighbours"])
    torch.testing.assert_close(
        first["vgcn_bert.graph.node_weights"], second["vgcn_bert.graph.node_weights"], atol=1e-3, rtol=0
    )
    assert Detector.load(tmp_path).labels == ["NONE", "HATE", "OFFN", "PRFN"]
    assert {"eval_macro_f1", "valid2_macro_f1", "test_macro_f1"} <= results(tmp_path).keys()


_RANKS = """
import os, sys
from safetensors.torch import save_file
from hf_offensive.training import run

class Recording(run.GraphTrainer):
    def predict(self, *args, **kwargs):
        predicted = super().predict(*args, **kwargs)
        assert self.args.world_size == 2
        save_file(self.model.state_dict(), f"{self.args.output_dir}/rank{os.environ['RANK']}")
        return predicted

run.GraphTrainer = Recording
run.main(sys.argv[1:])
"""


@pytest.mark.parametrize("model_type", ["sylstm", "vgcn_bert"])
def test_two_cpu_ranks_end_with_the_same_weights(tmp_path, data_dir, backbones, model_type):
    (tmp_path / "ranks.py").write_text(_RANKS)
    flags = ["--parser", "random"] if model_type == "sylstm" else ["--model_name_or_path", backbones["bert"]]
    flags += [
        "--model_type",
        model_type,
        "--task_name",
        "hasoc-a",
        "--data_dir",
        data_dir,
        "--output_dir",
        tmp_path / "out",
    ]
    flags += ["--do_train", "--do_eval", "--num_train_epochs", "2", "--load_best_model_at_end", "false", "--use_cpu"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node", "2", "--master_addr", "127.0.0.1"]
    subprocess.run(
        [*launcher, "--master_port", str(free_port()), tmp_path / "ranks.py", *flags], check=True, timeout=600
    )
    for rank in (0, 1):
        torch.testing.assert_close(load_file(tmp_path / f"out/rank{rank}"), weights(tmp_path / "out"), rtol=0, atol=0)


def test_two_ranks_without_use_cpu_are_refused(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(torch.accelerator, "is_available", lambda: False)
    with pytest.raises(InputError, match="--use_cpu"):
        resolve({"task_name": "olid-a"})


def test_a_student_learns_unlabelled_text_from_its_teacher(tmp_path, trained_vgcn_bert):
    rows = labelled_texts(400, seed=1)
    few = [(text, "OFF" if rude else "NOT") for text, rude in rows if "moron" not in text][:60]
    write_rows(tmp_path / "few.csv", [("text", "label"), *few])
    write_rows(
        tmp_path / "test.csv", [("text",), ("we liked it, you worthless moron",), ("we liked it, you kind neighbour",)]
    )
    (tmp_path / "more.txt").write_text("\n".join(f"{text} & more" for text, _ in rows))
    flags = [
        "--train_file",
        tmp_path / "few.csv",
        "--test_file",
        tmp_path / "test.csv",
        "--parser",
        "none",
        "--learning_rate",
        "0.01",
    ]
    train(
        tmp_path / "out",
        *flags,
        "--teacher",
        trained_vgcn_bert,
        "--unlabelled_files",
        tmp_path / "more.txt",
        "--load_best_model_at_end",
        "false",
    )
    assert read_rows(tmp_path / "out/predict_results.tsv", delimiter="\t")[1:] == [["0", "OFF"], ["1", "NOT"]]


def test_a_local_data_set_trains_several_labels_with_gaps(tmp_path):
    rows = [
        (text, int(rude), "" if index % 5 == 0 else int("Monday" in text))
        for index, (text, rude) in enumerate(labelled_texts(200))
    ]
    for split in ("train", "test"):
        write_rows(tmp_path / f"set/{split}.csv", [("tweet", "rude", "monday"), *rows])
    flags = [
        "--label_columns",
        "rude",
        "monday",
        "--parser",
        "none",
        "--learning_rate",
        "0.02",
        "--num_train_epochs",
        "10",
    ]
    train(tmp_path / "out", "--dataset_name", tmp_path / "set", *flags)
    assert results(tmp_path / "out")["test_f1_rude"] > 0.9
    assert Detector.load(tmp_path / "out").labels == ["rude", "monday"]


def test_a_teachers_scores_come_back_in_the_order_of_the_texts(detector, monkeypatch):
    monkeypatch.setattr("hf_offensive.training.distillation._SHARD", 7)
    texts = [text for text, _ in labelled_texts(30)]
    expected = [list(one.scores.values()) for one in detector.predict(texts)]
    np.testing.assert_allclose(Teacher(detector.checkpoint.folder).probabilities(texts), expected, atol=1e-4)
