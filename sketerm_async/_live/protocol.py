"""Version 1 of the control protocol, with no I/O: one JSON line each way on a connection.

Client and server validate a request with the same function. No message made here quotes a
request's content, since any part of it may be a secret.
"""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NotRequired, TypedDict, TypeVar

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from .._wire.public import public
from .errors import Code, LiveSessionError

T = TypeVar("T")

VERSION = 1
MAX_FRAME_BYTES = 1 << 20
MAX_FILL_BYTES = 1 << 16
UNKNOWN_ID = "unknown"

ROLES = frozenset(
    """
    alert alertdialog application article banner blockquote button caption cell checkbox code
    columnheader combobox complementary contentinfo definition deletion dialog directory document
    emphasis feed figure form generic grid gridcell group heading img insertion link list listbox
    listitem log main marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter
    navigation none note option paragraph presentation progressbar radio radiogroup region row
    rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong
    subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip
    tree treegrid treeitem
    """.split()  # noqa: SIM905
)
_LOCATOR_KINDS = ("selector", "role", "label", "text")

_Word = Annotated[str, Meta(min_length=1, max_length=128)]
_Text = Annotated[str, Meta(min_length=1, max_length=4096)]
_Url = Annotated[str, Meta(min_length=1, max_length=8192)]
_Index = Annotated[int, Meta(ge=0, lt=2**53)]


class _Strict(Struct, forbid_unknown_fields=True):
    pass


class Locator(_Strict):
    kind: _Word
    value: _Text
    name: _Text | UnsetType = UNSET
    partial: bool = False


class Action(_Strict):
    """An action's arguments. `deadline` is the seconds to its reply, the wait for a turn too."""

    deadline: ClassVar[float] = 30


class _Quick(Action):
    deadline: ClassVar[float] = 5


class Status(_Quick):
    pass


class ListTabs(_Quick):
    pass


class Close(_Quick):
    pass


class Inspect(Action):
    locator: Locator | UnsetType = UNSET


class Screenshot(Action):
    out: _Text


class SelectTab(Action):
    index: _Index


class OpenTab(Action):
    url: _Url


class CloseTab(Action):
    index: _Index


class Goto(Action):
    url: _Url


class Reload(Action):
    pass


class Click(Action):
    locator: Locator


class Fill(Action):
    locator: Locator
    value: Annotated[str, Meta(min_length=1)]

    def __repr__(self) -> str:
        return f"Fill(locator={self.locator!r}, value=...)"


class Press(Action):
    key: _Word


class Wait(Action):
    locator: Locator


Actions = Mapping[str, type[Action]]
# Those of `browse`. An agent's session has others.
ACTIONS: Actions = {
    "status": Status,
    "inspect": Inspect,
    "screenshot": Screenshot,
    "tabs": ListTabs,
    "select_tab": SelectTab,
    "open_tab": OpenTab,
    "close_tab": CloseTab,
    "goto": Goto,
    "reload": Reload,
    "click": Click,
    "fill": Fill,
    "press": Press,
    "wait": Wait,
    "close": Close,
}


class _Envelope(_Strict):
    version: int
    id: _Word
    token: _Word
    action: Annotated[str, Meta(min_length=1, max_length=32)]
    args: dict[str, Any]


class Request(Struct, frozen=True):
    id: str
    token: str
    action: Action

    def __repr__(self) -> str:
        return f"Request(id={self.id!r}, action={self.action!r})"


class _Failure(Struct):
    code: str
    message: str


class _Response(Struct):
    version: int
    id: str
    ok: bool
    result: Any = UNSET
    error: _Failure | None = None


class FrameReader:
    """Collects the one line that a connection may carry."""

    def __init__(self) -> None:
        self._held = bytearray()

    def feed(self, chunk: bytes) -> bytes | None:
        """The line, once `chunk` completes it. An empty chunk is the end of input."""
        if not chunk:
            raise LiveSessionError("unterminated_frame", "The input ended before a newline.")
        part, newline, rest = chunk.partition(b"\n")
        self._held += part
        if len(self._held) >= MAX_FRAME_BYTES:
            raise _too_large()
        if rest.strip():
            raise LiveSessionError("multiple_frames", "A connection carries one line only.")
        return bytes(self._held) if newline else None


def _too_large() -> LiveSessionError:
    return LiveSessionError(
        "frame_too_large", f"A line may hold {MAX_FRAME_BYTES} bytes, with its newline."
    )


def _frame(message: object) -> bytes:
    line = msgspec.json.encode(message) + b"\n"
    if len(line) > MAX_FRAME_BYTES:
        raise _too_large()
    return line


