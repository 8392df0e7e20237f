"""HTTP requests as a page would make them, and the responses to any request."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypedDict, Unpack
from urllib.parse import urlencode

import msgspec

from ..._wire import charsets
from ..._wire.arguments.hooks import MAX_BODY_BYTES, HttpArguments, HttpResult, Incoming, Outgoing
from ..._wire.codec import decode, encode
from ..._wire.errors import FailedError, InvalidArgsError, NavigationError
from ..._wire.page.navigation import without_credentials
from ..._wire.public import public
from ..base.navigation import resolve_url
from ..base.option_checks import check_headers
from ..base.options import check_names
from ..base.structuring import structure

UNSET: Any = msgspec.UNSET


@public
class HttpResponse(msgspec.Struct, frozen=True, kw_only=True):
    """A whole response. `url` is where any redirects ended, and `headers` keeps repeated names."""

    url: str
    status: int
    status_text: str
    headers: tuple[tuple[str, str], ...]
    body: bytes

    @property
    def ok(self) -> bool:
        """Whether the status is below 400."""
        return self.status < 400

    @property
    def text(self) -> str:
        """The body, in the charset that it names, or else UTF-8."""
        return charsets.decode(self.body, charsets.charset_of(self.header("content-type") or ""))

    def json(self, *, into: Any = None) -> Any:
        """The body as JSON, or as your type. Raises `FailedError` if it is neither."""
        return read_json(self.body, into)

    def header(self, name: str) -> str | None:
        """A header, in any letter case; repeats are joined with a comma."""
        values = [value for key, value in self.headers if key.lower() == name.lower()]
        return ", ".join(values) if values else None

    def raise_for_status(self) -> None:
        """Raise `NavigationError` unless `ok`."""
        if not self.ok:
            message = f"{self.url} answered HTTP {self.status} {self.status_text}".strip()
            raise NavigationError(message, details={"status": self.status})

    def __repr__(self) -> str:
        return f"<HttpResponse {self.status} {self.url!r}, {len(self.body)} bytes>"


@public
class RequestOptions(TypedDict, total=False):
    """What a request of `page.request` takes. Give at most one of `body`, `json` and `form`."""

    params: Mapping[str, object] | None
    headers: Mapping[str, str] | None
    body: str | bytes | None
    json: object
    form: Mapping[str, object] | None
    timeout: float | None


@public
class HttpClient:
    """`page.request`: HTTP with the page's cookies, headers, login, route and policy. Engine only.

    Cookies that an answer sets are the page's too. Redirects are followed, and any status is an
    answer. No answer at all raises `NavigationError`. A body may be up to 64 MiB.
    """

    def __init__(
        self,
        call: Callable[[HttpArguments, float | None], Awaitable[HttpResult]],
        base_url: str | None,
    ) -> None:
        self._call = call
        self._base_url = base_url

    async def fetch(
        self, url: str, *, method: str = "GET", **options: Unpack[RequestOptions]
    ) -> HttpResponse:
        """Make a request with any method."""
        check_names(options, RequestOptions)
        url = resolve_url(url, self._base_url).partition("#")[0]
        if params := options.get("params"):
            url += ("&" if "?" in url else "?") + urlencode(params, doseq=True)
        body, kind = encode_body(
            options.get("body"), options.get("json", UNSET), options.get("form")
        )
        headers = merge_headers({"content-type": kind} if kind else {}, options.get("headers"))
        request = Outgoing(url=url, method=check_method(method), headers=headers, body=body)
        result = await self._call(HttpArguments(request=request), options.get("timeout"))
        return read_response(result.response)

    async def get(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """`fetch` with GET."""
        return await self.fetch(url, method="GET", **options)

    async def head(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """`fetch` with HEAD."""
        return await self.fetch(url, method="HEAD", **options)

    async def post(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """`fetch` with POST."""
        return await self.fetch(url, method="POST", **options)

    async def put(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """`fetch` with PUT."""
        return await self.fetch(url, method="PUT", **options)

    async def patch(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """`fetch` with PATCH."""
        return await self.fetch(url, method="PATCH", **options)

    async def delete(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """`fetch` with DELETE."""
        return await self.fetch(url, method="DELETE", **options)


def read_response(response: Incoming) -> HttpResponse:
    fields = msgspec.structs.asdict(response)
    fields["url"] = without_credentials(fields["url"])
    return HttpResponse(**fields)


def read_json(body: bytes, into: Any) -> Any:
    try:
        value = decode(body.decode("utf-8-sig", errors="replace"))
    except msgspec.DecodeError as error:
        raise FailedError(f"the body is not JSON: {error}") from None
    return value if into is None else structure(value, into)


def check_method(method: object) -> str:
    if not (isinstance(method, str) and method.isascii() and method.isalpha()):
        raise InvalidArgsError(f"a method is one word, such as POST, not {method!r}")
    return method.upper()


def encode_body(
    body: str | bytes | None, json: object, form: Mapping[str, object] | None = None
) -> tuple[bytes | None, str | None]:
    """The bytes, and the content type if the way of giving them implies one."""
    if (body is not None) + (json is not UNSET) + (form is not None) > 1:
        raise InvalidArgsError("give the body in one way only")
    kind = None
    if json is not UNSET:
        body, kind = encode(json), "application/json"
    elif form is not None:
        body, kind = urlencode(form, doseq=True), "application/x-www-form-urlencoded"
    if not isinstance(body, str | bytes | None):
        raise InvalidArgsError(f"body is text or bytes; for a {type(body).__name__}, use json=")
    data = body.encode(errors="replace") if isinstance(body, str) else body
    if data and len(data) > MAX_BODY_BYTES:
        raise InvalidArgsError(f"a body may have {MAX_BODY_BYTES:,} bytes, not {len(data):,}")
    return data, kind


def merge_headers(
    base: Mapping[str, str] | tuple[tuple[str, str], ...], own: Mapping[str, str | None] | None
) -> tuple[tuple[str, str], ...]:
    """`own` replaces those of its names, in any letter case. A value of None only removes."""
    kept = {name: value for name, value in (own or {}).items() if value is not None}
    check_headers("headers", kept)
    replaced = {name.lower() for name in own or ()}
    pairs = base.items() if isinstance(base, Mapping) else base
    return (*(pair for pair in pairs if pair[0].lower() not in replaced), *kept.items())
