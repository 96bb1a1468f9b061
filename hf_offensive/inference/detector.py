"""Raw text in, decisions out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, overload
from weakref import WeakKeyDictionary, proxy

from joblib import cpu_count

from hf_offensive.errors import InputError
from hf_offensive.inference import feeding, masking
from hf_offensive.inference.checkpoint import BUNDLED_MODELS, Checkpoint
from hf_offensive.inference.description import Description, is_probability
from hf_offensive.inference.judgement import MAX_CHARACTERS, Judgement, Request
from hf_offensive.inference.model import Model
from hf_offensive.inference.policy import Policy
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.reading import Route, Router, language_code
from hf_offensive.inference.rule import SWEARING, Rule

__all__ = ["MAX_CHARACTERS", "Detector", "ModelSource", "PolicySource"]

ModelSource = str | Path | Sequence[str | Path] | None
PolicySource = Policy | str | Path | None
Rules = Callable[[int, str | None], Rule]

# A text that is no longer than this is not worth threads.
_LONGEST_UNTHREADED = 2000
_CHARACTERS_ROUTED_FOR_TREE = 2000
_RULES_REMEMBERED = 256
_RUDE_LABELS = (SWEARING, "insult", "hate", "sexual")
_RUDE_SCORE = 0.2


class Detector:
    """Judges texts with one or more hf_offensive checkpoints. It is safe to share between threads, and to pickle.

    `checkpoint`, `description` and `thresholds` are those of the first model.
    """

    def __init__(
        self,
        *checkpoints: Checkpoint,
        policy: PolicySource = None,
        thresholds: Mapping[str, float] | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}.")
        self.checkpoints, self.checkpoint = checkpoints, checkpoints[0]
        self.policy = Policy.of(policy)
        self._options: dict[str, Any] = {
            "policy": self.policy,
            "thresholds": thresholds,
            "device": device,
            "threads": threads,
        }
        self._harmful = list(dict.fromkeys(name for one in checkpoints for name in one.description.harmful))
        self._thresholds = self._checked(thresholds or {})
        self._rules: WeakKeyDictionary[Policy, Rules] = WeakKeyDictionary()
        self._rules_under(self.policy)
        self._router = Router([checkpoint.description for checkpoint in checkpoints])
        self._models = [Model(one, device=str(device), threads=threads or cpu_count()) for one in checkpoints]
        # A fault in the user's own files must show now. A bundled model can wait until a text needs it.
        for position, model in enumerate(self._models):
            if position == 0 or model.checkpoint.name not in BUNDLED_MODELS:
                model.load()

    @classmethod
    def load(
        cls,
        model: ModelSource = None,
        *,
        policy: PolicySource = None,
        thresholds: Mapping[str, float] | None = None,
        device: str = "cpu",
        threads: int | None = None,
        revision: str | None = None,
    ) -> "Detector":
        """Open both bundled models, or the ones named. A checkpoint's own code is never run.

        Args:
            model: "english", "multilingual", a folder, a Hub id, or a list. A text goes to the first that reads it.
            policy: A `Policy`, or the path of its file.
            thresholds: `{label: score}`, in place of the checkpoints' thresholds for those labels.
            device: "cpu" runs on ONNX Runtime. Any other torch device, such as "cuda", runs on torch.
            threads: The default is the cores that this process may use.
            revision: A branch, tag or commit of a Hub repository.
        """
        sources = [model] if isinstance(model, str | Path) else model or BUNDLED_MODELS.values()
        checkpoints = [Checkpoint.open(source, revision=revision) for source in sources]
        return cls(*checkpoints, policy=policy, thresholds=thresholds, device=device, threads=threads)

    def __reduce__(self) -> tuple[Callable[..., "Detector"], tuple[list[str]]]:
        return partial(_reopen, type(self), **self._options), ([checkpoint.name for checkpoint in self.checkpoints],)

    def _checked(self, thresholds: Mapping[str, float]) -> dict[str, float]:
        for label, value in thresholds.items():
            if label not in self._harmful:
                raise InputError(f'No threshold can be set for "{label}". The labels that flag are {self._harmful}.')
            if not is_probability(value):
                raise InputError(f'The threshold for "{label}" must be a number from 0 to 1, not {value!r}.')
        return {label: float(value) for label, value in thresholds.items()}

    def _rules_under(self, policy: Policy) -> Rules:
        if known := self._rules.get(policy):
            return known
        policy.check_labels(self._harmful, SWEARING)
        descriptions, thresholds = [checkpoint.description for checkpoint in self.checkpoints], self._thresholds

        # Weakly, so that a policy of many terms is freed when its caller is done with it.
        weak = proxy(policy)

        @lru_cache(_RULES_REMEMBERED)
        def rule(model: int, language: str | None) -> Rule:
            return Rule(descriptions[model], language=language, thresholds=thresholds, policy=weak)

        return self._rules.setdefault(policy, rule)

    def _request(self, policy: PolicySource, language: str | None, explain: bool) -> Request:
        policy = self.policy if policy is None else Policy.of(policy)
        stated = None if language is None else language_code(language)
        return Request(self._models, self._router, self._rules_under(policy), policy, stated, explain)

    @property
    def description(self) -> Description:
        return self.checkpoint.description

    @property
    def labels(self) -> list[str]:
        """Every model's labels. A prediction has those of the models that read its text."""
        return list(dict.fromkeys(name for one in self.checkpoints for name in one.description.labels))

    @property
    def languages(self) -> list[str] | None:
        """The codes of the languages that are judged, or None if some model takes any text."""
        listed = [checkpoint.description.languages for checkpoint in self.checkpoints]
        return None if None in listed else list(dict.fromkeys(code for codes in listed for code in codes or ()))

    @property
    def thresholds(self) -> dict[str, float]:
        return dict(self.rule().thresholds)

    def rule(self, language: str | None = None, policy: PolicySource = None) -> Rule:
        """Return the thresholds that hold for a language, by default the first model's, under a policy."""
        request = self._request(policy, language, explain=False)
        readers = self._router.route("", request.language).readers if request.language else ()
        return request.rule(*(readers[0] if readers else (0, None)))

    def load_all(self) -> None:
        """Load now the models that would otherwise wait for the first text that needs them."""
        for model in self._models:
            model.load()

    @overload
    def predict(  # type: ignore[overload-overlap]
        self, texts: str | None, *, explain: bool = False, language: str | None = None, policy: PolicySource = None
    ) -> Prediction: ...
    @overload
    def predict(
        self,
        texts: Iterable[str | None],
        *,
        explain: bool = False,
        language: str | None = None,
        policy: PolicySource = None,
    ) -> list[Prediction]: ...

    def predict(
        self, texts: Any, *, explain: bool = False, language: str | None = None, policy: PolicySource = None
    ) -> Prediction | list[Prediction]:
        """Judge one text, or return a list for any other iterable of texts. None and NaN count as empty.

        Args:
            language: The texts' language, if the caller knows it. It replaces detection.
            policy: In place of the detector's own, for this call.
        """
        single = isinstance(texts, str) or feeding.is_missing(texts)
        if single and len(text := feeding.as_text(texts)) <= _LONGEST_UNTHREADED:
            return Judgement([text], self._request(policy, language, explain)).finish()[0]
        batches = self.stream_batches(
            [texts] if single else texts, explain=explain, language=language, policy=policy, live=False
        )
        predictions = [prediction for _, batch in batches for prediction in batch]
        return predictions[0] if single else predictions

    def stream(self, texts: Iterable[str | None], **options: Any) -> Iterator[Prediction]:
        """Yield predictions in order, as their texts arrive. It takes the options of `stream_batches`."""
        for _, predictions in self.stream_batches(texts, **options):
            yield from predictions

    def stream_batches(
        self,
        texts: Iterable[str | None],
        *,
        explain: bool = False,
        language: str | None = None,
        policy: PolicySource = None,
        live: bool = True,
    ) -> Iterator[tuple[list[str], list[Prediction]]]:
        """Yield the texts in batches, each with its predictions, holding only a few thousand at a time.

        Args:
            live: Read an iterator in a second thread, and answer what has arrived. Otherwise, wait for full batches.
        """
        request = self._request(policy, language, explain)
        chunked = feeding.live_chunks if live and not isinstance(texts, Sized) else feeding.whole_chunks
        with ExitStack() as opened:
            pools = [opened.enter_context(ThreadPoolExecutor(model.workers)) for model in self._models]
            waiting = None
            # The next chunk is read while the pools still score the last.
            for chunk in chunked(feeding.checked(texts)):
                started = Judgement(chunk, request, pools) if chunk else None
                if waiting:
                    yield waiting.texts, waiting.finish()
                waiting = started
            if waiting:
                yield waiting.texts, waiting.finish()

    def route(self, text: str, language: str | None = None) -> Route:
        """Return a text's language and the positions, in `checkpoints`, of the models that would read it."""
        return self._router.route(text[:MAX_CHARACTERS], None if language is None else language_code(language))

    def foreign_language(self, text: str) -> str | None:
        """Return the code of a language in `text` that no model reads, or None."""
        return self.route(text).unread

    def tree(self, text: str) -> list[tuple[str, int]]:
        """Return the tokens of a text's first window, each with the index of its head. Empty for VGCN-BERT."""
        readers = self._router.route(text[:_CHARACTERS_ROUTED_FOR_TREE]).readers
        model = self._models[readers[0][0] if readers else 0]
        return model.tree(text) if model.description.model_type == "sylstm" else []

    def mask(self, text: str | None, *, language: str | None = None, policy: PolicySource = None) -> str:
        """Return `text` with stars in place of swear words, slurs and the policy's blocked terms."""
        text = feeding.as_text(text)
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"A text of {len(text):,} characters cannot be masked. The limit is {MAX_CHARACTERS:,}.")
        request = self._request(policy, language, explain=False)

        def is_rude() -> bool:
            scores = self.predict(text, language=language, policy=_NO_POLICY).scores
            # A model with other labels cannot tell, and a star too many does less harm than one too few.
            return max((scores[label] for label in _RUDE_LABELS if label in scores), default=1) >= _RUDE_SCORE

        return masking.mask(text, request.language, request.policy.terms, is_rude)


_NO_POLICY = Policy()


def _reopen(kind: type[Detector], names: list[str], **options: Any) -> Detector:
    """A bundled model is found by its name, since another machine keeps it elsewhere."""
    return kind.load([BUNDLED_MODELS.get(name, Path(name)) for name in names], **options)
