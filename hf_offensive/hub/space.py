"""A Gradio Space. It carries the model and this package's `Detector`, so it runs offline and needs no token."""

import shutil
from pathlib import Path

from huggingface_hub import SpaceCardData

import hf_offensive
from hf_offensive.hub.card_edits import CARD_FILE, Card
from hf_offensive.hub.remote_code import model_requirements, parser_requirements, write_requirements
from hf_offensive.inference.checkpoint import DATA_FILES, ONNX_FILE, Checkpoint
from hf_offensive.models.language import LANGUAGES_FILE

SPACE_FOLDER = "space"
MODEL_FOLDER = "model"
PACKAGE_FOLDER = hf_offensive.__name__
DETECTOR_REQUIREMENTS = (
    "joblib>=1.4,<2",
    "numpy>=1.26,<3",
    "onnxruntime>=1.23,<2",
    "regex>=2024.4",
    "safetensors>=0.4.3,<1",
    "tokenizers>=0.21,<1",
)

_PACKAGE = Path(hf_offensive.__file__).parent
_CARRIED = ("*.py", "inference/**/*.py", "inference/assets/**/*.*", "models/*.py", f"pretrained/{LANGUAGES_FILE}")
_GRADIO_VERSION = "6.34.0"


def write_space(repository: Path, repo_id: str | None) -> None:
    space = repository / SPACE_FOLDER
    copies = {space / "app.py": Path(__file__).parent / "assets/space_app.py"}
    copies |= {space / MODEL_FOLDER / name: repository / name for name in (*DATA_FILES, ONNX_FILE)}
    for pattern in _CARRIED:
        copies |= {space / PACKAGE_FOLDER / path.relative_to(_PACKAGE): path for path in _PACKAGE.glob(pattern)}
    for copy, original in copies.items():
        if original.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, copy)
    write_requirements(space, _requirements(Checkpoint.open(repository)))
    metadata = SpaceCardData(
        title="Offensive-language detection",
        sdk="gradio",
        sdk_version=_GRADIO_VERSION,
        python_version="3.11",
        app_file="app.py",
        models=[repo_id] if repo_id else None,
    )
    text = f"To run it locally: `pip install gradio=={_GRADIO_VERSION} -r requirements.txt`, then `python app.py`."
    Card.new(metadata.to_dict(), text).write(space / CARD_FILE)


def _requirements(checkpoint: Checkpoint) -> list[str]:
    # Without a graph it runs on torch, where Detector imports both models' code. VGCN-BERT's needs the most.
    torch = [] if (checkpoint.folder / ONNX_FILE).exists() else model_requirements("vgcn_bert")
    return [*DETECTOR_REQUIREMENTS, *torch, *parser_requirements(checkpoint)]
