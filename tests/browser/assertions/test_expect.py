import re

import pytest

from sketerm_async import InvalidArgsError, expect

PAGE = """<title> Two  words </title><h1 class="big red" data-n=1>Hello
  <b>world</b></h1><ul><li>one<li>two<li>three</ul><p hidden>secret</p>
<label>Name <input id=name value=Ann></label><input id=pass type=password value=hunter2>
<label><input type=checkbox id=on checked>On</label><button id=off disabled>Off</button>"""
QUICK = {"timeout": 0.01}
HOLDING = [
    ("h1", "have_text", "Hello world"),
    ("h1", "have_text", re.compile("^Hel+o")),
    ("h1", "contain_text", "lo wor"),
    ("li", "have_text", ["one", re.compile("tw"), "three"]),
    ("li", "contain_text", ["on", "thr"]),
    ("li", "have_count", 3),
    ("nav", "have_count", 0),
    ("#name", "have_value", "Ann"),
    ("h1", "have_attribute", "data-n"),
    ("h1", "have_attribute", "data-n", "1"),
    ("h1", "have_class", "big red"),
    ("h1", "contain_class", "red"),
    ("h1", "be_visible"),
    ("p", "be_hidden"),
    ("nav", "be_hidden"),
    ("p", "be_attached"),
    ("#name", "be_enabled"),
    ("#off", "be_disabled"),
    ("#on", "be_checked"),
]
FAILING = [
    ("h1", "have_text", "Hello"),
    ("h1", "contain_text", "hello"),
    ("li", "have_text", ["one", "two"]),
    ("li", "contain_text", ["thr", "on"]),
    ("li", "have_count", 2),
    ("#name", "have_value", "An"),
    ("h1", "have_attribute", "id"),
    ("h1", "have_class", "red"),
    ("h1", "contain_class", "re"),
    ("p", "be_visible"),
    ("nav", "be_attached"),
    ("#off", "be_enabled"),
]


async def test_each_assertion_and_its_opposite(any_browser, site):
    page = await any_browser.new_page(site.add("/", PAGE))
    for cases, passes, fails in ((HOLDING, "to", "not_to"), (FAILING, "not_to", "to")):
        for selector, name, *args in cases:
            subject = expect(page.locator(selector))
            await getattr(subject, f"{passes}_{name}")(*args)
            with pytest.raises(AssertionError):
                await getattr(subject, f"{fails}_{name}")(*args, **QUICK)
    await expect(page).to_have_title("Two words")
    await expect(page).to_have_url(site.url(""))
    await expect(page).not_to_have_url(re.compile("other"))


async def test_it_waits_also_across_a_load(browser, site):
    site.add("/next", "<title>Next</title><input autofocus>")
    moves = "<script>setTimeout(() => location = '/next', 200)</script>"
    page = await browser.new_page(site.add("/", moves), base_url=site.url("/"))
    await expect(page.locator("input")).to_be_focused(timeout=30)
    await expect(page).to_have_url("/next")
    await page.evaluate("document.activeElement.blur()")
    await expect(page.locator("input")).not_to_be_focused()


async def test_a_failure_says_what_was_expected_and_seen(any_browser, site):
    page = await any_browser.new_page(site.add("/", PAGE))

    async def failure(selector, name, *args):
        with pytest.raises(AssertionError) as caught:
            await getattr(expect(page.locator(selector)), name)(*args, **QUICK)
        return str(caught.value).partition("\n")[2]

    assert await failure("h1", "to_have_text", "Bye") == "Expected: 'Bye'\nActual:   'Hello world'"
    assert await failure("li", "not_to_have_count", 3) == "Expected: not 3\nActual:   3"
    assert "no element matches" in await failure("nav", "not_to_have_text", "x")
    assert "3 " in await failure("li", "not_to_have_text", "x")
    said = await failure("#pass", "to_have_value", "hunter3")
    assert "hunter" not in said
    assert "'Ann'" in await failure("#name", "to_have_value", "Bob")
    with pytest.raises(InvalidArgsError):
        await expect(page.locator("li")).to_have_text(3)


async def test_a_tree_is_matched_by_a_sketch(any_browser, site):
    page = await any_browser.new_page(site.add("/", PAGE))
    await expect(page).to_match_tree("""
        - heading "Hello world" [level=1]
        - list:
          - listitem: one
          - listitem: /thr/
        - textbox "Name": Ann
        - checkbox "On" [checked]
        - button [disabled]
    """)
    await expect(page.locator("ul")).to_match_tree('list\n  listitem "two"')
    for wrong in (
        "- button\n- heading",
        "- heading:\n  - list",
        "- checkbox [checked=false]",
        "- heading [level=2]",
    ):
        await expect(page).not_to_match_tree(wrong)
    with pytest.raises(AssertionError, match='button "Off"'):
        await expect(page).to_match_tree('- button "On"', **QUICK)
