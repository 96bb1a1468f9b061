"""The native, OpenAI and Hugging Face routes, and what all routes share."""

import http.client
import json
import os
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openai
import pytest
from prometheus_client.parser import text_string_to_metric_families

from hf_offensive import Prediction
from hf_offensive.serving.openai import _result
from tests.samples import FILLER
from tests.servers import GERMAN, KEY, RUDE, SWEDISH, call

ROUTES = ["/v1/predict", "/v1alpha1/comments:analyze", "/v1/moderations", "/"]


@pytest.fixture(scope="module")
def url(community):
    return community.url


@pytest.fixture(scope="module")
def detector(community):
    return community.detector


@pytest.fixture(scope="module")
def client(url):
    return openai.OpenAI(base_url=f"{url}/v1", api_key=KEY, _strict_response_validation=True)


def bodies(text):
    perspective = {"comment": {"text": text}, "requestedAttributes": {"TOXICITY": {}}}
    return dict(zip(ROUTES, [{"texts": [text]}, perspective, {"input": text}, {"inputs": text}], strict=True))


def test_openais_client_validates_strictly(client):
    texts = ["Thanks!", RUDE, SWEDISH, FILLER * 300 + RUDE, "", "This album is fucking great."]
    results = client.moderations.create(input=texts, model="omni-moderation-latest").results
    assert [result.flagged for result in results[:5]] == [False, True, True, True, False]
    assert [one.flagged != any(one.categories.to_dict().values()) for one in results] == [t == SWEDISH for t in texts]
    assert results[1].categories.harassment and results[1].category_applied_input_types.hate == ["text"]
    assert results[1].category_applied_input_types.illicit == [] == results[2].category_applied_input_types.hate
    assert client.moderations.create(input=[{"type": "text", "text": RUDE}]).results[0].flagged
    with pytest.raises(openai.BadRequestError, match="has an image"):
        client.moderations.create(input=[{"type": "image_url", "image_url": {"url": "data:,"}}])
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").moderations.create(input="hi")


@pytest.mark.parametrize(
    ("flagged", "decision", "categories"),
    [
        (["offensive", "obscene"], "review", set()),
        (["obscene"], "block", {"harassment"}),
        (["insult"], "review", {"harassment"}),
        (["spam"], "review", {"harassment"}),
        (["sexual"], "review", {"sexual"}),
        (["self_harm"], "review", {"self-harm"}),
        (["threat"], "block", {"violence", "harassment/threatening"}),
    ],
)
def test_labels_map_to_openais_categories(flagged, decision, categories):
    labels = ["offensive", "obscene", "insult", "spam", "sexual", "self_harm", "threat", "hate"]
    scores = {label: 0.9 if label in flagged else 0.1 for label in labels}
    result = _result(Prediction(scores, flagged, decision, "ok", reasons=flagged), labels)
    assert {name for name, flag in result["categories"].items() if flag} == categories
    assert {name for name, score in result["category_scores"].items() if score == 0.9} == categories
    assert result["flagged"] == bool(categories)


def test_hugging_faces_client(url, detector):
    program = """
import json, sys
from huggingface_hub import InferenceClient
client = InferenceClient(sys.argv[1], token=sys.argv[2])
print(json.dumps([{one.label: one.score for one in client.text_classification(text, top_k=2)} for text in sys.argv[3:]]))
"""
    command = [sys.executable, "-c", program, url, KEY, RUDE, SWEDISH]
    rude, swedish = json.loads(subprocess.check_output(command, env=os.environ | {"HF_HUB_OFFLINE": "0"}))
    assert rude == pytest.approx(dict(sorted(detector.predict(RUDE).scores.items(), key=lambda entry: -entry[1])[:2]))
    assert next(iter(swedish)) == "unsupported_language"
    assert call(url, {"inputs": "a" * 1_000_001}) == (
        400,
        {"error": "A text is too long. The limit is 1,000,000 characters."},
    )


def test_concurrent_requests_each_get_what_the_detector_gives(url, detector, community):
    def request(index):
        texts = [f"idiot {index} \ud800", None, "holy shit, zorp", GERMAN][: index % 5]
        options = {"explain": index % 2 == 0, "language": [None, None, "de"][index % 3]}
        return texts, options, [None, "games", "children", None][index % 4]

    def ask(index):
        texts, options, policy = request(index)
        return call(f"{url}/v1/predict", {"texts": texts, "policy": policy, "mask": index % 7 == 0, **options})[1]

    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(ask, range(60)))
    for index, reply in enumerate(replies):
        texts, options, name = request(index)
        policy = name and community.folder / f"policies/{name}.toml"
        assert reply["policy"] == (name or "default")
        for text, got in zip(texts, reply["predictions"], strict=True):
            expected = detector.predict(text, policy=policy, **options).to_dict()
            assert [span["text"] for span in got["spans"]] == [span["text"] for span in expected.pop("spans")]
            for key, value in expected.items():
                assert got[key] == pytest.approx(value, abs=1e-4)
            masked = detector.mask(text, policy=policy, language=options["language"]) if index % 7 == 0 else None
            assert got.get("masked") == masked


