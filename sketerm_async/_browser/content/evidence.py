"""Evidence: what a page showed and requested, as a folder that can be kept."""

import contextlib
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

import anyio
import msgspec

from ..._reader.article import Article
from ..._wire.arguments.hooks import PeekArguments, PeekResult
from ..._wire.arguments.tree import SnapshotArguments
from ..._wire.codec import encode, given
from ..._wire.errors import InvalidArgsError, IOFailedError, NavigationError
from ..._wire.network.policy import policy_request
from ..._wire.page.navigation import without_credentials
from ..._wire.public import public
from ..base.faces import PageBase
from ..base.page_options import secrets_in
from ..base.saving import PathLike, absolute, save
from ..network.logs import ConsoleLog, NetworkLog, NetworkRequest
from ..network.page_policy import PolicyStatus
from .screenshots import Screenshot
from .snapshot import Snapshot

Clean = Callable[[str], str]
EvidencePart = Literal["screenshot", "snapshot", "article", "network", "policy", "console"]
"""A part that `Page.evidence` can capture."""

FORMAT_VERSION = 1
_REQUESTS = 50
_TRIES = 3


@public
class Evidence(msgspec.Struct, frozen=True, kw_only=True, dict=True):
    """A record of what a page showed and requested, from `Page.evidence`.

    A part that was not captured is None.
    """

    url: str
    title: str
    captured_at: datetime
    screenshot: Screenshot | None = None
    snapshot: Snapshot | None = None
    article: Article | None = None
    network: NetworkLog | None = None
    policy: PolicyStatus | None = None
    console: ConsoleLog | None = None
    missing: Mapping[str, str] = {}
    """Why a requested part is absent: the page never loaded, or the screenshot showed a secret."""
    unsteady: tuple[str, ...] = ()
    """The parts that may not match the others, because the page kept changing."""

    async def save(self, directory: PathLike) -> Path:
        """Save the evidence in a folder, and return the path of its `evidence.json`.

        It replaces earlier evidence there. That file is removed first and written last, so a folder
        that has it is complete. Passwords and tokens are removed from the text files.
        """
        folder = absolute(directory)
        manifest = folder / "evidence.json"
        try:
            await anyio.Path(manifest).unlink(missing_ok=True)
            if "screenshot" in self.missing:
                # An earlier bundle's picture would pass for this one's.
                await anyio.Path(folder / "screenshot.png").unlink(missing_ok=True)
        except OSError as error:
            raise IOFailedError(f"cannot write {manifest}: {error.strerror}") from error
        clean = self._cleaner()
        if self.screenshot:
            await save(folder / "screenshot.png", self.screenshot.data)
        if self.snapshot is not None:
            await save(folder / "snapshot.txt", clean(self.snapshot.text).encode())
        if self.article:
            await save(folder / "article.md", clean(self.article.markdown).encode())
        await save(manifest, msgspec.json.format(encode(self._manifest(clean))) + b"\n")
        return manifest

    def __repr__(self) -> str:
        return f"<Evidence of {self.url!r} at {self.captured_at:%Y-%m-%d %H:%M:%S} UTC>"

    def _cleaner(self) -> Clean:
        """A token that a URL names is masked wherever else it shows, too."""
        from ..._wire.secrets.masking import Masker
        from ..._wire.secrets.redaction import REDACTED, Redactor

        redactor = Redactor()
        for url in (self.url, *(each.url for each in getattr(self.network, "requests", ()))):
            redactor.url(url)
        known = getattr(self, "_secrets", ())
        mask = Masker(known, lambda _: REDACTED, tokens=redactor.tokens)
        return lambda text: redactor.text(mask(text))

    def _manifest(self, clean: Clean) -> dict[str, Any]:
        snapshot, network, policy, console = self.snapshot, self.network, self.policy, self.console
        return given(
            format_version=FORMAT_VERSION,
            final_url=clean(self.url),
            title=clean(self.title),
            captured_at=self.captured_at,
            document=None if snapshot is None else snapshot.document,
            revision=None if snapshot is None else snapshot.revision,
            screenshot=self.screenshot and _screenshot_form(self.screenshot),
            snapshot=None if snapshot is None else "snapshot.txt",
            article=self.article and "article.md",
            network=None if network is None else _network_form(network, clean),
            policy=_policy_form(policy) if policy and policy.active else None,
            console=_console_form(console, clean) if console and console.messages else None,
            unsteady=self.unsteady or None,
            missing={part: clean(why) for part, why in self.missing.items()} or None,
        )


def _screenshot_form(picture: Screenshot) -> dict[str, Any]:
    import hashlib

    return {
        "file": "screenshot.png",
        "bytes": len(picture.data),
        "width": picture.width,
        "height": picture.height,
        "sha256": hashlib.sha256(picture.data).hexdigest(),
    }


