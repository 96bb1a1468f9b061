"""The FastAPI application: the gate, and the routes that judge nothing."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, Literal

import fastapi_offline
from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.middleware.cors import CORSMiddleware
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse, JSONResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from joblib import cpu_count
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from hf_offensive import __version__
from hf_offensive.inference.detector import Detector
from hf_offensive.serving import native
from hf_offensive.serving.gate import Gate
from hf_offensive.serving.metrics import Metrics
from hf_offensive.serving.perspective import discovery
from hf_offensive.serving.plans import Site
from hf_offensive.serving.policies import Policies
from hf_offensive.serving.protocols import PROTOCOLS, error_reply
from hf_offensive.serving.reference import with_judging_routes
from hf_offensive.serving.replies import RefusalError
from hf_offensive.serving.service import Service
from hf_offensive.serving.settings import ServerSettings
from hf_offensive.serving.side import Side

_ASSETS = Path(__file__).parent / "assets"
_INFO, _METRICS = "/v1/info", "/metrics"
_ONLY_THIS_SERVER = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data:"}
_SWAGGER_INLINE = {"Content-Security-Policy": "default-src 'self' 'unsafe-inline'; img-src 'self' data:"}
# These replies repeat the request's headers, so a cache must not give them to anyone else.
_UNCACHED = {"Cache-Control": "no-store"}


class Health(BaseModel):
    status: Literal["ok"]
    labels: list[str]


def threads_per_worker(settings: ServerSettings) -> int:
    return max(cpu_count() // settings.workers, 1)


def _public_url(request: Request, settings: ServerSettings) -> str:
    def forwarded(name: str) -> str:
        return request.headers.get(f"x-forwarded-{name}", "").split(",")[0].strip()

    host = forwarded("host") or request.headers.get("host") or request.url.netloc
    return (settings.public_url or f"{forwarded('proto') or request.url.scheme}://{host}{forwarded('prefix')}").rstrip(
        "/"
    )


def _status_routes(site: Site, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["Native"])
    # The gate checks the key. This tells the reference where to send it.
    keyed = [Security(HTTPBearer(auto_error=False, description="The server's API key, if it has one."))]
    refused: dict[int | str, Any] = {"4XX": {"model": native.NativeError, "description": "A wrong key or parameter."}}

    @router.get(_INFO, dependencies=keyed, responses=refused)
    async def info(policy: str | None = None, language: str | None = None) -> native.Info:
        """The languages, the policies, and each label's meaning and thresholds under a policy and in a language."""
        return native.info(site, policy, language)

    @router.get("/health")
    async def health() -> Health:
        return Health(status="ok", labels=site.detector.labels)

    @router.get(_METRICS, dependencies=keyed, responses=refused, response_class=PlainTextResponse)
    def prometheus_metrics() -> Response:
        """Summed over the workers."""
        return Response(metrics.text(), media_type=CONTENT_TYPE_LATEST)

    return router


def _add_pages(app: FastAPI, settings: ServerSettings) -> None:
    """Addresses in the pages are relative, so that they work under a proxy's prefix."""
    app.mount("/assets", StaticFiles(directory=_ASSETS))
    app.mount("/swagger", StaticFiles(packages=[(fastapi_offline.__name__, "static")]))
    page = (_ASSETS / "page.html").read_text("utf-8")

    @app.get("/", include_in_schema=False)
    async def try_it() -> Response:
        return HTMLResponse(page, headers=_ONLY_THIS_SERVER)

    @app.get("/docs", include_in_schema=False)
    async def reference_page() -> Response:
        swagger = get_swagger_ui_html(
            openapi_url="openapi.json",
            title="hf-offensive API",
            swagger_js_url="swagger/swagger-ui-bundle.js",
            swagger_css_url="swagger/swagger-ui.css",
            swagger_favicon_url="data:,",
        )
        return HTMLResponse(swagger.body, headers=_SWAGGER_INLINE)

    @app.get("/openapi.json", include_in_schema=False)
    def reference(request: Request) -> Response:
        servers = {"servers": [{"url": _public_url(request, settings)}]}
        return JSONResponse(with_judging_routes(app.openapi()) | servers, headers=_UNCACHED)

    @app.get(discovery.PATH, tags=["Perspective"], response_model=dict[str, Any])
    async def discovery_document(request: Request) -> Response:
        """Describe the API to `googleapiclient.discovery.build`."""
        return JSONResponse(discovery.document(_public_url(request, settings)), headers=_UNCACHED)


async def _refuse(request: Request, error: Exception) -> Response:
    path, headers = request.scope["path"], None
    if isinstance(error, HTTPException):
        headers = error.headers
        error = RefusalError(error.status_code, error.detail)
        if error.status == 404 and path in PROTOCOLS:
            error, headers = RefusalError(405, "This route takes POST."), {"Allow": "POST"}
    reply = error_reply(path, error)
    return Response(reply.body, reply.status, headers, reply.content_type)


def create_app(detector: Detector, settings: ServerSettings | None = None, policies: Policies | None = None) -> FastAPI:
    """The side process opens the detector's checkpoints again, on the device that `settings` names."""
    settings = settings or ServerSettings()
    site = Site(detector, policies or Policies([detector.policy]), settings.max_texts)
    side = Side(site, device=settings.device, threads=threads_per_worker(settings), max_queue=settings.max_queue)
    metrics = Metrics(workers=settings.workers)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await side.start()
        yield
        await side.stop()

    app = FastAPI(title="hf-offensive", version=__version__, openapi_url=None, lifespan=lifespan)
    app.include_router(_status_routes(site, metrics))
    _add_pages(app, settings)
    for kind in (HTTPException, RefusalError):
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(
        Gate,
        settings=settings,
        service=Service(site, settings.max_queue),
        side=side,
        metrics=metrics,
        private_paths=(_INFO, _METRICS),
    )
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    return app
