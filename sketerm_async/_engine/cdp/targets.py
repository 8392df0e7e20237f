"""The browser, its targets and its sessions."""

from collections.abc import Sequence

from .base import Command, Data, Event


class TargetInfo(Data):
    target_id: str
    type: str
    title: str = ""
    url: str = ""
    opener_id: str | None = None
    parent_frame_id: str | None = None
    parent_id: str | None = None
    browser_context_id: str | None = None
    subtype: str | None = None


class TargetFilter(Data):
    type: str | None = None
    exclude: bool | None = None


class PermissionDescriptor(Data):
    name: str
    sysex: bool | None = None
    allow_without_sanitization: bool | None = None


class Version(Data):
    product: str
    user_agent: str


class Window(Data):
    window_id: int


class Attachment(Data):
    session_id: str


class NewContext(Data):
    browser_context_id: str


class NewTarget(Data):
    target_id: str


class Contexts(Data):
    default_browser_context_id: str | None = None


class OneTarget(Data):
    target_info: TargetInfo


class AllTargets(Data):
    target_infos: tuple[TargetInfo, ...]


class Browser:
    class CancelDownload(Command[None]):
        guid: str
        browser_context_id: str | None = None

    class Close(Command[None]): ...

    class GetVersion(Command[Version]): ...

    class GetWindowForTarget(Command[Window]): ...

    class GrantPermissions(Command[None]):
        permissions: Sequence[str]
        browser_context_id: str | None = None

    class ResetPermissions(Command[None]):
        browser_context_id: str | None = None

    class SetContentsSize(Command[None]):
        window_id: int
        width: int | None = None
        height: int | None = None

    class SetDownloadBehavior(Command[None]):
        behavior: str
        browser_context_id: str | None = None
        download_path: str | None = None
        events_enabled: bool | None = None

    class SetPermission(Command[None]):
        permission: PermissionDescriptor
        setting: str
        origin: str | None = None
        browser_context_id: str | None = None

    class DownloadProgress(Event):
        guid: str
        total_bytes: float
        received_bytes: float
        state: str


class Extensions:
    class LoadUnpacked(Command[None]):
        path: str
        enable_in_incognito: bool | None = None


class Inspector:
    class TargetCrashed(Event): ...

    class TargetReloadedAfterCrash(Event): ...

    class WorkerScriptLoaded(Event): ...


class Target:
    class AttachToBrowserTarget(Command[Attachment]): ...

    class AttachToTarget(Command[Attachment]):
        target_id: str
        flatten: bool

    class CloseTarget(Command[None]):
        target_id: str

    class CreateBrowserContext(Command[NewContext]):
        dispose_on_detach: bool | None = None
        proxy_server: str | None = None
        proxy_bypass_list: str | None = None

    class CreateTarget(Command[NewTarget]):
        url: str
        browser_context_id: str | None = None
        new_window: bool | None = None
        background: bool | None = None
        hidden: bool | None = None

    class DetachFromTarget(Command[None]):
        session_id: str

    class DisposeBrowserContext(Command[None]):
        browser_context_id: str

    class GetBrowserContexts(Command[Contexts]): ...

    class GetTargetInfo(Command[OneTarget]):
        target_id: str | None = None

    class GetTargets(Command[AllTargets]): ...

    class SetAutoAttach(Command[None]):
        auto_attach: bool
        wait_for_debugger_on_start: bool
        flatten: bool | None = None
        filter: Sequence[TargetFilter] | None = None

    class SetDiscoverTargets(Command[None]):
        discover: bool
        filter: Sequence[TargetFilter] | None = None

    class AttachedToTarget(Event):
        session_id: str
        target_info: TargetInfo
        waiting_for_debugger: bool

    class DetachedFromTarget(Event):
        session_id: str
        target_id: str = ""

    class TargetCreated(Event):
        target_info: TargetInfo

    class TargetDestroyed(Event):
        target_id: str

    class TargetInfoChanged(Event):
        target_info: TargetInfo
