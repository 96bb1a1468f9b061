"""The FastAPI application."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest, multiprocess
from starlette.exceptions import HTTPException

from hf_offensive import __version__
from hf_offensive.inference.detector import Detector
from hf_offensive.serving import hugging_face, native, openai, perspective
from hf_offensive.serving.batching import Batcher
from hf_offensive.serving.gate import Gate
from hf_offensive.serving.replies import RefusalError, json_reply
from hf_offensive.serving.settings import ServerSettings

_PROTOCOLS = {protocol.PATH: protocol for protocol in (native, perspective, openai, hugging_face)}


def _refuse(path: str, refusal: RefusalError) -> Response:
    protocol = _PROTOCOLS.get(path, perspective if path.startswith("/v1alpha1/") else native)
    return json_reply(protocol.error_body(refusal), refusal.status)


def create_app(detector: Detector, settings: ServerSettings | None = None) -> FastAPI:
    settings = settings or ServerSettings()
    refused = {"description": "A refusal, in the protocol's own error shape."}
    app = FastAPI(title="hf-offensive", version=__version__, redoc_url=None, responses={"4XX": refused, "503": refused})
    batcher = Batcher(detector, settings)
    for protocol in _PROTOCOLS.values():
        app.include_router(protocol.routes(batcher))
    registry = CollectorRegistry()
    app.add_middleware(
        Gate,
        settings=settings,
        refuse=_refuse,
        check_room=batcher.check_room,
        measured_paths=_PROTOCOLS,
        registry=registry,
    )
    if settings.workers > 1:
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)

    @app.get("/metrics", tags=["Native"], response_class=Response)
    async def metrics() -> Response:
        """Prometheus metrics, summed over the workers."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors()[:3])
        return _refuse(request.scope["path"], RefusalError(400, "; ".join(problems)))

    @app.exception_handler(HTTPException)
    async def failed(request: Request, error: HTTPException) -> Response:
        reply = _refuse(request.scope["path"], RefusalError(error.status_code, error.detail))
        reply.headers.update(error.headers or {})
        return reply

    return app