def _convert(value: object, shape: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except msgspec.ValidationError as error:
        # msgspec names types, limits and places. It quotes only the name of an unknown key.
        reason = "a key is unknown" if "unknown field" in str(error) else str(error)
        raise LiveSessionError("invalid_request", f"Invalid {what}: {reason}.") from None


def _validate(message: object, actions: Actions) -> Request:
    # A later version may have other keys, so its number is what to complain about.
    if isinstance(message, dict) and message.get("version", VERSION) != VERSION:
        raise LiveSessionError("unsupported_version", f"This session speaks version {VERSION}.")
    envelope = _convert(message, _Envelope, "request")
    shape = actions.get(envelope.action)
    if shape is None:
        raise LiveSessionError("unknown_action", f"The actions are: {', '.join(actions)}.")
    if "locator" in shape.__struct_fields__ and "locator" in envelope.args:
        _validate_locator(envelope.args["locator"])
    action = _convert(envelope.args, shape, "args")
    if isinstance(action, Fill):
        check_fill_size(action.value.encode())
    return Request(envelope.id, envelope.token, action)


def _validate_locator(value: object) -> None:
    if not isinstance(value, dict):
        raise LiveSessionError("invalid_locator", "A locator is an object with a kind and a value.")
    locator = _convert(value, Locator, "locator")
    if locator.kind not in _LOCATOR_KINDS:
        kinds = ", ".join(_LOCATOR_KINDS)
        raise LiveSessionError("invalid_locator", f"A locator's kind is one of: {kinds}.")
    if locator.kind == "role" and locator.value not in ROLES:
        raise LiveSessionError("invalid_locator", "That is not an ARIA role, such as button.")
    if locator.kind != "role" and locator.name is not UNSET:
        raise LiveSessionError("invalid_request", "Only a role locator takes a name.")


def check_fill_size(value: bytes) -> None:
    if len(value) > MAX_FILL_BYTES:
        raise LiveSessionError("fill_too_large", f"A value may hold {MAX_FILL_BYTES} bytes.")


@public
class LiveLocator(TypedDict):
    """The keyword arguments that name an element in a `LiveSession`.

    Give one of `selector`, `role`, `label` and `text`; `name` narrows a role. Strings match whole
    and case-sensitively. With `partial`, any part matches, ignoring case.
    """

    selector: NotRequired[str | None]
    role: NotRequired[str | None]
    name: NotRequired[str | None]
    label: NotRequired[str | None]
    text: NotRequired[str | None]
    partial: NotRequired[bool]


def locator_args(options: Mapping[str, Any], *, required: bool = True) -> dict[str, Any]:
    """The `args` for what a caller gave of `LocatorOptions`."""
    if unknown := options.keys() - LiveLocator.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    kinds = [kind for kind in _LOCATOR_KINDS if options.get(kind) is not None]
    name, partial = options.get("name"), options.get("partial", False)
    if name is not None and "role" not in kinds:
        raise LiveSessionError("invalid_locator", "A name needs a role.")
    if not (kinds or partial or required):
        return {}
    if len(kinds) != 1:
        raise LiveSessionError(
            "invalid_locator", "Give exactly one of selector, role, label and text."
        )
    (kind,) = kinds
    if partial and kind == "selector":
        raise LiveSessionError("invalid_locator", "A selector cannot be partial.")
    locator = {"kind": kind, "value": options[kind], "partial": partial}
    return {"locator": locator if name is None else {**locator, "name": name}}


def encode_request(
    id: str, token: str, action: str, args: Mapping[str, Any], actions: Actions = ACTIONS
) -> bytes:
    """The line for a request, which is first held to the server's own rules."""
    if action == "fill" and args.get("value") == "":
        raise LiveSessionError("fill_empty", "The value to fill is empty.")
    message = {"version": VERSION, "id": id, "token": token, "action": action, "args": args}
    try:
        _validate(message, actions)
        return _frame(message)
    except UnicodeEncodeError:
        raise LiveSessionError("invalid_request", "A string is not valid Unicode.") from None


def _decode(line: bytes, code: Code) -> object:
    try:
        return msgspec.json.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise LiveSessionError(code, "The line is not JSON in UTF-8.") from None


def decode_request(line: bytes, actions: Actions = ACTIONS) -> Request:
    return _validate(_decode(line, "malformed_json"), actions)


def encode_success(id: str, result: object) -> bytes:
    return _frame({"version": VERSION, "id": id, "ok": True, "result": result})


def encode_failure(id: str, error: LiveSessionError) -> bytes:
    failure = _Failure(error.code, error.message)
    return _frame({"version": VERSION, "id": id, "ok": False, "error": failure})


def decode_response(line: bytes, id: str) -> Any:
    """The result in the answer to request `id`. A failure is raised."""
    invalid = LiveSessionError("invalid_response", "The session's answer breaks the protocol.")
    try:
        response = msgspec.convert(_decode(line, "invalid_response"), _Response)
    except msgspec.ValidationError:
        raise invalid from None
    if response.version != VERSION or response.id != id:
        raise invalid
    if response.ok and response.result is not UNSET:
        return response.result
    if not response.ok and response.error is not None:
        code: Any = response.error.code  # A code that we do not know is passed on.
        raise LiveSessionError(code, response.error.message)
    raise invalid
