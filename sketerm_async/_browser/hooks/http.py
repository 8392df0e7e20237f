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
    """A whole response. `url` is where any redirects ended, and `headers` keeps repeated names."""

    url: str
    status: int
    status_text: str
    headers: tuple[tuple[str, str], ...]
    body: bytes

    @property
    def text(self) -> str:
        """The body, in the charset that it names, or else UTF-8."""
        return self._decoded(self.body)

    def json(self, *, into: Any = None) -> Any:
        """The body as JSON, or as your type. Raises `FailedError` if it is neither."""
        return read_json(self.body, into)

    def __repr__(self) -> str:
        return f"<HttpResponse {self.status} {self.url!r}, {len(self.body)} bytes>"


@public
class RequestOptions(TypedDict, total=False):
    """What a request of `page.request` takes.

    Give at most one of `body`, `json`, `form` and `multipart`. In `params`, `form` and `multipart`,
    a list repeats its name. In `multipart`, a `Path` or a `FilePayload` is a file.

    `max_redirects` is how many to follow, and 0 makes a redirect the answer. `retries` is how often
    to send the request again if the connection drops before any answer.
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
