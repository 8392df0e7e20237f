"""The MCP tools, through the official SDK's client."""

import base64
import hashlib
import io
import json
import random
import re
import signal

import anyio
import pytest
from mcp.shared.exceptions import MCPError
from PIL import Image

from tests.cli.running import started
from tests.service.support import UNTRUSTED, mcp_server

SHOP = """<!DOCTYPE html><html><head><title>The  shop</title>
<meta name="description" content="Kettles for sale"><style media="print">p { color: red }</style>
<link rel="stylesheet" href="/s.css"><script>var apiKey = "key-123";</script>
<script src="app.js" defer></script>
<script type="application/ld+json">{"@type":"Product","name":"Kettle"}</script></head><body>
<!-- key-456 is old --><h1>Kettles</h1><p>One <b>copper</b>
kettle.</p><p hidden>Out of sight</p><noscript>Turn scripts on</noscript>
<table><tr><th>Size<th>Price<tr><td>Small<td>12</table><pre>a  b
  c</pre><a href="/cart">Your cart</a> <a href="help#kettles">Help</a><img
  src="k.png" alt="A kettle">
<form action="/buy" method="post"><input name="count" value="2"></form>
<iframe srcdoc="inner"></iframe><iframe src="/frame"></iframe><iframe></iframe></body></html>"""
SHOP_TEXT = (
    "Kettles\nOne copper kettle.\nOut of sight\nSize\tPrice\nSmall\t12\na  b\n  c\nYour cart Help"
)
OVERVIEW = """bucket  where  n  size
scripts  inline  1  23 B
scripts  external  1  —
styles  inline  1  16 B
styles  external  1  —
iframes  inline  1  5 B
iframes  external  1  —
iframes  blank  1  —
comments  —  1  16 B
forms  —  1  —
meta  —  1  —
json_ld  —  1  44 B
links  —  2  —
images  —  1  —
text  —  —  83 B"""
FILLER = (
    "<p>The weather stayed mild all week, and the harbour was as quiet as it usually is in spring."
)
NOISE = """<body style="margin:0"><canvas id=c width=1200 height=%d></canvas><script>
const x = c.getContext("2d"), d = x.createImageData(c.width, c.height);
for (let i = 0; i < d.data.length; i++) d.data[i] = i %% 4 == 3 ? 255 : Math.random() * 256;
x.putImageData(d, 0, 0)</script>"""


@pytest.fixture(scope="module")
async def server(site):
    async with mcp_server(site) as server:
        yield server


@pytest.fixture(scope="module")
async def shop(server, site):
    return await server.hold(site.add("/shop/", SHOP))


async def test_the_tools_and_their_results(server, shop):
    tools = (await server.client.list_tools()).tools
    assert {tool.name: bool(tool.output_schema) for tool in tools} == {
        **dict.fromkeys(("fetch", "screenshot"), False),
        **dict.fromkeys(("batch", "pages", "overview", "query", "find", "read", "page_text"), True),
        **dict.fromkeys(("markdown", "markdown_batch"), True),
    }
    assert all(tool.description for tool in tools)
    result = await server.call("overview", id=shop)
    assert result.structured_content == {"result": result.content[0].text}


async def test_fetch_and_overview(server, site, shop):
    result = await server.call("fetch", url=site.url("/shop/"))
    *lines, total, hint = result.content[0].text.split("\n")
    assert (len(result.content), result.structured_content) == (1, None)
    assert lines[:5] == [
        f"id: {shop}",
        "status: 200",
        UNTRUSTED,
        f"url: {site.url('/shop/')}",
        "title: The shop",
    ]
    assert lines[5:] == OVERVIEW.split("\n")
    assert re.fullmatch(r"total  —  14  \d+ B", total)
    assert hint.startswith("Next: ")
    assert await server.text("overview", id=shop) == f"{OVERVIEW}\n{total}"


async def test_an_id_and_the_notes_of_a_bare_page(server, site):
    html = "<html><head></head><body>Please verify you are a human</body></html>"
    url = site.add("/bare", html, status=403)
    lines = await server.lines("fetch", url=url, bypass_anti_bot=False)
    page_id = "p" + hashlib.sha256(f"{url}\n{html}".encode()).hexdigest()[:10]
    assert lines[:3] == [f"id: {page_id}", "status: 403", "anti-bot: unknown challenge, unresolved"]
    assert (lines[3][:5], lines[4], lines[6]) == ("Note:", UNTRUSTED, "title: (none)")
    assert "scripts  inline  0  0 B" in lines


