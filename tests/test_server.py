import asyncio
import http.client
import json
import os
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from googleapiclient import discovery, errors

from hf_offensive.serving.batching import Batcher
from hf_offensive.serving.replies import RefusalError
from hf_offensive.serving.settings import ServerSettings
from tests.samples import FILLER
from tests.servers import serving
from tests.tiny_models import run_python

KEY = "a-secret-key"
RUDE = "You are a worthless idiot."
GERMAN = "Das ist ein sehr schöner Tag für einen Spaziergang."
ROUTES = ["/v1/predict", "/v1alpha1/comments:analyze", "/v1/moderations", "/"]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def url(log):
    with (
        open(log, "w") as file,
        serving(
            "--max-texts", "50", env=os.environ | {"HF_OFFENSIVE_API_KEY": KEY}, stdout=file, stderr=file
        ) as server,
    ):
        yield server.url


def call(url, body=None, key=KEY):
    data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
    try:
        reply = urllib.request.urlopen(urllib.request.Request(url, data, {"Authorization": f"Bearer {key}"}))
    except urllib.error.HTTPError as error:
        reply = error
    content = reply.read()
    return reply.status, json.loads(content) if "json" in reply.headers["Content-Type"] else content.decode()


@pytest.fixture(scope="module")
def analyze(url):
    client = discovery.build(
        "commentanalyzer",
        "v1alpha1",
        developerKey=KEY,
        discoveryServiceUrl=f"{url}/$discovery/rest?version=v1alpha1",
        static_discovery=False,
    )

    def run(text, attributes=("TOXICITY",), **more):
        body = {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes}, **more}
        return client.comments().analyze(body=body).execute()

    return run


def test_googles_client_gets_the_six_attributes(analyze, detector):
    names = {
        "TOXICITY": "toxic",
        "SEVERE_TOXICITY": "severe_toxic",
        "IDENTITY_ATTACK": "hate",
        "INSULT": "insult",
        "PROFANITY": "obscene",
        "THREAT": "threat",
    }
    reply, expected = analyze(RUDE, names, clientToken="t", doNotStore=True), detector.predict(RUDE).scores
    assert {name: one["summaryScore"]["value"] for name, one in reply["attributeScores"].items()} == pytest.approx(
        {name: expected[label] for name, label in names.items()}
    )
    assert (reply["languages"], reply["detectedLanguages"], reply["clientToken"]) == (["en"], ["en"], "t")


def test_span_scores_count_utf16_units_and_snake_case_works(analyze):
    first, second = analyze(f"Nice 😀 day. {RUDE}", span_annotations=True)["attributeScores"]["TOXICITY"]["spanScores"]
    assert [(span["begin"], span["end"]) for span in (first, second)] == [(0, 13), (13, 13 + len(RUDE))]
    assert first["score"]["value"] < 0.2 < 0.8 < second["score"]["value"]


def test_attributes_under_their_threshold_or_unknown_are_left_out_on_request(analyze):
    wanted = {"TOXICITY": {"scoreThreshold": 0.5}, "THREAT": {"scoreThreshold": 0.9}, "FLIRTATION": {}}
    assert list(analyze(RUDE, requestedAttributes=wanted, dropUnsupportedAttributes=True)["attributeScores"]) == [
        "TOXICITY"
    ]


@pytest.mark.parametrize(
    ("text", "more", "kind"),
    [
        (" ", {}, "COMMENT_EMPTY"),
        ("é" * 10_241, {}, "COMMENT_TOO_LONG"),
        ("hi", {"requestedAttributes": {}}, "NO_REQUESTED_ATTRIBUTES"),
        ("hi", {"requestedAttributes": {"FLIRTATION": {}}}, "UNKNOWN_ATTRIBUTE"),
        (GERMAN, {"languages": ["en"]}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        ("hi", {"languages": ["fr"]}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
    ],
    ids=range(6),
)
def test_perspectives_errors(analyze, text, more, kind):
    with pytest.raises(errors.HttpError) as refused:
        analyze(text, **more)
    assert refused.value.status_code == 400 and refused.value.error_details[0]["errorType"] == kind


def test_openais_client_validates_strictly(url):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, _strict_response_validation=True)
    results = client.moderations.create(
        input=["Thanks!", RUDE, GERMAN, FILLER * 300 + RUDE, ""], model="omni-moderation-latest"
    ).results
    assert [result.flagged for result in results] == [False, True, True, True, False]
    assert results[1].categories.harassment and results[1].category_applied_input_types.hate == ["text"]
    assert results[1].category_applied_input_types.sexual == [] == results[2].category_applied_input_types.hate
    assert client.moderations.create(input=[{"type": "text", "text": RUDE}]).results[0].flagged
    with pytest.raises(openai.BadRequestError):
        client.moderations.create(input=[{"type": "image_url", "image_url": {"url": "data:,"}}])
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").moderations.create(input="hi")


def test_hugging_faces_client(url, detector):
    program = """
import json, sys
from huggingface_hub import InferenceClient
client = InferenceClient(sys.argv[1], token=sys.argv[2])
print(json.dumps([{one.label: one.score for one in client.text_classification(text, top_k=2)} for text in sys.argv[3:]]))
"""
    rude, german = json.loads(run_python(program, url, KEY, RUDE, GERMAN, env=os.environ | {"HF_HUB_OFFLINE": "0"}))
    assert rude == pytest.approx(dict(sorted(detector.predict(RUDE).scores.items(), key=lambda entry: -entry[1])[:2]))
    assert next(iter(german)) == "unsupported_language"
    assert call(url, {"inputs": "a" * 1_000_001}) == (
        400,
        {"error": "A text is too long. The limit is 1,000,000 characters."},
    )


def test_concurrent_requests_each_get_their_own_predictions(url, detector):
    batches = [[f"note {index} \ud800", None, RUDE][: index % 4] for index in range(80)]
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(lambda texts: call(f"{url}/v1/predict", {"texts": texts, "explain": True})[1], batches))
    for texts, reply in zip(batches, replies, strict=True):
        for got, expected in zip(reply["predictions"], detector.predict(texts, explain=True), strict=True):
            assert got["scores"] == pytest.approx(expected.scores, abs=1e-5)
            assert (got["decision"], [span["text"] for span in got["spans"]]) == (
                expected.decision,
                [span.text for span in expected.spans],
            )


