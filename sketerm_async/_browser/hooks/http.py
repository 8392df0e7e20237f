"""HTTP requests as a page would make them, and the responses to any request."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, TypedDict, Unpack

import msgspec

from ..._wire.arguments.hooks import HttpArguments, HttpResult, Incoming
from ..._wire.arguments.requests import Outgoing
from ..._wire.errors import InvalidArgsError
from ..._wire.page.navigation import without_credentials
from ..._wire.public import public
from ..base.navigation import resolve_url
from ..base.option_checks import check_headers
from ..base.options import check_names
from ..network.requests import ResponseHead, read_json
from .request_bodies import UNSET, Fields, encode_body, encode_fields, encode_multipart


@public
class HttpResponse(ResponseHead, msgspec.Struct, frozen=True, kw_only=True):
    """A complete HTTP response, from `page.request` or `InterceptedRequest.fetch`."""

    url: str
    """The final URL, after redirects."""
    status: int
    status_text: str
    headers: tuple[tuple[str, str], ...]
    """The headers as name and value pairs. A name may repeat."""
    body: bytes

    @property
    def text(self) -> str:
        """The body as text, decoded with its declared charset, or else as UTF-8."""
        return self._decoded(self.body)

    def json(self, *, into: Any = None) -> Any:
        """Parse the body as JSON, or into the type `into`. Raises `FailedError` if that fails."""
        return read_json(self.body, into)

    def __repr__(self) -> str:
        return f"<HttpResponse {self.status} {self.url!r}, {len(self.body)} bytes>"


@public
class RequestOptions(TypedDict, total=False):
    """The keyword arguments of `page.request.get`, `post` and the other HTTP methods.

    Give at most one of `body`, `json`, `form` and `multipart`. In `params`, `form` and `multipart`,
    a list sends the name once for each value.

    Attributes:
        params: Parameters to add to the URL's query.
        form: Fields to send URL-encoded.
        multipart: Fields to send as `multipart/form-data`. A `Path` or a `FilePayload` is a file.
        max_redirects: How many redirects to follow. With 0, a redirect is returned as the response.
        retries: How often to resend the request if the connection drops before any response.
    """

    params: Fields | str | None
    headers: Mapping[str, str] | None
    body: str | bytes | None
    json: object
    form: Fields | None
    multipart: Fields | None
    max_redirects: int | None
    retries: int | None
    timeout: float | None


@public
class HttpClient:
    """Sends HTTP requests with a page's cookies, headers, login, proxy and policy. Engine only.

    This is `page.request` and `context.request`. Cookies that a response sets apply to the page
    too. Redirects are followed. An error status raises nothing, but a network error raises
    `NavigationError`. A body may be up to 64 MiB.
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
        """Send an HTTP request with any method, and return the response. See `RequestOptions`."""
        check_names(options, RequestOptions)
        url = resolve_url(url, self._base_url).partition("#")[0]
        if params := options.get("params"):
            query = params.removeprefix("?") if isinstance(params, str) else encode_fields(params)
            url += ("&" if "?" in url else "?") + query.replace("#", "%23")
        body, kind = encode_body(
            options.get("body"), options.get("json", UNSET), options.get("form")
        )
        if (multipart := options.get("multipart")) is not None:
            if body is not None:
                raise InvalidArgsError("give the body in one way only")
            body, kind = await encode_multipart(multipart)
        headers = merge_headers({"content-type": kind} if kind else {}, options.get("headers"))
        request = Outgoing(url=url, method=check_method(method), headers=headers, body=body)
        arguments = HttpArguments(
            request=request,
            max_redirects=check_count("max_redirects", options.get("max_redirects")),
            retries=check_count("retries", options.get("retries")) or 0,
        )
        result = await self._call(arguments, options.get("timeout"))
        return read_response(result.response)

    async def get(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """Send a GET request. See `RequestOptions`."""
        return await self.fetch(url, method="GET", **options)

    async def head(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """Send a HEAD request. See `RequestOptions`."""
        return await self.fetch(url, method="HEAD", **options)

    async def post(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """Send a POST request. See `RequestOptions`."""
        return await self.fetch(url, method="POST", **options)

    async def put(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """Send a PUT request. See `RequestOptions`."""
        return await self.fetch(url, method="PUT", **options)

    async def patch(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """Send a PATCH request. See `RequestOptions`."""
        return await self.fetch(url, method="PATCH", **options)

    async def delete(self, url: str, **options: Unpack[RequestOptions]) -> HttpResponse:
        """Send a DELETE request. See `RequestOptions`."""
        return await self.fetch(url, method="DELETE", **options)


def read_response(response: Incoming) -> HttpResponse:
    fields = msgspec.structs.asdict(response)
    fields["url"] = without_credentials(fields["url"])
    return HttpResponse(**fields)


def check_count(name: str, count: int | None) -> int | None:
    if count is not None and not (type(count) is int and 0 <= count < 2**31):
        raise InvalidArgsError(f"{name} must be a whole number from 0, not {count!r}")
    return count


def check_method(method: object) -> str:
    if not (isinstance(method, str) and method.isascii() and method.isalpha()):
        raise InvalidArgsError(f"a method is one word, such as POST, not {method!r}")
    return method.upper()


def merge_headers(
    base: Mapping[str, str] | tuple[tuple[str, str], ...], own: Mapping[str, str | None] | None
) -> tuple[tuple[str, str], ...]:
    """`own` replaces those of its names, in any letter case. A value of None only removes."""
    kept = {name: value for name, value in (own or {}).items() if value is not None}
    check_headers("headers", kept)
    replaced = {name.lower() for name in own or ()}
    pairs = base.items() if isinstance(base, Mapping) else base
    return (*(pair for pair in pairs if pair[0].lower() not in replaced), *kept.items())