def _network_form(log: NetworkLog, clean: Clean) -> dict[str, Any]:
    requests = [_request_form(request, clean) for request in log.requests[-_REQUESTS:]]
    return {"total_requests": log.total, "blocked": log.blocked, "requests": requests}


def _console_form(log: ConsoleLog, clean: Clean) -> dict[str, Any]:
    messages = [{"level": each.level, "text": clean(each.text)} for each in log.messages]
    return {"dropped": log.dropped, "messages": messages}


def _request_form(request: NetworkRequest, clean: Clean) -> dict[str, Any]:
    from ..._wire.secrets.redaction import redact_url

    return given(
        seq=request.seq,
        blocked=request.blocked,
        type=request.type,
        method=request.method,
        url=clean(redact_url(request.url)),
        status=request.status,
        size=request.size,
        reason=request.blocked_reason,
    )


def _policy_form(status: PolicyStatus) -> dict[str, Any]:
    return given(
        active=status.active,
        source=status.source,
        serial=status.serial,
        requests=status.requests,
        bytes=status.bytes,
        navigations=status.navigations,
        ms_left=round((status.time_left or 0) * 1000),
        exhausted=status.exhausted is not None,
        exhausted_reason=status.exhausted or "none",
        denied=status.denied,
        durable=status.durable,
        policy=status.policy and policy_request(status.policy),
    )


class EvidenceMethods(PageBase):
    """Evidence."""

    async def evidence(
        self,
        directory: PathLike | None = None,
        *,
        parts: Collection[EvidencePart] = get_args(EvidencePart),
        timeout: float | None = None,
    ) -> Evidence:
        """Capture the page's screenshot, snapshot, content, requests, policy and console together.

        They are saved in `directory` if one is given. `parts` chooses among `"screenshot"`,
        `"snapshot"`, `"article"`, `"network"`, `"policy"` and `"console"`. If the URL or the
        accessibility tree changes meanwhile, they are captured again. After three tries, the
        result's `unsteady` names the parts during which the page changed. `timeout` applies to each
        part.
        """
        if isinstance(parts, str) or not set(parts) <= set(get_args(EvidencePart)):
            raise InvalidArgsError(f"parts must be a list of {', '.join(get_args(EvidencePart))}")
        folder = None if directory is None else absolute(directory)
        page = self._core.face
        takers: dict[EvidencePart, Callable[..., Awaitable[object]]]
        takers = {"screenshot": page.screenshot, "snapshot": page.snapshot, "article": page.read}
        for _ in range(_TRIES):
            captured_at, moment = datetime.now(UTC), await self._moment(timeout)
            url, title = without_credentials(page.url), page.title
            taken: dict[str, Any] = {}
            missing, unsteady = dict[str, str](), list[str]()
            look = None
            for part in (part for part in takers if part in parts):
                try:
                    taken[part] = await takers[part](timeout=timeout)
                except NavigationError as error:
                    missing[part] = error.message
                if part == "screenshot" and part in taken:
                    look = await self._peek(timeout)
                    if look.exposed:
                        del taken[part]
                        missing[part] = "a secret was showing"
                if unsteady or await self._moment(timeout) != moment:
                    unsteady.append(part)
            if not unsteady:
                break
        if "network" in parts:
            taken["network"] = await page.network()
        if "console" in parts:
            taken["console"] = await page.console()
        if "policy" in parts:
            taken["policy"] = await page.policy.status()
        evidence = Evidence(
            url=url,
            title=title,
            captured_at=captured_at,
            missing=missing,
            unsteady=tuple(unsteady),
            **taken,
        )
        # A page that kept changing may have got a secret since the look at its picture.
        if look is None or unsteady:
            look = await self._peek(timeout)
        # Beside its fields, so that encoding it cannot show them.
        vars(evidence)["_secrets"] = {*self._known_secrets(), *look.secrets}
        if folder:
            await evidence.save(folder)
        return evidence

    def _known_secrets(self) -> set[str]:
        return secrets_in(self._core.options) | self._core.browser.secrets

    async def _peek(self, timeout: float | None) -> PeekResult:
        """What was entered in secret fields, and whether a secret shows. A Sketerm cannot tell."""
        if not self._core.backend.supports("engine"):
            return PeekResult(secrets=[], exposed=False)
        known = tuple(filter(str.strip, self._known_secrets()))
        look = PeekArguments(secrets=known, only_secrets=True)
        return await self._core.run(look, timeout=timeout, ordered=False)

    async def _moment(self, timeout: float | None) -> object:
        """Something that is equal for as long as the address and the tree stay the same."""
        await self._core.face.refresh_facts()
        with contextlib.suppress(NavigationError):
            tree = await self._core.run(SnapshotArguments(mode="peek"), timeout=timeout)
            return self.url, tree.document, tree.revision
        return self.url
