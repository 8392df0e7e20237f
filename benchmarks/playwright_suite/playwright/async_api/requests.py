"""A page's requests and responses, routes, and API requests."""

import asyncio
import functools
import json

import sketerm_async as sk

from .common import Base, call, calls, limit, missing, options, spawn, translated

_TIMES = {
    "domainLookupStart": "dns_start",
    "domainLookupEnd": "dns_end",
    "connectStart": "connect_start",
    "secureConnectionStart": "tls_start",
    "connectEnd": "connect_end",
    "requestStart": "request_start",
    "responseStart": "response_start",
    "responseEnd": "duration",
}


def joined(pairs):
    """Headers as Playwright's dictionary."""
    headers = {}
    for written, value in pairs:
        name = written.lower()
        between = "\n" if name == "set-cookie" else ", "
        headers[name] = headers[name] + between + value if name in headers else value
    return headers


def listed(pairs):
    return [{"name": name, "value": value} for name, value in pairs]


def payload(data, headers):
    """Playwright's `data` or `post_data`, which is JSON unless it is text or bytes."""
    if data is None or isinstance(data, str | bytes):
        return {"body": data, "headers": headers}
    if not isinstance(data, dict | list | int):
        return {"json": data, "headers": headers}
    typed = {"content-type": "application/json"} | (headers or {})
    return {"body": json.dumps(data), "headers": typed}


@calls
class Headers(Base):
    async def all_headers(self):
        return joined(await self._all_headers())

    async def headers_array(self):
        return listed(await self._all_headers())

    async def header_value(self, name):
        return (await self.all_headers()).get(name.lower())

    async def header_values(self, name):
        return [value for key, value in await self._all_headers() if key.lower() == name.lower()]


@calls
class Request(Headers):
    """The library gives a new, equal object at each event. This has what the last one said."""

    def __init__(self, raw, context):
        self._raw, self._context, self._transfer = raw, context, None
        self.failure = self.existing_response = self.redirected_to = None
        self.redirected_from = raw.redirected_from and context._request(raw.redirected_from)
        if self.redirected_from:
            self.redirected_from.redirected_to = self

    def __repr__(self):
        return f"<Request url={self.url!r} method={self.method!r}>"

    url = property(lambda self: self._raw.url)
    method = property(lambda self: self._raw.method)
    headers = property(lambda self: dict(self._raw.headers))
    resource_type = property(lambda self: self._raw.kind)
    post_data_buffer = property(lambda self: self._raw.body or None)
    post_data = property(lambda self: self._raw.body.decode() if self._raw.body else None)

    @property
    def post_data_json(self):
        if not self._raw.body:
            return None
        is_form = "urlencoded" in (self._raw.header("content-type") or "")
        with translated():
            return dict(self._raw.form()) if is_form else self._raw.json()

    @property
    def frame(self):
        return self._context._page(self._raw.page)._frame(self._raw.frame)

    @property
    def timing(self):
        transfer = self._transfer or missing("Request.timing before its end")
        times = {theirs: getattr(transfer, ours) for theirs, ours in _TIMES.items()}
        known = {name: -1 if time is None else time * 1000 for name, time in times.items()}
        return known | {"startTime": transfer.started * 1000}

    def is_navigation_request(self):
        return self._raw.is_navigation

    async def response(self):
        return self._context._response(await self._raw.response())

    async def sizes(self):
        transfer = await self._raw.finished()
        return {
            "requestBodySize": transfer.request_body_size,
            "requestHeadersSize": transfer.request_headers_size,
            "responseBodySize": transfer.response_body_size,
            "responseHeadersSize": transfer.response_headers_size,
        }

    async def _all_headers(self):
        return await self._raw.all_headers()


@calls
class Response(Headers):
    def __init__(self, raw, request):
        self._raw, self.request = raw, request
        self.url, self.status, self.status_text = raw.url, raw.status, raw.status_text
        self.ok, self.from_service_worker = raw.ok and raw.status < 300, raw.from_service_worker
        self.headers = joined(raw.headers)

    def __repr__(self):
        return f"<Response url={self.url!r} request={self.request}>"

    frame = property(lambda self: self.request.frame)

    async def body(self):
        return await self._raw.body()

    async def text(self):
        return await self._raw.text()

    async def json(self):
        return await self._raw.json()

    async def finished(self):
        self.request._transfer = await self._raw.request.finished()

    async def http_version(self):
        return self._raw.protocol.upper()

    async def server_addr(self):
        address = self._raw.remote_address
        return address and {"ipAddress": address, "port": self._raw.remote_port}

    async def security_details(self):
        certificate = self._raw.certificate
        return certificate and {
            "issuer": certificate.issuer,
            "protocol": certificate.tls_version,
            "subjectName": certificate.subject,
            "validFrom": certificate.valid_from,
            "validTo": certificate.valid_to,
        }

    async def _all_headers(self):
        return await self._raw.all_headers()


