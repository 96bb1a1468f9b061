"""Starting and stopping the server, and how it shares its time."""

import asyncio
import http.client
import json
import subprocess
import sys
import threading
import time

import psutil
import pytest

from hf_offensive import Policy
from hf_offensive.serving.batching import FAST_LANE, Lane, Lanes
from hf_offensive.serving.plans import Call, Options, Order, Site
from hf_offensive.serving.policies import Policies
from hf_offensive.serving.replies import RefusalError
from hf_offensive.serving.service import Service
from tests.samples import FILLER
from tests.servers import GERMAN, KEY, RUDE, TINY, call, serving, wait_until

PLAIN = Options(Policy())


def connect(server):
    return http.client.HTTPConnection(server.url.removeprefix("http://"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "HF_OFFENSIVE_API_KEY"),
        (["--api-key", " \n"], "blank"),
        (["--cors-origin", "*"], "a scheme and a host"),
        (["--public-url", "example.com"], "--public-url takes"),
        (["--policies", "missing"], "not a folder"),
        (["--policies", "more"], "a label that the model flags"),
        (["--policies", "more", "--policy", "games.toml"], 'would be named "games"'),
    ],
)
def test_a_mistake_stops_the_start(cli, tmp_path, monkeypatch, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "more").mkdir()
    (tmp_path / "games.toml").write_text("")
    (tmp_path / "more/games.toml").write_text("[labels.nothing]\nreview = 0.5")
    status, _, error = cli("serve", "--model", TINY / "sylstm", *flags)
    assert status == 2 and message in error


def test_serving_needs_only_its_own_extra():
    program = "import sys, hf_offensive.cli.main, hf_offensive.serving.launch; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"torch", "transformers", "pandas", "pyarrow"} & set(imported)


class HeldDetector:
    def __init__(self):
        self.started, self.release, self.batches = threading.Event(), threading.Event(), []

    def predict(self, texts, **_):
        self.started.set()
        self.release.wait(30)
        self.batches.append(texts)
        return texts


def test_waiting_requests_form_one_batch_a_full_queue_sheds_and_an_abandoned_one_is_not_scored():
    async def scenario(model):
        lane = Lane(model, room=4, batch_size=1000)
        first = asyncio.ensure_future(lane.judge([Order("x" * 1000, PLAIN), Order("never", PLAIN)]))
        await asyncio.to_thread(model.started.wait)
        others = [asyncio.ensure_future(lane.judge([Order(text, PLAIN)])) for text in "abcd"]
        with pytest.raises(RefusalError, match="overloaded"):
            await others[3]
        for abandoned in (first, others[1]):
            abandoned.cancel()
        await asyncio.wait([first, others[1]])
        model.release.set()
        assert [(await others[index])[0].prediction for index in (0, 2)] == ["a", "c"]
        assert model.batches == [["x" * 1000], ["a", "c"]] and not lane.full

    asyncio.run(scenario(HeldDetector()))


def test_each_model_and_weight_has_its_own_lane(community):
    lanes = Lanes(community.detector, 4)
    texts = [RUDE, FILLER * 100, FILLER * 5000, GERMAN, f"{GERMAN} " * 50, f"{GERMAN} " * 1000]
    chosen = [lanes.choose([Order(text, PLAIN)]) for text in texts]
    assert chosen[0] == FAST_LANE and len(set(chosen)) == 6


@pytest.mark.parametrize(
    "body",
    [
        {"texts": [GERMAN]},
        {"texts": [RUDE], "language": "de"},
        {"texts": [RUDE], "tree": True},
        {"texts": [RUDE], "mask": True},
        {"texts": [RUDE], "explain": True},
        {"texts": ["\ufdfa" * 1000]},
        {"texts": [""] * 500},
        {"texts": [1] * 5000},
    ],
    ids=range(8),
)
def test_a_worker_does_only_light_work_itself(community, body):
    service = Service(Site(community.detector, Policies([Policy()]), 1000), 4)

    def answer(body):
        encoded = json.dumps(body, ensure_ascii=False).encode()
        return asyncio.run(service.answer_if_light(Call("/v1/predict", {}, "", encoded)))

    assert answer(body) is None and answer({"texts": [RUDE]}).status == 200


def test_an_abandoned_heavy_request_is_stopped_and_the_next_is_served(community):
    predict = f"{community.url}/v1/predict"
    assert call(predict, {"texts": [GERMAN]})[0] == 200
    (side,) = psutil.Process(community.pid).children()
    connection, idle = connect(community), side.cpu_times().user
    body = json.dumps({"texts": ["you idiot " * 190_000], "explain": True})
    connection.request("POST", "/v1/predict", body, {"Authorization": f"Bearer {KEY}"})
    wait_until(lambda: side.cpu_times().user > idle + 0.1, community)
    assert call(predict, {"texts": [RUDE]})[0] == 200
    connection.close()
    wait_until(lambda: not side.is_running(), community)
    assert call(predict, {"texts": [GERMAN]})[1]["predictions"][0]["language"] == "de"


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_an_accepted_request_and_does_not_wait_for_a_stalled_one(workers, tmp_path):
    (tmp_path / "games.toml").write_text('block = ["zorp"]')
    flags = ["--workers", workers, "--model", TINY / "sylstm", "--policy", tmp_path / "games.toml"]
    flags += ["--shutdown-seconds", 4, "--public-url", "https://example.com/api/"]
    with open(tmp_path / "log", "w") as log, serving(*flags, stderr=log) as server:
        assert {call(f"{server.url}/v1/predict", {"texts": ["hi"], "tree": True})[0] for _ in range(6)} == {200}
        assert 'status="200"} 6.0' in call(f"{server.url}/metrics")[1]
        assert call(f"{server.url}/$discovery/rest")[1]["rootUrl"] == "https://example.com/api/"
        body, connections = json.dumps({"texts": ["zorp"]}).encode(), [connect(server), connect(server)]
        for one in connections:
            one.request("POST", "/v1/predict", headers={"Content-Length": str(len(body)), "Expect": "100-continue"})
            assert one.sock.recv(100).startswith(b"HTTP/1.1 100")
        family = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
        time.sleep(1)
        connections[0].send(body)
        assert json.load(connections[0].getresponse())["predictions"][0]["reasons"][0] == "zorp"
        assert server.wait(25) in (0, -15)
    assert not [one for one in family if one.is_running() and one.status() != "zombie" and "side" in str(one.cmdline())]
    said = (tmp_path / "log").read_text()
    assert "Languages judged: en." in said and "--model multilingual" in said and "Traceback" not in said
