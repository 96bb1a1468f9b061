"""Starting real servers on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

from hf_offensive.inference.checkpoint import BUNDLED_MODELS
from hf_offensive.inference.detector import Detector

COMMAND = str(Path(sys.executable).with_name("hf-offensive"))
TINY = Path(__file__).parent / "checkpoints/format-1"
KEY = "a-secret-key"
RUDE = "You are a worthless idiot."
GERMAN = "Das ist ein sehr schöner Tag für einen Spaziergang."
SWEDISH = "Det är en mycket vacker dag för en promenad och jag vill inte gå hem."


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, process):
    deadline = time.monotonic() + 180
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline, "the process ended or hung"
        time.sleep(0.02)


def _listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True


@contextmanager
def running(command, port, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_until(lambda: _listening(port), process)
            process.url = f"http://127.0.0.1:{port}"
            yield process
        finally:
            process.terminate()


def serving(*flags, **options):
    port = free_port()
    return running([COMMAND, "serve", "--port", port, *flags], port, **options)


def call(url, body=None, key=KEY, **headers):
    """POST `body`, or GET without one. Return the status and the reply."""
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, data, {"Authorization": f"Bearer {key}", **headers}))
    except urllib.error.HTTPError as error:
        reply = error
    content = reply.read()
    return reply.status, json.loads(content) if "json" in reply.headers["Content-Type"] else content.decode()


def copy_checkpoint(source, folder, **settings):
    shutil.copytree(source, folder)
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text("utf-8")) | settings), "utf-8")
    return folder


@contextmanager
def community_server(folder):
    """The bundled English model beside a tiny one that reads German, with a key and two more policies."""
    english = BUNDLED_MODELS["english"]
    meanings = json.loads((english / "config.json").read_bytes()).get("label_meanings") or {"insult": "Demeans"}
    models = [
        copy_checkpoint(english, folder / "first", label_meanings=meanings),
        copy_checkpoint(TINY / "vgcn_bert", folder / "german", language="de"),
    ]
    (folder / "policies").mkdir()
    (folder / "policies/games.toml").write_text('allow = ["idiot"]\nreview = ["cheap gold"]\nblock = ["zorp"]\n')
    (folder / "policies/children.toml").write_text('swearing = "block"\n[labels.threat]\nreview = 0.11\n')
    flags = ["--model", models[0], "--model", models[1], "--policies", folder / "policies", "--max-texts", "50"]
    flags += ["--cors-origin", "https://forum.example/"]
    environment = os.environ | {"HF_OFFENSIVE_API_KEY": f"{KEY}\n"}
    with open(folder / "log", "w") as log, serving(*flags, env=environment, stdout=log, stderr=log) as server:
        server.folder, server.detector = folder, Detector.load(models)
        yield server
