"""The native batch route, health, and the page."""

import asyncio
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ConfigDict

from hf_offensive.inference.prediction import Prediction
from hf_offensive.serving.batching import Batcher
from hf_offensive.serving.replies import RefusalError, json_reply

PATH = "/v1/predict"
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src 'self'; img-src data:"


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"texts": ["you are an idiot"]}]})

    texts: list[str | None]
    explain: bool = False
    tree: bool = False


class PredictReply(BaseModel):
    """Each prediction also has its top `label`. Span offsets count code points."""

    predictions: list[Prediction]
    trees: list[list[tuple[str, int]]] | None = None


def error_body(refusal: RefusalError) -> dict[str, Any]:
    return {"detail": refusal.message}


def routes(batcher: Batcher) -> APIRouter:
    router = APIRouter(tags=["Native"])
    detector = batcher.detector
    page = (Path(__file__).parent / "assets/page.html").read_text("utf-8")

    @router.post(PATH, responses={200: {"model": PredictReply}})
    async def predict(body: PredictRequest) -> Response:
        """Judge texts. `explain` adds spans, and `tree` the tokens of each first window with their heads."""
        batcher.check_count(body.texts)
        texts = [text or "" for text in body.texts]
        predictions = await batcher.predict(texts, explain=body.explain)
        reply: dict[str, Any] = {"predictions": [prediction.to_dict() for prediction in predictions]}
        if body.tree:
            reply["trees"] = await asyncio.to_thread(lambda: list(map(detector.tree, texts)))
        return json_reply(reply)

    @router.get("/health")
    async def health() -> Response:
        return json_reply({"status": "ok", "labels": detector.labels})

    @router.get("/", include_in_schema=False)
    async def try_it() -> Response:
        return HTMLResponse(page, headers={"Content-Security-Policy": _POLICY})

    return router
