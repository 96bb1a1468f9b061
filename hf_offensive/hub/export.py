"""A complete Hub repository. Export, publish and training all come through here."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import SpaceCardData

from hf_offensive import models
from hf_offensive.errors import InputError
from hf_offensive.hub import handler
from hf_offensive.hub.cards import render_card
from hf_offensive.hub.onnx_export import add_graph
from hf_offensive.hub.record import Record
from hf_offensive.inference.checkpoint import DATA_FILES, ONNX_FILE, PRETRAINED, RECORD_FILE, Checkpoint
from hf_offensive.inference.detector import Detector
from hf_offensive.models.language import LANGUAGES_FILE
from hf_offensive.models.parsing import load_spacy

_CODE = [*sorted(Path(models.__file__).parent.glob("[!_]*.py")), Path(handler.__file__)]
ALLOWED_FILES = (
    *DATA_FILES,
    ONNX_FILE,
    RECORD_FILE,
    LANGUAGES_FILE,
    "README.md",
    "requirements.txt",
    *(path.name for path in _CODE),
)
"""All that a repository may hold: no training text, predictions, pickles or optimiser state."""

SPACE_FOLDER = "space"
_REQUIREMENTS = ["transformers>=5.27,<6", "torch>=2.13"]
_GRADIO_VERSION = "6.34.0"
_SPACY_MODELS = "https://github.com/explosion/spacy-models/releases/download"


def export(
    source: str | Path | None,
    output: Path,
    *,
    changes: Mapping[str, Any] | None = None,
    name: str | None = None,
    space: bool = False,
) -> None:
    """Write the checkpoint `source` as a complete repository, with `changes` to its config.

    Args:
        name: What the card calls the model: its Hub id, or by default the folder's name.
        space: Also write a Gradio Space into the repository's `space` folder.
    """
    checkpoint = Checkpoint.open(source)
    with new_folder(output) as folder:
        for file in (*DATA_FILES, ONNX_FILE):
            if (checkpoint.folder / file).exists():
                shutil.copyfile(checkpoint.folder / file, folder / file)
        record = Record.read(checkpoint.folder)
        if changes:
            update_config(folder, changes)
            record.notes.append("The thresholds were refitted after the results above were measured.")
        record.write(folder)
        complete_repository(folder, name=name or output.resolve().name)
        if space:
            _write_space(folder, name)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder that takes the place of `path` only once it is whole."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path} already exists and is not empty. Choose another folder.")
    path.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path, prefix=".partial-") as scratch:
        yield Path(scratch)
        # The config comes last, because without it nothing takes the folder for a checkpoint.
        for entry in sorted(Path(scratch).iterdir(), key=lambda entry: entry.name == "config.json"):
            entry.rename(path / entry.name)


def update_config(folder: Path, changes: Mapping[str, Any], name: str = "config.json") -> None:
    values = _without_paths(json.loads((folder / name).read_bytes())) | dict(changes)
    (folder / name).write_text(json.dumps(values, indent=2, ensure_ascii=False) + "\n", "utf-8")


def _without_paths(values: dict[str, Any]) -> dict[str, Any]:
    """transformers records where a model or tokenizer was loaded from."""
    return {
        key: _without_paths(value) if key == "encoder_config" else value
        for key, value in values.items()
        if not key.endswith(("name_or_path", "_file"))
    }


def complete_repository(folder: Path, *, name: str | None = None) -> None:
    """Add the code, the ONNX graph, the handler, the requirements and the card to a checkpoint's folder."""
    for file in ("config.json", "tokenizer_config.json"):
        update_config(folder, {}, file)
    checkpoint = Checkpoint.open(folder)
    for path in _CODE:
        shutil.copyfile(path, folder / path.name)
    add_graph(folder)
    if checkpoint.description.languages:
        shutil.copyfile(PRETRAINED / LANGUAGES_FILE, folder / LANGUAGES_FILE)
    (folder / "requirements.txt").write_text("\n".join(_requirements(checkpoint)) + "\n", "utf-8")
    card = render_card(Detector(checkpoint), Record.read(folder), name or folder.resolve().name)
    (folder / "README.md").write_text(card, "utf-8")


def _requirements(checkpoint: Checkpoint) -> list[str]:
    if checkpoint.description.parser != "spacy":
        return _REQUIREMENTS
    meta = load_spacy(checkpoint.read_json("tokenizer_config.json")["spacy_model"]).meta
    release = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    return [*_REQUIREMENTS, f"spacy{meta['spacy_version']}", f"{_SPACY_MODELS}/{release}/{release}-py3-none-any.whl"]


def _write_space(repository: Path, repo_id: str | None) -> None:
    """The Space carries its own copy of the model, so it runs offline, and a private one needs no token."""
    space = repository / SPACE_FOLDER
    (space / "model").mkdir(parents=True)
    for file in ALLOWED_FILES:
        if file != ONNX_FILE and (repository / file).exists():
            shutil.copyfile(repository / file, space / "model" / file)
    shutil.copyfile(Path(__file__).parent / "assets/space_app.py", space / "app.py")
    shutil.copyfile(repository / "requirements.txt", space / "requirements.txt")
    metadata = SpaceCardData(
        title="Offensive-language detection",
        sdk="gradio",
        sdk_version=_GRADIO_VERSION,
        python_version="3.11",
        app_file="app.py",
        models=[repo_id] if repo_id else [],
    )
    (space / "README.md").write_text(
        f"---\n{metadata.to_yaml()}\n---\n\nRun it locally with `python app.py`.\n", "utf-8"
    )
