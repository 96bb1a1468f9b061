"""A community's rules. The model here is the frozen one, set to flag nothing, or plain rows of scores."""

import numpy as np
import pytest
from hypothesis import given

from hf_offensive import Detector, Policy
from hf_offensive.errors import PolicyError
from hf_offensive.inference.description import Description
from hf_offensive.inference.ignoring import without
from hf_offensive.inference.masking import WORD_LISTS, swear_words
from hf_offensive.inference.rule import Rule
from tests.frozen import FORMAT_1
from tests.samples import FILLER
from tests.test_normalization import messy_text
from tests.tiny_models import ROOT

LABELS = ["offensive", "targeted", "obscene", "insult", "threat", "self_harm"]
DESCRIPTION = Description.from_config(
    {
        "format_version": 2,
        "model_type": "vgcn_bert",
        "max_seq_length": 64,
        "problem_type": "multi_label_classification",
        "id2label": dict(enumerate(LABELS)),
        "label_parents": {"targeted": "offensive"},
        "block_thresholds": {"insult": 0.8, "threat": 0.8},
    }
)
SWEARS, SWEARS_AT_SOMEONE = {"offensive": 0.9, "obscene": 0.95}, {"offensive": 0.9, "obscene": 0.95, "insult": 0.6}
TERMS = Policy(
    allow=["zorp club"], review=["cheap gold"], block=["zorp", "cabrón", "ano", "блин", "笨蛋", "바보", "كلب"]
)


def decide(scores, policy=None, **options):
    row = np.array([[scores.get(label, 0.01) for label in LABELS]])
    return Rule(DESCRIPTION, policy=policy, **options).decide(row)[0]


@pytest.fixture(scope="module")
def silent():
    return Detector.load(FORMAT_1 / "sylstm", thresholds=dict.fromkeys("abc", 1), policy=TERMS)


@pytest.mark.parametrize(
    ("swearing", "decisions"),
    [("allow", ["allow", "review", "review"]), ("review", ["review"] * 3), ("block", ["block", "block", "review"])],
)
def test_swearing_follows_the_policy_and_other_harm_does_not(swearing, decisions):
    rows = (SWEARS, SWEARS_AT_SOMEONE, {"offensive": 0.9})
    assert [decide(row, Policy(swearing=swearing)).decision for row in rows] == decisions


def test_a_higher_threshold_for_swearing_changes_the_decision():
    assert decide(SWEARS, thresholds={"obscene": 1}).decision == "allow"
    assert decide(SWEARS, thresholds={"obscene": 0.9}).decision == "review"


@pytest.mark.parametrize(
    ("limits", "decisions"),
    [
        ({}, ["allow", "review", "block"]),
        ({"review": 0.2, "block": 0.9}, ["review", "review", "review"]),
        ({"block": False}, ["allow", "review", "review"]),
        ({"block": 0.25}, ["block", "block", "block"]),
        ({"review": False}, ["allow", "allow", "block"]),
        ({"review": False, "block": False}, ["allow", "allow", "allow"]),
    ],
    ids=str,
)
def test_a_labels_thresholds_can_be_set_or_switched_off(limits, decisions):
    policy = Policy(labels={"threat": limits})
    assert [decide({"threat": score}, policy).decision for score in (0.3, 0.6, 0.85)] == decisions


