from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.export import License
from hf_offensive.cli.options import Model
from hf_offensive.cli.terminal import print_table


def publish(
    repo_id: Annotated[str, Argument(help="Such as user/model. A bare name goes under your account.")],
    model: Model = None,
    public: Annotated[bool, Option("--public", help="Create it as public. An existing one stays as it is.")] = False,
    space: Annotated[bool, Option("--space", help="Also push a Gradio Space of the same name.")] = False,
    license: License = None,
    dry_run: Annotated[bool, Option("--dry-run", help="List what would change, and push nothing.")] = False,
) -> None:
    """Push a model to the Hugging Face Hub, privately unless told otherwise.

    Example: hf-offensive publish user/model --model my-model --dry-run
    """
    from hf_offensive.hub import publish as hub

    if not dry_run:
        print("Pushed to", *hub.publish(model, repo_id, private=not public, space=space, license=license))
        return
    for plan in hub.plan_publication(model, repo_id, space=space, license=license):
        pushed = (
            [name, "replace" if name in plan.existing else "add", f"{size:,}"] for name, size in plan.sizes.items()
        )
        removed = ([name, "remove", "-"] for name in plan.removed)
        print_table([f"File in the {plan.kind} {plan.repo_id}", "Change", "Bytes"], [*pushed, *removed])
        if plan.unseen:
            print(f"Its present files, and so any that would be removed, are unknown: {plan.unseen}")
    print(f"Nothing was pushed. A new repository would be {'public' if public else 'private'}.")
