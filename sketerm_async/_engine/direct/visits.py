"""A whole direct load: the request, what its response turns out to be, and the answer."""

import asyncio
import contextlib
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from msgspec.structs import asdict, replace

from ..._reader.documents.kinds import SNIFFED_BYTES, Description, Kind, describe
from ..._wire.arguments.direct import (
    DirectResourceArguments,
    DirectVisitArguments,
    DirectVisitResult,
)
from ..._wire.arguments.tabs import ResourceResult
from ..._wire.errors import IOFailedError, SketermError, SketermTimeoutError, error_to_wire
from ..._wire.network.kinds import BlockReason
from ..._wire.page import fetching
from ..._wire.page.file_names import safe_name
from ..._wire.page.navigation import Navigation, Outcome, Redirect, without_credentials
from ..._wire.page.settling import ENCODING_GUESSED, STYLES_MISSING
from ..content.files import File, article_facts, as_download, read_file
from ..content.visiting.redirects import may_follow, stopped_before
from ..content.visiting.replays import Replay, Replays
from ..core.deadlines import time_limit
from ..core.destinations import absolute, move_into
from ..core.loads import wire_form
from ..downloads.transfers import MAX_BYTES as MAX_DOWNLOAD_BYTES
from ..engine import Engine
from ..navigation.resources import resource_result
from .client import (
    BLOCKED,
    MAX_REDIRECTS,
    TOO_MANY_REDIRECTS,
    Client,
    LoadError,
    Response,
    open_client,
)
from .decoding import decode_html
from .pages import evidence_of, read_page


async def resource(engine: Engine, arguments: DirectResourceArguments) -> ResourceResult:
    async with open_client(engine, arguments) as client:
        try:
            async with _get(client, arguments.url or "", arguments.timeout) as response:
                navigation, body = response.navigation, await response.read(arguments.max_bytes)
        except LoadError as error:
            navigation, body = error.navigation, b""
    return resource_result(navigation, body, arguments.max_bytes)


async def visit(engine: Engine, arguments: DirectVisitArguments) -> DirectVisitResult:
    loop = asyncio.get_running_loop()
    deadline = loop.time() + arguments.load_ms / 1000
    url, hops = arguments.url or "", list[Redirect]()
    async with open_client(engine, arguments) as client:
        client.follow_only, client.cache_epoch = arguments.follow_only, arguments.cache_epoch
        while True:
            validators = None if hops else arguments.validators
            seconds = deadline - loop.time()
            navigation, file = await _load(client, arguments, url, seconds, validators)
            result, refresh = DirectVisitResult(), ""
            if file and file.kind is Kind.HTML:
                result, refresh = await _page(client, arguments, navigation, file, deadline)
            elif file:
                read = await read_file(engine, file, navigation.url, arguments.reader)
                result = DirectVisitResult(**asdict(read))
            hops += navigation.redirects
            if not (url := refresh):
                break
            result = DirectVisitResult()
            if len(hops) >= MAX_REDIRECTS:
                navigation = LoadError(navigation, TOO_MANY_REDIRECTS).navigation
                break
            hops.append(Redirect(navigation.url, navigation.status or 200))
            if not may_follow(arguments.follow_only, url):
                navigation = stopped_before(url, hops)
                break
    result.navigation = wire_form(replace(navigation, redirects=tuple(hops)))
    return result


@contextlib.asynccontextmanager
async def _get(
    client: Client, url: str, seconds: float, validators: dict[str, str] | None = None
) -> AsyncIterator[Response]:
    """As `Client.get`, within `seconds` and the policy's deadline."""
    policy = client.policy and client.policy.policy
    allowed = min(seconds, (policy and policy.deadline) or seconds)
    so_far = Navigation(outcome=Outcome.PENDING, url=without_credentials(url))
    try:
        async with asyncio.timeout(allowed), client.get(url, validators=validators) as response:
            so_far = response.navigation
            yield response
    except TimeoutError:
        error = LoadError(so_far, BLOCKED, BlockReason.DEADLINE)
        if allowed == seconds:
            error.navigation = replace(so_far, settled=False)
        raise error from None


