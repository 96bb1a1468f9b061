"""`serve` under load from wrk, on loopback."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from scripts.benchmark.measuring import COMMAND, distinct_tweets, inputs
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

_SOAK_SECONDS = 300


@contextmanager
def _serving(command: Sequence[str]) -> Iterator[tuple[str, psutil.Process]]:
    """Start a server whose command ends with its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None and not any(
                c.status == "LISTEN" for c in psutil.Process(server.pid).net_connections()
            ):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1/predict", psutil.Process(server.pid)
        finally:
            server.terminate()


def _bodies(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({"texts": [text]}) + "\n" for text in texts), "utf-8")
    return path


def _load(url: str, bodies: Path, connections: int, duration: int) -> dict[str, float]:
    script = Path(__file__).with_name("load.lua")
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{duration}",
        "--timeout",
        "10",
        "-s",
        str(script),
        url,
        "--",
        str(bodies),
    ]
    result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()[-1])
    return result | {"rate": (result["requests"] - result["refused"]) / result["seconds"]}


def measure(sources: Sources) -> str:
    with TemporaryDirectory() as scratch:
        tweets = _bodies(Path(scratch, "tweets"), distinct_tweets(sources, 200_000))
        long = _bodies(Path(scratch, "long"), inputs(sources)["20 KB texts"])
        with _serving([sys.executable, "-m", "scripts.benchmark.peer_server"]) as (url, _):
            runs = {"int8 toxic-bert, 64 connections": _load(url, tweets, 64, 10)}
        with _serving([*COMMAND, "serve", "--port"]) as (url, _), ThreadPoolExecutor() as pool:
            runs["Bundled model, 64 connections"] = _load(url, tweets, 64, 10)
            runs["2,560 connections, ten times the queue"] = _load(url, tweets, 2560, 8)
            runs["64 connections, straight afterwards"] = _load(url, tweets, 64, 4)
            runs["One connection"] = _load(url, tweets, 1, 3)
            pool.submit(_load, url, long, 1, 5)
            runs["One connection, beside a stream of 20 KB texts"] = _load(url, tweets, 1, 4)
    peer = next(iter(runs.values()))["rate"]
    return markdown_table(
        [
            "Single-tweet requests",
            "Served a second",
            "Against toxic-bert",
            "99th percentile",
            "Shed with 503",
            "Errors",
        ],
        (
            [
                name,
                f"{run['rate']:,.0f}",
                f"{run['rate'] / peer:.0f}×",
                f"{run['p99']:.1f} ms",
                f"{run['refused'] / run['requests']:.0%}",
                run["failed"],
            ]
            for name, run in runs.items()
        ),
    )


def soak(sources: Sources) -> str:
    rows = []
    with TemporaryDirectory() as scratch, _serving([*COMMAND, "serve", "--port"]) as (url, server):
        tweets = _bodies(Path(scratch, "tweets"), distinct_tweets(sources, 200_000))
        for minute in range(1, _SOAK_SECONDS // 60 + 1):
            run = _load(url, tweets, 64, 60)
            rows.append([minute, run["failed"] + run["refused"], f"{server.memory_info().rss / 1e6:.0f} MB"])
    return markdown_table(["Minute at 64 connections", "Errors", "Memory"], rows)
