"""A look at a tab that changes nothing, for a trace: the `web_peek` tool."""

import contextlib

from ..._wire.arguments.hooks import PeekArguments, PeekResult
from .. import cdp
from ..core.frames import DocumentGoneError
from ..core.registry import tool
from ..core.tab import Tab
from ..input.locators import EnteredSecrets
from ..pictures.taking import take_picture
from ..tasks import run_all
from ..tree.snapshots import SnapshotBaseline
from ..tree.tree import tree_of

_QUALITY = 60
_MAX_TREE = 100_000


@tool(PeekArguments, ordered=False, acts=False)
async def web_peek(tab: Tab, arguments: PeekArguments) -> PeekResult:
    """A picture, the tree, and the values of secret fields. Deltas go on from where they were."""
    entered = tab.feature(EnteredSecrets).texts if arguments.only_secrets else ()
    result = PeekResult(secrets=[*entered], exposed=False)
    # Chromium holds back every call into a page while a load is pending.
    if tab.loads.pending:
        return result
    command = cdp.Page.CaptureScreenshot("jpeg", _QUALITY, optimize_for_speed=True)
    picture = None if arguments.only_secrets else tab.tasks.share(take_picture(tab, command))
    with contextlib.suppress(DocumentGoneError):
        frames, known = tab.frames.by_id.values(), [*arguments.secrets, *entered]
        seen = await run_all(frame.call("peek", known) for frame in frames)
        result.is_plain = not any(found["asks"] for found in seen)
        for found in seen:
            result.secrets += found["secrets"]
            result.exposed |= found["exposed"]
        if picture is None:
            return result
        tree = tree_of(tab)
        await tree.walk()
        text = tab.feature(SnapshotBaseline).whole(tree.nodes, 1)
        result.tree = text if len(text) <= _MAX_TREE else f"{text[:_MAX_TREE]}\n... (cut)"
        if not result.exposed:
            result.picture = await picture
    return result
