"""Chromium does not pause a tab that a person opens, so its first document can go unreported."""

from ..chromium.devtools import Json
from .tab import Tab

_AFTER = """new Promise((resolve) => {{
  if ({done}) resolve(); else addEventListener("{event}", () => resolve(), {{ once: true }});
}})"""
_PARSED = _AFTER.format(done="document.readyState !== 'loading'", event="DOMContentLoaded")
_LOADED = _AFTER.format(done="document.readyState === 'complete'", event="load")


async def catch_up(tab: Tab) -> None:
    """Give the tab's features the events that were missed, if any were."""
    tree = (await tab.session.send("Page.getFrameTree"))["frameTree"]
    if tab.main.url or tree["frame"]["url"] in ("", ":", "about:blank"):
        return
    _replay_commits(tab, tree)
    load = tab.loads.shown
    await _evaluate(tab, _PARSED)
    if tab.loads.shown is load and not tab.loads.receipt.sequence:
        tab.session.emit("Page.domContentEventFired", {})
    await _evaluate(tab, _LOADED)
    if tab.loads.shown is load and not load.loaded:
        tab.session.emit("Page.loadEventFired", {})


def _replay_commits(tab: Tab, tree: Json) -> None:
    tab.session.emit("Page.frameNavigated", {"frame": tree["frame"], "type": "Navigation"})
    for child in tree.get("childFrames", ()):
        _replay_commits(tab, child)


async def _evaluate(tab: Tab, expression: str) -> None:
    params = {"expression": expression, "contextId": await tab.main.context_id()}
    await tab.session.send("Runtime.evaluate", {**params, "awaitPromise": True})
