"""The parts of a text that caused its decision, found by taking them out until what is left would be allowed."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import compress, groupby, islice
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hf_offensive.inference.model import Model
from hf_offensive.inference.prediction import Prediction, Span
from hf_offensive.inference.rule import Rule
from hf_offensive.models.normalization import NOTHING, pieces
from hf_offensive.models.words import Word

_RATIONALE = "token_logits"
# Without a rationale head each word costs a pass over its passage, so passages are shorter.
_PASSAGE_WORDS = {True: 80, False: 40}
_PASSAGES_AT_ONCE = 512
_MOST_ROUNDS = 8
_LIKELY_LOGIT = -0.6
_FALLBACK_WORDS = 4
_LEAST_WEIGHT = 0.02
_SHARE_OF_STRONGEST = 0.5


class Scored(NamedTuple):
    """Some texts' log-odds and, from a model with a rationale head, that head's logits."""

    log_odds: NDArray[Any]
    token_logits: list[NDArray[Any]] | None


def rationale_output(model: Model) -> str | None:
    return _RATIONALE if _RATIONALE in model.runtime.outputs else None


class _Piece(NamedTuple):
    """A piece of a text, and its cleaned words."""

    offset: int
    text: str
    words: list[str]


@dataclass(slots=True)
class _Passage:
    """A stretch of one text, short enough that scoring it once for each candidate stays linear in the text."""

    owner: int
    labels: list[int]
    piece: _Piece
    words: list[str]
    """Those not yet marked."""
    places: Sequence[int]
    """Their indices in the piece."""
    whole: bool
    """Whether it is all of its text, and so known to hold the cause."""
    log_odds: Any = None
    candidates: Sequence[range] = ()
    proposed: bool = False

    def text(self, without: range = range(0)) -> str:
        return " ".join(self.words[: without.start] + self.words[without.stop :]) or NOTHING

    def only(self, part: range) -> str:
        return " ".join(self.words[part.start : part.stop])


class Explainer:
    """A model with a rationale head proposes a few candidates. For any other, each word is one.

    A candidate is marked if the flagged labels' log-odds fall without it, or if it would be held alone. The marked
    words are then taken out and the rest is tried again, because one insult hides the effect of another.
    """

    def __init__(self, model: Model, rule: Rule, pool: Executor | None) -> None:
        self._model, self._rule, self._pool = model, rule, pool
        self._has_head = rationale_output(model) is not None

    def add_spans(self, texts: Sequence[str], predictions: Sequence[Prediction], first: Scored) -> None:
        """Fill in the `spans` of the held texts, in no order. A model that only sorts explains its top class.

        Args:
            first: The outputs that decided the texts. One that is a single passage need not be scored again.
        """
        passages = self._passages(texts, predictions)
        strongest: dict[int, _Passage] = {}
        while batch := list(islice(passages, _PASSAGES_AT_ONCE)):
            whole, parts = [one for one in batch if one.whole], [one for one in batch if not one.whole]
            for passage in whole:
                self._give_candidates(passage, first, passage.owner)
            held = self._propose(parts)
            for passage in parts:
                strongest[passage.owner] = max(strongest.get(passage.owner, passage), passage, key=_top)
            self._peel([*whole, *held], texts, predictions)
        # A long text can be held though no passage is on its own.
        self._peel(
            [passage for owner, passage in strongest.items() if not predictions[owner].spans], texts, predictions
        )

    def _passages(self, texts: Sequence[str], predictions: Sequence[Prediction]) -> Iterator[_Passage]:
        size, normalizer = _PASSAGE_WORDS[self._has_head], self._model.encoder.normalizer
        for owner, (text, prediction) in enumerate(zip(texts, predictions, strict=True)):
            names = [str(prediction.label)] if prediction.decision is None else prediction.flagged
            labels = list(map(self._rule.labels.index, names))
            for offset, part in pieces(text) if labels else ():
                words = normalizer.clean_piece(part).split()
                piece, whole = _Piece(offset, part, words), len(part) == len(text) and len(words) <= size
                # Passages overlap, so that no phrase is only ever seen in halves.
                for start in range(0, max(len(words) - size // 6, min(len(words), 1)), size - size // 6):
                    own = slice(start, start + size)
                    yield _Passage(owner, labels, piece, words[own], range(len(words))[own], whole)

    def _peel(self, passages: list[_Passage], texts: Sequence[str], predictions: Sequence[Prediction]) -> None:
        for _ in range(_MOST_ROUNDS):
            if not passages:
                return
            unfinished = []
            for passage, marks, finished in self._try_candidates(passages):
                predictions[passage.owner].spans += self._spans(texts[passage.owner], passage, marks)
                if marks and not finished:
                    gone = {index for part, _ in marks for index in part}
                    passage.places = [place for index, place in enumerate(passage.places) if index not in gone]
                    passage.words = [passage.piece.words[place] for place in passage.places]
                    unfinished.append(passage)
            passages = self._propose([passage for passage in unfinished if passage.words])

    def _score(self, cleaned: list[str], token_output: str | None = None) -> tuple[Scored, list[bool]]:
        """Return the outputs, and whether each text would be held."""
        scores = self._model.score(self._model.encoder.encode_cleaned(cleaned), self._pool, token_output)
        logits = scores.logits()
        held: Any = self._rule.flags(self._rule.probabilities(logits)).any(axis=1).tolist()
        token_logits = scores.per_token(range(len(cleaned))) if token_output else None
        return Scored(self._rule.log_odds(logits), token_logits), held

    def _propose(self, passages: list[_Passage]) -> list[_Passage]:
        """Score the passages and give each its candidates. Return those that would be held."""
        if not passages:
            return []
        scored, held = self._score([passage.text() for passage in passages], rationale_output(self._model))
        for row, passage in enumerate(passages):
            self._give_candidates(passage, scored, row)
        return list(compress(passages, held))

    def _give_candidates(self, passage: _Passage, scored: Scored, row: int) -> None:
        passage.log_odds = scored.log_odds[row]
        if scored.token_logits is None:
            passage.candidates = [range(word, word + 1) for word in range(len(passage.words))]
        else:
            # Each word is at least one token, so equal counts mean one token a word.
            one_each = len(scored.token_logits[row]) == len(passage.words)
            ends = None if one_each else self._model.encoder.word_ends(passage.words)
            _choose_candidates(passage, scored.token_logits[row], ends)

    def _try_candidates(self, passages: list[_Passage]) -> Iterator[tuple[_Passage, list[tuple[range, float]], bool]]:
        """Yield each passage, its marked candidates with their weights, and whether the rest is known to be allowed."""
        pairs = [(passage, part) for passage in passages for part in passage.candidates]
        trials = [passage.text(without=part) for passage, part in pairs] + [one.only(part) for one, part in pairs]
        (log_odds, _), held = self._score([*trials, NOTHING])
        start = 0
        for passage in passages:
            without = slice(start, start := start + len(passage.candidates))
            alone = slice(without.start + len(pairs), without.stop + len(pairs))
            falls = (passage.log_odds - log_odds[without])[:, passage.labels].max(axis=1).tolist()
            rises = (log_odds[alone] - log_odds[-1])[:, passage.labels].max(axis=1).tolist()
            least = max(_LEAST_WEIGHT, 0 if passage.proposed else _SHARE_OF_STRONGEST * max(falls))
            marked = {
                index: fall if fall >= least else rise
                for index, (fall, rise, suffices) in enumerate(zip(falls, rises, held[alone], strict=True))
                if fall >= least or (suffices and rise >= _LEAST_WEIGHT and not held[-1])
            }
            finished = any(not held[without][index] for index in marked)
            yield passage, [(passage.candidates[index], weight) for index, weight in marked.items()], finished

    def _spans(self, text: str, passage: _Passage, marks: list[tuple[range, float]]) -> Iterator[Span]:
        normalizer, piece = self._model.encoder.normalizer, passage.piece
        wanted = [passage.places[index] for part, _ in marks for index in part]
        words = iter(normalizer.some_words(piece.text, piece.words, wanted) if wanted else ())
        for part, weight in marks:
            for first, last in _stretches(piece.text, list(islice(words, len(part)))):
                for start, end in normalizer.undecorated(text, piece.offset + first, piece.offset + last):
                    yield Span(start, end, text[start:end], weight)


def _top(passage: _Passage) -> float:
    return passage.log_odds[passage.labels].max()


def _stretches(text: str, words: list[Word]) -> list[tuple[int, int]]:
    """Join the words' spans wherever only white space lies between them."""
    stretches: list[tuple[int, int]] = []
    for _, start, end in sorted(words, key=lambda word: word.start):
        if stretches and not text[stretches[-1][1] : start].strip():
            stretches[-1] = stretches[-1][0], max(end, stretches[-1][1])
        else:
            stretches.append((start, end))
    return stretches


def _choose_candidates(passage: _Passage, token_logits: NDArray[Any], ends: list[int] | None) -> None:
    """Take the runs of words that the head finds likely or, if there are none, its few likeliest words."""
    (likely,) = (token_logits >= _LIKELY_LOGIT).nonzero()
    passage.proposed = len(likely) > 0
    words = (likely if passage.proposed else token_logits.argsort()[-_FALLBACK_WORDS:]).tolist()
    if ends:
        words = [min(bisect_right(ends, token), len(ends) - 1) for token in words]
    numbered = enumerate(sorted(set(words)))
    runs = groupby(numbered, lambda pair: pair[1] - pair[0] if passage.proposed else pair[1])
    members = ([word for _, word in run] for _, run in runs)
    passage.candidates = [range(run[0], run[-1] + 1) for run in members]
