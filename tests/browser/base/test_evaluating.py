import math
from datetime import UTC, datetime

import pytest

from sketerm_async import FailedError, InvalidArgsError, SketermTimeoutError, UnavailableError


@pytest.fixture
async def page(any_browser, site):
    headers = {"Content-Security-Policy": "default-src 'none'"}
    return await any_browser.new_page(site.add("/", "<a href=/x>x</a>", headers=headers))


async def test_values(page):
    for code, value in {
        "1 + 1": 2,
        "({a: [1, null, 'x']})": {"a": [1, None, "x"]},
        "undefined": None,
        "Promise.resolve(5)": 5,
        "async () => await 6": 6,
        "const n = 3; n * 2": 6,
        "[...document.links].length // a comment": 1,
        "2n ** 70n": 2**70,
        "-Infinity": -math.inf,
        "new Date(0)": datetime(1970, 1, 1, tzinfo=UTC),
        "new Set([1, 2])": [1, 2],
        "({__kind: 'undefined'})": {"__kind": "undefined"},
        "{ const a = []; a.push(a); a }": [{"__kind": "cyclic"}],
    }.items():
        assert await page.evaluate(code) == value, code


async def test_arguments_are_data(page):
    hostile = "'\"`); throw 1; ${x} </script> \u2028 \\ \0 😀"
    value = {"__proto__": {"a": 1}, "text": hostile}
    assert await page.evaluate("(a, b) => [a, b]", hostile, value) == [hostile, value]
    for bad in (object(), "\ud83d"):
        with pytest.raises(InvalidArgsError):
            await page.evaluate("x => x", [bad])


async def test_large_values_come_whole(page):
    assert await page.evaluate("Array.from({length: 1e5}, (_, i) => i)") == list(range(100_000))
    assert await page.evaluate("'0123456789'.repeat(2e6)") == "0123456789" * 2_000_000
    assert await page.evaluate("'a' + '😀\"é'.repeat(5e4)") == "a" + '😀"é' * 50_000
    assert await page.evaluate("Object.keys(globalThis).filter(k => k.includes('sketerm'))") == []


async def test_s28_half_a_character_is_replaced(page):
    assert await page.evaluate("document.title = '😀\\uD83D'") == "😀\ufffd"
    assert page.title == "😀\ufffd"


async def test_errors(page):
    for code, complaint in {
        "(() => { throw new Error('stale cache') })()": "stale cache",
        "Promise.reject('no')": "no",
        "1 +": "SyntaxError",
    }.items():
        with pytest.raises(FailedError, match=complaint) as raised:
            await page.evaluate(code)
        assert type(raised.value) is FailedError


async def test_a_script_that_throws_a_syntax_error_runs_once(page):
    with pytest.raises(FailedError, match="SyntaxError"):
        await page.evaluate("JSON.parse((window.runs = (window.runs ?? 0) + 1, '{'))")
    assert await page.evaluate("runs") == 1


@pytest.mark.parametrize("code", ["new Promise(() => {})", "while (true) {}"])
async def test_the_page_works_after_a_timeout(page, code):
    with pytest.raises(SketermTimeoutError):
        await page.evaluate(code, timeout=0.3)
    assert await page.evaluate("1") == 1


async def test_isolated(page, wire):
    await page.evaluate("window.mine = 1")
    if wire == "engine":
        code = "[typeof mine, document.links.length]"
        assert await page.evaluate(code, isolated=True) == ["undefined", 1]
    else:
        with pytest.raises(UnavailableError):
            await page.evaluate("1", isolated=True)


STATEMENTS = [
    ("const a = 1; a + 1", 2),
    ("const b = 2\nb * 2;; // the end; 5", 4),
    ("let c = 'x;y'; /* ; */ `${c};\n`", "x;y;\n"),
    ("let d = 5\n-1\nd\n.toFixed(1)", "4.0"),
    ("let e = 0\nfor (const n of [1, 2])\n  e += n\ne", 3),
    ("function f() { return /[;}']/.test(';') } f()", True),
    ("let g = 8 / 2; g++\ng / 5", 1),
    ("let h = 1; if (h) h = 2; else h = 3; [h]", [2]),
    ("let i = 4; Promise.resolve({i})", {"i": 4}),
    ("let j = 2; n => n * j", 42),
    ("let k = 1; 'y'.repeat(70000 * k)", "y" * 70000),
    ("let m = 1; const n = m;", None),
]


async def test_statements_run_under_a_strict_content_security_policy(any_browser, site):
    url = site.add("/", headers={"Content-Security-Policy": "script-src 'none'"})
    async with any_browser.open_page(url) as page:
        for code, value in STATEMENTS:
            assert await page.evaluate(code, 21) == value, code
        await page.evaluate("self.runs = 0; for (const n of [1, 2])\n  self.runs += n")
        await page.evaluate("self.runs *= 2; if (!self.runs)\n  self.runs = 9")
        with pytest.raises(FailedError, match="SyntaxError: mine"):
            await page.evaluate("self.runs++; throw new SyntaxError('mine')")
        with pytest.raises(FailedError, match="SyntaxError"):
            await page.evaluate("self.runs++; 1 +")
        assert await page.evaluate("self.runs") == 7
