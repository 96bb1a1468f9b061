"""Starting the server's processes."""

import ipaddress
import json
import os
import socket
import sys
from dataclasses import asdict
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI

from hf_offensive.errors import InputError
from hf_offensive.inference.checkpoint import BUNDLED_MODELS
from hf_offensive.inference.detector import Detector
from hf_offensive.serving.app import create_app, threads_per_worker
from hf_offensive.serving.policies import Policies
from hf_offensive.serving.service import quieten_collector
from hf_offensive.serving.settings import ServerSettings

_SETTINGS_VARIABLE = "HF_OFFENSIVE_SERVER_SETTINGS"
# Longer than the minute for which proxies keep an idle connection, so that they are the ones to close it.
_KEEP_ALIVE_SECONDS = 75
_CONNECTIONS_WAITING = 4096


def _load(settings: ServerSettings) -> tuple[Detector, Policies]:
    policies = Policies.read(settings.policy, settings.policies)
    detector = Detector.load(settings.models, device=settings.device, threads=threads_per_worker(settings))
    for policy in policies.named.values():
        detector.rule(policy=policy)
    return detector, policies


def _app(settings: ServerSettings, detector: Detector, policies: Policies) -> FastAPI:
    app = create_app(detector, settings, policies)
    quieten_collector()
    return app


def worker_app() -> FastAPI:
    """Build the app in a worker process, which gets its settings through the environment."""
    settings = ServerSettings(**json.loads(os.environ[_SETTINGS_VARIABLE]))
    return _app(settings, *_load(settings))


def _is_loopback(host: str) -> bool:
    try:
        return bool(host) and all(
            ipaddress.ip_address(info[4][0]).is_loopback for info in socket.getaddrinfo(host, None)
        )
    except (socket.gaierror, UnicodeError) as error:
        raise InputError(f'"{host}" is not an address to listen on: {error}') from error


def _announcement(detector: Detector, policies: Policies) -> str:
    if detector.languages is None:
        lines = ["Languages judged: any. A model states no language, so every text is judged."]
    else:
        lines = [f"Languages judged: {', '.join(detector.languages)}. A text in any other is held for review."]
        if len(detector.checkpoints) == 1 and detector.checkpoint.name not in BUNDLED_MODELS:
            lines.append("Add --model multilingual to judge the other languages too.")
    if len(policies.named) > 1:
        first, *others = policies.named
        lines.append(f"Policies: {first} (the default), {', '.join(others)}.")
    return "\n".join(lines)


def serve_app(app: FastAPI | str, settings: ServerSettings, *, host: str, port: int) -> None:
    """Serve until SIGTERM or Ctrl+C, then give the accepted requests a while to finish."""
    uvicorn.run(
        app,
        factory=isinstance(app, str),
        host=host,
        port=port,
        workers=settings.workers,
        ws="none",
        # Perspective's clients put their key in the address.
        access_log=False,
        proxy_headers=False,
        backlog=_CONNECTIONS_WAITING,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )


def launch(settings: ServerSettings, *, host: str, port: int, no_auth: bool) -> None:
    if not (settings.api_key or no_auth or _is_loopback(host)):
        raise InputError(
            f'Other machines can reach "{host}", so it needs an API key. Set HF_OFFENSIVE_API_KEY, '
            "or pass --no-auth to go without."
        )
    # A bad model or policy should fail here, once, not in workers that get restarted.
    loaded = _load(settings)
    print(_announcement(*loaded), file=sys.stderr, flush=True)
    if settings.workers == 1:
        return serve_app(_app(settings, *loaded), settings, host=host, port=port)
    del loaded
    with TemporaryDirectory() as shared:
        os.environ.update({_SETTINGS_VARIABLE: json.dumps(asdict(settings)), "PROMETHEUS_MULTIPROC_DIR": shared})
        serve_app(f"{__name__}:worker_app", settings, host=host, port=port)
