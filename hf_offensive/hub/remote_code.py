"""The code that a repository carries, and the libraries that it needs."""

import ast
from pathlib import Path

from transformers.dynamic_module_utils import get_relative_import_files

from hf_offensive import models
from hf_offensive.hub import handler
from hf_offensive.inference.checkpoint import Checkpoint
from hf_offensive.models.parsing import load_spacy

CODE_FILES = [*sorted(Path(models.__file__).parent.glob("[!_]*.py")), Path(handler.__file__)]

# These are far below the package's own, because a newer torch breaks the image that Inference Endpoints run.
OLDEST_TORCH = "2.6"
OLDEST_TRANSFORMERS = {"sylstm": "5.4", "vgcn_bert": "5.20"}
_SPACY_MODELS = "https://github.com/explosion/spacy-models/releases/download"
_VERSION_CHECK = """
from typing import TYPE_CHECKING

from transformers.utils.versions import require_version

require_version("transformers>={oldest}", 'Run: pip install --upgrade "transformers>={oldest}"')

if TYPE_CHECKING:
    # An older transformers copies only the files named here, and would miss one before it reached the check above.
{imports}"""


def copy_code(folder: Path, model_type: str) -> None:
    """Copy the code. Each file that transformers starts from first checks that transformers is new enough."""
    entries = {"language", *(f"{part}_{model_type}" for part in ("configuration", "modeling", "tokenization"))}
    for path in CODE_FILES:
        source = path.read_text("utf-8")
        if path.stem in entries:
            needed = sorted({Path(file).stem for file in get_relative_import_files(path)})
            imports = "".join(f"    from .{name} import *\n" for name in needed)
            lines, after_docstring = source.splitlines(keepends=True), ast.parse(source).body[0].end_lineno or 0
            lines.insert(
                after_docstring, _VERSION_CHECK.format(oldest=OLDEST_TRANSFORMERS[model_type], imports=imports)
            )
            source = "".join(lines)
        (folder / path.name).write_text(source, "utf-8")


def model_requirements(model_type: str) -> list[str]:
    return [f"transformers>={OLDEST_TRANSFORMERS[model_type]},<6", f"torch>={OLDEST_TORCH}"]


def parser_requirements(checkpoint: Checkpoint) -> list[str]:
    if checkpoint.description.parser != "spacy":
        return []
    meta = load_spacy(checkpoint.read_json("tokenizer_config.json")["spacy_model"]).meta
    release = f"{meta['lang']}_{meta['name']}-{meta['version']}"
    return [f"spacy{meta['spacy_version']}", f"{_SPACY_MODELS}/{release}/{release}-py3-none-any.whl"]


def write_requirements(folder: Path, requirements: list[str]) -> None:
    (folder / "requirements.txt").write_text("\n".join(requirements) + "\n", "utf-8")
