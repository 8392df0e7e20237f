"""The parts of Sketerm's tree tools that `Page` has no use for."""

import pytest

from sketerm_async import NotFoundError
from sketerm_async.testing._schemas import check_result


@pytest.fixture
def call(browser):
    async def call(tool, **arguments):
        facts = (await browser.session.call(tool, arguments)).facts
        check_result(tool, facts)
        return facts

    return call


async def test_open_and_navigate_wait_and_then_take_a_tree(call, site):
    body = "<p>Early</p><script>setTimeout(() => document.body.append('Late'), 50)</script>"

    opened = await call("web_open", url=site.add("/", body), wait={"for": "text", "arg": "late"})
    unmet = {"for": "selector", "arg": "#never", "timeout_ms": 100}
    moved = await call("web_navigate", url=site.add("/b", "<h1>B"), wait=unmet, snapshot="delta")

    assert opened["wait"]["met"]
    assert 'text "Late"' in opened["snapshot"]
    assert not moved["wait"]["met"]
    assert (moved["document"], 'heading "B"' in moved["snapshot"]) == (2, True)


async def test_a_failed_open_says_why_it_has_no_tree(call, site):
    opened = await call("web_open", url=site.add("/", lambda request: None))

    assert "snapshot" not in opened
    assert opened["snapshot_error"].startswith("skipped:")


async def test_peek_consumes_nothing_and_history_replays_it(call, site):
    await call("web_open", url=site.add("/", "<p id=p>one</p><p>Fixed</p>"))
    for word in ("two", "three"):
        await call("web_eval", code=f"p.textContent = '{word}'")
        peeked = await call("web_snapshot", mode="peek")

    history = (await call("web_snapshot", mode="history"))["snapshot"]

    assert (peeked["snapshot"], peeked["revision"]) == ("", 3)
    assert history.split("\n")[::2] == ["delta rev 1->2", "delta rev 2->3", ""]
    assert (await call("web_snapshot"))["unchanged"]


async def test_a_tree_is_cut_at_its_budget_in_bytes(call, site):
    await call("web_open", url=site.add("/", "<p>日本語</p>" * 100), snapshot="none")

    facts = await call("web_snapshot", max_chars=1)

    assert len(facts["snapshot"].encode()) <= 500
    assert (facts["snapshot_truncated"], facts["snapshot_total_lines"]) == (True, 102)


async def test_expand_pages_the_last_value(call):
    await call("web_open")
    with pytest.raises(NotFoundError):
        await call("web_expand", id=0)
    await call("web_eval", code="'x'.repeat(9000)")

    assert (await call("web_expand", id=0, offset=9008))["text"] == 'xx"}'