@pytest.mark.parametrize("text", ["buy z0rp here", FILLER * 100 + "buy z0rp here"], ids=["short", "long"])
def test_a_blocked_term_shows_on_every_route(url, client, text):
    native, perspective, moderation, labels = (
        call(f"{url}{route}?policy=games", body)[1] for route, body in bodies(text).items()
    )
    assert (native["predictions"][0]["decision"], native["predictions"][0]["reasons"]) == ("block", ["zorp"])
    assert perspective["attributeScores"]["TOXICITY"]["summaryScore"]["value"] == 1
    assert perspective["policy"] == {"name": "games", "decision": "block", "reasons": ["zorp"]}
    assert moderation["results"][0]["flagged"] and labels[0][0] == {"label": "policy_block", "score": 1}
    flagged = [client.moderations.create(input=text, model=name).results[0].flagged for name in ("games", "default")]
    assert flagged == [True, False]


@pytest.mark.parametrize("name", ["nobody", "../policies/games", "games.toml", ""])
def test_an_unknown_policy_is_refused_on_every_route(url, name):
    replies = [call(f"{url}{route}?policy={name}", body) for route, body in bodies("hi").items()]
    replies += [call(f"{url}/v1/predict", {"texts": [], "policy": name}), call(f"{url}/v1/info?policy={name}")]
    replies += [call(f"{url}/v1/moderations", {"input": "hi", "model": name or "gpt"})]
    assert all(status == 400 and "default, children, games" in json.dumps(reply) for status, reply in replies)


def test_metrics_count_decisions_and_a_caller_cannot_add_label_values(url):
    def counts():
        families = text_string_to_metric_families(call(f"{url}/metrics")[1])
        samples = (one for family in families for one in family.samples if one.name == "hf_offensive_decisions_total")
        keys = ("policy", "language", "decision", "label")
        return Counter({tuple(map(one.labels.get, keys)): one.value for one in samples})

    before = counts()
    call(f"{url}/v1/predict", {"texts": ["zorp", "have a nice day"], "policy": "games"})
    call(f"{url}/v1/moderations", {"input": [FILLER * 100 + "zorp"], "model": "games"})
    call(f"{url}/v1/predict", {"texts": ["hi"], "language": "qqx"})
    assert counts() - before == {
        ("games", "en", "block", "policy_term"): 2,
        ("games", "en", "allow", "none"): 1,
        ("default", "other", "review", "unsupported_language"): 1,
    }


def test_only_a_named_origin_may_call_from_a_browser(url):
    def allowed(method, origin):
        connection = http.client.HTTPConnection(url.removeprefix("http://"))
        connection.request(method, ROUTES[0], headers={"Origin": origin, "Access-Control-Request-Method": "POST"})
        return connection.getresponse().headers["Access-Control-Allow-Origin"]

    for method in ("OPTIONS", "POST"):
        assert [allowed(method, f"https://{name}.example") for name in ("forum", "x")] == [
            "https://forum.example",
            None,
        ]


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
        call(url + route, {name: [1] * 51})[0]
        for route, name in (("/v1/predict", "texts"), ("/v1/moderations", "input"), ("/", "inputs"))
    ] == [413] * 3
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    connection.request("POST", "/", iter([b" " * (2**21 + 1)]), {"Authorization": f"Bearer {KEY}"})
    assert connection.getresponse().status == 413


def test_health_is_open_metrics_need_the_key_and_nothing_private_is_logged(url, community):
    call(f"{url}/v1/predict?key={KEY}", {"texts": ["marmalade"]}, key="")
    assert (call(f"{url}/health", key="")[0], call(f"{url}/metrics", key="")[0]) == (200, 401)
    metrics = call(f"{url}/metrics")[1]
    assert 'hf_offensive_requests_total{route="/v1/predict",status="200"}' in metrics
    assert not any(secret in metrics + (community.folder / "log").read_text() for secret in (KEY, "marmalade"))


def test_schemathesis_finds_no_server_error_and_no_reply_unlike_the_reference(url, tmp_path):
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{url}/openapi.json",
        "--checks",
        "not_a_server_error,response_schema_conformance,status_code_conformance",
    ]
    subprocess.run(
        [*command, "--header", f"Authorization: Bearer {KEY}", "--max-examples", "25", "--seed", "0"],
        cwd=tmp_path,
        check=True,
    )
