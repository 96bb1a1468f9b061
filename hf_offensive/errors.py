"""Errors that the user can put right."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A file, option or checkpoint cannot be used. The message names the cause and the way out."""


class CheckpointError(InputError):
    """A checkpoint is missing, damaged, foreign or too new."""


class ForeignCheckpointError(CheckpointError):
    """A checkpoint holds another kind of model."""


class PolicyError(InputError):
    """A policy has a mistake, or asks for a label that the model lacks."""


class MissingExtraError(ModuleNotFoundError):
    """A package is needed that only one of the extras installs."""


USER_ERRORS = (InputError, OSError, ModuleNotFoundError)
"""What a command reports in one message, with no traceback."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Name the extra that provides whatever the block, or the decorated function, fails to import."""
    try:
        yield
    except MissingExtraError:
        raise
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed. It comes with the "{extra}" extra: '
            f'in a checkout of hf_offensive, run pip install ".[{extra}]"',
            name=error.name,
        ) from error


def import_extra(module: str, *, extra: str) -> ModuleType:
    with needs_extra(extra):
        return import_module(module)
