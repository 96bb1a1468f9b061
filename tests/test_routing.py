"""Naming a text's language, and sending it to the model that reads it."""

from statistics import mean

import pytest

from hf_offensive import Detector
from hf_offensive.data.corpus import text_key
from hf_offensive.errors import InputError
from hf_offensive.inference.masking import read_word_list
from hf_offensive.inference.reading import language_identifier
from scripts.bundled.labels import LANGUAGES
from tests.frozen import edited
from tests.samples import FILLER

GERMAN, SWEDISH = "Wir treffen uns morgen früh vor dem Bahnhof.", "Jag tycker att det här är en mycket bra idé."
MIXED = "I told them yesterday that we would come, aber leider haben wir keine Zeit"


@pytest.mark.parametrize(
    ("text", "main", "other"),
    [
        (GERMAN, "de", None),
        ("¿Dónde está la estación de autobuses?", "es", None),
        ("Não sei onde deixei as chaves.", "pt", None),
        ("je ne suis pas sûr de comprendre", "fr", None),
        ("Domani andiamo tutti al mare.", "it", None),
        ("Bugün hava çok güzel.", "tr", None),
        ("Сегодня хорошая погода.", "ru", None),
        ("Сьогодні чудова погода, і ми гуляємо.", "uk", None),
        ("الطقس جميل اليوم", "ar", None),
        ("今天天气很好", "zh", None),
        ("今日はいい天気ですね", "ja", None),
        ("오늘 날씨가 좋네요", "ko", None),
        ("आज मौसम बहुत अच्छा है", "hi", None),
        (SWEDISH, "sv", None),
        ("Du Wichser", "de", None),
        ("sale c0nnard", "fr", None),
        ("you are such a pendejo and everyone knows it", "en", "es"),
        ("what are you doing, сука", "en", "ru"),
        (MIXED, "en", "de"),
        (FILLER + "Wir warten draußen.", "en", "de"),
        (FILLER + "また明日会いましょう", "en", "ja"),
        (f"{GERMAN} {GERMAN} Dziękuję bardzo za wszystkie wasze wiadomości.", "de", "pl"),
        ("§cWir §ctreffen §cuns &amorgen", "de", None),
        ("https://t.co/abc，今天天气很好", "zh", None),
        ("&#1087;&#1088;&#1080;&#1074;&#1077;&#1090; %D0%B4%D1%80%D1%83%D0%B3", "ru", None),
        ("wir_treffen_uns_morgen", "de", None),
        ("#Arschloch", "de", None),
        (FILLER * 100 + GERMAN * 3, "en", "de"),
    ],
    ids=lambda value: ascii(str(value)[:20]),
)
def test_a_language_is_named(text, main, other):
    assert language_identifier().identify(text) == (main, tuple((other or "").split()))


@pytest.mark.parametrize(
    "text",
    [
        "Thanks to Carmen Ortega, Jürgen Schäfer, Giulia Bianchi, Mehmet Yılmaz and François Lefèvre",
        "Pablo Fernández, Ana Souza, Klaus Becker",
        "ngl that fit lowkey bussin fr fr",
        "we had tapas and a nice rosé at the café",
        "¯\\_(ツ)_/¯ ಠ_ಠ",
        "let π be the angle and Δx the step",
        "уou аrе а mоrоn",
        "call self._der_value.get(ret) and check wlan.ssid",
        "die die die",
        "ʞɹoʍ ʇɐǝɹƃ ʎɹǝʌ ǝɯos sᴉ sᴉɥʇ",
        "12:30 👍",
    ],
)
def test_names_slang_loans_faces_code_and_disguises_stay_english(text):
    assert language_identifier().identify(text) == ("en", ())


