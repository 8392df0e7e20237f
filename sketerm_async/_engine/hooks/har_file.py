"""Recorded requests as a HAR 1.2 file, with their secrets taken out."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple
from urllib.parse import parse_qsl

import msgspec

from ..._wire.codec import encode, given
from ..._wire.network.capture_store import header
from ..._wire.secrets.masking import Masker
from ..._wire.secrets.redaction import REDACTED, Redactor, rewritten
from ..._wire.urls import split_url
from ..._wire.version import __version__
from .. import cdp
from ..chromium.devtools import Json
from ..core.requests import Request

Pairs = list[tuple[str, str]]

# A password such as `admin` or `1234` is also ordinary text, which a replay needs as it was.
_ORDINARY = re.compile(r"[A-Za-z]{0,11}|.{0,5}", re.DOTALL)
_MEDIA = ("image/", "font/", "audio/", "video/", "application/wasm")


class Exchange(NamedTuple):
    request: Request
    started: float
    sent: Pairs
    received: Pairs
    posted: bytes
    body: bytes | None


@dataclass(repr=False)
class KnownSecrets:
    """What no name tells: the caller's headers, and the page's secret fields. In lower case."""

    headers: set[str] = field(default_factory=set)
    fields: set[str] = field(default_factory=set)
    values: set[str] = field(default_factory=set)


def har_file(exchanges: list[Exchange], secrets: KnownSecrets | None) -> bytes:
    """With no `secrets`, nothing is taken out."""
    exchanges = sorted(exchanges, key=lambda each: each.started)
    urls = [each.request.url for each in exchanges]
    if secrets:
        urls, exchanges = _without_secrets(exchanges, secrets)
    creator = {"name": "sketerm-async", "version": __version__}
    log = {"version": "1.2", "creator": creator, "entries": list(map(_entry, urls, exchanges))}
    return msgspec.json.format(encode({"log": log}))


def _without_secrets(
    exchanges: list[Exchange], secrets: KnownSecrets
) -> tuple[list[str], list[Exchange]]:
    """First by name, and then by value, with the tokens that the names gave away."""
    requests, responses = Redactor(secrets.fields, secrets.values), Redactor()

    def by_name(each: Exchange) -> Exchange:
        sent = [pair for pair in each.sent if pair[0].lower() not in secrets.headers]
        kind = header(each.received, "content-type")
        return each._replace(
            sent=requests.headers(sent),
            received=requests.headers(each.received),
            posted=requests.data(each.posted, header(each.sent, "content-type")),
            body=responses.data(each.body, kind) if _is_text(each) and each.body else each.body,
        )

    def by_value(each: Exchange) -> Exchange:
        kind = header(each.received, "content-type")
        return each._replace(
            sent=[(name, mask(value)) for name, value in each.sent],
            received=[(name, mask(value)) for name, value in each.received],
            posted=rewritten(each.posted, header(each.sent, "content-type"), mask),
            body=rewritten(each.body, kind, mask) if _is_text(each) and each.body else each.body,
        )

    urls = [requests.url(each.request.url) for each in exchanges]
    exchanges = list(map(by_name, exchanges))
    telling = (value for value in secrets.values if not _ORDINARY.fullmatch(value))
    mask = Masker(telling, lambda _: REDACTED, tokens=requests.tokens | responses.tokens)
    return list(map(mask, urls)), list(map(by_value, exchanges))


def _is_text(exchange: Exchange) -> bool:
    return not header(exchange.received, "content-type").lower().startswith(_MEDIA)


def _entry(url: str, exchange: Exchange) -> Json:
    request, started, sent, received, posted, body = exchange
    response = request.response or cdp.Response(0, "", {})
    elapsed = round(((request.finished or request.started) - request.started) * 1000, 3)
    version = (response.protocol or "").upper()
    unknown = {"httpVersion": version, "cookies": [], "headersSize": -1, "bodySize": -1}
    content = _content(body, header(received, "content-type") or "x-unknown")
    if body is None and not request.redirected:
        content |= {"size": request.size, "comment": "the body was not kept"}
    when = datetime.fromtimestamp(started, UTC).isoformat(timespec="microseconds")
    return {
        "startedDateTime": when.replace("+00:00", "Z"),
        "time": elapsed,
        "request": given(
            **unknown,
            method=request.request.method,
            url=url,
            headers=_listed(sent),
            queryString=_listed(parse_qsl(split_url(url).query, keep_blank_values=True)),
            postData=_content(posted, header(sent, "content-type")) if posted else None,
        ),
        "response": given(
            **unknown,
            status=response.status,
            statusText=response.status_text,
            headers=_listed(received),
            content=content,
            redirectURL=header(received, "location"),
            _failureText=request.error,
        ),
        "cache": {},
        "timings": {"send": 0, "wait": elapsed, "receive": 0},
        "_resourceType": request.type.lower(),
    }


def _listed(pairs: Pairs) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _content(data: bytes | None, kind: str) -> Json:
    if not data:
        return {"size": 0, "mimeType": kind}
    try:
        return {"size": len(data), "mimeType": kind, "text": data.decode()}
    except UnicodeDecodeError:
        return {"size": len(data), "mimeType": kind, "text": data, "encoding": "base64"}
