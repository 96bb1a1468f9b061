"""`serve` under load from wrk, on loopback."""

import json
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

from hf_offensive.data.written import read_messages
from hf_offensive.serving.settings import ServerSettings
from scripts.benchmark.heavy_requests import Heavy, heavy_requests
from scripts.benchmark.measuring import COMMAND, distinct_tweets, inputs
from scripts.bundled.sources import Sources
from scripts.doc_sections import markdown_table

_SOAK_MINUTES = 5
_HEAVY_SECONDS = 15
_SERVE = [*COMMAND, "serve", "--port"]


class _Server(NamedTuple):
    port: int
    process: psutil.Process

    def megabytes(self) -> float:
        """The worker and its side process together, with the libraries that they share counted once."""
        total = self.process.memory_info().rss
        for side in self.process.children():
            with suppress(psutil.NoSuchProcess):
                total += side.memory_full_info().uss
        return total / 1e6

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=120))

    def warm_up(self, text: str) -> None:
        """Wait until the side process has loaded the model that reads `text`."""
        with self.connect() as connection:
            _seconds_to_judge(connection, text, tree=True)


@contextmanager
def _serving(command: Sequence[str]) -> Iterator[_Server]:
    """Start a server whose command ends with its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, str(port)], stderr=subprocess.DEVNULL) as started:
        server = _Server(port, psutil.Process(started.pid))
        try:
            while started.poll() is None and not any(c.status == "LISTEN" for c in server.process.net_connections()):
                time.sleep(0.2)
            server.warm_up("Good morning.")
            yield server
        finally:
            started.terminate()


def _seconds_to_judge(connection: HTTPConnection, text: str, **options: bool) -> float:
    started = time.perf_counter()
    connection.request("POST", "/v1/predict", json.dumps({"texts": [text], **options}).encode())
    reply = connection.getresponse()
    if b"predictions" not in (content := reply.read()):
        raise RuntimeError(f"A short request got {reply.status}: {content!r}")
    return time.perf_counter() - started


def _bodies(path: Path, texts: Iterable[str]) -> Path:
    path.write_text("".join(json.dumps({"texts": [text]}) + "\n" for text in texts), "utf-8")
    return path


def _load(server: _Server, bodies: Path, connections: int, seconds: int) -> dict[str, float]:
    script, url = Path(__file__).with_name("load.lua"), f"http://127.0.0.1:{server.port}/v1/predict"
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}", "--timeout", "10", "-s", str(script), url]
    output = subprocess.run([*command, "--", str(bodies)], stdout=subprocess.PIPE, check=True).stdout
    result = json.loads(output.splitlines()[-1])
    return result | {"rate": (result["requests"] - result["refused"]) / result["seconds"]}


def _foreign_messages() -> list[str]:
    return [message.text for code in ("de", "es", "ru", "zh") for message in read_messages("train", code)]


def measure(sources: Sources) -> str:
    with TemporaryDirectory() as scratch:
        tweets = _bodies(Path(scratch, "tweets"), distinct_tweets(sources, 200_000))
        long = _bodies(Path(scratch, "long"), inputs(sources)["20 KB texts"])
        foreign = _bodies(Path(scratch, "foreign"), _foreign_messages())
        with _serving([sys.executable, "-m", "scripts.benchmark.peer_server"]) as server:
            runs = {"int8 toxic-bert, 64 connections": _load(server, tweets, 64, 10)}
        with _serving(_SERVE) as server, ThreadPoolExecutor() as pool:
            server.warm_up(_foreign_messages()[0])
            flood = 10 * ServerSettings.max_queue
            runs["Bundled models, 64 connections"] = _load(server, tweets, 64, 10)
            runs[f"{flood:,} connections, ten times the queue"] = _load(server, tweets, flood, 8)
            runs["64 connections, straight afterwards"] = _load(server, tweets, 64, 4)
            runs["One connection"] = _load(server, tweets, 1, 3)
            runs["Other languages, 16 connections"] = _load(server, foreign, 16, 4)
            for name, bodies, connections in (("20 KB texts", long, 1), ("other languages", foreign, 16)):
                stream = pool.submit(_load, server, bodies, connections, 5)
                runs[f"One connection, beside a stream of {name}"] = _load(server, tweets, 1, 4)
                stream.result()
    peer = next(iter(runs.values()))["rate"]
    heads = ["Served a second", "Against toxic-bert", "99th percentile", "Slowest", "Shed with 503", "Errors"]
    rows = (
        [
            name,
            f"{run['rate']:,.0f}",
            f"{run['rate'] / peer:.0f}×",
            f"{run['p99']:.1f} ms",
            f"{run['slowest']:.0f} ms",
            f"{run['refused'] / run['requests']:.0%}",
            run["failed"],
        ]
        for name, run in runs.items()
    )
    return markdown_table(["Single-tweet requests", *heads], rows)


def _beside(server: _Server, heavy: Heavy, english: Iterator[str], foreign: Iterator[str]) -> list[str]:
    """Send short requests in turn until the heavy one is answered, or has had its time and is abandoned."""

    def send(connection: HTTPConnection) -> str:
        connection.request("POST", heavy.path, heavy.body, {"Content-Type": heavy.content_type})
        if not select.select([connection.sock], [], [], _HEAVY_SECONDS)[0]:
            return f"abandoned after {_HEAVY_SECONDS} s"
        (reply := connection.getresponse()).read()
        return f"{reply.status} in {time.perf_counter() - started:.1f} s"

    def slowest(texts: Iterator[str]) -> float:
        times = [0.0]
        with server.connect() as connection:
            while not outcome.done():
                times.append(_seconds_to_judge(connection, next(texts)))
                time.sleep(0.01)
        return max(times)

    started, peak = time.perf_counter(), server.megabytes()
    with server.connect() as connection, ThreadPoolExecutor(3) as pool:
        outcome = pool.submit(send, connection)
        waits = pool.map(slowest, (english, foreign))
        while not outcome.done():
            peak = max(peak, server.megabytes())
            time.sleep(0.1)
        return [heavy.name, outcome.result(), *(f"{1000 * wait:.0f} ms" for wait in waits), f"{peak:.0f} MB"]


def stalls(sources: Sources) -> str:
    tweets, foreign, rows = distinct_tweets(sources, 30_000), _foreign_messages(), []
    english = cycle(tweets)
    for heavy in heavy_requests(" ".join(tweets), " ".join(foreign[:200])):
        with _serving(_SERVE) as server:
            server.warm_up(foreign[0])
            rows.append(_beside(server, heavy, english, cycle(foreign)))
    heads = ["Beside", "Its reply", "Slowest English tweet", "Slowest message in another language", "Peak memory"]
    return markdown_table(heads, rows)


def soak(sources: Sources) -> str:
    rows = []
    with TemporaryDirectory() as scratch, _serving(_SERVE) as server:
        texts, foreign = distinct_tweets(sources, 200_000), cycle(_foreign_messages())
        mixed = _bodies(
            Path(scratch, "mixed"), (text if row % 200 else next(foreign) for row, text in enumerate(texts))
        )
        for minute in range(1, _SOAK_MINUTES + 1):
            run = _load(server, mixed, 64, 60)
            rows.append([minute, run["failed"] + run["refused"], f"{server.megabytes():.0f} MB"])
    return markdown_table(["Minute at 64 connections, one text in 200 not English", "Errors", "Memory"], rows)
