"""Starting the server's processes."""

import gc
import ipaddress
import json
import os
import socket
from dataclasses import asdict
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI
from joblib import cpu_count

from hf_offensive.errors import InputError
from hf_offensive.inference.detector import Detector
from hf_offensive.serving.app import create_app
from hf_offensive.serving.settings import ServerSettings

_SETTINGS_VARIABLE = "HF_OFFENSIVE_SERVER_SETTINGS"


def _app(settings: ServerSettings) -> FastAPI:
    threads = max(cpu_count() // settings.workers, 1)
    app = create_app(Detector.load(settings.model, device=settings.device, threads=threads), settings)
    # What exists now lives for good. Without this, each full collection walks it all while requests wait.
    gc.freeze()
    return app


def worker_app() -> FastAPI:
    """Build the app in a worker process, which gets its settings through the environment."""
    return _app(ServerSettings(**json.loads(os.environ[_SETTINGS_VARIABLE])))


def _is_loopback(host: str) -> bool:
    try:
        return bool(host) and all(
            ipaddress.ip_address(info[4][0]).is_loopback for info in socket.getaddrinfo(host, None)
        )
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f'"{host}" is not an address to listen on: {error}') from error


def serve_app(app: FastAPI | str, *, host: str, port: int, workers: int = 1) -> None:
    """Serve until SIGTERM or Ctrl+C, then finish the accepted requests."""
    # No access log: Perspective's clients put their key in the address.
    uvicorn.run(app, factory=isinstance(app, str), host=host, port=port, workers=workers, access_log=False, ws="none")


def launch(settings: ServerSettings, *, host: str, port: int, no_auth: bool) -> None:
    if not (settings.api_key or no_auth or _is_loopback(host)):
        raise InputError(
            f'Other machines can reach "{host}", so it needs an API key. Set HF_OFFENSIVE_API_KEY, '
            "or pass --no-auth to go without."
        )
    if settings.workers == 1:
        return serve_app(_app(settings), host=host, port=port)
    # A bad model should fail here, once, not in workers that get restarted.
    Detector.load(settings.model, device=settings.device)
    with TemporaryDirectory() as shared:
        os.environ.update({_SETTINGS_VARIABLE: json.dumps(asdict(settings)), "PROMETHEUS_MULTIPROC_DIR": shared})
        serve_app(f"{__name__}:worker_app", host=host, port=port, workers=settings.workers)
