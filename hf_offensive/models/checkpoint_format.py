"""The version of the checkpoint format."""

FORMAT_VERSION = 1


def check_format_version(version: object) -> None:
    if version != FORMAT_VERSION:
        raise ValueError(
            f"The checkpoint has format version {version!r}, and this release reads version {FORMAT_VERSION}. "
            "Upgrade hf_offensive."
        )
