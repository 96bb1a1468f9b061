"""What a protocol is given, and what it gives back: the texts to judge, and how to write the reply."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from hf_offensive.inference.detector import Detector
from hf_offensive.inference.policy import Policy
from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.policies import Policies
from hf_offensive.serving.replies import RefusalError, Reply

Body = TypeVar("Body", bound=BaseModel)

SMALL_BODY, LARGE_BODY = 4096, 65_536
# However few texts a server takes, a request may have this many keys, attributes or languages.
_ENTRIES_ALWAYS_READ = 100
_PROBLEMS_SHOWN = 3


class _Interruptible(json.JSONDecoder):
    """The C parser keeps the interpreter's lock to the end, which a million small values make a tenth of a second."""

    def __init__(self) -> None:
        super().__init__()
        self.scan_once = json.scanner.py_make_scanner(self)  # type: ignore[attr-defined]


class Call(NamedTuple):
    """A request as it came, but for its key. While `hurried`, other requests wait until it has been read."""

    path: str
    query: Mapping[str, str]
    content_type: str
    body: bytes
    hurried: bool = False


class TooSlowToReadError(Exception):
    """A hurried call must be read again, where nothing waits for it."""


class Options(NamedTuple):
    """Texts with equal options can be judged together, whichever requests they came in."""

    policy: Policy
    language: str | None = None
    explain: bool = False
    mask: bool = False
    tree: bool = False


class Order(NamedTuple):
    """A text to judge. A part of another text is not `counted` in the metrics."""

    text: str
    options: Options
    counted: bool = True


class Verdict(NamedTuple):
    prediction: Prediction
    masked: str | None = None
    tree: list[tuple[str, int]] | None = None


class Plan(NamedTuple):
    orders: Sequence[Order]
    write: Callable[[Sequence[Verdict]], Reply]


class Site(NamedTuple):
    """What a server has to judge with."""

    detector: Detector
    policies: Policies
    max_texts: int

    def policy(self, call: Call, named_in_body: str | None = None) -> Policy:
        in_address = self.policies.pick(call.query.get("policy"))
        return in_address if named_in_body is None else self.policies.pick(named_in_body)

    def check_count(self, count: int) -> None:
        if count > self.max_texts:
            raise RefusalError(413, f"A request may hold {self.max_texts:,} texts, and this has {count:,}.")

    def payload(self, call: Call, texts_key: str | None = None) -> dict[str, Any]:
        """Return the body's JSON. Its entries are counted first, since each costs far more to validate."""
        try:
            payload = json.loads(call.body, cls=_Interruptible if len(call.body) > LARGE_BODY else None)
        except (ValueError, RecursionError) as error:
            raise RefusalError(400, f"The body is not valid JSON: {error}") from error
        if not isinstance(payload, dict):
            raise RefusalError(400, "The body must be a JSON object.")
        if isinstance(texts := payload.get(texts_key), list):
            self.check_count(len(texts))
        limit = max(self.max_texts, _ENTRIES_ALWAYS_READ)
        if any(isinstance(value, list | dict) and len(value) > limit for value in (payload, *payload.values())):
            raise RefusalError(413, f"A list or an object in the request has over {limit:,} entries.")
        return payload


def validated(shape: type[Body], payload: Mapping[str, Any]) -> Body:
    try:
        return shape.model_validate(payload)
    except ValidationError as error:
        problems = error.errors(include_url=False, include_input=False)[:_PROBLEMS_SHOWN]
        places = (f"{'.'.join(map(str, ('body', *problem['loc']))):.100}: {problem['msg']}" for problem in problems)
        raise RefusalError(400, "; ".join(places)) from error


def held_by_term(prediction: Prediction) -> bool:
    """Whether one of the policy's terms decided. No score shows that, so each protocol must say it in its own way."""
    return any(reason not in prediction.flagged and reason != prediction.status for reason in prediction.reasons[:1])
