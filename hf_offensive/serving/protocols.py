"""The routes that judge texts."""

import logging
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic import BaseModel

from hf_offensive.serving import hugging_face, native, openai
from hf_offensive.serving.perspective import analyze, batch, discovery, messages
from hf_offensive.serving.plans import Call, Plan, Site
from hf_offensive.serving.replies import RefusalError, Reply, json_reply

logger = logging.getLogger(__name__)


class Protocol(NamedTuple):
    """The shapes are for the API reference. A route without them takes and gives multipart messages."""

    name: str
    read: Callable[[Call, Site], Plan]
    error_body: Callable[[RefusalError], dict[str, Any]]
    error_shape: type[BaseModel]
    request_shape: type[BaseModel] | None = None
    reply_shape: type[BaseModel] | None = None


_PERSPECTIVE_ERRORS = (messages.error_body, messages.PerspectiveError)
PROTOCOLS = {
    native.PATH: Protocol(
        "Native", native.read, native.error_body, native.NativeError, native.PredictRequest, native.PredictReply
    ),
    analyze.PATH: Protocol(
        "Perspective",
        analyze.read,
        *_PERSPECTIVE_ERRORS,
        messages.AnalyzeCommentRequest,
        messages.AnalyzeCommentResponse,
    ),
    batch.PATH: Protocol("Perspective", batch.read, *_PERSPECTIVE_ERRORS),
    openai.PATH: Protocol(
        "OpenAI", openai.read, openai.error_body, openai.OpenAIError, openai.ModerationRequest, openai.ModerationReply
    ),
    hugging_face.PATH: Protocol(
        "Hugging Face",
        hugging_face.read,
        hugging_face.error_body,
        hugging_face.HuggingFaceError,
        hugging_face.ClassificationRequest,
        hugging_face.ClassificationReply,
    ),
}


def error_reply(path: str, error: Exception) -> Reply:
    """Answer in the shape of the path's protocol. Any error but a refusal is the server's own, and is logged."""
    if not isinstance(error, RefusalError):
        # Not its message, which could quote the text.
        logger.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        error = RefusalError(500, "The server failed.")
    nearest = analyze.PATH if path.startswith(("/v1alpha1/", discovery.PATH)) else native.PATH
    return json_reply(PROTOCOLS.get(path, PROTOCOLS[nearest]).error_body(error), error.status)
