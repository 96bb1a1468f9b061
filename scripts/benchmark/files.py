"""`score` on large files, and `train` on a small one."""

from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from hf_offensive import Detector
from hf_offensive.data.corpus import Corpus, stratified_split
from hf_offensive.data.tasks import load_task
from hf_offensive.evaluation.judging import judge_task
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.training.reproduction.baselines import svm
from scripts.benchmark.measuring import COMMAND, distinct_tweets, run_process, seconds
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table


def measure_score(sources: Sources) -> str:
    texts, runs = distinct_tweets(sources, 1_000_000), {}
    with TemporaryDirectory() as scratch:
        for rows in (100_000, 1_000_000):
            pd.DataFrame({"text": texts[:rows]}).to_csv(f"{scratch}/in.csv", index_label="id")
            runs[rows] = run_process([*COMMAND, "score", f"{scratch}/in.csv", "--output", f"{scratch}/{rows}.csv"])
    detector = Detector.load()
    rate = 300_000 / seconds(lambda: sum(1 for _ in detector.stream(texts[:300_000])))
    return markdown_table(
        ["Rows of CSV", "Rows a second, whole process", f"Share of `Detector`'s {rate:,.0f}", "Peak memory"],
        (
            [f"{rows:,}", f"{rows / run.seconds:,.0f}", f"{rows / run.seconds / rate:.0%}", f"{run.megabytes:.0f} MB"]
            for rows, run in runs.items()
        ),
    )


def measure_train(sources: Sources) -> str:
    task = load_task("hasoc-a", sources.data_dir)
    rows = task.splits["train"].shuffle(0, keep_in_memory=True).select(range(2000))
    truth = np.array(task.splits["test"]["labels"][:])
    own = Corpus(stratified_split(rows, {"eval": 0.1}) | {"test": task.splits["test"]}, task.labels)
    scores = {"tf-idf SVM on the same rows": macro_f1(truth, svm(own, 0)["test"])}
    with TemporaryDirectory() as scratch:
        pd.DataFrame({"text": rows["text"][:], "label": [task.labels[label] for label in rows["labels"][:]]}).to_csv(
            f"{scratch}/in.csv", index=False
        )
        took = run_process([*COMMAND, "train", f"{scratch}/in.csv", "--output", f"{scratch}/model"]).seconds
        for name, model in (
            ("The bundled model", None),
            (f"After `train`, which took {took:.0f} s", f"{scratch}/model"),
        ):
            judged = judge_task(Detector.load(model), "hasoc-a", sources.data_dir)
            scores[name] = macro_f1(judged.truth.argmax(axis=1), judged.predicted.argmax(axis=1))
    return markdown_table(
        ["2,000 rows of HASOC A", "Test macro F1"], ([name, f"{100 * score:.1f}"] for name, score in scores.items())
    )
