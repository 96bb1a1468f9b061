"""Check exported repositories on the oldest transformers that they ask for, and on the last of version 4.

It installs those from the package index into a temporary folder. torch is that of --python.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hf_offensive import Detector
from hf_offensive.hub.export import export
from hf_offensive.hub.remote_code import OLDEST_TRANSFORMERS

_TOO_OLD = "4.57"
_MODELS = ["english", "multilingual"]
_TEXTS = ["You are a complete idiot.", "Thanks @bob 😀", "The ferry leaves at seven. " * 60 + "You moron."]
_TOLERANCE = 1e-3
_PROGRAM = """
import json, os, sys, torch
# The newest transformers brings this package, and older ones would find it here and fail on it.
if not os.path.isdir(os.path.join(os.environ["PYTHONPATH"], "kernels")):
    sys.modules["kernels"] = None
from handler import EndpointHandler
print(json.dumps([torch.__version__, EndpointHandler(".")({"inputs": sys.argv[1:]})]))
"""


def _run(python: str, repository: Path, version: str) -> subprocess.CompletedProcess[str]:
    libraries = repository.with_name(f"transformers-{version}")
    if not libraries.exists():
        install = ["install", "--quiet", "--no-compile", "--target", str(libraries), f"transformers=={version}.0"]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    environment = os.environ | {"PYTHONPATH": str(libraries), "HF_HOME": f"{libraries}-home", "HF_HUB_OFFLINE": "1"}
    command = [python, "-c", _PROGRAM, *_TEXTS]
    return subprocess.run(command, cwd=repository, env=environment, capture_output=True, text=True, check=False)


def _check(python: str, model: str, repository: Path) -> None:
    export(model, repository)
    # On torch, as the handler is. The multilingual graph multiplies in eight bits.
    detector = Detector.load(repository, device="cpu:0")
    oldest = OLDEST_TRANSFORMERS[detector.description.model_type]
    worked, refused = (_run(python, repository, version) for version in (oldest, _TOO_OLD))
    if worked.returncode:
        sys.exit(f"{model} fails on transformers {oldest}:\n{worked.stderr}")
    if f"transformers>={oldest} is required" not in refused.stderr:
        sys.exit(f"{model} does not name the version that it needs on transformers {_TOO_OLD}:\n{refused.stderr}")
    torch_version, replies = json.loads(worked.stdout.splitlines()[-1])
    pairs = zip(replies, detector.predict(_TEXTS), strict=True)
    gap = max(abs(entry["score"] - ours.scores[entry["label"]]) for reply, ours in pairs for entry in reply)
    print(f"{model} on transformers {oldest} and torch {torch_version} is within {gap:.1e} of Detector.")
    if gap > _TOLERANCE:
        sys.exit(1)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.oldest_versions", description=__doc__)
    parser.add_argument("models", nargs="*", default=_MODELS, help="the default is both bundled models")
    parser.add_argument("--python", default=sys.executable, help="an interpreter of this version, with an older torch")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for number, model in enumerate(arguments.models):
            _check(arguments.python, model, Path(scratch, f"model{number}"))


if __name__ == "__main__":
    main()
