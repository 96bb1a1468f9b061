"""Errors that the user can put right."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A file, option or checkpoint cannot be used. The message names the cause and the way out."""


class CheckpointError(InputError):
    """A checkpoint is missing, damaged, foreign or too new."""


class ForeignCheckpointError(CheckpointError):
    """A checkpoint holds another kind of model."""


USER_ERRORS = (InputError, OSError, ModuleNotFoundError)
"""What a command reports in one message, with no traceback."""


def import_extra(module: str, *, extra: str) -> ModuleType:
    """Import `module`, or name the extra that provides what it lacks."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{error.name} is not installed. It comes with the "{extra}" extra: '
            f'in a checkout of hf_offensive, run pip install ".[{extra}]"',
            name=error.name,
        ) from error
