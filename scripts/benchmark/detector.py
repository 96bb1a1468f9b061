"""`Detector` on each kind of input, and the other interfaces, beside the peers."""

import gc
import random
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from transformers import pipeline

from hf_offensive import Detector
from hf_offensive.data.written import read_messages
from hf_offensive.evaluation.charts import new_axes, to_svg
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.hub.export import export
from hf_offensive.inference.detector import MAX_CHARACTERS
from scripts.benchmark.measuring import COMMAND, fresh_detector, inputs, like_sample, run_process, seconds
from scripts.bundled.sources import Sources
from scripts.doc_sections import ROOT, markdown_table
from scripts.peers import Scorer, ToxicBert, profanity_check

_PEER = "toxic-bert, int8"
_PEER_SAMPLES = {"OLID tweets": 300, "Wikipedia comments": 100, "20 KB texts": 4, "Emoji and accents": 200}
_SLOW_PATH_SHARE = 4


def _rate(score: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    # So that no system pays for collecting what the one before it left.
    gc.collect()
    return len(texts) / seconds(partial(score, texts))


def _each(score: Callable[[str], object], texts: Sequence[str]) -> list[object]:
    return list(map(score, texts))


def _detector_rates(texts: Sequence[str]) -> dict[str, float]:
    few = texts[::_SLOW_PATH_SHARE]
    return {
        "Detector": statistics.median(_rate(fresh_detector().predict, texts) for _ in range(3)),
        "with explanations": _rate(partial(fresh_detector().predict, explain=True), few),
        "`mask`": _rate(partial(_each, fresh_detector().mask), few),
    }


def measure(sources: Sources) -> str:
    kinds = inputs(sources)
    peers: dict[str, Scorer] = {_PEER: ToxicBert("int8"), "alt-profanity-check": profanity_check}
    for peer in peers.values():
        peer(["warm up"])
    rates = {
        kind: _detector_rates(kinds[kind])
        | {_PEER: _rate(peers[_PEER], like_sample(kinds[kind], count))}
        | {"alt-profanity-check": _rate(profanity_check, kinds[kind])}
        for kind, count in _PEER_SAMPLES.items()
    }
    rows = (
        [kind, *(f"{rate:,.{int(rate < 100)}f}" for rate in row.values()), f"**{row['Detector'] / row[_PEER]:.0f}×**"]
        for kind, row in rates.items()
    )
    tweets = rates["OLID tweets"]
    throughput = markdown_table(["Texts a second", *tweets, "Detector / int8"], rows)
    return "\n\n".join([throughput, _accuracy(sources, peers, tweets), _interfaces(kinds, tweets[_PEER])])


def _accuracy(sources: Sources, peers: dict[str, Scorer], rates: dict[str, float]) -> str:
    test = sources.olid["test"]
    flags = {"Detector": np.array(["offensive" in one.flagged for one in Detector.load().predict(test.text)])}
    flags |= {name: peer(test.text.tolist()) >= 0.5 for name, peer in peers.items()}
    scores = {name: 100 * macro_f1(test.offensive.to_numpy(), flagged) for name, flagged in flags.items()}
    axes = new_axes(6.4, 3.4)
    for name, score in scores.items():
        axes.scatter(rates[name], score, s=60)
        title = name.replace("Detector", "hf_offensive")
        axes.annotate(title, (rates[name], score), (0, 8), textcoords="offset points", ha="center")
    axes.set(xscale="log", xlabel="OLID tweets a second", ylabel="OLID A macro F1")
    axes.margins(0.15, 0.2)
    (ROOT / "docs/speed.svg").write_text(to_svg(axes), "utf-8")
    table = markdown_table(["", *scores], [["OLID A macro F1 in this run", *map("{:.1f}".format, scores.values())]])
    return f"![OLID A macro F1 against tweets a second](speed.svg)\n\n{table}"


def _interfaces(kinds: dict[str, list[str]], peer_rate: float) -> str:
    tweets, streaming = kinds["OLID tweets"], fresh_detector()
    with TemporaryDirectory() as folder:
        export(None, Path(folder))
        classify = pipeline("text-classification", folder, top_k=None, trust_remote_code=True)
        lines = "".join(f"{' '.join(text.split())}\n" for text in tweets).encode()
        rates = {
            "Pipeline, one at a time": _rate(partial(_each, classify), like_sample(tweets, 200)),
            "Pipeline, sorted batches of 64": _rate(partial(classify, batch_size=64), like_sample(tweets, 3000)),
            "`stream`, from a generator": _rate(lambda texts: list(streaming.stream(iter(texts))), tweets),
            "`predict --json`, whole process": len(tweets)
            / run_process([*COMMAND, "predict", "--json"], lines).seconds,
        }
    rows = ([name, f"{rate:,.0f}", f"{rate / peer_rate:.0f}×"] for name, rate in rates.items())
    return markdown_table(["Interface", "OLID tweets a second", "Against int8 toxic-bert's batches"], rows)


def limits(sources: Sources) -> str:
    """One text at the limit of length, of the kinds that take most memory, with both models loaded."""
    mixed = [message.text for code in ("en", "es", "ru", "ar", "ko") for message in read_messages("train", code)[:1500]]
    random.Random(0).shuffle(mixed)
    units = {
        "Prose": (" ".join(inputs(sources)["20 KB texts"]), "en"),
        "A ligature of 18 letters": ("\ufdfa", "ar"),
        "Emoji": ("😀🤣", "en"),
        "Letters and symbols": ("a.", "en"),
        "Five languages": (" ".join(mixed), ""),
        "Emoji and Russian": ("😀🤣" * 200 + " Спасибо за помощь, всё работает. ", ""),
    }
    program = (
        "import sys; from hf_offensive import Detector; detector = Detector.load(); detector.load_all(); "
        "detector.predict(sys.stdin.buffer.read().decode(), language=sys.argv[1] or None)"
    )
    rows = []
    for name, (unit, language) in units.items():
        text = (unit * (MAX_CHARACTERS // len(unit) + 1))[:MAX_CHARACTERS]
        run = run_process([sys.executable, "-c", program, language], text.encode())
        rows.append([name, f"{run.seconds:.1f} s", f"{run.megabytes:.0f} MB"])
    return markdown_table([f"One text of {MAX_CHARACTERS:,} characters", "Time", "Peak memory (at most 500 MB)"], rows)
