"""Stored HTML is matched as Chromium matches it, in a style sheet and in a caller's selector."""

import random

import pytest

from sketerm_async import read_html


def element(pick, depth=0):
    tag, number = pick.choice(["div", "section", "span"]), pick.randrange(10**6)
    own = pick.choice(["", "", "id=one", "data-x=1", "data-x=2", "lang=en"])
    inside = "".join(element(pick, depth + 1) for _ in range(pick.randint(0, 3) * (depth < 4)))
    return f"<{tag} class={pick.choice('abc')} {own}> w{number} {inside}</{tag}>"


def compound(pick, depth):
    text = pick.choice(["", "", "", "div", "section", "SPAN", "*", ".a", ".b"])
    simple = [".c", "#one", "[data-x]", "[data-x='1']", "[lang=EN]", ":nth-child(2n)"]
    simple += [":nth-last-child(-n + 2)", ":NTH-of-type(odd)", ":nth-last-of-type(2)"]
    simple += [":nth-child(1 of .a, div)", ":last-of-type", ":only-of-type", ":nth-child(3n-1)"]
    for _ in range(pick.choice([0, 0, 1]) if text else 1):
        if depth > 1 or pick.random() < 0.5:
            text += pick.choice(simple)
        elif pick.random() < 0.3:
            steps = (pick.choice([" ", "> ", "+ ", "~"]) + compound(pick, 2) for _ in "ab")
            text += f":has({pick.choice([' ', ' ', ',']).join(steps)})"
        else:
            inner = ", ".join(selector(pick, depth + 1) for _ in range(pick.randint(1, 2)))
            text += f":{pick.choice(['is', 'where', 'not'])}({inner})"
    return text


def selector(pick, depth=0):
    parts = [compound(pick, depth) for _ in range(pick.randint(1, 3 - depth))]
    joints = pick.choices([" ", " ", " > ", ">", " + ", " ~ "], k=len(parts))
    return "".join(map(str.__add__, ["", *joints], parts))


async def test_seeded_selectors_hide_what_they_hide_in_chromium(browser):
    pick, hidden = random.Random(0), 0
    async with browser.open_page() as page:
        for _ in range(6):
            body = f"<main>Start {''.join(element(pick) for _ in range(3))}</main>"
            await page.set_content(f"<!doctype html><style></style>{body}")
            whole = read_html(body, whole_page=True).text.split()
            selectors = [f"main {selector(pick)}" for _ in range(60)]
            script = """selectors => selectors.map(each => {
                document.querySelector("style").textContent = `${each} {display: none}`;
                return document.body.innerText;
            })"""
            for each, shown in zip(selectors, await page.evaluate(script, selectors), strict=True):
                styled = f"<!doctype html><style>{each} {{display: none}}</style>{body}"
                excluded = read_html(f"<!doctype html>{body}", whole_page=True, exclude=each)
                assert read_html(styled, whole_page=True).text.split() == shown.split(), each
                assert excluded.text.split() == shown.split(), each
                hidden += shown.split() != whole
    assert hidden > 80


@pytest.mark.parametrize("wrapper", ["{}", "<div><div>{}</div></div>"])
def test_a_header_inside_the_content_is_no_menu_at_any_depth(wrapper):
    header = wrapper.format("<header><ul><li>By Ann Lee<li>5 March 2024</ul></header>")
    text = read_html(f"<main><h1>Tides</h1>{header}<p>High at noon.</main>").text
    assert "By Ann Lee\n5 March 2024" in text
