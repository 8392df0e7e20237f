"""Whole trees and secret fields on a Sketerm."""

import anyio

from ..._wire.arguments.tree import SecretArguments, SecretResult, SnapshotArguments
from ..._wire.errors import StaleRefError, UnavailableError
from ..._wire.tree.parser import parse_tree
from ..base.core import PageCore
from ..base.countdown import Countdown
from ..content.snapshots import query_tree
from .fallbacks import Facts, fallback


@fallback(SnapshotArguments)
async def _snapshot(page: PageCore, wanted: SnapshotArguments, seconds: float) -> Facts:
    """Sketerm cuts a snapshot at 32,000 bytes, but not the answer to a query for its root."""
    time = Countdown(seconds, "snapshot")
    if wanted.reaction_ms:
        await anyio.sleep(wanted.reaction_ms / 1000)
    plain = SnapshotArguments(mode=wanted.mode, scope=wanted.scope, detail=wanted.detail)
    facts = (await page.send(plain, seconds)).facts
    if facts.get("snapshot_truncated") and facts["kind"] == "delta":
        plain.mode = "full"
        facts = (await page.send(plain, time.left())).facts
    if not facts.get("snapshot_truncated"):
        return facts
    header, root = facts["snapshot"].partition("\n")[0], parse_tree(facts["snapshot"])[0].id
    body = (await query_tree(page, "subtree", str(root), time.left())).partition("\n")[2]
    if not body:
        raise UnavailableError("the page navigated during the snapshot; take another")
    return facts | {"snapshot": f"{header}\n{body}"}


@fallback(SecretArguments)
async def _secret(page: PageCore, arguments: SecretArguments, seconds: float) -> SecretResult:
    """Its wire does not say whose a frame is, so only the page's own fields have an origin."""
    if arguments.value is not None:
        await page.face.fill(arguments.id, arguments.value, timeout=seconds)
        return SecretResult(id=arguments.id, frame_origin=page.url)
    nodes = {node.id: node for node in await page.face.snapshot(timeout=seconds)}
    if arguments.id not in nodes:
        raise StaleRefError(f"[{arguments.id}] is not in the page")
    node = nodes[arguments.id]
    while node.parent is not None and node.role != "iframe":
        node = nodes[node.parent]
    return SecretResult(id=arguments.id, frame_origin="null" if node.role == "iframe" else page.url)
