import re
from pathlib import Path
from typing import Annotated

from typer import Option

from hf_offensive.cli.options import Device, Models, PolicyFile
from hf_offensive.errors import InputError, import_extra
from hf_offensive.serving.settings import ServerSettings

_ORIGIN = r"https?://[^/?#*\s]+"


def _key(given: str | None) -> str | None:
    """A key that was read from a file usually ends in a newline, which no client could send."""
    if given and not (given.strip() and given.strip().isprintable()):
        raise InputError("The API key is blank, or has a line break or another control character inside it.")
    return given.strip() if given else None


def _origin(given: str) -> str:
    if not re.fullmatch(f"{_ORIGIN}/?", given.lower()):
        raise InputError(f'--cors-origin takes a scheme and a host, such as https://example.com, not "{given}".')
    return given.lower().rstrip("/")


def serve(
    host: Annotated[str, Option(help="Any address but loopback needs an API key, or --no-auth.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    model: Models = None,
    policy: PolicyFile = None,
    policies: Annotated[
        Path | None, Option(metavar="FOLDER", help="More policies. A request picks one by its file's stem.")
    ] = None,
    api_key: Annotated[
        str | None, Option(envvar="HF_OFFENSIVE_API_KEY", help="Prefer the variable to the flag.")
    ] = None,
    no_auth: Annotated[bool, Option("--no-auth", help="Serve other machines without a key.")] = False,
    cors_origin: Annotated[
        list[str] | None, Option(metavar="ORIGIN", help="A site whose pages may call the server. May be repeated.")
    ] = None,
    public_url: Annotated[str | None, Option(metavar="URL", help="The server's address behind a proxy.")] = None,
    workers: Annotated[int, Option(min=1, help="Workers, which share the cores.")] = 1,
    max_body_bytes: Annotated[int, Option(min=1)] = ServerSettings.max_body_bytes,
    max_texts: Annotated[int, Option(min=1, help="In one request.")] = ServerSettings.max_texts,
    max_queue: Annotated[int, Option(min=1, help="Short requests in each worker.")] = ServerSettings.max_queue,
    shutdown_seconds: Annotated[
        int, Option(min=1, help="How long accepted requests may take after SIGTERM.")
    ] = ServerSettings.shutdown_seconds,
    device: Device = "cpu",
) -> None:
    """Serve the Perspective, OpenAI and Hugging Face APIs, and a page to try the model.

    Example: hf-offensive serve --port 8000
    """
    if public_url and not re.fullmatch(rf"{_ORIGIN}(/[^?#\s]*)?", public_url):
        raise InputError(f'--public-url takes an address such as https://example.com/moderation, not "{public_url}".')
    settings = ServerSettings(
        models=model or (),
        device=device,
        policy=str(policy) if policy else None,
        policies=str(policies) if policies else None,
        api_key=_key(api_key),
        cors_origins=list(map(_origin, cors_origin or ())),
        public_url=public_url,
        workers=workers,
        max_body_bytes=max_body_bytes,
        max_texts=max_texts,
        max_queue=max_queue,
        shutdown_seconds=shutdown_seconds,
    )
    import_extra("hf_offensive.serving.launch", extra="serve").launch(settings, host=host, port=port, no_auth=no_auth)
