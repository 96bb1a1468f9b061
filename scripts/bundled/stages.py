"""A build's stages. Each product is named by a hash of all that went into it, and appears only once it is whole."""

import ast
import hashlib
import inspect
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from scripts.doc_sections import ROOT


@dataclass(frozen=True, eq=False)
class Stage:
    """`make` is called with `inputs` by name, an empty folder `output` and, if it takes one, a lasting `scratch`.

    An input that is a stage is passed as its product's folder.
    """

    name: str
    make: Callable[..., None]
    inputs: Mapping[str, Any] = field(default_factory=dict)
    files: tuple[Path, ...] = ()
    """The files and folders that it reads, apart from its code and its inputs."""


class Build:
    def __init__(self, work: Path, reused: Mapping[str, Path] | None = None) -> None:
        """`reused` names products to take as they are, whatever they were made from."""
        self._work, self._reused = work, reused or {}

    def folder(self, stage: Stage) -> Path:
        return self._reused.get(stage.name) or self._work / f"{stage.name}-{self._key(stage)[:12]}"

    def product(self, stage: Stage) -> Path:
        """Return a stage's folder, making it and whatever it needs if they are not there."""
        folder = self.folder(stage)
        if folder.exists():
            return folder
        inputs = {name: self.product(one) if isinstance(one, Stage) else one for name, one in stage.inputs.items()}
        unfinished, scratch = folder.with_suffix(".partial"), folder.with_suffix(".scratch")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        print(f"Stage: {stage.name}", flush=True)
        resumable = {"scratch": scratch} if "scratch" in inspect.signature(stage.make).parameters else {}
        stage.make(**inputs, **resumable, output=unfinished)
        unfinished.rename(folder)
        shutil.rmtree(scratch, ignore_errors=True)
        return folder

    def _key(self, stage: Stage) -> str:
        if stage.name in self._reused:
            return _contents([self._reused[stage.name]])
        inputs = {name: self._key(one) if isinstance(one, Stage) else repr(one) for name, one in stage.inputs.items()}
        code = sorted(_code(Path(inspect.getfile(stage.make)), set()))
        return hashlib.sha256(repr([stage.name, inputs, _contents([*code, *stage.files])]).encode()).hexdigest()


def _contents(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if file.is_file():
                digest.update(
                    file.relative_to(path.parent).as_posix().encode() + _digest(file, file.stat().st_mtime_ns)
                )
    return digest.hexdigest()


@cache
def _digest(file: Path, _changed: int) -> bytes:
    with open(file, "rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()


def _code(module: Path, found: set[Path]) -> set[Path]:
    """Add a module's file to `found`, and those of all the project's modules that it imports, however indirectly."""
    found.add(module)
    for imported in _imports(module):
        if imported not in found:
            _code(imported, found)
    return found


@cache
def _imports(module: Path) -> list[Path]:
    def candidates(node: ast.ImportFrom) -> Iterator[Path]:
        base = (module.parent if node.level else ROOT).joinpath(*(node.module or "").split("."))
        yield from (base.with_suffix(".py"), base / "__init__.py", *(base / f"{one.name}.py" for one in node.names))

    nodes = (node for node in ast.walk(ast.parse(module.read_bytes())) if isinstance(node, ast.ImportFrom))
    return [path for node in nodes for path in candidates(node) if path.is_file()]