def test_severity_puts_threats_above_insults_above_swearing_and_reasons_are_what_decided():
    rows = [{"threat": 0.55}, {"self_harm": 0.55}, {"insult": 0.99, **SWEARS}, SWEARS, {}]
    severities = [decide(row).severity for row in rows]
    assert severities[0] == severities[1] > severities[2] > severities[3] > severities[4]
    assert decide(SWEARS | {"insult": 0.9, "threat": 0.6}).reasons == ["insult"]
    assert decide(SWEARS | {"threat": 0.6}).reasons == ["threat", "offensive", "obscene"]


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        *((f"what a {word}!", word) for word in ("zorp", "Z0RP", "z o r p", "z.o.r.p", "zoooorrrp", "z*rp", "zörp")),
        *((f"{word}'s", word) for word in ("ｚｏｒｐ", "zоrр", "zo\u200brp", "CABRON", "c4brón")),
        *((f"({word})", word) for word in ("z#rp", "z_rp", "z***")),
        ("see https://example.org/big-zorp", "zorp"),
        *((text, "zorp") for text in ("sooo-zorp-like", "@zorp99", "zorp™", "big..zorp")),
        *((text, "z o r p") for text in ("u r a z o r p", "z o r p, a friend")),
        ("#BigZorp", "Zorp"),
        ("dɹoz ɐ ǝɹɐ noʎ", "dɹoz"),
        ("ну бл1н", "бл1н"),
        ("你这个笨 蛋啊", "笨 蛋"),
        ("이 바보야", "바보야"),
        ("هذا الكلب", "الكلب"),
        (FILLER * 90 + "zorp " + FILLER, "zorp"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_term_is_caught_however_it_is_disguised(silent, text, marked):
    prediction = silent.predict(text, explain=True)
    assert prediction.decision == "block" and len(prediction.reasons) == 1 and prediction.reasons[0] in TERMS.block
    assert [span.text for span in prediction.spans] == [marked]


@pytest.mark.parametrize(
    "text", ["zorpish", "a bazorp", "z o r p i s h", "the zorp club meets", "cheap and gold", "feliz año", "блинчики"]
)
def test_a_term_matches_whole_words_only_and_the_longer_phrase_wins(silent, text):
    assert silent.predict(text, language="en").decision == "allow"


def test_the_gravest_term_decides_and_a_phrase_matches_across_spacing(silent):
    for text in (
        "Cheap   GOLD here",
        "#CheapGold",
        "cheap-g0ld",
        "cheap👏gold👏now",
        "“cheap” — #gold",
        "cheap 👏 gold",
    ):
        prediction = silent.predict(text)
        assert (prediction.decision, prediction.reasons) == ("review", ["cheap gold"])
    assert silent.predict("cheap gold, zorp").reasons == ["zorp"]
    assert silent.predict("zorp", policy=Policy()).decision == "allow"


@pytest.mark.parametrize(
    ("term", "caught", "spared"),
    [
        ("https://bit.ly/abc123", "see bit.ly/abc123", "see https://bit.ly/xyz, what a url"),
        ("kkk", "the KKKK", "kk see you"),
        ("c++", "I write C++", "vitamin c"),
        ("@bob1", "hi @Bob1", "hi @bob2 and bob1"),
        ("god", "g0d", "so gooood"),
        ("thé", "green THÉ", "the tea"),
        ("bigot", "b***t", "**very big**"),
    ],
)
def test_cleaning_never_widens_a_term(silent, term, caught, spared):
    assert [one.held for one in silent.predict([caught, spared], policy=Policy(block=[term]))] == [True, False]


def test_an_allowed_term_is_no_pass_for_the_rest(detector):
    games = Policy(allow=["moron"])
    assert detector.predict("you moron").held and not detector.predict("you m0r0n", policy=games).held
    assert detector.predict("fuuuck-you-moron", policy=games).held
    assert detector.predict("I will find you and stab you, moron", policy=games).held


@pytest.mark.parametrize(
    ("text", "parts", "left"),
    [
        ("> zorp\nyes", ["quotes"], "yes"),
        ("[QUOTE=Ann]a [quote]b[/quote] c[/quote] yes", ["quotes"], "yes"),
        ("```py\nzorp\n```\nyes `zorp` [code]x[/code]", ["code"], "yes"),
        ("> zorp `x`", ["code"], "> zorp"),
        ("[quote]zorp ```\nzorp ` >:( zorp", ["quotes", "code"], "[quote]zorp ``` zorp ` >:( zorp"),
        (">:( zorp", ["quotes"], ">:( zorp"),
    ],
)
def test_closed_quotes_and_code_are_ignored_and_offsets_stay(text, parts, left):
    assert " ".join(without(text, parts).split()) == left and len(without(text, parts)) == len(text)


def test_nothing_is_ignored_by_default(silent):
    assert silent.predict("> zorp").decision == "block"
    assert silent.predict("> zorp", policy=Policy(block=["zorp"], ignore=["quotes"])).decision == "allow"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Fuck you and your gay team, ZORP.", "**** you and your gay team, ****."),
        ("what a sh1tty, f u c k i n g day", "what a ******, * * * * * * * day"),
        ("abso-fucking-lutely <b>sh</b>it", "abso-*******-lutely <b>**</b>**"),
        ("holy-shiiit-that https://a.example/wtf-is?id=7", "holy-******-that https://a.example/***-is?id=7"),
        ("what a f u c k i n g day", "what a * * * * * * * day"),
        ("bulls**t, you motherf*cker", "********, you ************"),
        ("Esto es una mierda, de verdad", "Esto es una ******, de verdad"),
        ("какая же ты сука", "какая же ты ****"),
        ("Shiitake from Scunthorpe, a classic cocktail, the zorp club", None),
        ("", None),
    ],
)
def test_masking_stars_swearing_and_blocked_terms_and_nothing_else(silent, text, masked):
    assert silent.mask(text) == (text if masked is None else masked)


