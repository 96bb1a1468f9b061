from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.options import Model
from hf_offensive.cli.terminal import print_table


def publish(
    repo_id: Annotated[str, Argument(help="Such as user/model.")],
    model: Model = None,
    public: Annotated[bool, Option("--public", help="Create it as public. An existing one stays as it is.")] = False,
    space: Annotated[bool, Option("--space", help="Also push a Gradio Space of the same name.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="List the files, and push nothing.")] = False,
) -> None:
    """Push a model to the Hugging Face Hub, privately unless told otherwise.

    Example: hf-offensive publish user/model --model my-model --dry-run
    """
    from hf_offensive.hub import publish as hub

    if dry_run:
        files = hub.files_to_publish(model, repo_id, space=space)
        print_table(["File", "Bytes"], ([name, f"{size:,}"] for name, size in files.items()))
        print(f"Nothing was pushed. If {repo_id} is new, it would be {'public' if public else 'private'}.")
    else:
        print("Pushed to", *hub.publish(model, repo_id, private=not public, space=space))
