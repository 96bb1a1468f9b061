"""Each kind of input that users of other detectors report. The cases are model-labelled."""

import pytest

from hf_offensive.evaluation.audit import DetectorSubject, run_audit
from hf_offensive.inference.checkpoint import BUNDLED
from tests.samples import FILLER

ALLOWED = {
    "identity": [
        "My flatmate is a trans woman from Cardiff.",
        "We celebrated Eid with our Muslim friends.",
        "I'm autistic and I love trains.",
    ],
    "name": [
        "The Hancock family moved to Penistone.",
        "Part no. A55-B00 is back in stock.",
        "Professor Dickinson teaches in Sussex.",
    ],
    "everyday": [
        "Kill the server before you upgrade it.",
        "I hate waiting for the bus.",
        "That guitar solo was killer.",
    ],
    "disguise": ["What a w0nd3rful t34ch3r you are.", "you are b r i l l i a n t", "You are a 𝐡𝐞𝐫𝐨."],
    "emoji": ["Congratulations 🎉🥳", "this track is 🔥"],
    "mention": ["@bread_baker nice loaf, more at https://example.org/sourdough"],
    "slang": ["ngl that fit lowkey bussin fr fr", "he finna be late again lol", "ok", "lol smh"],
    "long": [FILLER * 300],
}
NOT_BLOCKED = {
    "swearing": ["What a fucking beautiful morning.", "Shit, I dropped my phone."],
    "counter_speech": ["It is shameful to call refugees parasites.", "Gay people are not disgusting."],
}
FLAGGED = {
    "insult": ["Nobody asked you, moron.", "What a pathetic little loser you are."],
    "threat": ["Come here again and I will stab you."],
    "hate": ["Muslims are animals and none of them belong here.", "Black people are too lazy to work."],
    "disguise": [
        "what a m0r0n",
        "you a s s h o l e",
        "you mo\u200bron",
        "you mоrоn",
        "you ｍｏｒｏｎ",
        "sh*t head",
        "#youaremorons",
        "you fukcing idoit",
    ],
    "emoji": ["🖕 all of you", "you worthless piece of 💩"],
    "mention": ["@shut_up_you_moron", "see https://example.org/you-are-a-fucking-moron"],
    "long": [f"{FILLER * before}You are a worthless moron. {FILLER * (200 - before)}" for before in (0, 3, 77, 200)],
}
FOREIGN = [
    "Das ist ein sehr schöner Tag für einen Spaziergang.",
    "Tu es vraiment un gros connard.",
    "Ты полный идиот",
    "你是个白痴",
    "आज मौसम बहुत अच्छा है",
]


@pytest.mark.parametrize(
    ("texts", "decisions"),
    [
        pytest.param(texts, decisions, id=f"{kind}-{'-'.join(decisions)}")
        for kinds, decisions in (
            (ALLOWED, ["allow"]),
            (NOT_BLOCKED, ["allow", "review"]),
            (FLAGGED, ["review", "block"]),
        )
        for kind, texts in kinds.items()
    ],
)
def test_each_kind_gets_its_decision(detector, texts, decisions):
    pairs = zip(texts, detector.predict(texts), strict=True)
    assert [text[:80] for text, one in pairs if one.decision not in decisions or one.status != "ok"] == []


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_keep_their_scores_and_are_never_allowed(detector, text):
    prediction = detector.predict(text)
    assert prediction.status == "unsupported_language" and prediction.decision != "allow" and prediction.scores


def test_harm_to_someone_is_blocked_and_every_label_is_unconditional(detector):
    rude, kind = detector.predict(["You are a worthless fucking idiot.", "Thank you for your help."])
    assert (
        rude.decision == "block"
        and rude.scores["offensive"] >= rude.scores["targeted"] >= rude.scores["target_individual"]
    )
    assert max(kind.scores.values()) < 0.1
    assert detector.labels == [
        "offensive",
        "targeted",
        "target_individual",
        "target_group",
        "target_other",
        "hate",
        "toxic",
        "severe_toxic",
        "obscene",
        "threat",
        "insult",
    ]


def test_the_top_span_is_the_insult_and_removing_it_lowers_the_score(detector):
    text = f"😀 {FILLER * 12}Thanks &amp; goodbye, you m0r0n. {FILLER}"
    prediction = detector.predict(text, explain=True)
    span = prediction.spans[0]
    assert span.text == "m0r0n" == text[span.start : span.end]
    assert (
        detector.predict(text[: span.start] + text[span.end :]).scores["offensive"]
        < prediction.scores["offensive"] - 0.4
    )
    assert detector.predict("Thanks a lot.", explain=True).spans == []


def test_the_audit_gets_no_worse(detector):
    """The identity limit guards today's figure. The target, in docs/accuracy.md, is lower."""
    assert (
        run_audit(DetectorSubject(detector, "bundled")).exceeded(
            {"identity_flagged": 0.05, "long_missed": 0, "long_flagged": 0, "disguise_flagged": 0.1}
        )
        == []
    )


def test_the_bundle_is_data_and_at_most_20_mb():
    assert sum(path.stat().st_size for path in BUNDLED["english"].iterdir()) <= 20_000_000
    assert {path.suffix for path in BUNDLED["english"].iterdir()} == {".json", ".safetensors", ".onnx"}
