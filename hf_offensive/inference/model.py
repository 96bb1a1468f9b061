"""One checkpoint, ready to score."""

from concurrent.futures import Executor
from threading import Lock
from typing import NamedTuple

from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.inference.encoding import Encoded, TextEncoder
from hf_offensive.inference.runtimes import Runtime, onnx_workers, open_runtime
from hf_offensive.inference.scoring import Scores

_LONGEST_USUAL_TOKEN = 30
# Below this, starting threads costs more than they save.
_FEWEST_THREADED_TOKENS = {"sylstm": 2000, "vgcn_bert": 50}


class _Parts(NamedTuple):
    encoder: TextEncoder
    runtime: Runtime


class Model:
    """Its description is known at once. Its tokenizer and weights are loaded when first needed."""

    def __init__(self, checkpoint: Checkpoint, *, device: str, threads: int) -> None:
        self.checkpoint = checkpoint
        self.description = checkpoint.description
        self.workers = onnx_workers(self.description, threads)
        self._fewest_threaded = _FEWEST_THREADED_TOKENS[self.description.model_type]
        self._device, self._threads = device, threads
        self._parts: _Parts | None = None
        self._loading = Lock()

    def load(self) -> _Parts:
        if self._parts is None:
            with self._loading:
                self._parts = self._parts or _Parts(
                    TextEncoder(self.checkpoint),
                    open_runtime(self.checkpoint, device=self._device, threads=self._threads),
                )
        return self._parts

    @property
    def encoder(self) -> TextEncoder:
        return self.load().encoder

    @property
    def runtime(self) -> Runtime:
        return self.load().runtime

    def score(self, encoded: Encoded, pool: Executor | None = None, token_output: str | None = None) -> Scores:
        runtime = self.runtime
        threaded = runtime.workers > 1 and len(encoded.fields["input_ids"]) >= self._fewest_threaded
        return Scores(
            encoded,
            runtime=runtime,
            windowing=self.description.windowing,
            pool=pool if threaded else None,
            token_output=token_output,
        )

    def tree(self, text: str) -> list[tuple[str, int]]:
        """Return the tokens of a text's first window, each with the index of its head. Empty for VGCN-BERT."""
        if "heads" not in self.runtime.outputs:
            return []
        size = self.description.windowing.size
        cleaned = self.encoder.normalizer.clean(text.lstrip()[: size * _LONGEST_USUAL_TOKEN])
        offsets = self.encoder.offsets(cleaned)[:size]
        shown = cleaned[: offsets[-1][1]]
        heads = self.score(self.encoder.encode_cleaned([shown]), token_output="heads").per_token([0])[0]
        return [(shown[start:end], int(head)) for (start, end), head in zip(offsets, heads, strict=False)]
