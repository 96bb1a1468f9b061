"""Finding a checkpoint and checking it, without torch."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from hf_offensive.errors import CheckpointError, ForeignCheckpointError
from hf_offensive.models.checkpoint_format import check_format_version
from hf_offensive.models.normalization_files import NORMALIZER_FILE

BUNDLED = Path(__file__).parents[1] / "pretrained"
WEIGHTS_FILE = "model.safetensors"
ONNX_FILE = "model.onnx"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", NORMALIZER_FILE)
DATA_FILES = ("config.json", WEIGHTS_FILE, *TOKENIZER_FILES)
RECORD_FILE = "model_record.json"
FINGERPRINT_KEY = "weights_sha256"
MODEL_TYPES = ("sylstm", "vgcn_bert")

# The settings that reach the computation without showing in the weights.
_GRAPH_SETTINGS = ("format_version", "parser", "pooling", "edge_weight", "id2label", "label_parents", "encoder_config")


@dataclass(frozen=True)
class Checkpoint:
    """A local folder that holds a whole checkpoint."""

    folder: Path
    config: dict[str, Any]

    @classmethod
    def open(cls, source: str | Path | None = None, *, revision: str | None = None) -> "Checkpoint":
        """Open the bundled checkpoint, a folder or a Hub repository. Only data is downloaded, never code."""
        name = BUNDLED if source is None else source
        folder = (
            Path(name).expanduser() if Path(name).expanduser().is_dir() else _download(name, revision, "config.json")
        )
        config = _read_json(folder / "config.json", name)
        if config.get("model_type") not in MODEL_TYPES:
            raise ForeignCheckpointError(
                f"{name} is not an hf_offensive checkpoint: its model type is {config.get('model_type')!r}, "
                f"not {' or '.join(MODEL_TYPES)}."
            )
        if not Path(name).expanduser().is_dir():
            folder = _download(name, revision, *DATA_FILES, ONNX_FILE, RECORD_FILE)
        if missing := [file for file in DATA_FILES if not (folder / file).is_file()]:
            raise CheckpointError(f"{name} is incomplete: it has no {', '.join(missing)}.")
        try:
            check_format_version(config.get("format_version"))
            with safe_open(folder / WEIGHTS_FILE, "numpy") as weights:
                has_head = "classifier.weight" in weights.keys()  # noqa: SIM118
        except SafetensorError as error:
            raise CheckpointError(
                f"{WEIGHTS_FILE} in {name} is truncated or damaged ({error}). Copy it again."
            ) from error
        except ValueError as error:
            raise CheckpointError(f"{name}: {error}") from error
        if not has_head:
            raise CheckpointError(f"{name} is an encoder without a classifier, so it cannot score texts.")
        # transformers leaves its default labels out of the file.
        labels = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
        return cls(
            folder.resolve(), config | {"id2label": dict(sorted((int(i), label) for i, label in labels.items()))}
        )

    @property
    def labels(self) -> list[str]:
        return list(self.config["id2label"].values())

    def read_json(self, name: str) -> dict[str, Any]:
        return _read_json(self.folder / name, self.folder)

    def fingerprint(self) -> str:
        """Return a hash of everything that decides the network's output."""
        with open(self.folder / WEIGHTS_FILE, "rb") as weights:
            digest = hashlib.file_digest(weights, "sha256")
        digest.update(json.dumps([self.config.get(name) for name in _GRAPH_SETTINGS], sort_keys=True).encode())
        return digest.hexdigest()


def _read_json(path: Path, checkpoint: str | Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError as error:
        raise CheckpointError(f"{checkpoint} is not a checkpoint: it has no {path.name}.") from error
    except (ValueError, TypeError) as error:
        raise CheckpointError(f"{path.name} in {checkpoint} is truncated or damaged ({error}).") from error


def _download(repo_id: str | Path, revision: str | None, *files: str) -> Path:
    if isinstance(repo_id, Path) or repo_id.startswith((".", "/", "~")) or repo_id.count("/") != 1:
        raise CheckpointError(f"{repo_id} is neither a folder nor a Hub id such as user/model.")
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repo_id, revision=revision, allow_patterns=list(files)))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise CheckpointError(f"{repo_id} is not a folder, and the Hub did not give it: {cause}") from error
