"""One chunk of texts on its way through the three steps: read, score and decide."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from itertools import chain
from typing import Any, NamedTuple

from numpy.typing import NDArray

from hf_offensive.inference import deciding
from hf_offensive.inference.explanations import Explainer, Scored, rationale_output
from hf_offensive.inference.ignoring import overwritten, without
from hf_offensive.inference.model import Model
from hf_offensive.inference.policy import Policy
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.reading import Route, Router
from hf_offensive.inference.rule import Rule
from hf_offensive.inference.scoring import Scores
from hf_offensive.inference.terms import Match

MAX_CHARACTERS = 2_000_000
"""A longer text gets the status `too_long`."""

_UNREAD = ((0, None),)
"""A text that no model reads still gets the first one's scores."""


class Request(NamedTuple):
    """All that a call fixes, apart from its texts."""

    models: Sequence[Model]
    router: Router
    rule: Callable[[int, str | None], Rule]
    policy: Policy
    language: str | None
    explain: bool


class Judgement:
    """Reads its texts at once and starts scoring them, so that the next chunk can be read while this one waits."""

    def __init__(self, texts: list[str], request: Request, pools: Sequence[Executor] = ()) -> None:
        self.texts = texts
        self._request, self._pools = request, dict(enumerate(pools))
        self._rows = [row for row, text in enumerate(texts) if 0 < len(text) <= MAX_CHARACTERS and not text.isspace()]
        self._read = texts if len(self._rows) == len(texts) else [texts[row] for row in self._rows]
        self._matches: dict[int, list[Match]] = {}
        self._with_allowed_terms: dict[int, str] = {}
        if request.policy.ignore or request.policy.terms:
            self._read = [self._apply_policy(index, text) for index, text in enumerate(self._read)]
        route, stated = request.router.route, request.language
        self._routes = [route(text, stated) for text in self._read]
        self._groups = self._group()
        self._scores: dict[int, Scores] = {}
        self._given: dict[int, list[str]] = {}
        for number, languages in self._groups.items():
            model = request.models[number]
            own = self._given[number] = self._texts_for(number, [*chain(*languages.values())])
            token_output = rationale_output(model) if request.explain else None
            self._scores[number] = model.score(model.encoder.encode(own), self._pools.get(number), token_output)

    def _texts_for(self, number: int, indices: list[int]) -> list[str]:
        """The model of a text's main language reads all of it, and another only the parts in its own."""
        read, routes, share = self._read, self._routes, self._request.router.share
        return [
            share(read[index], routes[index], number)
            if len(readers := routes[index].readers) > 1 and readers[0][0] != number
            else read[index]
            for index in indices
        ]

    def _apply_policy(self, index: int, text: str) -> str:
        """Note the text's terms, and return it with spaces for all that the models are not to see."""
        policy = self._request.policy
        text = without(text, policy.ignore) if policy.ignore else text
        if not policy.terms or not (matches := policy.terms.find(text)):
            return text
        self._matches[index] = matches
        if allowed := [(match.start, match.end) for match in matches if match.kind == "allow"]:
            self._with_allowed_terms[index] = text
        return overwritten(text, allowed, " ")

    def _group(self) -> dict[int, dict[str | None, list[int]]]:
        """Return, for each model and each language that it reads here, the indices of the texts."""
        by_route: dict[Route, list[int]] = defaultdict(list)
        for index, route in enumerate(self._routes):
            by_route[route].append(index)
        groups: dict[int, dict[str | None, list[int]]] = {}
        for route, indices in by_route.items():
            for number, language in route.readers or _UNREAD:
                groups.setdefault(number, {}).setdefault(language, []).extend(indices)
        return groups

    def finish(self) -> list[Prediction]:
        """Wait for the scores, and return a prediction for each text."""
        judged = self._decide()
        for index, route in enumerate(self._routes):
            judged[index].language = route.language
            if route.unread and not (route.readers and judged[index].held):
                judged[index] = deciding.unjudged("unsupported_language", judged[index].scores, route.language)
        if self._with_allowed_terms:
            self._undo_harm_of_removal(judged)
        for index, matches in self._matches.items():
            deciding.apply_terms(judged[index], matches)
            if self._request.explain:
                judged[index].spans += deciding.term_spans(self.texts[self._rows[index]], matches)
        if self._request.explain:
            for index, prediction in judged.items():
                prediction.spans = prediction.spans and deciding.merged(self.texts[self._rows[index]], prediction.spans)
        if len(self._rows) == len(self.texts):
            return [judged[index] for index in self._rows]
        by_row = {row: judged[index] for index, row in enumerate(self._rows)}
        return [by_row.get(row) or _unread(text) for row, text in enumerate(self.texts)]

    def _decide(self) -> dict[int, Prediction]:
        judged: dict[int, Prediction] = {}
        for number, languages in self._groups.items():
            logits, start = self._scores[number].logits(), 0
            for language, indices in languages.items():
                rule = self._request.rule(number, language)
                predictions = rule.decide(rule.probabilities(logits[start : start + len(indices)]))
                if self._request.explain:
                    self._explain(number, rule, logits, enumerate(zip(indices, predictions, strict=True), start))
                start += len(indices)
                for index, prediction in zip(indices, predictions, strict=True):
                    judged[index] = deciding.joined(judged[index], prediction) if index in judged else prediction
        return judged

    def _explain(
        self, number: int, rule: Rule, logits: NDArray[Any], judged: Iterable[tuple[int, tuple[int, Prediction]]]
    ) -> None:
        """`judged` gives each text's row in the model's outputs, its index and its prediction."""
        rows, predictions = [], []
        for row, (index, prediction) in judged:
            if prediction.decision != "allow" and self._routes[index].readers:
                rows.append(row)
                predictions.append(prediction)
        if rows:
            model = self._request.models[number]
            token_logits = self._scores[number].per_token(rows) if rationale_output(model) else None
            first = Scored(rule.log_odds(logits[rows]), token_logits)
            explainer = Explainer(model, rule, self._pools.get(number))
            explainer.add_spans([self._given[number][row] for row in rows], predictions, first)

    def _undo_harm_of_removal(self, judged: dict[int, Prediction]) -> None:
        """Taking an allowed term out can leave worse words, which are then no reason to hold a text."""
        held = {index: text for index, text in self._with_allowed_terms.items() if judged[index].held}
        if held:
            whole = Judgement(list(held.values()), self._request._replace(policy=Policy(), explain=False)).finish()
            judged |= {index: prediction for index, prediction in zip(held, whole, strict=True) if not prediction.held}


def _unread(text: str) -> Prediction:
    return deciding.unjudged("too_long" if text and not text.isspace() else "empty")