@pytest.mark.parametrize("code", LANGUAGES)
def test_nearly_every_listed_swear_word_alone_leaves_the_english_model(code):
    words = [term for term, kind in read_word_list(code) if kind == "swearing" and term.isalpha() and len(term) > 3]
    assert mean(language_identifier().identify(word.capitalize()) != ("en", ()) for word in words) >= 0.9


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The first flags nothing, and the second blocks all German, by a threshold for that language."""
    english = edited(tmp_path_factory.mktemp("en"), thresholds=dict.fromkeys("abc", 1))
    settings = {"thresholds": dict.fromkeys("bc", 1), "language": ["de", "fr"]}
    settings |= {"language_thresholds": {"de": {"c": 0}}, "language_block_thresholds": {"de": {"c": 0}}}
    return english, edited(tmp_path_factory.mktemp("de"), "vgcn_bert", **settings)


def test_each_text_goes_to_the_first_model_that_reads_it_under_that_languages_thresholds(models):
    both, alone = Detector.load(models), [Detector.load(model) for model in models]
    english, german, french = both.predict(["We liked your essay", GERMAN, "je ne suis pas sûr de comprendre"])
    assert [(one.language, one.decision) for one in (english, german, french)] == [
        ("en", "allow"),
        ("de", "block"),
        ("fr", "allow"),
    ]
    assert english.scores == pytest.approx(alone[0].predict("We liked your essay").scores, abs=1e-5)
    assert german.scores == pytest.approx(alone[1].predict(GERMAN).scores, abs=1e-5)
    assert both.languages == ["en", "de", "fr"]


@pytest.mark.parametrize("sentences", [2, 300])
def test_each_label_takes_the_higher_score_of_a_mixed_text_and_of_its_foreign_part_alone(models, sentences):
    both, text = Detector.load(models), f"{FILLER * sentences}{GERMAN} {FILLER * sentences}"
    english, german = both.predict(text, language="en").scores, both.predict(GERMAN, language="de-AT").scores
    mixed = both.predict(text, explain=True)
    assert mixed.scores == pytest.approx({label: max(english[label], german[label]) for label in "abc"}, abs=1e-5)
    assert (mixed.language, mixed.decision, mixed.reasons) == ("en", "block", ["c"])
    assert all(text[span.start : span.end] == span.text for span in mixed.spans)


@pytest.mark.parametrize("abuse", ["Eres un gilipollas de mierda.", "du verdammtes Arschloch", "p e n d e j o", "сука"])
def test_foreign_abuse_is_not_lost_in_an_english_post(abuse):
    text = f"{FILLER * 6}{abuse} {FILLER * 6}"
    prediction = Detector.load().predict(text, explain=True)
    assert prediction.held and prediction.language == "en" and prediction.spans[0].text in abuse


@pytest.mark.parametrize(("text", "code"), [(SWEDISH, "sv"), ("Καλημέρα σε όλους σας", "el"), (GERMAN, "de")])
def test_an_unread_language_is_for_review_with_no_flags_and_no_spans(tmp_path, text, code):
    detector = Detector.load(edited(tmp_path, thresholds=dict.fromkeys("abc", 0), block_thresholds={"a": 0}))
    one = detector.predict(text, explain=True)
    assert (one.status, one.decision, one.flagged, one.spans) == ("unsupported_language", "review", [], [])
    assert one.language == detector.foreign_language(text) == code and one.scores
    assert detector.predict(MIXED).decision == "block"


def test_an_unread_part_keeps_a_text_from_being_allowed(models):
    assert Detector.load(models[0]).predict(MIXED).status == "unsupported_language"


def test_a_model_for_another_language_checks_it_too(models, tmp_path):
    german = Detector.load(models[1])
    statuses = [one.status for one in german.predict([GERMAN, "What would you like to have with that?", "ok 👍"])]
    assert statuses == ["ok", "unsupported_language", "ok"]
    assert Detector.load(edited(tmp_path, language=None)).predict(SWEDISH).status == "ok"


def test_a_stated_language_replaces_detection_and_must_be_a_code(models):
    detector = Detector.load(models)
    assert detector.predict(SWEDISH, language="EN").status == "ok"
    assert detector.predict("hello", language="sv").status == "unsupported_language"
    with pytest.raises(InputError, match="ISO 639-1"):
        detector.predict("hello", language="German")


def test_the_second_bundled_model_loads_only_when_a_text_needs_it():
    detector = Detector.load()
    detector.predict(["hello", SWEDISH], explain=True)
    assert detector._models[1]._parts is None
    assert detector.predict(GERMAN).status == "ok" and detector._models[1]._parts


def test_the_key_for_copies_keeps_vowel_signs():
    assert text_key("काम") != text_key("कमी") and text_key("काम!") == text_key("काम")
