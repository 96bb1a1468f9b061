"""Hugging Face's text-classification route. The protocol itself is the exported handler's code."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Response

from hf_offensive.hub.handler import ranked_labels, read_request
from hf_offensive.serving.batching import Batcher
from hf_offensive.serving.replies import RefusalError, json_reply

PATH = "/"
_EXAMPLE = {"inputs": "you are an idiot", "parameters": {"top_k": 3}}


def error_body(refusal: RefusalError) -> dict[str, Any]:
    return {"error": refusal.message}


def routes(batcher: Batcher) -> APIRouter:
    router = APIRouter(tags=["Hugging Face"])

    @router.post(PATH)
    async def classify(payload: Annotated[dict[str, Any], Body(examples=[_EXAMPLE])]) -> Response:
        """Return each text's labels, the highest first. Another language leads with `unsupported_language`."""
        try:
            texts, top_k = read_request(payload)
        except ValueError as error:
            raise RefusalError(400, str(error)) from error
        batcher.check_count(texts)
        predictions = await batcher.predict(texts)
        return json_reply(
            [
                ranked_labels(one.scores, foreign=one.status == "unsupported_language", top_k=top_k)
                for one in predictions
            ]
        )

    return router
