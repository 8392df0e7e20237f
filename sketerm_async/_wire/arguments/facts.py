"""The parts that several tools' results share."""

from typing import Literal

from ..network.kinds import BlockReason
from ..page.navigation import Navigation, Receipt
from .base import Result, always

IdentityKind = Literal["default", "named", "ephemeral"]


class Persistence(Result, kw_only=True):
    """Where an identity's cookies and storage are kept. `reason` says why they are not."""

    identity: str
    durable: bool = always(False)
    profile: str | None = always(None)
    store: str | None = always(None)
    flushed: str = always("never")
    reason: str | None = always(None)


class TabFacts(Result, kw_only=True):
    """They lead every answer about a tab, beside the keys of the tool's own result."""

    backend: str = always("headless")
    view: int
    url: str
    origin: str | None = None
    title: str = always("")
    loading: bool = always(False)
    route: str = always("direct")
    persistence: Persistence | None = None
    label: str | None = None
    last_navigation: Navigation | None = None
    receipt: Receipt | None = None
    moment: int = 0
    policy_active: bool = False
    policy_exhausted: bool = False
    policy_exhausted_reason: BlockReason | None = None


class SnapshotFacts(Result, kw_only=True):
    """The tree, where a tool was asked for it as well. `snapshot_error` says why there is none."""

    snapshot: str | None = None
    snapshot_truncated: bool = False
    snapshot_total_lines: int | None = None
    snapshot_error: str | None = None
    kind: Literal["full", "delta"] | None = None
    document: int | None = None
    revision: int | None = None


class WaitReport(Result, kw_only=True, rename={"condition": "for"}):
    condition: str
    arg: str | None = always(None)
    met: bool
    detail: str = always("")
    elapsed_ms: int = always(0)


class LoadResult(SnapshotFacts, kw_only=True):
    """What the results of `web_open` and `web_navigate` share."""

    settled: bool = always(True)
    navigation: Navigation | None = None
    wait: WaitReport | None = None


class WrittenFile(Result, kw_only=True):
    """The facts of a result whose content went to a file, if it did."""

    out_file: str | None = None
    sha256: str | None = None
    outlives_instance: bool | None = None
