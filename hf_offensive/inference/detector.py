"""Raw text in, decisions out."""

import math
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, overload

from joblib import cpu_count

from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import BUNDLED, Checkpoint
from hf_offensive.inference.encoding import TextEncoder
from hf_offensive.inference.explanations import add_spans
from hf_offensive.inference.policy import Policy, mark_unsupported
from hf_offensive.inference.prediction import Prediction
from hf_offensive.inference.runtimes import open_runtime
from hf_offensive.inference.scoring import Scores
from hf_offensive.models.language import LanguageCheck
from hf_offensive.models.normalization import Normalizer
from hf_offensive.models.normalization_files import NORMALIZER_FILE, load_normalizer
from hf_offensive.models.windows import Windowing

MAX_CHARACTERS = 2_000_000
"""A longer text gets the status `too_long`."""

_CHUNK_TEXTS = 1024
_CHUNK_CHARACTERS = 200_000
# Below this, starting threads costs more than they save.
_FEWEST_THREADED_CHARACTERS = 2000


def language_check(normalizer: Normalizer | None = None) -> LanguageCheck:
    return LanguageCheck(normalizer, partial(load_normalizer, BUNDLED / NORMALIZER_FILE))


class Detector:
    """Scores texts with any hf_offensive checkpoint. It is safe to share between threads, and to pickle."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        *,
        thresholds: Mapping[str, float] | None = None,
        device: str = "cpu",
        threads: int | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"threads must be at least 1, not {threads}.")
        self.checkpoint = checkpoint
        self.policy = Policy(checkpoint.config, thresholds)
        self._options = {"thresholds": thresholds, "device": device, "threads": threads}
        threads = threads or cpu_count()
        self._encoder = TextEncoder(checkpoint, threads=threads)
        self._runtime = open_runtime(checkpoint, device=str(device), threads=threads)
        self._windowing = Windowing.from_config(checkpoint.config)
        self._language = language_check(self._encoder.normalizer) if checkpoint.config.get("language") == "en" else None

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        thresholds: Mapping[str, float] | None = None,
        device: str = "cpu",
        threads: int | None = None,
        revision: str | None = None,
    ) -> "Detector":
        """Open the bundled model, a folder or a Hub id. A checkpoint's own code is never run.

        Args:
            thresholds: `{label: score}`, in place of the checkpoint's thresholds for those labels.
            device: "cpu" runs on ONNX Runtime. Any other torch device, such as "cuda", runs on torch.
            threads: The default is the cores that this process may use.
            revision: A branch, tag or commit of a Hub repository.
        """
        return cls(Checkpoint.open(model, revision=revision), thresholds=thresholds, device=device, threads=threads)

    def __reduce__(self) -> tuple[Callable[..., "Detector"], tuple[Path | None]]:
        folder = None if self.checkpoint.folder == BUNDLED.resolve() else self.checkpoint.folder
        return partial(type(self).load, **self._options), (folder,)  # type: ignore[arg-type]

    @property
    def labels(self) -> list[str]:
        return self.policy.labels

    @property
    def thresholds(self) -> dict[str, float]:
        return dict(self.policy.thresholds)

    @overload
    def predict(self, texts: str | None, *, explain: bool = False) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str | None], *, explain: bool = False) -> list[Prediction]: ...

    def predict(self, texts: Any, *, explain: bool = False) -> Prediction | list[Prediction]:
        """Judge one text, or return a list for any other iterable of texts. None and NaN count as empty."""
        if isinstance(texts, str) or _is_missing(texts):
            return self._start([_as_text(texts, 0)], None, explain)()[0]
        return list(self.stream(texts, explain=explain))

    def stream(self, texts: Iterable[str | None], *, explain: bool = False) -> Iterator[Prediction]:
        """Yield predictions in order, holding only a few thousand texts at a time."""
        if isinstance(texts, str | bytes | Mapping) or hasattr(texts, "columns") or not isinstance(texts, Iterable):
            raise TypeError(f"Expected a text or a list or column of texts, but got {type(texts).__name__}.")
        workers = self._runtime.workers
        with ThreadPoolExecutor(workers) if workers > 1 else nullcontext() as pool:
            # The next chunk is cleaned while the pool still scores the last.
            started: deque[Callable[[], list[Prediction]]] = deque()
            for chunk, characters in _chunks(texts):
                started.append(self._start(chunk, pool if characters >= _FEWEST_THREADED_CHARACTERS else None, explain))
                if len(started) > 1:
                    yield from started.popleft()()
            for finish in started:
                yield from finish()

    def foreign_language(self, text: str) -> str | None:
        """Return the code of the language that makes `text` unsupported, or None."""
        return self._language.foreign_language(text) if self._language else None

    def tree(self, text: str) -> list[tuple[str, int]]:
        """Return the tokens of a text's first window, each with the index of its head. Empty for VGCN-BERT."""
        cleaned = [self._encoder.normalizer.clean(text[:MAX_CHARACTERS])]
        encodings = self._encoder.tokenize(cleaned, offsets=True)
        encodings[0].truncate(self._windowing.size)
        heads = self._score(self._encoder.inputs(cleaned, encodings)).per_token("heads")
        tokens = [cleaned[0][start:end] for start, end in encodings[0].offsets]
        return list(zip(tokens, heads[0].tolist(), strict=True)) if heads else []

    def _score(self, fields: dict[str, list[Any]], pool: Executor | None = None) -> Scores:
        return Scores(fields, runtime=self._runtime, windowing=self._windowing, pool=pool)

    def _start(self, chunk: list[str], pool: Executor | None, explain: bool) -> Callable[[], list[Prediction]]:
        """Begin scoring a chunk, and return the function that waits for its predictions."""
        texts = [text for text in chunk if 0 < len(text) <= MAX_CHARACTERS]
        cleaned = list(map(self._encoder.normalizer.clean, texts))
        scores = self._score(self._encoder.inputs(cleaned, self._encoder.tokenize(cleaned)), pool) if texts else None

        def finish() -> list[Prediction]:
            foreign = list(map(self.foreign_language, texts))
            predictions = self.policy.decide(scores.logits()) if scores else []
            for prediction in compress(predictions, foreign):
                mark_unsupported(prediction)
            if explain:
                add_spans(
                    texts, predictions, encoder=self._encoder, policy=self.policy, score=partial(self._score, pool=pool)
                )
            if len(texts) == len(chunk):
                return predictions
            judged = iter(predictions)
            return [next(judged) if 0 < len(text) <= MAX_CHARACTERS else _unjudged(text) for text in chunk]

        return finish


def _unjudged(text: str) -> Prediction:
    return Prediction({}, [], "review", "too_long") if text else Prediction({}, [], "allow", "empty")


def _is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or (pandas is not None and value is pandas.NA)
    )


def _as_text(value: object, position: int) -> str:
    if isinstance(value, str):
        return "" if value.isspace() else value
    if _is_missing(value):
        return ""
    raise TypeError(f"Item {position} is {type(value).__name__}, not text. Convert it with str(), or decode it.")


def _chunks(texts: Iterable[object]) -> Iterator[tuple[list[str], int]]:
    chunk: list[str] = []
    characters = 0
    for position, value in enumerate(texts):
        chunk.append(_as_text(value, position))
        characters += len(chunk[-1])
        if len(chunk) >= _CHUNK_TEXTS or characters >= _CHUNK_CHARACTERS:
            yield chunk, characters
            chunk, characters = [], 0
    if chunk:
        yield chunk, characters
