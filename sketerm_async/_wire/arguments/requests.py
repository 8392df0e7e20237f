"""A page's requests and their responses, in full."""

from typing import ClassVar, Literal

import msgspec

from ..network.kinds import ResourceType
from ..network.transfer import Transfer
from ..page.navigation import Certificate
from .base import Result, TabArguments

HeaderPairs = tuple[tuple[str, str], ...]


class RequestFacts(Result, kw_only=True):
    """`key` names one hop of a redirect within its tab."""

    key: str
    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    resource_type: ResourceType
    kind: str
    frame: str | None = None
    by_service_worker: bool = False
    seq: int | None = None
    redirected_from: "RequestFacts | None" = None


class ResponseFacts(Result, kw_only=True):
    status: int
    status_text: str
    headers: HeaderPairs
    protocol: str | None = None
    remote_address: str | None = None
    remote_port: int | None = None
    certificate: Certificate | None = None
    from_service_worker: bool = False
    from_cache: bool = False


class RequestsResult(Result, kw_only=True):
    requests: list[RequestFacts]


class RequestsArguments(TabArguments[RequestsResult], kw_only=True):
    tool: ClassVar[str] = "web_requests"
    since: int = 0
    limit: int | None = None


class RequestResult(Result, kw_only=True):
    """It has the part that was asked for. `request` goes with `response`."""

    request: RequestFacts | None = None
    response: ResponseFacts | None = None
    headers: HeaderPairs = ()
    body: bytes = b""
    transfer: Transfer | None = None


RequestPart = Literal[
    "request_headers", "request_body", "response", "response_headers", "response_body", "transfer"
]


class RequestArguments(TabArguments[RequestResult], kw_only=True):
    tool: ClassVar[str] = "web_request"
    key: str
    part: RequestPart


class Outgoing(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A request, or the changes to one."""

    url: str | None = None
    method: str | None = None
    headers: HeaderPairs | None = None
    body: bytes | None = None
