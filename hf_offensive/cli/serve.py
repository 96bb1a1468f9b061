from typing import Annotated

from typer import Option

from hf_offensive.cli.options import Device, Model
from hf_offensive.errors import import_extra
from hf_offensive.serving.settings import ServerSettings


def serve(
    host: Annotated[str, Option(help="Any address but loopback needs an API key, or --no-auth.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535)] = 8000,
    model: Model = None,
    api_key: Annotated[
        str | None, Option(envvar="HF_OFFENSIVE_API_KEY", help="Prefer the variable to the flag.")
    ] = None,
    no_auth: Annotated[bool, Option("--no-auth", help="Serve other machines without a key.")] = False,
    workers: Annotated[int, Option(min=1, help="Processes, which share the cores.")] = 1,
    max_body_bytes: Annotated[int, Option(min=1)] = ServerSettings.max_body_bytes,
    max_texts: Annotated[int, Option(min=1, help="In one request.")] = ServerSettings.max_texts,
    max_queue: Annotated[int, Option(min=1, help="Requests waiting in each worker.")] = ServerSettings.max_queue,
    device: Device = "cpu",
) -> None:
    """Serve the Perspective, OpenAI and Hugging Face APIs, and a page to try the model.

    Example: hf-offensive serve --port 8000
    """
    settings = ServerSettings(model, device, api_key or None, workers, max_body_bytes, max_texts, max_queue)
    import_extra("hf_offensive.serving.launch", extra="serve").launch(settings, host=host, port=port, no_auth=no_auth)
