"""Finding a checkpoint and checking it, without torch."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from hf_offensive.errors import CheckpointError, ForeignCheckpointError
from hf_offensive.inference.description import Description
from hf_offensive.models.checkpoint_format import vocabulary_hash
from hf_offensive.models.normalization_files import NORMALIZER_FILE

PRETRAINED = Path(__file__).parents[1] / "pretrained"
BUNDLED_MODELS = {name: PRETRAINED / name for name in ("english", "multilingual")}
BUNDLED = BUNDLED_MODELS["english"]
"""The folder to pass to `from_pretrained`."""
WEIGHTS_FILE = "model.safetensors"
ONNX_FILE = "model.onnx"
TOKENIZER_FILES = ("tokenizer.json", "tokenizer_config.json", NORMALIZER_FILE)
DATA_FILES = ("config.json", WEIGHTS_FILE, *TOKENIZER_FILES)
RECORD_FILE = "model_record.json"
FINGERPRINT_KEY = "weights_sha256"
MODEL_TYPES = ("sylstm", "vgcn_bert")

# The settings that reach the computation without showing in the weights. A released version's row never changes,
# because its graphs carry the hash: a new setting takes a new version.
_FIRST_SETTINGS = ("format_version", "parser", "pooling", "edge_weight", "id2label", "label_parents", "encoder_config")
_GRAPH_SETTINGS = {1: _FIRST_SETTINGS, 2: (*_FIRST_SETTINGS, "num_graph_embeddings", "int8_embeddings")}
# Format 1 does not mark its vocabulary. These are the starts of the hashes of the two released weights, and of theirs.
_RELEASED_VOCABULARIES = {"74736c44ab5a6334": "0af42793c634c395", "f135b434c84a16b5": "f09c69a293d4af5d"}


@dataclass(frozen=True)
class Checkpoint:
    """A local folder that holds a whole checkpoint.

    Attributes:
        name: What opens it again on any machine with the same files: a bundled model's name, or else the folder.
        config: The file as saved, for copying and for cards. What it means is in `description`.
    """

    name: str
    folder: Path
    config: dict[str, Any]
    description: Description

    @classmethod
    def open(cls, source: str | Path | None = None, *, revision: str | None = None) -> "Checkpoint":
        """Open a folder, a bundled model (by default "english") or a Hub repository. Code is never downloaded."""
        folder = local_folder(source)
        name = source or "english"
        config = _read_json((folder or _download(name, revision, "config.json")) / "config.json", name)
        if config.get("model_type") not in MODEL_TYPES:
            raise ForeignCheckpointError(
                f"{name} is not an hf_offensive checkpoint: its model type is {config.get('model_type')!r}, "
                f"not {' or '.join(MODEL_TYPES)}."
            )
        folder = (folder or _download(name, revision, *DATA_FILES, ONNX_FILE, RECORD_FILE)).resolve()
        if missing := [file for file in DATA_FILES if not (folder / file).is_file()]:
            raise CheckpointError(f"{name} is incomplete: it has no {', '.join(missing)}.")
        try:
            # transformers leaves its default labels out of the file.
            labels = config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
            config["id2label"] = dict(sorted((int(index), label) for index, label in labels.items()))
            description = Description.from_config(config)
        except (ValueError, AttributeError) as error:
            raise CheckpointError(f"config.json in {name} cannot be used: {error}") from error
        _check_head(folder, name, len(description.labels))
        bundled = (key for key, path in BUNDLED_MODELS.items() if path.resolve() == folder)
        return cls(next(bundled, str(folder)), folder, config, description)

    def read_json(self, name: str) -> dict[str, Any]:
        return _read_json(self.folder / name, self.folder)

    @cached_property
    def _weights_digest(self) -> Any:
        with open(self.folder / WEIGHTS_FILE, "rb") as weights:
            return hashlib.file_digest(weights, "sha256")

    def fingerprint(self) -> str:
        """Return a hash of everything that decides the network's output."""
        digest = self._weights_digest.copy()
        settings = [self.config.get(name) for name in _GRAPH_SETTINGS[self.config["format_version"]]]
        digest.update(json.dumps(settings, sort_keys=True).encode())
        return digest.hexdigest()

    def check_vocabulary(self, vocabulary: Mapping[str, int]) -> None:
        """Refuse a tokenizer that is not the one that the weights were trained with."""
        described = self.description
        expected = described.vocabulary_sha256 or _RELEASED_VOCABULARIES.get(self._weights_digest.hexdigest()[:16], "")
        spare_rows = (described.vocabulary_size or len(vocabulary)) - len(vocabulary)
        fits = spare_rows == 0 or (spare_rows > 0 and described.model_type != "sylstm")
        if not fits or not vocabulary_hash(vocabulary).startswith(expected):
            raise CheckpointError(
                f"tokenizer.json in {self.folder} belongs to other weights. Copy the checkpoint's files together."
            )


def local_folder(source: str | Path | None) -> Path | None:
    """Return the folder that `source` names, if it does. As in transformers, a folder wins over a model's name."""
    if source is not None and Path(source).expanduser().is_dir():
        return Path(source).expanduser()
    return BUNDLED_MODELS.get(str(source or "english"))


def _check_head(folder: Path, name: str | Path, labels: int) -> None:
    try:
        with safe_open(folder / WEIGHTS_FILE, "numpy") as weights:
            names = weights.keys()
            rows = weights.get_slice("classifier.weight").get_shape()[0] if "classifier.weight" in names else None
    except SafetensorError as error:
        raise CheckpointError(f"{WEIGHTS_FILE} in {name} is truncated or damaged ({error}). Copy it again.") from error
    if rows is None:
        raise CheckpointError(f"{name} is an encoder without a classifier, so it cannot score texts.")
    if rows != labels:
        raise CheckpointError(f"The weights in {name} do not match its config: {rows} outputs, and {labels} labels.")


def _read_json(path: Path, checkpoint: str | Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError as error:
        raise CheckpointError(f"{checkpoint} is not a checkpoint: it has no {path.name}.") from error
    except (ValueError, TypeError) as error:
        raise CheckpointError(f"{path.name} in {checkpoint} is truncated or damaged ({error}).") from error


def _download(repo_id: str | Path, revision: str | None, *files: str) -> Path:
    if isinstance(repo_id, Path) or repo_id.startswith((".", "/", "~")) or repo_id.count("/") != 1:
        raise CheckpointError(
            f"{repo_id} is neither a folder nor a Hub id such as user/model. "
            f"The bundled models are {' and '.join(BUNDLED_MODELS)}."
        )
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repo_id, revision=revision, allow_patterns=list(files)))
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise CheckpointError(f"{repo_id} is not a folder, and the Hub did not give it: {cause}") from error
