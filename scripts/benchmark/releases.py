"""This release beside 0.2.0 and the int8 peers, taking turns in one run."""

import json
import os
import random
import statistics
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from hf_offensive import Detector
from scripts import backbones
from scripts.benchmark.measuring import inputs, like_sample, run_process, seconds
from scripts.bundled.labels import LANGUAGES
from scripts.bundled.sources import Sources
from scripts.doc_sections import ROOT, markdown_table
from scripts.peers import ToxicBert, Transformer, released_package

_TURNS = 5
_ONE_BY_ONE = 600
# Two releases cannot share a process. Each pass has a new detector, so that it remembers no word from the last.
_PROGRAM = f"""
import json, statistics, sys, time
from hf_offensive import Detector
texts = json.load(sys.stdin)
def timed(work):
    started = time.perf_counter(); work(); return time.perf_counter() - started
def loaded(*models):
    if reading := sys.modules.get("hf_offensive.inference.reading"):
        reading.language_identifier.cache_clear()
    detector = Detector.load(*models)
    getattr(detector, "load_all", tuple)()
    return detector
first, second, third = (loaded(*sys.argv[1:]) for _ in range(3))
print(json.dumps({{
    "Batches": len(texts) / timed(lambda: first.predict(texts)),
    "One text at a time": 1 / statistics.median(timed(lambda: second.predict(text)) for text in texts[:{_ONE_BY_ONE}]),
    "With explanations": len(texts) / timed(lambda: third.predict(texts, explain=True)),
}}))
"""
_TARGETS = {"Batches": "1.3× and 110×", "One text at a time": "1.15× and 27×", "With explanations": "1.5×"}
_START = "import sys; sys.path.insert(0, sys.argv.pop(1)); from hf_offensive.cli.main import main; main()"


def _rates(checkout: Path, texts: Sequence[str], *models: str) -> dict[str, float]:
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    done = subprocess.run(
        [sys.executable, "-c", _PROGRAM, *models],
        input=json.dumps(texts).encode(),
        cwd=checkout,
        env=environment,
        stdout=subprocess.PIPE,
        check=True,
    )
    return json.loads(done.stdout)


def _english(sources: Sources) -> str:
    tweets, peer = inputs(sources)["HASOC tweets"], ToxicBert("int8")
    checkouts = {"ours": ROOT, "last": released_package("0.2.0")}
    turns = [
        {name: _rates(checkout, tweets) for name, checkout in checkouts.items()}
        | {"alone": _rates(ROOT, tweets, "english")}
        for _ in range(_TURNS)
    ]
    peer(["warm up"])
    theirs = {
        "Batches": 300 / seconds(partial(peer, like_sample(tweets, 300))),
        "One text at a time": 1 / statistics.median(seconds(partial(peer, [text])) for text in tweets[:100]),
    }
    rows = []
    for path, target in _TARGETS.items():
        ours, last, alone = (statistics.median(turn[name][path] for turn in turns) for name in turns[0])
        beside_peer = [f"{theirs[path]:.0f}", f"**{ours / theirs[path]:.0f}×**"] if path in theirs else ["", ""]
        rows.append([path, f"{ours:,.0f}", f"{last:,.0f}", f"**{ours / last:.2f}×**", *beside_peer, target])
        rows.append(["… the English model alone", f"{alone:,.0f}", "", f"{alone / last:.2f}×", "", "", ""])
    starts = [
        [run_process([sys.executable, "-c", _START, checkout, "predict", "hello"]) for checkout in checkouts.values()]
        for _ in range(_TURNS)
    ]
    for title, column in (("`predict hello`, seconds", 0), ("Its peak memory, MB", 1)):
        ours, last = (statistics.median(turn[side][column] for turn in starts) for side in (0, 1))
        rows.append([title, f"{ours:.3g}", f"{last:.3g}", f"{ours / last:.2f}×", "", "", "at most 1.1×"])
    return markdown_table(
        ["HASOC tweets a second", "Ours", "0.2.0", "Ratio", "toxic-bert, int8", "Ratio", "Target"], rows
    )


def _multilingual(sources: Sources) -> str:
    posts = sources.splits("plain_umsab_tweets")["test"]
    foreign, detector = like_sample(posts.text[posts.lang.isin(LANGUAGES)].tolist(), 1000), Detector.load()
    loading = seconds(detector.load_all)
    ours = len(foreign) / seconds(partial(detector.predict, foreign))
    rows = [["Tweets in six other languages", f"{ours:,.0f}", "", ""]]
    for precision, count, target in (("int8", 400, "2×"), ("float32", 150, "6×")):
        peer = Transformer(backbones.XLM_ROBERTA, precision)
        peer(["warm up"])
        theirs = count / seconds(partial(peer, like_sample(foreign, count)))
        rows.append([f"… xlm-roberta-base, {precision}", f"{theirs:.0f}", f"**{ours / theirs:.1f}×**", target])
    mixed = [*inputs(sources)["HASOC tweets"][:4500], *foreign[::2]]
    random.Random(0).shuffle(mixed)
    rows.append(
        ["Traffic that is 10% foreign", f"{len(mixed) / seconds(partial(detector.predict, mixed)):,.0f}", "", ""]
    )
    table = markdown_table(["", "Texts a second", "Ours is faster by", "Target"], rows)
    return f"{table}\n\nThe first text that needs the second model waits {loading:.1f} s for it to load."


def measure(sources: Sources) -> str:
    return f"{_english(sources)}\n\n{_multilingual(sources)}"
