"""What a model card says about how a checkpoint was made."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from hf_offensive.errors import CheckpointError
from hf_offensive.inference.checkpoint import RECORD_FILE


class Result(NamedTuple):
    dataset: str
    split: str
    metric: str
    value: float


@dataclass
class Record:
    """Kept beside the weights, and published with them. It holds no text and no local path."""

    data: dict[str, str] = field(default_factory=dict)
    """Each source, with its credit and terms."""
    base_model: str | None = None
    license: str | None = None
    own_vocabulary: bool = False
    """Whether the vocabulary or the graph was built from text that is not public."""
    label_meanings: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    results: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Record":
        """A checkpoint that was saved with `save_pretrained` alone has an empty record."""
        path = folder / RECORD_FILE
        try:
            values = json.loads(path.read_bytes()) if path.exists() else {}
            return cls(**values | {"results": [Result(*row) for row in values.get("results", ())]})
        except (ValueError, TypeError) as error:
            raise CheckpointError(f"{path} is damaged ({error}).") from error

    def write(self, folder: Path) -> None:
        (folder / RECORD_FILE).write_text(json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n", "utf-8")
