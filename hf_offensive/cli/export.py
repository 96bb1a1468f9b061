from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hf_offensive.cli.options import Model

License = Annotated[str | None, Option(metavar="NAME", help="The card's licence, such as apache-2.0 or cc-by-4.0.")]


def export(
    folder: Annotated[Path, Argument(help="A new or empty folder.")],
    model: Model = None,
    space: Annotated[bool, Option("--space", help="Also write a Gradio Space, into FOLDER/space.")] = False,
    license: License = None,
) -> None:
    """Write a model as a complete Hub repository, which loads with transformers alone.

    Example: hf-offensive export my-repository --space
    """
    from hf_offensive.hub import export as hub

    hub.export(model, folder, space=space, license=license)
    print(f"The repository is in {folder}.")
