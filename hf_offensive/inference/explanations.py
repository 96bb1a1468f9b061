"""The spans that caused a score, found by taking them out and scoring again."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_offensive.inference.encoding import TextEncoder
from hf_offensive.inference.policy import Policy
from hf_offensive.inference.prediction import Prediction, Span
from hf_offensive.inference.scoring import Scores
from hf_offensive.models.normalization import NOTHING, Word, word_starts

LOWEST_EXPLAINED = 0.2
"""A text with no flag and no harmful score this high has nothing to explain."""

_PASSAGE_WORDS = 80
_LIKELY_LOGIT = -0.6
_FALLBACK_WORDS = 3
_LEAST_WEIGHT = 0.02
_SHARE_OF_STRONGEST = 0.4


@dataclass
class _Passage:
    """A stretch of one text, short enough that scoring it once for each candidate stays linear in the text."""

    owner: int
    label: int
    words: list[Word]
    log_odds: float = 0.0
    candidates: list[range] = field(default_factory=list)
    proposed: bool = False

    def text(self, without: range = range(0)) -> str:
        words = [word.text for word in self.words]
        del words[without.start : without.stop]
        return " ".join(words) or NOTHING


def add_spans(
    texts: Sequence[str],
    predictions: Sequence[Prediction],
    *,
    encoder: TextEncoder,
    policy: Policy,
    score: Callable[[dict[str, list[Any]]], Scores],
) -> None:
    """Fill in each prediction's `spans`, for its strongest label.

    A model with a rationale head proposes a few candidates; for any other, each word is one. A candidate
    becomes a span only if the label's log-odds fall without it, and that fall is its weight.
    """
    passages = []
    for owner, (text, prediction) in enumerate(zip(texts, predictions, strict=True)):
        label = max(prediction.flagged or policy.harmful or policy.labels, key=prediction.scores.__getitem__)
        if prediction.flagged or prediction.scores[label] >= LOWEST_EXPLAINED:
            words = encoder.normalizer.words(text)
            parts = (words[start : start + _PASSAGE_WORDS] for start in range(0, len(words), _PASSAGE_WORDS))
            passages += [_Passage(owner, policy.labels.index(label), part) for part in parts]
    if not passages:
        return
    passages = _propose(passages, encoder, policy, score)
    reduced = [passage.text(candidate) for passage in passages for candidate in passage.candidates]
    without = iter(policy.log_odds(score(encoder.inputs(reduced, encoder.tokenize(reduced))).logits()).tolist())
    for owner, own in groupby(passages, lambda passage: passage.owner):
        found = []
        for passage in own:
            weights = [passage.log_odds - next(without)[passage.label] for _ in passage.candidates]
            least = max(_LEAST_WEIGHT, 0 if passage.proposed else _SHARE_OF_STRONGEST * max(weights))
            found += [
                (passage.words[candidate[0]].start, passage.words[candidate[-1]].end, weight)
                for candidate, weight in zip(passage.candidates, weights, strict=True)
                if weight >= least
            ]
        predictions[owner].spans = _merge(texts[owner], found)


def _propose(
    passages: list[_Passage], encoder: TextEncoder, policy: Policy, score: Callable[[dict[str, list[Any]]], Scores]
) -> list[_Passage]:
    """Score the passages, and return those that matter, with their candidates."""
    cleaned = [passage.text() for passage in passages]
    encodings = encoder.tokenize(cleaned, offsets=True)
    scores = score(encoder.inputs(cleaned, encodings))
    token_logits = scores.per_token("token_logits")
    strongest: dict[int, float] = {}
    for passage, row in zip(passages, policy.log_odds(scores.logits()).tolist(), strict=True):
        passage.log_odds = row[passage.label]
        strongest[passage.owner] = max(passage.log_odds, strongest.get(passage.owner, -np.inf))
    kept = []
    for index, passage in enumerate(passages):
        # Harm that lies elsewhere in a long text needs a passage that is likelier harmful than not.
        if passage.log_odds >= min(strongest[passage.owner], 0):
            if token_logits is None:
                passage.candidates = [range(word, word + 1) for word in range(len(passage.words))]
            else:
                _choose_candidates(passage, token_logits[index], encodings[index].offsets)
            kept.append(passage)
    return kept


def _choose_candidates(passage: _Passage, token_logits: NDArray[Any], offsets: list[tuple[int, int]]) -> None:
    starts = word_starts(passage.words)
    likely = np.flatnonzero(token_logits >= _LIKELY_LOGIT)
    passage.proposed = len(likely) > 0
    tokens = likely if passage.proposed else token_logits.argsort()[-_FALLBACK_WORDS:]
    words = sorted({bisect_right(starts, offsets[token][1] - 1) - 1 for token in tokens.tolist()})
    for word in words:
        if passage.proposed and passage.candidates and passage.candidates[-1].stop == word:
            passage.candidates[-1] = range(passage.candidates[-1].start, word + 1)
        else:
            passage.candidates.append(range(word, word + 1))


def _merge(text: str, found: list[tuple[int, int, float]]) -> list[Span]:
    """Join the spans that overlap, as the words of one emoji's name do, and put the strongest first."""
    spans: list[Span] = []
    for start, end, weight in sorted(found):
        if spans and start < spans[-1].end:
            last = spans.pop()
            start, end, weight = last.start, max(end, last.end), max(weight, last.weight)
        spans.append(Span(start, end, text[start:end], weight))
    return sorted(spans, key=lambda span: -span.weight)
