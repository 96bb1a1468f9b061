"""The judging routes, as OpenAPI describes them."""

import inspect
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from hf_offensive.serving.perspective import analyze
from hf_offensive.serving.protocols import PROTOCOLS, Protocol

_SCHEMAS = "#/components/schemas/"
_PARAMETERS = {"policy": "The name of one of the server's policies.", "fields": "The parts of the reply to keep."}


def _content(shape: type[BaseModel] | None) -> dict[str, Any]:
    if shape is None:
        return {"multipart/mixed": {"schema": {"type": "string", "description": "Parts of type application/http."}}}
    return {"application/json": {"schema": {"$ref": _SCHEMAS + shape.__name__}}}


def _operation(path: str, protocol: Protocol) -> dict[str, Any]:
    summary, _, more = (inspect.getdoc(protocol.read) or "").partition(".")
    error = _content(protocol.error_shape)
    return {
        "tags": [protocol.name],
        "summary": summary,
        "description": more.strip(),
        "security": [{"HTTPBearer": []}],
        "parameters": [
            {"name": name, "in": "query", "description": _PARAMETERS[name], "schema": {"type": "string"}}
            for name in (_PARAMETERS if path == analyze.PATH else ["policy"])
        ],
        "requestBody": {"required": True, "content": _content(protocol.request_shape)},
        "responses": {
            "200": {"description": "The judgement.", "content": _content(protocol.reply_shape)},
            "4XX": {"description": "A wrong key, a mistake in the request, or a limit passed.", "content": error},
            "503": {"description": "The queue is full. Try again after `Retry-After` seconds.", "content": error},
        },
    }


def with_judging_routes(document: dict[str, Any]) -> dict[str, Any]:
    """Add the routes that the gate answers to FastAPI's document of its own."""
    shapes = {shape for one in PROTOCOLS.values() for shape in (one.request_shape, one.reply_shape, one.error_shape)}
    _, schemas = models_json_schema([(one, "validation") for one in shapes if one], ref_template=_SCHEMAS + "{model}")
    paths = {path: {"post": _operation(path, protocol)} for path, protocol in PROTOCOLS.items()}
    components = document["components"] | {"schemas": document["components"]["schemas"] | schemas["$defs"]}
    return document | {"paths": paths | document["paths"], "components": components}