async def _load(
    client: Client,
    arguments: DirectVisitArguments,
    url: str,
    seconds: float,
    validators: dict[str, str] | None,
) -> tuple[Navigation, File | None]:
    limit = arguments.max_document_bytes or fetching.MAX_DOCUMENT_BYTES
    try:
        async with _get(client, url, seconds, validators) as response:
            navigation = response.navigation
            if response.status in fetching.NO_BODY_STATUSES:
                await response.read(0)
                return replace(navigation, outcome=Outcome.ABORTED), None
            description = describe(navigation.url, response.headers)
            start = await response.read(SNIFFED_BYTES) if description.needs_sniffing else b""
            documents = arguments.documents and response.status < 400
            if (kind := description.kind(start, documents=documents)) is Kind.OTHER:
                if arguments.download_dir and response.status < 400:
                    folder = absolute(arguments.download_dir)
                    path = await _save(client, response, description, folder)
                    navigation = replace(navigation, download_path=str(path))
                return as_download(navigation, description), None
            if fetching.declares_more(response.headers, limit):
                raise fetching.too_large(limit)
            body = await response.read(limit)
    except LoadError as error:
        return error.navigation, None
    if len(body) > limit:
        raise fetching.too_large(limit)
    is_bare_error = response.status >= 400 and not body and kind is Kind.HTML
    return navigation, None if is_bare_error else File(description, kind, body)


async def _save(client: Client, response: Response, description: Description, folder: Path) -> Path:
    try:
        with tempfile.TemporaryDirectory(dir=client.engine.settings.runtime_dir) as scratch:
            with (draft := Path(scratch, "download")).open("wb") as file:
                async for part in response.parts():
                    if client.policy and (spent := client.policy.ledger.exhausted):
                        raise LoadError(response.navigation, BLOCKED, spent)
                    if file.tell() + len(part) > MAX_DOWNLOAD_BYTES:
                        raise OSError(0, f"it is over the limit of {MAX_DOWNLOAD_BYTES:,} bytes")
                    file.write(part)
            return await asyncio.to_thread(move_into, draft, folder, safe_name(description.name))
    except OSError as error:
        raise IOFailedError(f"cannot save the download in {folder}: {error.strerror}") from error


async def _page(
    client: Client,
    arguments: DirectVisitArguments,
    navigation: Navigation,
    file: File,
    deadline: float,
) -> tuple[DirectVisitResult, str]:
    """Also gives the URL that the page moves on to, if that is ours to follow."""
    source, url = decode_html(file.body, file.description.charset), navigation.url
    if not fetching.is_worth_extracting(navigation, arguments.reader):
        arguments = replace(arguments, markdown=False)
    seconds = max(deadline - asyncio.get_running_loop().time(), fetching.READ_SECONDS)
    try:
        async with time_limit(seconds):
            reading, survey = await read_page(client, arguments, navigation, source)
    except TimeoutError:
        late = SketermTimeoutError("the page took too long to read")
        return DirectVisitResult(read_error=error_to_wire(late)), ""
    except SketermError as error:
        return DirectVisitResult(read_error=error_to_wire(error)), ""
    result = DirectVisitResult(
        title=reading.article.title,
        html=source.text,
        links=list(reading.page_links),
        nofollow=survey.nofollow,
        rendered=False,
        is_static=STYLES_MISSING not in survey.warnings,
        warnings=survey.warnings,
        has_wanted=survey.has_wanted,
        matches=reading.matches,
        basis=reading.basis,
    )
    if arguments.markdown:
        result.article = article_facts(reading.article, is_whole=arguments.reader is not None)
    if not arguments.judge:
        if not source.is_certain and source.url_encoding != "utf-8":
            result.warnings += (ENCODING_GUESSED,)
        moves_on = survey.refresh.partition("#")[0] not in ("", url.partition("#")[0])
        return result, survey.refresh if moves_on else ""
    result.evidence = evidence_of(arguments, navigation, source, survey)
    result.replay = client.engine.service(Replays).keep(
        Replay(navigation, file.body, client.jar.own)
    )
    return result, ""