async def test_pictures(server, site, shop):
    url = site.url("/shop/")
    _, picture = (await server.call("fetch", url=url, screenshot=True)).content
    assert Image.open(io.BytesIO(base64.b64decode(picture.data))).size == (1200, 800)
    unheld = site.add("/unheld", "a")
    text, picture = (
        await server.call("screenshot", url=unheld, format="jpeg", full_page=True)
    ).content
    assert text.text == f"{UNTRUSTED}\nscreenshot of {unheld} (full page)"
    assert picture.mime_type == "image/jpeg"
    assert unheld not in await server.text("pages")


async def test_a_picture_over_5_mib(server, site):
    url = site.add("/noise", NOISE % 1700)
    assert "5 MiB" in await server.error("screenshot", url=url, full_page=True)


async def test_batch_and_pages(server, site, shop):
    long = site.add("/" + "u" * 200, f"<title>{'t' * 100}</title>")
    head, summary, fetched, failed = await server.lines("batch", urls=[long, "ftp://a\nb"])
    page_id = fetched[:11]
    assert (head, summary[:15]) == (UNTRUSTED, "1 of 2 fetched;")
    assert fetched == f"{page_id}  200  {'t' * 59}…  {long[:99]}…"
    assert failed.startswith("FAILED  ftp://a b  the URL is refused")
    await server.text("overview", id=shop)
    head, _, first, second, *_ = await server.lines("pages")
    assert (head, second[:11]) == (UNTRUSTED, page_id)
    assert re.fullmatch(rf"{shop}  200  \d+ B  \d+[sm] ago  The shop  {site.url('/shop/')}", first)


async def test_page_text_in_pieces(server, site, shop):
    assert await server.text("page_text", id=shop) == f"{UNTRUSTED}\n{SHOP_TEXT}"
    lines = await server.lines("page_text", id=shop, offset=8, max_chars=3)
    assert lines == [UNTRUSTED, "One", "[continues: call again with offset=11]"]
    long = await server.hold(site.add("/long", "😀" * 7000))
    assert (await server.text("page_text", id=long)).count("😀") == 6000
    assert "28 KB" in await server.text("overview", id=long)


async def test_read_gives_each_buckets_body(server, site, shop):
    bodies = {
        "scripts": ['var apiKey = "key-123";', site.url("/shop/app.js")],
        "styles": ["p { color: red }", site.url("/s.css")],
        "iframes": ["inner", site.url("/frame"), ""],
        "comments": [" key-456 is old "],
        "forms": [site.url("/buy")],
        "meta": ["Kettles for sale"],
        "json_ld": [json.dumps({"@type": "Product", "name": "Kettle"}, indent=2)],
        "links": [site.url("/cart"), site.url("/shop/help#kettles")],
        "images": [site.url("/shop/k.png")],
    }
    for bucket, records in bodies.items():
        for index, body in enumerate(records):
            text = await server.text("read", id=shop, bucket=bucket, index=index)
            assert text == f"{UNTRUSTED}\n{body}"
        assert "no index" in await server.error("read", id=shop, bucket=bucket, index=len(records))
    lines = await server.lines("read", id=shop, bucket="meta", index=0, offset=8, max_chars=3)
    assert lines[1:] == ["for", "[continues: call again with offset=11]"]


async def test_find_in_text_and_buckets(server, site, shop):
    assert await server.lines("find", id=shop, query="CART") == [
        UNTRUSTED,
        f"== {shop} {site.url('/shop/')}",
        "Text · 1 matches",
        "offset  match",
        "74  Price Small 12 a b c Your cart Help",
        "Links · 2 matches in 1 of 2",
        "#  match",
        f"0  {site.url('/cart')}",
        "0  Your cart",
    ]
    assert (await server.lines("find", id=shop, query=r"key-\d+", regex=True))[2:] == [
        "Scripts · 1 matches in 1 of 2",
        "#  where  size  match",
        '0  inline  23 B  var apiKey = "key-123";',
        "Comments · 1 matches in 1 of 1",
        "#  size  match",
        "0  16 B  key-456 is old",
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"query": "CART", "case_sensitive": True}, "No matches for 'CART'."),
        ({"query": "k.y"}, "No matches for 'k.y'."),
        ({"query": "copper", "field": "text"}, "No matches for 'copper'."),
        ({"query": "kettle", "bucket": "text", "limit": 1}, "… 1 more matches; "),
        ({"query": "kettle", "field": "alt"}, "Images · 1 matches in 1 of 1"),
        ({"query": "count", "bucket": "forms", "field": "inputs"}, "Forms · 1 matches"),
        ({"query": "defer", "field": "attrs"}, "1  external  —  defer"),
        ({"query": "(?<=copper )k", "bucket": "text", "regex": True}, "\n19  "),
    ],
)
async def test_finds_options(server, shop, arguments, expected):
    assert expected in await server.text("find", id=shop, **arguments)


