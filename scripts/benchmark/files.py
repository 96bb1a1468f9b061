"""`score` on large files, and `train` on a small one."""

import json
from pathlib import Path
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


def _write_csv(path: Path, texts: list[str]) -> None:
    pd.DataFrame({"text": texts}).to_csv(path, index_label="id")


def _write_nested(path: Path, texts: list[str]) -> None:
    with open(path, "w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            author = {"id": number % 1000, "name": f"user{number % 1000}", "badges": [{"name": "member"}]}
            print(json.dumps({"id": number, "author": author, "message": {"body": text, "likes": 0}}), file=file)


def measure_score(sources: Sources, most_rows: int = 1_000_000) -> str:
    texts, detector = distinct_tweets(sources, most_rows), Detector.load()
    sample = texts[: most_rows // 5]
    rate = len(sample) / seconds(lambda: sum(1 for _ in detector.stream(sample)))
    table = []
    for kind, ending, write in (("CSV", "csv", _write_csv), ("Nested JSON Lines", "jsonl", _write_nested)):
        for rows in (most_rows // 10, most_rows):
            with TemporaryDirectory() as scratch:
                write(source := Path(scratch, f"in.{ending}"), texts[:rows])
                run = run_process([*COMMAND, "score", source, "--output", source.with_stem("out")])
            speed = rows / run.seconds
            table.append([kind, f"{rows:,}", f"{speed:,.0f}", f"{speed / rate:.0%}", f"{run.megabytes:.0f} MB"])
    share = f"Share of `Detector`'s {rate:,.0f}"
    return markdown_table(["Format", "Rows", "Rows a second, whole command", share, "Peak memory of a process"], table)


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
