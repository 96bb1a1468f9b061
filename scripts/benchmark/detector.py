"""`Detector`, the pipeline and `predict`, beside the peers."""

import gc
import statistics
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from transformers import pipeline

from hf_offensive import Detector
from hf_offensive.evaluation.charts import new_axes, to_svg
from hf_offensive.evaluation.metrics import macro_f1
from hf_offensive.hub.export import export
from scripts.benchmark.measuring import COMMAND, inputs, like_sample, run_process, seconds
from scripts.bundled.sources import Sources
from scripts.doc_sections import ROOT, markdown_table
from scripts.peers import TOXIC_BERT, Scorer, ToxicBert, profanity_check

_PEER = "toxic-bert, int8"
_PEER_SAMPLES = {
    "OLID tweets": 800,
    "HASOC tweets": 400,
    "Wikipedia comments": 400,
    "20 KB texts": 8,
    "Emoji and accents": 300,
}


def _rate(score: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    # So that no system pays for collecting what the one before it left.
    gc.collect()
    return len(texts) / seconds(partial(score, texts))


def _detector_rate(texts: Sequence[str], *, explain: bool = False) -> float:
    """Each pass gets a new detector, so that it remembers no word from the last."""
    return statistics.median(_rate(partial(Detector.load().predict, explain=explain), texts) for _ in range(3))


def _latency(score: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    return 1000 * statistics.median(seconds(partial(score, [text])) for text in texts)


def measure(sources: Sources) -> str:
    kinds = inputs(sources)
    tweets = kinds["OLID tweets"]
    peers: dict[str, Scorer] = {
        _PEER: ToxicBert("int8"),
        "toxic-bert, fp32": ToxicBert("float32"),
        "alt-profanity-check": profanity_check,
    }
    for peer in peers.values():
        peer(["warm up"])
    rates: dict[str, dict[str, float]] = {}
    for kind, texts in kinds.items():
        samples = [like_sample(texts, _PEER_SAMPLES[kind]), like_sample(texts, _PEER_SAMPLES[kind] // 4), texts]
        rates[kind] = {"Detector": _detector_rate(texts), "with explanations": _detector_rate(texts, explain=True)}
        rates[kind] |= {name: _rate(peer, sample) for (name, peer), sample in zip(peers.items(), samples, strict=True)}
    throughput = markdown_table(
        ["Texts a second", *rates["OLID tweets"], "Detector / int8", "Cost of explanations"],
        (
            [
                kind,
                *(f"{rate:,.{int(rate < 100)}f}" for rate in row.values()),
                f"**{row['Detector'] / row[_PEER]:.0f}×**",
                f"{row['Detector'] / row['with explanations']:.1f}×",
            ]
            for kind, row in rates.items()
        ),
    )
    return "\n\n".join(
        [
            throughput,
            _accuracy(sources, peers, rates["OLID tweets"]),
            _interfaces(kinds, peers[_PEER], rates["OLID tweets"][_PEER], tweets),
        ]
    )


def _accuracy(sources: Sources, peers: dict[str, Scorer], rates: dict[str, float]) -> str:
    test = sources.olid["test"]
    flags = {"Detector": np.array(["offensive" in one.flagged for one in Detector.load().predict(test.text)])}
    flags |= {name: peer(test.text.tolist()) >= 0.5 for name, peer in peers.items()}
    scores = {name: 100 * macro_f1(test.offensive.to_numpy(), flagged) for name, flagged in flags.items()}
    axes = new_axes(6.4, 3.4)
    for name, score in scores.items():
        axes.scatter(rates[name], score, s=60)
        axes.annotate(
            name.replace("Detector", "hf_offensive"),
            (rates[name], score),
            (0, 8),
            textcoords="offset points",
            ha="center",
        )
    axes.set(xscale="log", xlabel="OLID tweets a second", ylabel="OLID A macro F1")
    axes.margins(0.15, 0.2)
    (ROOT / "docs/speed.svg").write_text(to_svg(axes), "utf-8")
    return markdown_table(
        ["", *scores], [["OLID A macro F1 in this run", *(f"{score:.1f}" for score in scores.values())]]
    )


def _interfaces(kinds: dict[str, list[str]], peer: Scorer, peer_rate: float, tweets: list[str]) -> str:
    sample, detector = like_sample(tweets, 200), Detector.load()
    own, theirs = _latency(detector.predict, sample), _latency(peer, sample)
    with TemporaryDirectory() as folder:
        export(None, Path(folder))
        classify = pipeline("text-classification", folder, top_k=None, trust_remote_code=True)
        piped = _rate(partial(classify, batch_size=64), like_sample(tweets, 4000))
        piped_one = _latency(classify, sample)
    hello = sorted(run_process([*COMMAND, "predict", "hello"]) for _ in range(5))[2]
    program = f"from transformers import pipeline; print(pipeline('text-classification', '{TOXIC_BERT}')('hello'))"
    their_hello = sorted(run_process([sys.executable, "-c", program]) for _ in range(3))[1]
    lines = "".join(f"{' '.join(text.split())}\n" for text in tweets).encode()
    streamed = len(tweets) / run_process([*COMMAND, "predict", "--json"], lines).seconds
    prose = " ".join(kinds["20 KB texts"])
    short, long = (
        statistics.median(seconds(partial(Detector.load().predict, prose[:size])) for _ in range(3))
        for size in (100_000, 1_000_000)
    )
    return markdown_table(
        ["Interface", "Ours", "toxic-bert", "Ratio", "Target"],
        [
            ["`Detector`, one tweet", f"{own:.2f} ms", f"{theirs:.1f} ms (int8)", f"{theirs / own:.0f}×", "25×"],
            ["Pipeline, one tweet", f"{piped_one:.2f} ms", f"{theirs:.1f} ms (int8)", f"{theirs / piped_one:.1f}×", ""],
            [
                "Pipeline, sorted batches of 64",
                f"{piped:,.0f}/s",
                f"{peer_rate:.0f}/s (int8)",
                f"{piped / peer_rate:.0f}×",
                "",
            ],
            [
                f"`predict --json`, {len(tweets):,} lines, whole process",
                f"{streamed:,.0f}/s",
                f"{peer_rate:.0f}/s (int8)",
                f"{streamed / peer_rate:.0f}×",
                "",
            ],
            [
                "`predict hello`, whole process",
                f"{hello.seconds:.2f} s",
                f"{their_hello.seconds:.2f} s (pipeline)",
                f"{their_hello.seconds / hello.seconds:.1f}×",
                "5×",
            ],
            ["Its peak memory", f"{hello.megabytes:.0f} MB", f"{their_hello.megabytes:.0f} MB", "", "250 MB"],
            [
                "One text of 1 MB, against 100 KB",
                f"{long:.3f} s, {short:.3f} s",
                "",
                f"{long / short:.1f}×",
                "at most 12×",
            ],
        ],
    )
