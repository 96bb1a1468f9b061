"""Decoration and disguise are seen through in every script, and ordinary text is left as it is."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hf_offensive.data.cleaning_tables import build_multilingual_normalizer
from hf_offensive.models.normalization import PIECE, pieces
from tests.test_normalization import ROBUST, messy_text

ANY_SCRIPT = build_multilingual_normalizer(["сука", "시발", "wichser"])
both = pytest.mark.parametrize("normalizer", [ROBUST, ANY_SCRIPT], ids=["english", "multilingual"])
_DECORATION = [
    "<b>",
    "</b>",
    "<p>",
    "<3",
    "<label for=a>",
    '<a href="x y">',
    "[i]",
    "&c",
    "§l",
    "**",
    "👏",
    " ⭐ ",
    "ʇɐɔ",
    "%20%41%42",
    "笨",
    "н",
    "시",
    " ",
]


@both
@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("&4good &lmorning&r", "good morning"),
        ("§agood mor§bning", "good morning"),
        ("\x1b[31mgood\x1b[0m ^1morning", "good morning"),
        ("<p>good</p><p>mor<em>n</em>ing</p>", "good morning"),
        ("<red>go</red>od morning", "good morning"),
        ("[b]go[/b]od **mor**ning", "good morning"),
        ('go<font title="morning">od', 'good title = " morning "'),
        ("ƃuᴉuɹoɯ pooƃ", "good morning"),
        ("she said ʞɹoʍ ʇɐǝɹƃ today", "she said great work today"),
        ("%67%6F%6F%64 https://t.example/%6Dorning", "good url example morning"),
    ],
)
def test_decoration_is_seen_through(normalizer, text, cleaned):
    assert normalizer.clean(text) == cleaned


@both
def test_symbols_between_words_are_read_after_them(normalizer):
    assert normalizer.clean("have👏a👏good 👏 day") == normalizer.clean("have a good day 👏")
    assert normalizer.clean("good mor👏ning") == normalizer.clean("good morning 👏")


@both
@pytest.mark.parametrize("text", ["rock&roll and R&B", "<you there>", "a < b > c", "2^8 is 100%", "&friends"])
def test_what_only_looks_like_markup_keeps_every_letter(normalizer, text):
    assert list(filter(str.isalnum, normalizer.clean(text))) == list(filter(str.isalnum, text.lower()))


@pytest.mark.parametrize("text", ["morningツ", "ツmorning", "morツning", "morning中文"])
def test_an_unknown_letter_does_not_erase_a_word(text):
    assert "morning" in ROBUST.clean(text).split()


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("Полный ПОРЯДОК", "полный порядок"),
        ("cyкa", "сука"),
        ("W1CHS3R w i c h s e r", "wichser wichser"),
        ("año über çok İstanbul", "año über çok istanbul"),
        ("काम कमी", "काम कमी"),
        ("مَرْحَبـــًا", "مرحبا"),
        ("ya 7abibi", "ya 7abibi"),
        ("你*好，朋友", "你 好 , 朋 友"),
        ("시1발", "시발"),
        ("ḧ̷͎́a̶̯͊l̵̰̓ḻ̸͝o", "hallo"),
    ],
)
def test_each_script_keeps_its_letters_and_loses_its_disguises(text, cleaned):
    assert ANY_SCRIPT.clean(text) == cleaned


@both
@given(text=st.lists(messy_text | st.sampled_from(_DECORATION), max_size=8).map("".join))
def test_words_are_those_of_clean_and_lie_inside_the_text(normalizer, text):
    words = normalizer.words(text)
    assert " ".join(word.text for word in words) == normalizer.clean(text)
    assert all(0 <= word.start <= word.end <= len(text) for word in words)


@given(unit=st.text("ab .\n😀", min_size=1, max_size=9), length=st.integers(0, 3 * PIECE))
def test_pieces_are_short_and_leave_nothing_out(unit, length):
    text = (unit * length)[:length]
    assert "".join(piece for _, piece in pieces(text)) == text
    assert all(len(piece) <= PIECE and text.startswith(piece, start) for start, piece in pieces(text))
