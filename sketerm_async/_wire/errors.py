"""Every error this package raises, and the table that maps wire codes to them."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from .credentials import facts_without_credentials, text_without_credentials
from .public import public


@public
class SketermError(Exception):
    """The base class of this library's errors."""

    code: str = "failed"
    """The protocol's error code, such as `"timeout"` or `"not_found"`."""
    retryable: bool = False
    """Whether the same call may succeed later. The failed call may still have had an effect."""

    def __init__(
        self,
        message: str,
        *,
        details: Mapping[str, Any] | None = None,
        retryable: bool | None = None,
    ) -> None:
        self.message = text_without_credentials(message)
        """The error's text, with any credentials removed from its URLs."""
        super().__init__(self.message)
        self.details: dict[str, Any] = facts_without_credentials(dict(details or {}))
        """More data about the error. The keys depend on its cause."""
        if retryable is not None:
            self.retryable = retryable

    def copy(self) -> Self:
        """Return a copy of the error without its traceback, to raise in another task."""
        twin = type(self)(self.message)
        twin.__dict__.update(self.__dict__)
        return twin


@public
class SketermTimeoutError(SketermError, TimeoutError):
    """A call timed out."""

    code = "timeout"
    retryable = True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message,), self.__dict__


@public
class UnavailableError(SketermError):
    """The browser is missing or has exited, or this server does not support the feature."""

    code = "unavailable"
    retryable = True


@public
class IOFailedError(SketermError):
    """A file could not be read or written, or communication with the browser failed."""

    code = "io_failed"
    retryable = True


@public
class InvalidArgsError(SketermError, ValueError):
    """An argument is invalid. The call did nothing."""

    code = "invalid_args"


@public
class NotFoundError(SketermError):
    """No such page, element or profile."""

    code = "not_found"


@public
class RefusedError(SketermError):
    """A network policy or the server's configuration forbids the call."""

    code = "refused"


@public
class TooLargeError(RefusedError):
    """A response was over `max_document_bytes`. Its page is closed."""


@public
class ConflictError(SketermError):
    """The resource is in use, or in a state that does not allow the call."""

    code = "conflict"


@public
class FailedError(SketermError):
    """The page rejected the action, or a script threw an exception."""

    code = "failed"


@public
class TargetRequiredError(SketermError):
    """A direct MCP tool call did not say which tab to use, and several are open."""

    code = "target_required"


@public
class UnknownToolError(SketermError):
    """The server has no tool of that name."""

    code = "unknown_tool"


@public
class HostUnreachableError(SketermError):
    """One of Sketerm's non-browser tools could not reach its host."""

    code = "host_unreachable"
    retryable = True


@public
class NotDeliveredError(SketermError):
    """One of Sketerm's non-browser tools could not deliver its input."""

    code = "not_delivered"


@public
class StaleRefError(FailedError):
    """The element, frame or handle has left the page. Find it again, or take a new snapshot."""


@public
class AmbiguousMatchError(ConflictError):
    """Several elements match where one is needed: Playwright's "strict mode violation"."""

    @property
    def candidates(self) -> tuple[str, ...]:
        """A one-line description of each match."""
        return tuple(self.details.get("candidates", ()))


@public
class ClosedError(SketermError):
    """The page, its Chromium or the whole server has closed."""


@public
class PageClosedError(NotFoundError, ClosedError):
    """The page was closed: by this program, by its own script, or by the server."""


@public
class PageCrashedError(FailedError):
    """The page's renderer crashed. The page can only be closed."""


@public
class BrowserExitedError(UnavailableError, ClosedError):
    """Chromium exited, and its pages are closed. Opening a page starts a new Chromium."""


@public
class NavigationError(FailedError):
    """The page did not load, or answered with an error status after `raise_for_status()`."""


@public
class UnansweredCallError(SketermTimeoutError):
    """The server did not answer in time, so whether the call took effect is unknown."""


@public
class QueueTimeoutError(SketermTimeoutError):
    """No tab of the pool became free in time, or the pool's queue is full. Nothing was loaded."""


@public
class ProtocolMismatchError(SketermError):
    """The server's answer does not follow the protocol."""

    code = "protocol_mismatch"


@public
class StreamProtocolError(ProtocolMismatchError):
    """The data on a page stream does not follow the stream protocol."""


@public
class ServerExitedError(ClosedError):
    """The server process has exited or was closed. All later calls on this browser fail too."""

    code = "server_exited"

    @property
    def returncode(self) -> int | None:
        """The exit status, negative for a signal; None if there was no process or it is unknown."""
        return self.details.get("returncode")

    @property
    def stderr_tail(self) -> Sequence[str]:
        """The server's last lines on stderr."""
        return tuple(self.details.get("stderr_tail", ()))


BY_CODE: Mapping[str, type[SketermError]] = {
    error.code: error
    for error in (
        SketermTimeoutError,
        UnavailableError,
        IOFailedError,
        InvalidArgsError,
        NotFoundError,
        RefusedError,
        ConflictError,
        FailedError,
        TargetRequiredError,
        UnknownToolError,
        HostUnreachableError,
        NotDeliveredError,
    )
}

# Finer than the wire's codes. The engine sends these as `details.kind`.
BY_KIND: Mapping[str, type[SketermError]] = {
    "stale_ref": StaleRefError,
    "ambiguous_match": AmbiguousMatchError,
    "page_closed": PageClosedError,
    "page_crashed": PageCrashedError,
    "browser_exited": BrowserExitedError,
    "navigation": NavigationError,
    "too_large": TooLargeError,
}
_KIND_OF = {error: kind for kind, error in BY_KIND.items()}

# Only the start of the message counts: a page's script may well throw "stale cache".
_STALE_PREFIXES = ("stale reader id", "unknown id")


def error_from_wire(
    code: str, message: str, retryable: bool | None, details: Mapping[str, Any] | None
) -> SketermError:
    """The exception for a tool's error. An unknown code gives the base class and keeps the code."""
    cls = BY_KIND.get(str((details or {}).get("kind"))) or BY_CODE.get(code, SketermError)
    if cls is FailedError and message.startswith(_STALE_PREFIXES):
        cls = StaleRefError
    error = cls(message, details=details, retryable=retryable)
    error.code = code
    return error


def error_to_wire(error: SketermError) -> dict[str, Any]:
    """The `error` object that `error_from_wire` turns back into the same class."""
    cls = BY_CODE.get(error.code, FailedError)
    wire: dict[str, Any] = {
        "code": cls.code,
        "message": error.message,
        "retryable": error.retryable,
    }
    details = dict(error.details)
    if kind := _KIND_OF.get(type(error)):
        details["kind"] = kind
    if details:
        wire["details"] = details
    return wire
