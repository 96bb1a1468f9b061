"""The document from which `googleapiclient.discovery.build` makes a client."""

from typing import Any

from hf_offensive.serving.perspective import analyze, batch

PATH = "/$discovery/rest"
_PARAMETERS = {"key": "string", "fields": "string", "alt": "string", "quotaUser": "string", "policy": "string"}
_PARAMETERS |= {"prettyPrint": "boolean"}


def document(public_url: str) -> dict[str, Any]:
    method = {
        "id": "commentanalyzer.comments.analyze",
        "path": analyze.PATH.removeprefix("/"),
        "httpMethod": "POST",
        "request": {"$ref": "AnalyzeCommentRequest"},
        "response": {"$ref": "AnalyzeCommentResponse"},
    }
    return {
        "kind": "discovery#restDescription",
        "name": "commentanalyzer",
        "version": "v1alpha1",
        "rootUrl": f"{public_url}/",
        "servicePath": "",
        "batchPath": batch.PATH.removeprefix("/"),
        "parameters": {name: {"type": kind, "location": "query"} for name, kind in _PARAMETERS.items()},
        "schemas": {
            name: {"id": name, "type": "object"} for name in ("AnalyzeCommentRequest", "AnalyzeCommentResponse")
        },
        "resources": {"comments": {"methods": {"analyze": method}}},
    }
