"""The version of the checkpoint format, and the mark that ties weights to their vocabulary."""

import hashlib
from collections.abc import Mapping

FORMAT_VERSION = 2
"""What this release writes. It reads every earlier version too."""


def check_format_version(version: object) -> None:
    if type(version) is not int or version < 1:
        raise ValueError(f"The config's format_version is {version!r}, which no release has written.")
    if version > FORMAT_VERSION:
        raise ValueError(
            f"The checkpoint has format version {version}, and this release reads up to version {FORMAT_VERSION}. "
            "Upgrade hf_offensive."
        )


def vocabulary_hash(vocabulary: Mapping[str, int]) -> str:
    """Return the SHA-256 of a tokenizer's entries, in the order of their ids."""
    return hashlib.sha256("\n".join(sorted(vocabulary, key=vocabulary.__getitem__)).encode()).hexdigest()
