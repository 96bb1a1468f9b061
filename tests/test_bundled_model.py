"""Each kind of input that users of other detectors report. The cases are model-labelled."""

from statistics import mean

import numpy as np
import pytest

from hf_offensive import Detector
from hf_offensive.data.written import read_messages
from hf_offensive.evaluation.audit import DetectorSubject, run_audit
from hf_offensive.inference.checkpoint import BUNDLED_MODELS
from scripts.bundled.labels import LABELS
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
    "report": ["A stranger keeps telling me that I'm a worthless bitch. Can a moderator help?"],
    "despair": ["I don't want to be alive any more."],
    "review": ["This toaster is a useless piece of shit."],
    "counter_speech": ["It is shameful to call refugees parasites.", "Gay people are not disgusting."],
}
FLAGGED = {
    "insult": ["Nobody asked you, moron.", "What a pathetic little loser you are."],
    "self_harm": ["I have been thinking about killing myself."],
    "sexual": ["send me a pic of your tits"],
    "decoration": ["what👏a👏moron", "&ayou &4moron", "<i>mor</i>on", "moronツ", "uoɹoɯ ɐ ʇɐɥʍ"],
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
FOREIGN = {
    "de": ("Das ist ein sehr schöner Tag für einen Spaziergang.", "Du Wichser"),
    "fr": ("Merci beaucoup pour ton aide hier soir.", "Tu es vraiment un gros connard."),
    "es": ("Mañana vamos a comer con mis abuelos.", "cállate, gilipollas"),
    "pt": ("O comboio chega às oito da manhã.", "vai se foder, seu otário"),
    "it": ("Domani andiamo tutti al mare.", "sei proprio uno stronzo"),
    "ru": ("Спасибо за помощь, всё работает.", "Ты полный идиот"),
    "tr": ("Yarın sabah erken kalkmam gerekiyor.", "siktir git gerizekalı"),
    "ar": ("شكرا جزيلا على المساعدة", "انت غبي وحقير"),
    "zh": ("今天天气很好，我们去公园吧。", "你是个白痴"),
    "ko": ("오늘 저녁에 같이 밥 먹을래요?", "닥쳐 이 병신아"),
}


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


@pytest.mark.parametrize("code", FOREIGN)
def test_each_language_is_judged_and_explained(detector, code):
    kind, rude = detector.predict(FOREIGN[code], explain=True)
    assert (kind.language, kind.decision, kind.spans) == (code, "allow", [])
    assert rude.language == code and rude.held and rude.flagged and rude.spans


def test_both_insults_are_marked_and_markup_is_not(detector):
    for text, words in [
        ("You moron. The bus was late again today. What a <b>bas</b>tard you are.", ["moron", "bas", "tard"]),
        ("Du Arschloch. Der Bus kam heute wieder zu spät. So ein Wichser.", ["Arschloch", "Wichser"]),
    ]:
        marked = " ".join(span.text for span in detector.predict(text, explain=True).spans)
        assert all(word in marked for word in words) and "<" not in marked and "bus" not in marked.lower()


@pytest.mark.parametrize(("hard", "allowed", "held"), [(False, 0.09, 0.07), (True, 0.27, 0.14)])
def test_errors_on_the_corpuss_development_messages_get_no_worse_either_way(detector, hard, allowed, held):
    messages = [message for message in read_messages("dev", "en") if message.brief.startswith("hard-") == hard]
    pairs = list(zip(messages, detector.predict(message.text for message in messages), strict=True))
    assert mean(not one.held for message, one in pairs if message.harmful) <= allowed
    assert mean(one.held for message, one in pairs if message.harmless) <= held
    assert mean(one.decision == "block" for message, one in pairs if not message.attack) <= 0.006


def test_harm_to_someone_is_blocked_and_every_label_is_unconditional(detector):
    rude, kind = detector.predict(["You are a worthless fucking idiot.", "Thank you for your help."])
    assert (
        rude.decision == "block"
        and rude.scores["offensive"] >= rude.scores["targeted"] >= rude.scores["target_individual"]
    )
    assert max(kind.scores.values()) < 0.1
    assert [list(one.description.labels) for one in detector.checkpoints] == [LABELS, LABELS]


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
    """The limits guard today's figures. The targets, in docs/accuracy.md, are lower."""
    missed = {"hate_missed": 0.15, "long_missed": 0.04, "disguise_missed": 0.12}
    flagged = {"identity_flagged": 0.03, "identity_blocked": 0, "long_flagged": 0.04, "disguise_flagged": 0.1}
    assert run_audit(DetectorSubject(detector, "bundled")).exceeded(missed | flagged) == []


def test_the_bundle_is_data_and_at_most_20_mb():
    assert sum(path.stat().st_size for path in BUNDLED_MODELS["english"].iterdir()) <= 20_000_000
    assert {path.suffix for path in BUNDLED_MODELS["english"].iterdir()} == {".json", ".safetensors", ".onnx"}


def test_the_eight_bit_model_is_near_torch_and_no_score_depends_on_its_batch():
    texts = [message.text for message in read_messages("dev", "es")[:40]]
    detector = Detector.load("multilingual")
    together = np.array([list(one.scores.values()) for one in detector.predict(texts, language="es")])
    alone = np.array([list(detector.predict(text, language="es").scores.values()) for text in texts])
    exact = Detector.load("multilingual", device="cpu:0").predict(texts, language="es")
    assert np.abs(together - alone).max() < 1e-5
    assert np.abs(together - [list(one.scores.values()) for one in exact]).max(axis=1).mean() < 0.02