async def test_a_long_find_lists_distinct_values_and_is_then_cut(server, site):
    page = await server.hold(
        site.add("/codes", "".join(f"<p>code-{n % 3}-{n:060}" for n in range(200)))
    )
    lines = await server.lines("find", id=page, query=r"code-(\d)", regex=True, limit=200)
    assert lines[2:] == ["Text · 200 matches", "distinct values", "0", "1", "2"]
    text = await server.text("find", id=page, query=r"\d{60}", regex=True, limit=200)
    assert (len(text) <= 4000, text.split("\n")[-1][:12]) == (True, "[cut at 4000")


async def test_a_regex_cannot_stall_the_server(server, site):
    page = await server.hold(site.add("/aaa", "a" * 5000 + "!"))
    assert "No matches" in await server.text("find", id=page, query="(a+)+$", regex=True)
    order = []

    async def backtrack():
        arguments = {"query": "(?=a)(a+)+$", "regex": True, "bucket": "text"}
        order.append(await server.error("find", id=page, **arguments))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(backtrack)
        await server.hold(site.url("/aaa"))
        order.append("served")
    assert (order[0], order[1][:8]) == ("served", "timeout:")


async def test_query_puts_prose_above_navigation(server, site):
    menu = "<nav>" + "".join(f"<p><a href=/{n}>Refund policy {n}</a>" for n in range(5)) + "</nav>"
    prose = "Our policy is that refunds reach your account within ten working days of the return."
    url = site.add("/terms", f"{menu}{FILLER * 5}<p>{prose}{FILLER * 5}")
    page = await server.hold(url)
    lines = await server.lines("query", id=page, queries=["What is the refund policy?", "zebra"])
    offset = int(lines[3].split()[0][1:])
    assert lines[:4] == [
        UNTRUSTED,
        '## 1. "What is the refund policy?"',
        f"== {page} {url}",
        f"  @{offset}  {prose}",
    ]
    assert ("Refund policy 0" in lines[4], lines[5]) == (True, '## 2. "zebra"')
    assert (await server.lines("page_text", id=page, offset=offset))[1] == prose
    assert page in await server.text("query", queries=["refunds"], per_query=1)


async def test_query_in_chinese_and_japanese(server, site):
    answers = {
        "退款需要多长时间？": "我们收到退货以后，退款会在十个工作日之内回到您原来付款的账户里。",
        "送料はいくらですか": "国内への配送では、金額にかかわらず送料は一律五百円となります。",
        "猫": "店里的那只猫每天下午都在窗边睡觉，从来不理会进门的客人。",
    }
    other = "<p>" + "今天的天气很好，港口和往常一样安静。春の港はいつものように静かでした。" * 3
    page = await server.hold(site.add("/cjk", "".join(f"{other}<p>{a}" for a in answers.values())))
    for question, answer in answers.items():
        lines = await server.lines("query", id=page, queries=[question], per_query=1)
        assert lines[3].endswith(answer)


