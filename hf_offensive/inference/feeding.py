"""Taking a caller's texts in chunks: whole ones from a list, and whatever has arrived from a live source."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from threading import Condition, Thread

_CHUNK_TEXTS = 1024
_CHUNK_CHARACTERS = 200_000


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or (pandas is not None and value is pandas.NA)
    )


def as_text(value: object, position: int = 0) -> str:
    if isinstance(value, str):
        return value
    if is_missing(value):
        return ""
    raise TypeError(f"Item {position} is {type(value).__name__}, not text. Convert it with str(), or decode it.")


def checked(values: object) -> Iterator[str]:
    if isinstance(values, str | bytes | Mapping) or hasattr(values, "columns") or not isinstance(values, Iterable):
        raise TypeError(f"Expected a text or a list or column of texts, but got {type(values).__name__}.")
    return (value if type(value) is str else as_text(value, position) for position, value in enumerate(values))


def whole_chunks(texts: Iterator[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for text in texts:
        chunk.append(text)
        characters += len(text)
        if len(chunk) >= _CHUNK_TEXTS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def live_chunks(texts: Iterator[str]) -> Iterator[list[str]]:
    """Yield what has arrived, and an empty chunk before each wait, so that the caller can finish its work first."""
    feed = _Feed()
    Thread(target=feed.fill, args=(texts,), daemon=True).start()
    try:
        while True:
            if not feed.ready():
                yield []
            if not (chunk := feed.take()):
                return
            yield chunk
    finally:
        feed.close()


class _Feed:
    """One chunk, filled by a thread, because nothing else can tell that a source is about to block."""

    def __init__(self) -> None:
        self._changed = Condition()
        self._chunk: list[str] = []
        self._characters = 0
        self._ended = False
        self._error: BaseException | None = None

    def fill(self, texts: Iterator[str]) -> None:
        try:
            for text in texts:
                with self._changed:
                    self._chunk.append(text)
                    self._characters += len(text)
                    if len(self._chunk) == 1:
                        self._changed.notify()
                    while not self._ended and (
                        len(self._chunk) >= _CHUNK_TEXTS or self._characters >= _CHUNK_CHARACTERS
                    ):
                        self._changed.wait()
                if self._ended:
                    return
        except BaseException as error:  # It is raised again in the caller's thread.
            error.add_note("stream() reads a generator in a second thread. If that is the cause, pass live=False.")
            self._error = error
        finally:
            self.close()

    def ready(self) -> bool:
        return bool(self._chunk)

    def take(self) -> list[str]:
        """Wait for some texts and return them. At the end, return none or raise the source's error."""
        with self._changed:
            self._changed.wait_for(lambda: self._chunk or self._ended)
            chunk, self._chunk, self._characters = self._chunk, [], 0
            self._changed.notify()
        if self._error and not chunk:
            raise self._error
        return chunk

    def close(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify_all()
