"""Google's batches: one multipart request whose parts are whole HTTP requests."""

import re
import uuid
from collections.abc import Sequence
from email.message import Message
from email.parser import BytesHeaderParser
from http import HTTPStatus
from itertools import islice
from urllib.parse import parse_qsl, unquote, unquote_to_bytes

from hf_offensive.serving.perspective import analyze
from hf_offensive.serving.perspective.messages import error_body
from hf_offensive.serving.plans import Call, Order, Plan, Site, TooSlowToReadError, Verdict
from hf_offensive.serving.replies import RefusalError, Reply, json_reply

PATH = "/batch"
MAX_SENTENCES = 20_000

_FIRST_KEY = re.compile(rb"^POST \S*?[?&]key=([^&\s]*)|^(?i:x-goog-api-key:|authorization: *bearer) *(\S+)", re.M)
_KEY_IS_WITHIN = 4096
_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_REQUEST_LINE = re.compile(rb"POST ([^?\s]+)(?:\?(\S*))?")
_LONGEST_HEAD = 8192


def first_key(body: bytes) -> bytes:
    """Google's client puts the key in each part, and none on the batch itself."""
    found = _FIRST_KEY.search(body[:_KEY_IS_WITHIN])
    return (found[2] or unquote_to_bytes(found[1].replace(b"+", b" "))) if found else b""


def _parts(call: Call, site: Site) -> list[bytes]:
    """The email package would build every part, to any depth, before they could be counted."""
    header = Message()
    header["Content-Type"] = call.content_type
    if header.get_content_type() != "multipart/mixed" or not (boundary := header.get_boundary()):
        raise RefusalError(400, "A batch must be multipart/mixed, with a boundary.")
    content, closed, _ = (b"\n" + call.body).partition(
        (delimiter := f"\n--{boundary}".encode(errors="replace")) + b"--"
    )
    site.check_count(content.count(delimiter))
    if not closed or delimiter not in content:
        raise RefusalError(400, "The batch has no parts, or lacks its closing boundary.")
    return content.split(delimiter)[1:]


def _head_and_rest(message: bytes) -> tuple[bytes, bytes]:
    blank = _BLANK_LINE.search(message, 0, _LONGEST_HEAD)
    return (message[: blank.start()].lstrip(), message[blank.end() :]) if blank else (b"", b"")


def _refused(refusal: RefusalError) -> Reply:
    return json_reply(error_body(refusal), refusal.status)


def _read_part(request: bytes, batch: Call, site: Site) -> Plan:
    head, body = _head_and_rest(request)
    try:
        if not (line := _REQUEST_LINE.match(head)) or not unquote(line[1]).endswith(analyze.PATH):
            raise RefusalError(404, f"Each part of a batch must be a POST to {analyze.PATH}.")
        query = {**batch.query, **dict(parse_qsl((line[2] or b"").decode("latin-1"), keep_blank_values=True))}
        return analyze.read(Call(analyze.PATH, query, "application/json", body), site)
    except RefusalError as refusal:
        reply = _refused(refusal)
        return Plan([], lambda _: reply)


def _written_part(head: bytes, plan: Plan, verdicts: Sequence[Verdict]) -> bytes:
    try:
        reply = plan.write(verdicts)
    except RefusalError as refusal:
        reply = _refused(refusal)
    name = " ".join(str(BytesHeaderParser().parsebytes(head).get("Content-ID", "")).split()).strip("<>")
    lines = [
        "Content-Type: application/http",
        f"Content-ID: <response-{name}>",
        "",
        f"HTTP/1.1 {reply.status} {HTTPStatus(reply.status).phrase}",
        f"Content-Type: {reply.content_type}",
        f"Content-Length: {len(reply.body)}",
        "\r\n",
    ]
    return "\r\n".join(lines).encode() + reply.body


def read(call: Call, site: Site) -> Plan:
    """Score several comments, as `new_batch_http_request` sends them. Each part gets its own reply or error."""
    if call.hurried:
        raise TooSlowToReadError
    parts: list[tuple[bytes, Plan]] = []
    orders: list[Order] = []
    for head, request in map(_head_and_rest, _parts(call, site)):
        parts.append((head, _read_part(request, call, site)))
        orders += parts[-1][1].orders
        if len(orders) - len(parts) > MAX_SENTENCES:
            raise RefusalError(413, f"A batch may ask for the span scores of {MAX_SENTENCES:,} sentences.")

    def write(verdicts: Sequence[Verdict]) -> Reply:
        boundary, rest = f"batch_{uuid.uuid4().hex}", iter(verdicts)
        written = (_written_part(head, plan, list(islice(rest, len(plan.orders)))) for head, plan in parts)
        body = b"".join(b"--%b\r\n%b\r\n" % (boundary.encode(), part) for part in written)
        return Reply(body + f"--{boundary}--\r\n".encode(), content_type=f"multipart/mixed; boundary={boundary}")

    return Plan(orders, write)