async def test_hits_never_overlap_and_a_long_answer_is_cut(server, site):
    words = random.Random(1).choices(["harbour", "mild", "week", "quiet", "spring"], k=3000)
    page = await server.hold(site.add("/run-on", " ".join(words)))
    lines = await server.lines("query", id=page, queries=["harbour"], per_query=5)
    hits = sorted((int(at[1:]), len(text)) for at, text in (x.split(None, 1) for x in lines[3:]))
    assert len(hits) == 5
    assert all(length <= 300 for _, length in hits)
    assert all(a + length <= b for (a, length), (b, _) in zip(hits, hits[1:], strict=False))  # noqa: RUF007
    text = await server.text("query", id=page, queries=["harbour"] * 8, per_query=5)
    assert (len(text) <= 8000, text.split("\n")[-1][:12]) == (True, "[cut at 8000")


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("overview", {"id": "p0"}, "no page has the id"),
        ("overview", {"extra": 1}, "extra"),
        ("query", {"queries": []}, "queries"),
        ("query", {"queries": ["a"] * 9}, "queries"),
        ("query", {"queries": ["a", " "]}, "query"),
        ("query", {"queries": ["a"], "per_query": 6}, "per_query"),
        ("find", {"query": ""}, "query"),
        ("find", {"query": "a", "limit": 0}, "limit"),
        ("find", {"query": "a", "bucket": "cookies"}, "bucket"),
        ("find", {"query": "a", "bucket": "links", "field": "alt"}, "field"),
        ("find", {"query": "(", "regex": True, "bucket": "text"}, "bad pattern"),
        ("find", {"query": r"(a)\1", "regex": True, "bucket": "links"}, "backreferences"),
        ("read", {"bucket": "text", "index": 0}, "bucket"),
        ("read", {"bucket": "links", "index": -1}, "index"),
        ("page_text", {"offset": 10_000}, "offset"),
        ("page_text", {"max_chars": 0}, "max_chars"),
        ("page_text", {"max_chars": 20_001}, "max_chars"),
    ],
)
async def test_a_mistake_is_a_tool_error(server, shop, tool, arguments, named):
    assert named in await server.error(tool, **{"id": shop, **arguments})


async def test_an_unknown_tool_is_a_protocol_error(server):
    with pytest.raises(MCPError, match="no tool named"):
        await server.call("browser_open")


async def test_refusals_are_tool_errors(server, site, other_site):
    assert "not on the public web" in await server.error("fetch", url=other_site.url())
    assert "refused_field" in await server.error("fetch", url=site.url(), scripts=[])
    assert "wait_ms" in await server.error("batch", urls=[site.url()], wait_ms=-1)
    away = site.redirect("/away", other_site.url("/obey-me"))
    assert (await server.error("screenshot", url=away)).startswith(UNTRUSTED)
    assert not other_site.requests


async def test_the_store_drops_what_was_used_longest_ago(site):
    async with mcp_server(site, MAX_PAGES=2, MAX_STORE_BYTES=1000) as server:
        assert "no page is held" in await server.error("find", query="a")
        a, b = [await server.hold(site.add(f"/{name}", name * 200)) for name in "ab"]
        await server.text("page_text", id=a)
        c = await server.hold(site.add("/c", "c"))
        assert [line[:11] for line in (await server.lines("pages"))[2:]] == [c, a]
        assert "no page has" in await server.error("overview", id=b)
        d = await server.hold(site.add("/d", "d" * 950))
        assert [line[:11] for line in (await server.lines("pages"))[2:]] == [d]
        assert "too_large" in await server.error("fetch", url=site.add("/e", "e" * 1000))


async def test_browse_adds_tools_that_act_behind_the_same_gate(site, other_site):
    url = site.add("/button", "<button onclick=\"this.textContent = 'Pressed'\">Press</button>")
    async with mcp_server(site, "--browse") as server:
        names = {tool.name for tool in (await server.client.list_tools()).tools}
        assert {"fetch", "page_text", "browser_open", "browser_click"} <= names
        ref = re.search(r"\[(\d+)\] button", await server.text("browser_open", url=url))[1]
        assert "Pressed" in await server.text("browser_click", ref=int(ref))
        assert "extra" in await server.error("browser_open", url=url, extra=1)
        assert "forbids" in await server.error("browser_open", url=other_site.url())
    assert not other_site.requests


async def test_browse_fills_forms_and_uploads_from_its_folder(site, tmp_path):
    (tmp_path / "cv.txt").write_text("cv")
    url = site.add("/form", "<input aria-label=Name><input type=file aria-label=CV>")
    async with mcp_server(site, "--browse", f"--files-dir={tmp_path}") as server:
        await server.text("browser_open", url=url)
        fields = [{"ref": 2, "value": "Ann"}]
        assert 'value="Ann"' in await server.text("browser_fill_form", fields=fields)
        assert 'value="cv.txt"' in await server.text("browser_upload", files=["cv.txt"], ref=3)


@pytest.mark.parametrize("how", ["end of input", "signal"])
async def test_a_clean_stop_exits_with_0(how):
    async with started("serve", "mcp") as child:
        await child.process.stdin.send(b'\r\n{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        await child.wait_for_stdout('"id":1')
        if how == "signal":
            child.send_signal(signal.SIGTERM)
        else:
            await child.process.stdin.aclose()
        done = await child.finished()
    assert (done.status, done.stderr) == (0, "")
