"""Each matcher on a page where it holds, and where its opposite does. Also aria snapshots."""

import re
from datetime import UTC, datetime

import pytest

from sketerm_async import InvalidArgsError, expect

FORM = """<button id=save class="a b" style="text-transform:uppercase;color:red" title=Keeps
>Save <i hidden>draft</i></button>
<input id=mail class=c aria-label=Mail aria-invalid=true aria-errormessage=why><p id=why>No
@ sign</p><input id=pin type=password value=hunter2 readonly><input id=all type=checkbox>
<select multiple><option selected value=r>Red<option>Blue</select>
<div id=tall style=height:400vh></div>
<script>all.indeterminate = true; save.at = new Date(0)</script>"""
# A selector, a matcher, arguments with which it holds, and a selector or arguments with which not.
CASES = [
    ("#save", "to_have_text", ["Save"], ["Save draft"]),
    ("#save", "to_have_text", ["SAVE"], ["save"]),
    ("#why", "to_have_text", [re.compile("^@ sign$", re.MULTILINE)], [re.compile("^@")]),
    ("#save", "to_have_id", ["save"], ["sav"]),
    ("#save", "to_have_css", ["color", "rgb(255, 0, 0)"], ["color", "red"]),
    ("#save", "to_have_role", ["button"], ["link"]),
    ("#save", "to_have_accessible_description", ["Keeps"], ["Save"]),
    ("#mail", "to_have_accessible_name", ["Mail"], ["mail"]),
    ("#mail", "to_have_accessible_error_message", ["No @ sign"], ["No"]),
    ("[class]", "to_have_class", [["a b", re.compile("c")]], [["a b"]]),
    ("[class]", "to_contain_class", [["b", "c"]], [["c", "b"]]),
    ("select", "to_have_values", [["r"]], [["r", "Blue"]]),
    ("#mail", "to_be_editable", [], "#pin"),
    ("#mail", "to_be_empty", [], "#why"),
]
MENU = """<nav aria-label="Site: main"><ul><li><a href=/docs/>Docs</a><li>12<li>Two
<b>words</b></ul></nav><h2>Sign in</h2><input placeholder=Name aria-label=User value=ann>
<input type=password aria-label=Pin value=hunter2><button aria-pressed=true disabled>Go</button>"""
SNAPSHOT = """\
- 'navigation "Site: main"':
  - list:
    - listitem:
      - link "Docs":
        - /url: /docs/
    - listitem: "12"
    - listitem: Two words
- heading "Sign in" [level=2]
- textbox "User":
  - /placeholder: Name
  - text: ann
- textbox "Pin": (7 chars)
- button "Go" [disabled] [pressed]"""


async def test_matchers_and_their_opposites(any_browser, site):
    page = await any_browser.new_page(site.add("/", FORM))
    for selector, name, right, wrong in CASES:
        await getattr(expect(page.locator(selector)), name)(*right)
        selector, wrong = (wrong, []) if isinstance(wrong, str) else (selector, wrong)
        await getattr(expect(page.locator(selector)), f"not_{name}")(*wrong)
        with pytest.raises(AssertionError):
            await getattr(expect(page.locator(selector)), name)(*wrong, timeout=0.01)


async def test_matchers_with_options(browser, site):
    page = await browser.new_page(site.add("/", FORM))
    await expect(page.locator("#all")).to_be_checked(indeterminate=True)
    await expect(page.locator("#tall")).to_be_in_viewport(ratio=0.1)
    await expect(page.locator("#tall")).not_to_be_in_viewport(ratio=0.3)
    await expect(page.locator("#save")).to_have_attribute("title", "KEEPS", ignore_case=True)
    await expect(page.locator("#save")).to_have_js_property("at", datetime.fromtimestamp(0, UTC))
    await expect(page.locator("#save")).not_to_have_js_property("tabIndex", False)
    with pytest.raises(AssertionError) as raised:
        await expect(page.locator("#pin")).to_have_js_property("value", "other", timeout=0.01)
    assert "hunter2" not in str(raised.value)
    with pytest.raises(AssertionError):
        await expect(page.locator("#save")).not_to_be_editable(timeout=0.01)


async def test_responses(browser, site):
    page = await browser.new_page(site.add("/", "x"))
    await expect(page.navigation).to_be_ok()
    missing = await page.request.get(site.add("/no", "", status=404))
    await expect(missing).not_to_be_ok()
    with pytest.raises(AssertionError, match="404"):
        await expect(missing).to_be_ok()


async def test_aria_snapshots(any_browser, site):
    page = await any_browser.new_page(site.add("/", MENU))
    assert await page.aria_snapshot() == SNAPSHOT
    assert await page.locator("ul").aria_snapshot(depth=0) == "- list"
    await expect(page).to_match_aria_snapshot(SNAPSHOT)
    menu, some = expect(page.locator("nav")), "- list:\n  - listitem: /^Two/"
    await menu.to_match_aria_snapshot(some)
    await menu.to_match_aria_snapshot("- link:\n  - /url: /d.cs/")
    await menu.not_to_match_aria_snapshot(some + "\n  - /children: equal")
    await menu.not_to_match_aria_snapshot("- list:\n  - link")
    with pytest.raises(InvalidArgsError, match="no property"):
        await menu.to_match_aria_snapshot("- link:\n  - /href: x")
