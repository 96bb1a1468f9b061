"""Perspective's routes, through Google's own client."""

import pytest
from googleapiclient import discovery, errors

from hf_offensive.serving.perspective.fields import field_paths
from hf_offensive.serving.perspective.markup import visible_text
from hf_offensive.serving.replies import RefusalError
from tests.servers import GERMAN, KEY, RUDE, SWEDISH, call


def connect(server, key=KEY):
    address = f"{server.url}/$discovery/rest?version=v1alpha1"
    return discovery.build(
        "commentanalyzer", "v1alpha1", developerKey=key, discoveryServiceUrl=address, static_discovery=False
    )


def body(text, attributes=("TOXICITY",), **more):
    return {"comment": {"text": text}, "requestedAttributes": {name: {} for name in attributes}, **more}


def toxicity(reply):
    return reply["attributeScores"]["TOXICITY"]["summaryScore"]["value"]


def run_batch(client, requests):
    results = {}
    batch = client.new_batch_http_request(lambda name, reply, error: results.update({name: reply or error}))
    for name, request in requests.items():
        batch.add(request, request_id=name)
    batch.execute()
    return results


@pytest.fixture(scope="module")
def client(community):
    return connect(community)


@pytest.fixture(scope="module")
def analyze(client):
    return lambda *given, **more: client.comments().analyze(body=body(*given, **more)).execute()


def test_googles_client_gets_every_attribute_that_the_model_has(analyze, community):
    names = {"TOXICITY": "toxic", "SEVERE_TOXICITY": "severe_toxic", "IDENTITY_ATTACK": "hate", "INSULT": "insult"}
    names |= {"PROFANITY": "obscene", "THREAT": "threat", "SEXUALLY_EXPLICIT": "sexual"}
    reply = analyze(RUDE, names, clientToken="t", doNotStore=True, dropUnsupportedAttributes=True)
    expected = community.detector.predict(RUDE).scores
    assert {name: one["summaryScore"]["value"] for name, one in reply["attributeScores"].items()} == pytest.approx(
        {name: expected[label] for name, label in names.items() if label in expected}
    )
    assert (reply["languages"], reply["detectedLanguages"], reply["clientToken"]) == (["en"], ["en"], "t")


def test_googles_client_is_left_no_connection_that_a_pause_could_break(client, analyze):
    analyze(RUDE)
    assert [connection.sock for connection in client._http.connections.values()] == [None]
    assert toxicity(analyze(RUDE)) > 0.5


def test_span_scores_count_utf16_units_and_snake_case_works(analyze):
    first, second = analyze(f"Nice 😀 day. {RUDE}", span_annotations=True)["attributeScores"]["TOXICITY"]["spanScores"]
    assert [(span["begin"], span["end"]) for span in (first, second)] == [(0, 13), (13, 13 + len(RUDE))]
    assert first["score"]["value"] < 0.5 < second["score"]["value"]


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
        (SWEDISH, {}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        (GERMAN, {}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),  # Its model has other labels.
        ("hi", {"languages": ["sv"]}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
        ("hi", {"languages": ["no such tag"]}, "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"),
    ],
    ids=range(8),
)
def test_perspectives_errors(analyze, text, more, kind):
    with pytest.raises(errors.HttpError) as refused:
        analyze(text, **more)
    assert refused.value.status_code == 400 and refused.value.error_details[0]["errorType"] == kind


def test_a_stated_language_replaces_detection(analyze, community):
    text = f"I will kill you. {SWEDISH}"
    reply = analyze(text, languages=["en-GB"])
    assert toxicity(reply) == pytest.approx(community.detector.predict(text, language="en").scores["toxic"])
    assert (reply["languages"], reply["detectedLanguages"]) == (["en-GB"], ["sv"])


def test_a_wrong_key_and_a_large_body_get_our_message(community, analyze):
    wrong = connect(community, key="wrong")
    request = wrong.comments().analyze(body=body("hello " * 3000))
    for attempt in (request.execute, lambda: run_batch(wrong, {"one": request})):
        with pytest.raises(errors.HttpError, match="The API key is missing or wrong"):
            attempt()
    with pytest.raises(errors.HttpError, match="too large"):
        analyze("a" * 3_000_000)


def test_fields_selects_part_of_the_reply(client):
    fields = "languages,attributeScores/*(summaryScore/type,spanScores(end))"
    assert client.comments().analyze(body=body(RUDE), fields=fields).execute() == {
        "attributeScores": {"TOXICITY": {"summaryScore": {"type": "PROBABILITY"}, "spanScores": [{"end": len(RUDE)}]}},
        "languages": ["en"],
    }


@pytest.mark.parametrize("fields", ["a(", "a)", "a,", ",a", "a()", "a//b", "a(b)c", "a" * 1001])
def test_a_broken_selection_is_refused(fields):
    with pytest.raises(RefusalError, match="Invalid field selection"):
        field_paths(fields)


def test_each_part_of_a_batch_gets_its_own_reply_or_error(client, analyze):
    texts = {"rude": RUDE, "a long name with spaces, é and + " * 4: "Thanks! 😀\r\n\r\n--", "empty": "", "sv": SWEDISH}
    requests = {name: client.comments().analyze(body=body(text)) for name, text in texts.items()}
    results = run_batch(client, requests | {"ours": client.comments().analyze(body=body("zorp"), policy="games")})
    for name, text in list(texts.items())[:2]:
        assert toxicity(results[name]) == pytest.approx(toxicity(analyze(text)), abs=1e-5)
    kinds = [results[name].error_details[0]["errorType"] for name in ("empty", "sv")]
    assert kinds == ["COMMENT_EMPTY", "LANGUAGE_NOT_SUPPORTED_BY_ATTRIBUTE"] and toxicity(results["ours"]) == 1


@pytest.mark.parametrize(("parts", "text"), [(51, "hi"), (5, "a. " * 5000)], ids=["parts", "sentences"])
def test_a_batch_past_a_limit_is_refused(client, parts, text):
    request = client.comments().analyze(body=body(text, spanAnnotations=True))
    with pytest.raises(errors.HttpError) as refused:
        run_batch(client, dict.fromkeys(map(str, range(parts)), request))
    assert refused.value.status_code == 413


@pytest.mark.parametrize("padding", ["", "<i></i>" * 50])
def test_html_is_judged_as_its_reader_sees_it(analyze, padding):
    comment = {"text": f'<p class="x">You are a <b>worth</b>less idiot&#46;</p>{padding}', "type": "HTML"}
    assert toxicity(analyze("", comment=comment)) == pytest.approx(toxicity(analyze(RUDE)), abs=1e-5)


@pytest.mark.parametrize("html", ["<![x[ idiot", '<img alt="idiot">', "<style>idiot", "you<br>idiot", "1 < 2 idiot"])
def test_no_markup_hides_a_word(html):
    assert visible_text(html).split().count("idiot") == 1


def test_the_discovery_document_names_the_address_that_a_proxy_was_called_by(community):
    headers = {"X-Forwarded-Host": "api.example", "X-Forwarded-Proto": "https", "X-Forwarded-Prefix": "/moderation"}
    assert call(f"{community.url}/$discovery/rest", **headers)[1]["rootUrl"] == "https://api.example/moderation/"
