"""The JSON that the routes answer with. The OpenAPI document is made from these classes.

onyxweb's loader rejects a key that it does not know inside a snapshot's nested objects.
"""

import hashlib
from datetime import UTC, datetime
from typing import Literal, Self

import mmh3
import msgspec
from msgspec import Struct

from ..._wire.page.navigation import Certificate
from ..failures import Problem
from ..markdown import MarkdownPage
from ..visit import AntiBot, ConsoleError, Visit


class Hashes(Struct):
    md5: str
    mmh3: int
    sha256: str

    @classmethod
    def of(cls, data: bytes) -> Self:
        md5 = hashlib.md5(data, usedforsecurity=False)
        return cls(md5.hexdigest(), mmh3.hash(data), hashlib.sha256(data).hexdigest())


class Hop(Struct):
    url: str
    status: int
    remote_ip: str | None


class CertInfo(Struct):
    common_name: str
    sans: list[str]
    emails: list[str]
    issuer: str
    not_before: str
    not_after: str
    fingerprint_sha256: None

    @classmethod
    def of(cls, certificate: Certificate) -> Self:
        return cls(
            common_name=certificate.subject,
            sans=list(certificate.names),
            emails=[name for name in certificate.names if "@" in name],
            issuer=certificate.issuer,
            not_before=datetime.fromtimestamp(certificate.valid_from, UTC).isoformat(),
            not_after=datetime.fromtimestamp(certificate.valid_to, UTC).isoformat(),
            fingerprint_sha256=None,
        )


class Metadata(Struct):
    status_code: int
    status_text: str
    mime_type: str
    protocol: str
    remote_ip: str | None
    remote_port: int | None
    content_length: int
    body_hashes: Hashes
    request_url: str
    request_method: Literal["GET"]
    redirect_chain: list[Hop]
    cert_info: CertInfo | None
    final_url: str
    elapsed_s: float


class Headers(Struct):
    pairs: list[tuple[str, str]]
    raw: str
    hashes: Hashes


class Snapshot(Struct):
    """A page after its scripts ran."""

    onyxweb_snapshot: Literal[1]
    html: str
    final_url: str
    status_code: int
    elapsed_s: float
    post_load_results: list[None]
    console_messages: list[ConsoleError]
    errors: list[str]
    metadata: Metadata
    headers: Headers
    anti_bot: AntiBot | None

    @classmethod
    def of(cls, visit: Visit) -> Self:
        """Blocks on a large page."""
        load, body = visit.navigation, visit.html.encode()
        raw = "\r\n".join(f"{name}: {value}" for name, value in load.headers)
        metadata = Metadata(
            status_code=visit.status,
            status_text=load.status_text or "",
            mime_type=load.content_type or "",
            protocol=load.protocol or "",
            remote_ip=load.remote_address,
            remote_port=load.remote_port,
            content_length=len(body),
            body_hashes=Hashes.of(body),
            request_url=visit.url,
            request_method="GET",
            redirect_chain=[Hop(h.url, h.status, h.remote_address) for h in load.redirects],
            cert_info=CertInfo.of(load.certificate) if load.certificate else None,
            final_url=visit.final_url,
            elapsed_s=visit.elapsed,
        )
        return cls(
            onyxweb_snapshot=1,
            html=visit.html,
            final_url=visit.final_url,
            status_code=visit.status,
            elapsed_s=visit.elapsed,
            post_load_results=[],
            console_messages=visit.console_errors,
            errors=[message.text for message in visit.console_errors],
            metadata=metadata,
            headers=Headers(list(load.headers), raw, Hashes.of(raw.encode())),
            anti_bot=visit.anti_bot,
        )


class PageWithImage(Struct):
    snapshot: Snapshot
    image: bytes
    format: str


class MarkdownLine(msgspec.Struct, omit_defaults=True):
    """One line of a batch: a page, or an error."""

    url: str
    page: MarkdownPage | None = None
    error: Problem | None = None


class BatchLine(Struct, omit_defaults=True):
    """One line for each URL, in the order given, with either `snapshot` or `error`."""

    url: str
    snapshot: Snapshot | None = None
    error: Problem | None = None


class ErrorReply(Struct):
    error: Problem


class Stats(Struct):
    requests: int
    failures: dict[str, int]
    retries: int
    restarts: int
    held_pages: int
    held_bytes: int
    egress_refusals: int


class Health(Struct):
    """`engines` says of each engine started so far whether it lives."""

    status: Literal["ok"]
    engines: dict[str, bool]
    stats: Stats