@calls
class Route(Base):
    """`_answered` tells the library's handler, which must not return before, that it may."""

    def __init__(self, raw, request):
        self._raw, self.request, self._answered = raw, request, asyncio.Event()

    def __repr__(self):
        return f"<Route request={self.request}>"

    async def fulfill(self, response=None, **given):
        if "json" in given:
            given |= {"body": json.dumps(given.pop("json")), "content_type": "application/json"}
        if isinstance(given.get("body"), str) and given.get("content_type"):
            # With text, the library would add its charset to the type.
            given["body"] = given["body"].encode()
        if given.get("headers"):
            given["headers"] = {name: str(value) for name, value in given["headers"].items()}
        await self._answer(self._raw.fulfill(response=getattr(response, "_raw", response), **given))

    async def abort(self, error_code="failed"):
        await self._answer(self._raw.abort(error_code))

    async def continue_(self, **given):
        await self._answer(self._raw.proceed(**self._changes(**given)))

    async def fallback(self, **given):
        await self._answer(self._raw.fallback(**self._changes(**given)))

    async def fetch(self, timeout=None, max_redirects=None, **given):
        limits = {"timeout": limit(timeout), "max_redirects": max_redirects}
        return APIResponse(await self._raw.fetch(**limits, **self._changes(**given)))

    async def _answer(self, answer):
        await answer
        self._answered.set()

    def _changes(self, url=None, method=None, headers=None, post_data=None):
        if headers is not None:
            headers = dict.fromkeys(self._raw.headers) | {k.lower(): v for k, v in headers.items()}
        return {"url": url, "method": method, **payload(post_data, headers)}


@calls
class WebSocketRoute(Base):
    """Either end of a socket. A listener takes the place of passing its messages on."""

    def __init__(self, raw):
        self._raw, self._listener, self._server = raw, None, None

    url = property(lambda self: self._raw.url)

    def connect_to_server(self):
        self._server = WebSocketRoute(self._raw.server)
        return self._server

    def on_message(self, handler):
        self._listener = handler

    def send(self, message):
        spawn(self._raw.send(message))

    async def close(self, code=1000, reason=""):
        await self._raw.close(code, reason)

    def _take(self, message):
        if self._listener is None:
            return message
        self._listener(message)
        return None

    async def _run(self):
        if self._server:
            await self._raw.proceed(to_server=self._take, to_page=self._server._take)
        else:
            async for message in self._raw:
                self._take(message)


@calls
class APIResponse(Base):
    def __init__(self, raw):
        self._raw = raw
        self.url, self.status, self.status_text = raw.url, raw.status, raw.status_text
        self.ok = raw.ok and raw.status < 300
        self.headers, self.headers_array = joined(raw.headers), listed(raw.headers)

    async def body(self):
        return self._raw.body

    async def text(self):
        return self._raw.text

    async def json(self):
        return self._raw.json()

    async def dispose(self):
        """The library's response is a plain value, and holds nothing elsewhere."""


class FormData:
    """Pairs of name and value."""

    def __init__(self):
        self._pairs = []

    def append(self, name, value):
        self._pairs.append((name, value))

    def set(self, name, value):
        self._pairs = [*(pair for pair in self._pairs if pair[0] != name), (name, value)]


def _fields(given):
    def field(value):
        if isinstance(value, dict):
            return sk.FilePayload(value["name"], value["buffer"], value["mimeType"])
        return value

    pairs = given._pairs if isinstance(given, FormData) else given.items()
    return [(name, field(value)) for name, value in pairs]


@calls
class APIRequestContext(Base):
    """`defaults` are options of each request."""

    def __init__(self, owner, **defaults):
        self._owner, self._defaults = owner, defaults

    async def fetch(self, url, method=None, data=None, headers=None, **given):
        given = self._defaults | given
        if isinstance(url, Request):
            url, method, data = url.url, method or url.method, data or url.post_data_buffer
        must_be_ok = given.pop("fail_on_status_code", None)
        given |= {name: _fields(given[name]) for name in ("form", "multipart") if name in given}
        same = ["params", "form", "multipart", "max_redirects"]
        ours = options("request.fetch", given, same, max_retries="retries") | payload(data, headers)
        raw = await self._owner._raw.request.fetch(url, method=method or "GET", **ours)
        if must_be_ok:
            raw.raise_for_status()
        return APIResponse(raw)

    async def dispose(self, reason=None):
        await self._owner.close()

    async def storage_state(self, **given):
        return await self._owner.storage_state(**given)

    get = functools.partialmethod(call(fetch), method="GET")
    head = functools.partialmethod(call(fetch), method="HEAD")
    post = functools.partialmethod(call(fetch), method="POST")
    put = functools.partialmethod(call(fetch), method="PUT")
    patch = functools.partialmethod(call(fetch), method="PATCH")
    delete = functools.partialmethod(call(fetch), method="DELETE")
