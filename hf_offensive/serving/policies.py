"""The policies that a server offers. All are read at its start, so a request only ever picks among them."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from hf_offensive.errors import PolicyError
from hf_offensive.inference.policy import Policy
from hf_offensive.serving.replies import RefusalError

DEFAULT = "default"


class Policies:
    """The first is the default. It answers to its own name, and to "default"."""

    def __init__(self, policies: Iterable[Policy]) -> None:
        self.named = {policy.name: policy for policy in policies}
        self.default = next(iter(self.named.values()))

    @classmethod
    def read(cls, default: str | None, folder: str | None) -> "Policies":
        paths = _files_in(Path(folder).expanduser()) if folder else {}
        if default:
            path = Path(default).expanduser()
            first = Policy.from_file(path)
            for name in (path.stem, DEFAULT):
                if name in paths and not paths.pop(name).samefile(path):
                    raise PolicyError(f'Both --policy and a file in {folder} would be named "{name}". Rename one.')
        else:
            first = Policy.of(paths.pop(DEFAULT, None))
        return cls([first, *map(Policy.from_file, paths.values())])

    def pick(self, name: str | None) -> Policy:
        if name is None or name == DEFAULT:
            return self.default
        if name not in self.named:
            raise RefusalError(400, f"No policy is named {name!r:.80}. The policies are: {', '.join(self.named)}.")
        return self.named[name]

    def to_dicts(self) -> list[dict[str, Any]]:
        return [{entry.name: getattr(one, entry.name) for entry in fields(one)} for one in self.named.values()]


def _files_in(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise PolicyError(f"--policies takes a folder of .toml files, and {folder} is not a folder.")
    # Editors and archivers leave hidden copies beside a file.
    paths = [path for path in sorted(folder.iterdir()) if path.suffix.lower() == ".toml" and path.name[0] != "."]
    if not paths:
        raise PolicyError(f"{folder} has no .toml file.")
    return {path.stem: path for path in paths}
