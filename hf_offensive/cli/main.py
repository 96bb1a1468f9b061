"""The entry point."""

import logging
import sys
from typing import Annotated

import typer

from hf_offensive import __version__
from hf_offensive.cli import (
    audit,
    calibrate,
    evaluate,
    export,
    neighbours,
    pick,
    predict,
    publish,
    reproduce,
    score,
    serve,
    train,
)
from hf_offensive.errors import USER_ERRORS, needs_extra

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for light in (predict.predict, score.score, serve.serve):
    app.command()(light)
for command in (
    pick.pick,
    train.train,
    evaluate.evaluate,
    calibrate.calibrate,
    audit.audit,
    reproduce.reproduce,
    neighbours.neighbours,
    export.export,
    publish.publish,
):
    app.command()(needs_extra("train")(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Detect offensive language.

    Example: hf-offensive predict "you are an idiot"
    """


def main() -> None:
    logging.basicConfig(format="%(message)s")
    # A terminal that cannot show a character should not end the command.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app()
    except USER_ERRORS as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
