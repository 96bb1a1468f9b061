"""Pushing a repository to the Hub."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from huggingface_hub import HfApi
from huggingface_hub.utils import HFValidationError, validate_repo_id

from hf_offensive.errors import InputError
from hf_offensive.hub.export import ALLOWED_FILES, SPACE_FOLDER, export


@contextmanager
def _staged(source: str | Path | None, repo_id: str, space: bool) -> Iterator[Path]:
    """Export afresh, so that nothing else in the source's folder can be pushed."""
    try:
        validate_repo_id(repo_id)
    except HFValidationError as error:
        raise InputError(f"{error} A repository's id looks like user/model.") from error
    with TemporaryDirectory() as scratch:
        export(source, Path(scratch), name=repo_id, space=space)
        yield Path(scratch)


def files_to_publish(source: str | Path | None, repo_id: str, *, space: bool = False) -> dict[str, int]:
    """Return the size of each file that `publish` would push, and push nothing."""
    with _staged(source, repo_id, space) as folder:
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        return {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}


def publish(
    source: str | Path | None,
    repo_id: str,
    *,
    private: bool = True,
    space: bool = False,
    token: str | None = None,
    revision: str | None = None,
) -> list[str]:
    """Push a checkpoint as one commit and, with `space`, a Space of the same name. Return their addresses."""
    api = HfApi(token=token)
    with _staged(source, repo_id, space) as folder:
        uploads = [("model", folder, list(ALLOWED_FILES)), ("space", folder / SPACE_FOLDER, None)][: 1 + space]
        addresses = []
        for kind, path, allowed in uploads:
            try:
                sdk = "gradio" if kind == "space" else None
                address = api.create_repo(repo_id, private=private, repo_type=kind, space_sdk=sdk, exist_ok=True)
                if revision:
                    api.create_branch(address.repo_id, branch=revision, repo_type=kind, exist_ok=True)
                api.upload_folder(
                    repo_id=address.repo_id, repo_type=kind, folder_path=path, allow_patterns=allowed, revision=revision
                )
            except Exception as error:  # The Hub's errors and its HTTP client's share no class.
                raise InputError(
                    f"The upload of the {kind} {repo_id} failed, and nothing was committed to it. If you are not "
                    f"logged in, run hf auth login. Then run publish again. The cause: {error}"
                ) from error
            addresses.append(str(address))
        return addresses
