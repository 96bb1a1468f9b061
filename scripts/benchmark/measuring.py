"""Clocks, and the texts that they time."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from hf_offensive import Detector
from hf_offensive.data.tasks import load_task
from hf_offensive.inference.reading import language_identifier
from scripts.bundled.sources import Sources

COMMAND = [str(Path(sys.executable).with_name("hf-offensive"))]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """Return the median time of `work`."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def fresh_detector(policy: Path | None = None) -> Detector:
    """Return a detector that has loaded its models, and remembers no word from another's pass."""
    language_identifier.cache_clear()
    detector = Detector.load(policy=policy)
    detector.load_all()
    return detector


class Process(NamedTuple):
    seconds: float
    megabytes: float


def run_process(command: Sequence[str | Path], stdin: bytes = b"") -> Process:
    """Time a whole process and read its peak memory. A small parent starts it, since a child inherits the peak."""
    parent = (
        "import resource, subprocess, sys, time; started = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True);"
        "print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)"
    )
    measured = subprocess.run([sys.executable, "-c", parent, *command], input=stdin, stdout=subprocess.PIPE, check=True)
    return Process(*map(float, measured.stdout.split()))


def task_texts(name: str, data_dir: Path) -> list[str]:
    return list(dict.fromkeys(text for split in load_task(name, data_dir).splits.values() for text in split["text"][:]))


def inputs(sources: Sources) -> dict[str, list[str]]:
    """No text repeats within a kind."""
    draw = random.Random(0)
    comments = list(dict.fromkeys([*sources.jigsaw["dev"].text, *sources.jigsaw["test"].text]))
    prose = "\n".join(comments)
    accents = str.maketrans("aeiou", "áèïôü")
    decorated = [
        " ".join(
            draw.choice([word, word.translate(accents), word + chr(draw.randrange(0x1F600, 0x1F650))])
            for word in text.split()
        )
        for text in sources.olid["train"].text[:4000]
    ]
    return {
        "OLID tweets": task_texts("olid-a", sources.data_dir),
        "HASOC tweets": task_texts("hasoc-a", sources.data_dir),
        "Wikipedia comments": comments,
        "20 KB texts": [prose[start : start + 20_000] for start in range(0, 100 * 20_000, 20_000)],
        "Emoji and accents": decorated,
    }


def like_sample(texts: Sequence[str], count: int) -> list[str]:
    """Return `count` texts with the same spread of lengths, for a system too slow to read them all."""
    ordered = sorted(texts, key=len)
    return [ordered[(2 * rank + 1) * len(ordered) // (2 * count)] for rank in range(min(count, len(texts)))]


def distinct_tweets(sources: Sources, count: int) -> list[str]:
    """Return any number of different tweets, each made of the halves of two real ones."""
    draw, words = random.Random(0), [text.split() for text in task_texts("olid-a", sources.data_dir)]
    texts: dict[str, None] = {}
    while len(texts) < count:
        first, second = draw.choices(words, k=2)
        texts[" ".join(first[: len(first) // 2] + second[len(second) // 2 :])] = None
    return list(texts)
