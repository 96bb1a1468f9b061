"""`score` on large files."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from scripts.benchmark.measuring import COMMAND, distinct_tweets, fresh_detector, run_process, seconds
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
    texts, detector = distinct_tweets(sources, most_rows), fresh_detector()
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
