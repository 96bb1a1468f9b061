from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.options import Model


def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    model: Model = None,
    space: Annotated[bool, Option("--space", help="Also write a Gradio Space, into FOLDER/space.")] = False,
) -> None:
    """Write a model as a complete Hub repository, which loads with transformers alone.

    Example: hf-offensive export my-repository --space
    """
    from hf_offensive.hub import export as hub

    hub.export(model, folder, space=space)
    print(f"The repository is in {folder}.")