@pytest.mark.parametrize(
    ("route", "field"), list(zip(ROUTES, [["detail"], ["error", "status"], ["error", "type"], ["error"]], strict=True))
)
def test_refusals_come_in_each_protocols_shape(url, route, field):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request("POST", route, headers={"Content-Length": str(10**9), "Authorization": f"Bearer {KEY}"})
    unread = connection.getresponse()
    refusals = [call(url + route, {}, key="wrong"), call(url + route, b"{not json"), (unread.status, json.load(unread))]
    assert [status for status, _ in refusals] == [401, 400, 413]
    for _, body in refusals:
        for name in field:
            body = body[name]
        assert isinstance(body, str)


def test_too_many_texts_or_a_chunked_body_past_the_limit_are_refused(url):
    assert [
        call(url + route, {name: ["a"] * 51})[0]
        for route, name in (("/v1/predict", "texts"), ("/v1/moderations", "input"), ("/", "inputs"))
    ] == [413] * 3
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request("POST", "/", iter([b" " * (2**21 + 1)]), {"Authorization": f"Bearer {KEY}"})
    assert connection.getresponse().status == 413


def test_health_is_open_metrics_need_the_key_and_nothing_private_is_logged(url, log):
    call(f"{url}/v1/predict?key={KEY}", {"texts": ["marmalade"]}, key="")
    assert (call(f"{url}/health", key="")[0], call(f"{url}/metrics", key="")[0]) == (200, 401)
    metrics = call(f"{url}/metrics")[1]
    assert 'hf_offensive_requests_total{route="/v1/predict",status="200"}' in metrics
    assert not any(secret in metrics + log.read_text() for secret in (KEY, "marmalade"))


def test_schemathesis_finds_no_server_error(url, tmp_path):
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{url}/openapi.json",
        "--checks",
        "not_a_server_error",
    ]
    subprocess.run(
        [*command, "--header", f"Authorization: Bearer {KEY}", "--max-examples", "60", "--seed", "0"],
        cwd=tmp_path,
        check=True,
    )


def test_another_address_needs_a_key(cli):
    status, _, error = cli("serve", "--host", "0.0.0.0")
    assert status == 2 and "HF_OFFENSIVE_API_KEY" in error


def test_waiting_requests_form_one_batch_a_full_queue_sheds_and_a_long_text_stalls_no_other():
    class Held:
        def __init__(self):
            self.release, self.batches = threading.Event(), []

        def predict(self, texts, explain):
            if len(texts[0]) > 10_000:
                self.release.wait(30)
            self.batches.append(texts)
            return texts

    async def scenario(model):
        batcher = Batcher(model, ServerSettings(max_queue=4))
        long = asyncio.ensure_future(batcher.predict(["x" * 20_000]))
        await asyncio.sleep(0.05)
        replies = await asyncio.gather(*(batcher.predict([str(index)]) for index in range(6)), return_exceptions=True)
        assert replies[:4] == [["0"], ["1"], ["2"], ["3"]] and model.batches == [["0", "1", "2", "3"]]
        assert [(type(reply), reply.status) for reply in replies[4:]] == [(RefusalError, 503)] * 2
        assert await batcher.predict(["again"]) == ["again"] and not long.done()
        model.release.set()
        await long

    asyncio.run(scenario(Held()))


@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_an_accepted_request(workers):
    with serving("--workers", workers) as server:
        assert {call(f"{server.url}/v1/predict", {"texts": ["hi"]})[0] for _ in range(6)} == {200}
        assert 'status="200"} 6.0' in call(f"{server.url}/metrics")[1]
        body = json.dumps({"texts": [RUDE]}).encode()
        connection = http.client.HTTPConnection(server.url.removeprefix("http://"))
        connection.request("POST", "/v1/predict", headers={"Content-Length": str(len(body)), "Expect": "100-continue"})
        assert connection.sock.recv(100).startswith(b"HTTP/1.1 100")
        server.terminate()
        time.sleep(1.5)
        connection.send(body)
        assert json.load(connection.getresponse())["predictions"][0]["flagged"]
        assert server.wait(60) in (0, -15)


@pytest.mark.browser
def test_the_page_works_by_keyboard_on_a_phone_and_keeps_markup_as_text(url, page, detector):
    requested, text = [], '😀 <img src=x onerror="document.title=1"> you <b>moron</b>'
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(url)
    page.locator("#text").focus()
    page.keyboard.insert_text(text)
    page.locator("#key").wait_for()
    page.keyboard.press("Tab")
    page.keyboard.insert_text(KEY)
    page.keyboard.press("Enter")
    page.locator("mark").first.wait_for()
    assert page.locator("#decision").inner_text() == detector.predict(text).decision
    assert page.locator("#marked").text_content() == text and "moron" in page.locator("mark").all_inner_texts()
    assert (
        page.get_by_role("meter").count() == 11
        and page.locator("#tree path").count() > 5
        and page.locator("img, b").count() == 0
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert all(address.startswith(url) for address in requested)
