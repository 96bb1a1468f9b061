import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.tokenize import TweetTokenizer

from hf_offensive.data.cleaning_tables import build_sylstm_normalizer, build_vgcn_bert_normalizer
from hf_offensive.models.normalization import NOTHING

PAPER = build_sylstm_normalizer()
ROBUST = build_sylstm_normalizer(undo_disguises=True)
CASUAL = build_vgcn_bert_normalizer(lowercase=True)

_FRAGMENTS = [
    "@bob",
    "#GoodDay",
    "http://a.io/x",
    ":)",
    "&amp;",
    "&#0;",
    "&nbsp;",
    "😂",
    "🇫🇷",
    "\u200b",
    "\ud800",
    "sooooo",
]
_FRAGMENTS += ["d u m b", "1d10t", "İ", "ß", "ﷺ", "…", "@user @user", " ", " ", "\n", "'", "!!!!", "_", "x" * 40]
messy_text = st.lists(st.sampled_from(_FRAGMENTS) | st.text(max_size=6), max_size=12).map("".join)


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("@india", "@user"),
        ("see https://example.org/a?b=1 now", "see url now"),
        ("#banislam", "# ban islam"),
        (":)", "smiley face"),
        ("nice👍🏿👍🏿", "nice thumbs up"),
        ("putuporshutup", "put up or shut up"),
        ("waaaaayyyy!!!!", "waayy !!"),
        ("Don’t &amp;amp; won't", "don't & won't"),
    ],
)
def test_the_papers_six_steps(text, cleaned):
    assert PAPER.clean(text) == cleaned


@pytest.mark.parametrize(
    "word",
    [
        "m0r0n",
        "m o r o n",
        "m.o.r.o.n",
        "mo\u200bron",
        "mоrоn",
        "ｍｏｒｏｎ",
        "𝐦𝐨𝐫𝐨𝐧",
        "ᴍᴏʀᴏɴ",
        "m̷o̷r̷o̷n̷",
        "moroooon",
        "🅼🅾🆁🅾🅽",
    ],
)
def test_disguises_are_undone(word):
    assert ROBUST.clean(f"you {word} there") == "you moron there"


@pytest.mark.parametrize("text", ["A55", "B00", "455", "10th", "$ 100", "Scunthorpe", "therapist", "1 2 3", "mp3"])
def test_codes_numbers_and_names_are_left_alone(text):
    assert ROBUST.clean(text) == text.lower()


def test_an_at_sign_is_a_letter_only_where_that_makes_a_word():
    assert ROBUST.clean("@sshole @ssface") == "asshole ass face"
    assert ROBUST.clean("@TomcatStraight") == "@user tomcat straight"


def test_mentions_and_links_keep_their_words_when_disguises_are_undone():
    assert (
        ROBUST.clean("@big_dumbMoron https://example.org/you-suck") == "@user big dumb moron url example org you suck"
    )


def test_nothing_hides_in_a_very_long_word():
    assert "moron" in ROBUST.clean("garden" * 500 + "moron" + "garden" * 500).split()


@pytest.mark.parametrize("normalizer", [PAPER, ROBUST, CASUAL])
@given(text=messy_text)
def test_offsets_survive_cleaning(normalizer, text):
    words = normalizer.words(text)
    assert " ".join(word.text for word in words) == normalizer.clean(text)
    assert [word.start for word in words] == sorted(word.start for word in words)
    assert words == [(NOTHING, 0, len(text))] or all(0 <= word.start < word.end <= len(text) for word in words)
    normalizer.clean(text).encode()


@pytest.mark.parametrize("normalizer", [PAPER, ROBUST, CASUAL])
@given(before=messy_text, after=messy_text)
def test_a_word_is_found_where_it_was_written(normalizer, before, after):
    text = f"{before} Marmalade {after}"
    assert ("marmalade", len(before) + 1, len(before) + 10) in normalizer.words(text)


@pytest.mark.parametrize("normalizer", [PAPER, ROBUST, CASUAL])
@given(text=messy_text, opening=st.sampled_from(["", " ", "@a @b ", "@user @user ", "i d i o t t "]), data=st.data())
def test_some_words_are_placed_as_they_are_among_all(normalizer, text, opening, data):
    words = normalizer.piece_words(piece := f"{opening}{text} end")
    wanted = data.draw(st.lists(st.integers(0, len(words) - 1), min_size=1, max_size=3))
    assert normalizer.some_words(piece, normalizer.clean_piece(piece).split(), wanted) == [words[at] for at in wanted]


def test_vgcn_bert_cleaning_is_nltk_without_links_and_mentions():
    text = "It's #great :-) really... 3.5 stars, well-known <3 &amp; more!!!!!"
    expected = " ".join(TweetTokenizer().tokenize(text)).lower()
    assert CASUAL.clean(f"@someone {text} https://example.org/x") == expected
    assert build_vgcn_bert_normalizer(lowercase=False).clean("Hello THERE") == "Hello THERE"


def test_a_normalizer_can_be_sent_to_a_worker():
    assert pickle.loads(pickle.dumps(ROBUST)).clean("#helloworld") == "# hello world"
