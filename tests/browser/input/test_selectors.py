"""Playwright's selector syntax, and locators that are made of other locators."""

import random
import re

import pytest

from sketerm_async import InvalidArgsError, SketermTimeoutError, StaleRefError

SHOP = """<ul id=list>
<li id=tea data-testid=row-1>Tea <b id=hot>hot</b> <button id=buy-tea>Buy</button></li>
<li id=milk data-qa=dairy class="md:visible">Milk <button id=buy-milk disabled>Buy all</button></li>
<li id=gone hidden>Gone &gt;&gt; "away"</li></ul>
<img id=logo alt="Shop logo" title=Home aria-description="A heron">
<x-card id=card><template shadowrootmode=open><p id=deep>Deep text</p></template></x-card>
<p><span id=label>Name</span> <input id=near> <input id=far></p>"""
MATCHES = {
    "text=buy": "buy-tea buy-milk",
    'text="Buy"': "buy-tea",
    "'Tea'": "tea",
    "text=/^m.lk/i": "milk",
    """text='Gone >> "away"'""": "gone",
    "li >> text=hot": "hot",
    "css=li >> nth=-1": "gone",
    "li >> visible=true >> nth=1 >> button": "buy-milk",
    "#hot >> ..": "tea",
    "*css=li >> b": "tea",
    "id=logo": "logo",
    "data-testid=row-1": "tea",
    'role=button[name="Buy"]': "buy-tea",
    'role=button[name="buy ALL" i][disabled]': "buy-milk",
    "role=button[name=/all/]": "buy-milk",
    'li:has-text("MILK") > button': "buy-milk",
    'li:not(:has-text("Tea")):visible': "milk",
    'li:has(> button:text-is("Buy"))': "tea",
    'li:has(+ li:has-text("Milk"))': "tea",
    ':is(b, p):text("hot"), #card > :text-matches("^deep", "i")': "hot deep",
    ":nth-match(button, 2)": "buy-milk",
    'input:right-of(:text("Name"))': "near far",
    "input:left-of(#far)": "near",
    "#list >> :scope > li:visible": "tea milk",
    "li >> :scope:has-text('hot')": "tea",
    ".md\\:visible": "milk",
    '[title=":visible >> x"], #hot': "hot",
}


async def ids(locator):
    return " ".join([await each.attribute("id") for each in await locator.all()])


async def test_selectors_match(any_browser, site):
    page = await any_browser.new_page(site.add("/", SHOP))
    assert {selector: await ids(page.locator(selector)) for selector in MATCHES} == MATCHES


async def test_a_bad_selector_says_what_is_wrong(browser, site):
    page = await browser.new_page(site.add("/", SHOP))
    for selector, cause in {
        "react=Shop": "cannot start with react=",
        "li >> ": "nothing on one side",
        "nth=first": "whole number",
        "role=button[colour=red]": "cannot use",
        "li:has-text(Tea)": "in quotes",
        "li:has-text('Tea'": "do not pair up",
        "li:visible >": "not a valid CSS selector",
        ":near(50)": "takes a selector",
        " >> ".join(["li"] * 65): "at most 64",
    }.items():
        with pytest.raises(InvalidArgsError, match=cause):
            await page.locator(selector).count()


async def test_any_text_is_a_selector_or_is_refused(browser, site):
    page, chance = await browser.new_page(site.add("/", SHOP)), random.Random(1)
    words = [*"\"'\\/()[]=*>+~, ", ">>", "li", "text=", "role=", ":visible", ":has(", ":text("]
    outcomes = set()
    for _ in range(300):
        try:
            await page.locator("".join(chance.choices(words, k=chance.randint(1, 6)))).count()
            outcomes.add("counted")
        except InvalidArgsError:
            outcomes.add("refused")
    assert outcomes == {"counted", "refused"}


async def test_locators_combine(any_browser, site):
    page = await any_browser.new_page(site.add("/", SHOP))
    button, bold = page.get_by_role("button"), page.locator("b")
    assert await ids(button.or_(bold).or_(button)) == "hot buy-tea buy-milk"
    assert await ids(button.and_(page.locator(":disabled"))) == "buy-milk"
    assert await ids(page.locator("#milk").locator(button.or_(bold))) == "buy-milk"
    assert await ids(page.locator("li").locator(button.first)) == "buy-tea buy-milk"
    assert await ids(page.get_by_alt_text("logo").and_(page.get_by_title("Home"))) == "logo"
    assert await ids(page.get_by_role("img", description="heron")) == "logo"
    assert await ids(page.get_by_test_id(re.compile(r"row-\d"))) == "tea"


async def test_a_pattern_for_a_whole_text_may_leave_out_the_gaps_between_blocks(browser, site):
    page = await browser.new_page(site.add("/", "<div><p>1</p><p>2</p></div>"))
    texts = (re.compile("^1 2$"), re.compile("^12$"), re.compile("12"), "12")
    assert [await page.locator("div").filter(has_text=t).count() for t in texts] == [1, 1, 0, 0]


async def test_locators_combine_across_frames(browser, site):
    inner = site.add("/inner", "<i id=i>in</i><u id=u>side</u>")
    page = await browser.new_page(site.add("/", f"<b id=b>out</b><iframe src={inner}></iframe>"))
    either = page.locator("u").or_(page.locator("i"))
    assert await ids(page.locator("b").or_(either)) == "b i u"
    assert await ids(page.locator("iframe").locator(either)) == "i u"
    assert await either.and_(page.get_by_text("side")).text_contents() == ["side"]


async def test_the_test_id_attribute_is_an_option(browser, site):
    page = await browser.new_page(site.add("/", SHOP), test_id_attribute="data-qa")
    assert await ids(page.get_by_test_id("dairy")) == "milk"


async def test_errors_use_a_locators_description(browser, site):
    page = await browser.new_page(site.add("/", SHOP))
    cart = page.locator("#cart").describe("the cart")
    assert (cart.description, cart.first.description) == ("the cart", None)
    with pytest.raises(SketermTimeoutError, match=r"click on the cart\.nth"):
        await cart.first.click(timeout=0.1)


async def test_a_pinned_locator_keeps_to_its_element(browser, site):
    page = await browser.new_page(site.add("/", SHOP))
    first, rows = await page.locator("li").first.pin(), await page.locator("li").pin_all()
    await page.evaluate("list.prepend(milk)")
    assert [await each.attribute("id") for each in (first, *rows)] == ["tea", "tea", "milk", "gone"]
    await first.evaluate("(el) => el.remove()")
    assert not await first.is_visible()
    with pytest.raises(StaleRefError):
        await first.click()
