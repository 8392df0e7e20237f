"""Recorded requests as a HAR 1.2 file, with their secrets taken out."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import parse_qsl

import msgspec

from ...._rpc.files import write_private
from ...._wire.arguments.hooks import HarBodies
from ...._wire.codec import encode, given
from ...._wire.media_types import suffix_of_type
from ...._wire.network.capture_store import header
from ...._wire.secrets.masking import Masker
from ...._wire.secrets.redaction import REDACTED, Redactor, rewritten
from ...._wire.urls import split_url
from ...._wire.version import __version__
from ... import cdp
from ...chromium.devtools import Json
from .exchange import Exchange, Pairs
from .plain_words import PlainWord, is_ordinary
from .secrets import KnownSecrets


def write_har(
    path: Path, exchanges: list[Exchange], secrets: KnownSecrets | None, bodies: HarBodies | None
) -> None:
    """With no `secrets`, nothing is taken out. Blocks, and raises `IOFailedError`."""
    exchanges = sorted(exchanges, key=lambda each: each.request.started)
    urls = [each.request.url for each in exchanges]
    if secrets:
        urls, exchanges = _without_secrets(exchanges, secrets)
    is_zip, files = path.suffix.lower() == ".zip", dict[str, bytes]()

    def attached(data: bytes, kind: str) -> Json:
        # Named as Playwright names them, so that the same body is stored once.
        suffix = suffix_of_type(kind) or ".dat"
        files[name := hashlib.sha1(data, usedforsecurity=False).hexdigest() + suffix] = data
        return {"_file": name}

    store = attached if bodies == "attach" or (is_zip and bodies is None) else _embedded
    entries = [_entry(url, each, store) for url, each in zip(urls, exchanges, strict=True)]
    creator = {"name": "sketerm-async", "version": __version__}
    log = {"version": "1.2", "creator": creator, "entries": entries}
    har = msgspec.json.format(encode({"log": log}))
    if is_zip:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in {"har.har": har, **files}.items():
                archive.writestr(name, data)
        har, files = buffer.getvalue(), {}
    for name, data in {**files, path.name: har}.items():
        write_private(path.with_name(name), data)


def _without_secrets(
    exchanges: list[Exchange], secrets: KnownSecrets
) -> tuple[list[str], list[Exchange]]:
    """First by name, and then by value, with the tokens that the names gave away."""
    requests, responses = Redactor(secrets.fields, secrets.values), Redactor()

    def by_name(each: Exchange) -> Exchange:
        sent = [pair for pair in each.sent if pair[0].lower() not in secrets.headers]
        text, kind = each.text_body, each.content_type
        return each._replace(
            is_public=(each.request.url, text) in secrets.public,
            sent=requests.headers(sent),
            received=requests.headers(each.received),
            posted=requests.data(each.posted, header(each.sent, "content-type")),
            body=responses.data(text, kind) if text else each.body,
        )

    def by_value(each: Exchange) -> Exchange:
        text, kind = each.text_body, each.content_type
        return each._replace(
            sent=[(name, mask(value)) for name, value in each.sent],
            received=[(name, mask(value)) for name, value in each.received],
            posted=rewritten(each.posted, header(each.sent, "content-type"), mask),
            body=rewritten(text, kind, mask) if text else each.body,
        )

    urls = [requests.url(each.request.url) for each in exchanges]
    exchanges = list(map(by_name, exchanges))
    telling = (value for value in secrets.values if not is_ordinary(value))
    mask = Masker(telling, lambda _: REDACTED, tokens=requests.tokens | responses.tokens)
    exchanges = list(map(by_value, exchanges))
    for value in filter(is_ordinary, secrets.values):
        word = PlainWord(value, secrets.entered.get(value, 0), exchanges)
        urls, exchanges = list(map(word.hidden, urls)), list(map(word.out_of, exchanges))
    return list(map(mask, urls)), exchanges


def _entry(url: str, exchange: Exchange, store: Callable[[bytes, str], Json]) -> Json:
    request, transfer, sent, received, posted, body, _ = exchange
    response = request.response or cdp.Response(0, "", {})
    elapsed = round(transfer.duration * 1000, 3)
    waited = round((transfer.response_start or transfer.duration) * 1000, 3)
    both = {"httpVersion": (response.protocol or "").upper(), "cookies": [], "headersSize": -1}
    kind = header(received, "content-type") or "x-unknown"
    content: Json = {"size": len(body or b""), "mimeType": kind}
    if body:
        is_packed = header(received, "content-encoding") and transfer.response_body_size
        content["compression"] = len(body) - transfer.response_body_size if is_packed else 0
        content |= store(body, kind)
    elif body is None and not request.redirected:
        content |= {"size": request.delivered or request.size, "comment": "the body was not kept"}
    when = datetime.fromtimestamp(transfer.started, UTC).isoformat(timespec="microseconds")
    return {
        "startedDateTime": when.replace("+00:00", "Z"),
        "time": elapsed,
        "request": given(
            **both,
            bodySize=transfer.request_body_size,
            method=request.request.method,
            url=url,
            headers=_listed(sent),
            queryString=_listed(parse_qsl(split_url(url).query, keep_blank_values=True)),
            postData=_post_data(posted, header(sent, "content-type")) if posted else None,
        ),
        "response": given(
            **both,
            bodySize=transfer.response_body_size,
            status=response.status,
            statusText=response.status_text,
            headers=_listed(received),
            content=content,
            redirectURL=header(received, "location"),
            _failureText=request.error,
        ),
        "cache": {},
        "timings": {"send": 0, "wait": waited, "receive": round(elapsed - waited, 3)},
        "_resourceType": request.type.lower(),
    }


def _listed(pairs: Pairs) -> list[Json]:
    return [{"name": name, "value": value} for name, value in pairs]


def _embedded(data: bytes, kind: str) -> Json:
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"text": data, "encoding": "base64"}


def _post_data(data: bytes, kind: str) -> Json:
    """The format has no `encoding` here, and a field of one's own starts with an underscore."""
    content = _embedded(data, kind)
    return given(mimeType=kind, text=content["text"], _encoding=content.get("encoding"))