def test_a_word_with_an_innocent_sense_is_starred_only_in_a_rude_text(detector):
    assert detector.mask("stop being such a dick") == "stop being such a ****"
    assert detector.mask("Mind you don't prick your finger on the needle.").count("*") == 0
    assert detector.mask("Il est trop tard pour le train.").count("*") == 0


@given(text=messy_text)
def test_masking_only_ever_puts_stars_in_place_of_characters(silent, text):
    masked = silent.mask(f"{text} shit")
    assert masked.endswith("****") and all(new in (old, "*") for old, new in zip(f"{text} shit", masked, strict=True))


@given(text=messy_text)
def test_the_quick_cleaning_of_terms_gives_the_words_that_have_spans(text):
    normalizer = swear_words("en").normalizer
    assert normalizer.clean(text).split() == [word.text for word in normalizer.words(text)]


@pytest.mark.parametrize("path", sorted(WORD_LISTS.glob("*.txt")), ids=lambda path: path.stem)
def test_each_word_list_loads(path):
    assert swear_words(path.stem).find("a plain sentence") == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('swearing = "yes"', 'swearing.*"allow" or "review" or "block"'),
        ('blocked = ["x"]', '"blocked".*swearing, allow, review, block'),
        ('block = "zorp"', "block.*a list"),
        ("allow = [3]", "allow has 3"),
        ('block = ["..."]', "holds no word"),
        ('allow = ["zorp"]\nblock = ["ZORP"]', "the same"),
        ('ignore = ["links"]', '"quotes" or "code"'),
        ("[labels.a]\nreview = 20", "labels.a.review.*from 0 to 1, or false"),
        ("[labels.a]\nreview = true", "labels.a.review"),
        ("[labels.a]\nreview = 0.9\nblock = 0.5", "labels.a.block"),
        ('[labels.a]\nswearing = "allow"', "above the first"),
        ("[labels.threats]\nreview = 0.2", "threats.*a, b, c"),
        ('swearing = "allow"', 'no "obscene"'),
        ("block = [zorp]", "TOML"),
    ],
)
def test_a_mistake_in_a_policy_is_named_with_what_is_allowed(tmp_path, content, message):
    (tmp_path / "site.toml").write_text(content, "utf-8-sig")
    with pytest.raises(PolicyError, match=message):
        Detector.load(FORMAT_1 / "sylstm", policy=tmp_path / "site.toml")


@pytest.mark.parametrize(
    ("name", "text", "default", "own"),
    [
        ("games", "holy shit that was a great round", "review", "allow"),
        ("games", "selling cheap gold", "allow", "review"),
        ("children", "shit, I dropped my lunch", "review", "block"),
        ("forum", "> you are a worthless idiot\n\nPlease keep it civil.", "held", "allow"),
    ],
)
def test_the_example_policies_do_what_the_docs_say(detector, cli, name, text, default, own):
    path, before = ROOT / f"docs/policies/{name}.toml", detector.predict(text)
    assert before.held if default == "held" else before.decision == default
    assert detector.predict(text, policy=Policy.from_file(path)).decision == own
    assert f'"decision": "{own}"' in cli("predict", "--json", "--policy", path, "--", text)[1]
