"""Pushing a repository to the Hub, without losing what is there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi
from huggingface_hub.errors import HFValidationError, LocalTokenNotFoundError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from hf_offensive.errors import InputError
from hf_offensive.hub.card_edits import CARD_FILE, Card
from hf_offensive.hub.export import ALLOWED_FILES, export, unwinding_on_sigterm
from hf_offensive.hub.space import MODEL_FOLDER, PACKAGE_FOLDER, SPACE_FOLDER

# What transformers or Detector would read as part of the model, beside our files or in their place.
_MODEL_FILE = "|".join(
    [
        r"(special_tokens_map|added_tokens|vocab|adapter_config|language_normalizer)\.json",
        r"(vocab|merges)\.txt",
        r"(spiece|spm|tokenizer|sentencepiece(\.bpe)?)\.model",
        r"(pytorch_|tf_|flax_|adapter_)?model(-\d+-of-\d+)?\.(bin|safetensors|h5|msgpack)(\.index\.json)?",
        r"model\.onnx[._]data",
        *map(re.escape, ALLOWED_FILES),
    ]
)
_REPLACEABLE = {"model": _MODEL_FILE, "space": rf"{MODEL_FOLDER}/({_MODEL_FILE})|{PACKAGE_FOLDER}/.*"}
_ADVICE = {
    401: "Log in with hf auth login, then publish again.",
    402: "The Hub asks for a paid plan, which a Gradio Space needs.",
    403: "Check that your token may write to it, then publish again.",
}


@dataclass
class Plan:
    """One commit to a model or a Space.

    Attributes:
        sizes: Each file to push, with its size in bytes.
        existing: The files that the repository now has, at `parent_commit`.
        unseen: Why a dry run could not list them.
    """

    kind: str
    repo_id: str
    folder: Path
    sizes: dict[str, int] = field(default_factory=dict)
    existing: list[str] = field(default_factory=list)
    parent_commit: str | None = None
    unseen: str | None = None

    @property
    def removed(self) -> list[str]:
        """The files of an earlier model, which would be read together with ours."""
        stale = (name for name in self.existing if name not in self.sizes)
        return [name for name in stale if re.fullmatch(_REPLACEABLE[self.kind], name)]

    def compare(self, api: HfApi, revision: str | None = None) -> None:
        """Look at the repository, and bring the edits in its card into ours."""
        found = (api.space_info if self.kind == "space" else api.model_info)(self.repo_id, revision=revision)
        self.existing, self.parent_commit = [file.rfilename for file in found.siblings or ()], found.sha
        if CARD_FILE in self.existing:
            earlier = api.hf_hub_download(self.repo_id, CARD_FILE, repo_type=self.kind, revision=found.sha)
            card = Card.read(self.folder / CARD_FILE)
            card.keep_edits(Card.read(Path(str(earlier))))
            card.write(self.folder / CARD_FILE)
            self.sizes[CARD_FILE] = (self.folder / CARD_FILE).stat().st_size

    def push(self, api: HfApi, *, private: bool, revision: str | None) -> str:
        sdk = "gradio" if self.kind == "space" else None
        address = api.create_repo(self.repo_id, private=private, repo_type=self.kind, space_sdk=sdk, exist_ok=True)
        if revision:
            api.create_branch(self.repo_id, branch=revision, repo_type=self.kind, exist_ok=True)
        self.compare(api, revision)
        added = [CommitOperationAdd(name, self.folder / name) for name in self.sizes]
        api.create_commit(
            self.repo_id,
            [*added, *map(CommitOperationDelete, self.removed)],
            commit_message="Publish with hf_offensive",
            repo_type=self.kind,
            revision=revision,
            # The Hub refuses the commit if someone has changed the card since it was read.
            parent_commit=self.parent_commit,
        )
        return str(address)


def _full_id(api: HfApi, repo_id: str) -> str:
    """The card's snippets need the owner's name, which the Hub would add to a bare one."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(f"{error} A repository's id looks like user/model.") from error
    try:
        return repo_id if "/" in repo_id else f"{api.whoami()['name']}/{repo_id}"
    except Exception as error:  # The Hub's errors and its HTTP client's share no class.
        raise InputError(f"{repo_id} names no owner. Give it as user/{repo_id}, or log in. {_cause(error)}") from error


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", 0)
    advice = _ADVICE.get(401 if isinstance(error, LocalTokenNotFoundError) else status, "")
    return f"{advice} The cause: {error}".lstrip()


@contextmanager
def _staged(source: str | Path | None, repo_id: str, space: bool, license: str | None) -> Iterator[list[Plan]]:
    """Export afresh, so that nothing else in the source's folder can be pushed."""
    with unwinding_on_sigterm(), TemporaryDirectory() as scratch:
        folders = {"model": Path(scratch, "model")}
        export(source, folders["model"], name=repo_id, space=space, license=license)
        if space:
            folders["space"] = (folders["model"] / SPACE_FOLDER).rename(Path(scratch, SPACE_FOLDER))
        yield [Plan(kind, repo_id, folder, _sizes(folder)) for kind, folder in folders.items()]


def _sizes(folder: Path) -> dict[str, int]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def plan_publication(
    source: str | Path | None, repo_id: str, *, space: bool = False, license: str | None = None
) -> list[Plan]:
    """Return what `publish` would change, and push nothing."""
    api = HfApi()
    with _staged(source, _full_id(api, repo_id), space, license) as plans:
        for plan in plans:
            try:
                plan.compare(api)
            except RepositoryNotFoundError:
                plan.unseen = "it is new, or private to an account that is not logged in."
            except InputError:
                raise
            except Exception as error:  # The Hub's errors and its HTTP client's share no class.
                plan.unseen = f"the Hub did not answer. {_cause(error)}"
        return plans


def publish(
    source: str | Path | None,
    repo_id: str,
    *,
    private: bool = True,
    space: bool = False,
    license: str | None = None,
    token: str | None = None,
    revision: str | None = None,
) -> list[str]:
    """Push a checkpoint as one commit and, with `space`, a Space of the same name. Return their addresses."""
    api = HfApi(token=token)
    addresses: list[str] = []
    with _staged(source, _full_id(api, repo_id), space, license) as plans:
        for plan in plans:
            try:
                addresses.append(plan.push(api, private=private, revision=revision))
            except Exception as error:  # The Hub's errors and its HTTP client's share no class.
                done = "".join(f"The model was pushed to {address}. " for address in addresses)
                raise InputError(
                    f"{done}The upload of the {plan.kind} {plan.repo_id} failed, and nothing was committed to it. "
                    + _cause(error)
                ) from error
    return addresses
