"""The `web_dialog` tool."""

from ..._wire.arguments.input import DialogArguments, DialogResult
from ..core.registry import tool
from ..core.tab import Tab
from .dialogs import Dialogs


@tool(DialogArguments, ordered=False, acts=False)
async def web_dialog(tab: Tab, arguments: DialogArguments) -> DialogResult:
    """List a tab's dialogs, set or drop a rule that answers them, wait for one, or answer one."""
    dialogs, after = tab.feature(Dialogs), arguments.after

    def has_come() -> bool:
        found = dialogs.since(after)
        return bool(found) and (found[0].accepted is not None or not arguments.answered)

    match arguments.action:
        case "arm":
            dialogs.rules[arguments.token] = arguments
        case "disarm":
            dialogs.disarm(arguments.token)
        case "answer":
            dialogs.answer(arguments.number, arguments.accept, arguments.text)
        case "wait":
            await tab.until(has_come)
    listed = dialogs.since(after) if arguments.action in ("list", "wait") else []
    return DialogResult(total=dialogs.total, dialogs=listed)
