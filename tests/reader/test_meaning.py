"""A page is read as it says, and alike in the browser and from stored HTML."""

import pytest

from sketerm_async import read_html

BASE = "<base href=http://shop.test/a/>"
IMAGE = "![Lock](http://shop.test/a/lock.jpg)"
PLACEHOLDER = "data:image/gif;base64,R0lGODlhAQABAAAAACw="

# Each has its HTML, its Markdown, and its text where that differs.
CASES = {
    "scripts": (
        "2<sup>31</sup>, $46<sup>75</sup>, H<sub>2</sub>O, x<sup>n+1</sup>, 1<sup>st</sup>",
        "2<sup>31</sup>, $46<sup>75</sup>, H<sub>2</sub>O, x<sup>n+1</sup>, 1<sup>st</sup>",
        "2^31, $46^75, H_2O, x^(n+1), 1st",
    ),
    "digits after a script": ("2<sup>3</sup>4", "2<sup>3</sup>4", "2^(3)4"),
    "a script in a script": ("2<sup>2<sup>8</sup></sup>", "2<sup>2<sup>8</sup></sup>", "2^(2^8)"),
    "a script in code": ("<code>2<sup>31</sup></code>", "`2`<sup>`31`</sup>", "2^31"),
    "a script in a code block": ("<pre>2<sup>31</sup></pre>", "```\n2^31\n```", "2^31"),
    "a fraction": ("3<sup>1</sup>&frasl;<sub>2</sub> cups", "3 1/2 cups"),
    "smaller digits": ("1<span style=font-size:70%>99</span>, 2<small>50</small>", "1 99, 2 50"),
    "two notes": ("5<sup>1</sup><sup>2</sup>", "5<sup>1</sup><sup>2</sup>", "5^1^2"),
    "raised by style": (
        "<style>.c{vertical-align:super}</style>$46<span class=c>75</span>",
        "$46<sup>75</sup>",
        "$46^75",
    ),
    "numbers in a row": (
        "<div style=display:flex><span>12</span><span>34</span></div>"
        "<div style=display:flex><span>$</span><span>46</span><span>.</span><span>75</span></div>",
        "12 34\n\n$46.75",
    ),
    "values with no style": (
        "<span class=y>2026</span><span class=l>1h 54m</span> <span>20</span><span>26</span>",
        "2026 1h 54m 2026",
    ),
    "a price drawn and spoken": (
        "<span class=sr-only>$46.75</span><span aria-hidden=true>$46<span>75</span></span>",
        "$46.75",
    ),
    "struck": (
        "<style>@media screen{p>.was{text-decoration:red line-through}}</style>"
        "<p><span class=was>$89</span> $59 <s>$7</s><del>$8</del> was<s>$9</s>",
        "~~$89~~ $59 ~~$7~~<del>$8</del> was<del>$9</del>",
        "~~$89~~ $59 ~~$7~~~~$8~~ was~~$9~~",
    ),
    "a struck block": ("<div style=text-decoration:line-through><p>A<p>B</div>", "~~A~~\n\n~~B~~"),
    "mathml": (
        "<p>Take <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> of "
        "<math><msup><mi>π</mi><mn>2</mn></msup><mo>×</mo><mi>r</mi></math>.",
        r"Take $\frac{1}{2}$ of $\pi^{2}\times r$.",
    ),
    "mathml beside its picture": (
        "<span class=math-element><span style=display:none><math alttext='{\\displaystyle a^{2}}'>"
        "<mi>a</mi></math></span><img aria-hidden=true src=a.svg alt=a></span>",
        "$a^{2}$",
    ),
    "code in a cell": (
        "<table><tr><td><pre class=language-c>if (a)\n  b();\nc();</pre></table>",
        "```c\nif (a)\n  b();\nc();\n```",
        "if (a)\n  b();\nc();",
    ),
    "numbered lines": (
        "<pre><div><span class=line-number>1</span><span>a</span></div>\n"
        "<div><span class=line-number>2</span><span> 7</span></div><button>Copy</button></pre>",
        "```\na\n 7\n```",
        "a\n 7",
    ),
    "a row for each line": (
        "<table><tr><td data-line-number=1><td>if a:<tr><td data-line-number=2><td>  b</table>",
        "```\nif a:\n  b\n```",
        "if a:\n  b",
    ),
    "a fence in code": ("<pre>```\na</pre>", "````\n```\na\n````", "```\na"),
    "tabs": (
        "<div role=tablist><button role=tab aria-controls=a>One</button>"
        "<button role=tab id=t>Two</button></div><div role=tabpanel id=a>First</div>"
        "<div role=tabpanel aria-labelledby=t hidden>Second<p hidden>Unseen</div>",
        "**One**\n\nFirst\n\n**Two**\n\nSecond",
        "One\n\nFirst\n\nTwo\n\nSecond",
    ),
    "tabs tied only by their order": (
        "<ul class=tabs><li>One<li>Two</ul><div><div>First</div><div hidden>Second</div></div>",
        "**One**\n\nFirst\n\n**Two**\n\nSecond",
        "One\n\nFirst\n\nTwo\n\nSecond",
    ),
    "answers": (
        "<details><summary>Why?</summary>Because.</details>"
        "<h3><button aria-expanded=false>When?</button></h3><div style=display:none>Soon.</div>"
        "<div class=faq><div onclick=show()>Where?</div><div hidden>Here.</div></div>",
        "**Why?**\n\nBecause.\n\n### When?\n\nSoon.\n\nWhere?\n\nHere.",
        "Why?\n\nBecause.\n\nWhen?\n\nSoon.\n\nWhere?\n\nHere.",
    ),
    "what no control reveals": (
        "<button>Buy</button><div hidden>Sold out</div><div role=tabpanel hidden>Stray</div>"
        "<div style=content-visibility:hidden>Skipped</div><p style=visibility:hidden>Veiled</p>"
        "<button aria-controls=m aria-expanded=false>More</button><ul id=m role=menu hidden><li>A",
        "Buy\n\nMore",
        "Buy\n\nMore",
    ),
    "lazy picture": ("<img src=blank.gif width=1 data-src=lock.jpg alt=Lock>", IMAGE, ""),
    "an unknown lazy loader": ("<img src=blank.gif data-big=lock.jpg alt=Lock>", IMAGE, ""),
    "srcset": (f"<img src={PLACEHOLDER} srcset='s,1.jpg 9w, lock.jpg 99w' alt=Lock>", IMAGE, ""),
    "picture": (
        "<picture><source media='(max-width:600px)' srcset=small.jpg><source srcset=lock.jpg>"
        "<img src=blank.gif alt=Lock></picture>",
        IMAGE,
        "",
    ),
    "a cookie notice": (
        "<p>Bake the cookies.</p><div style=position:fixed>We use cookies. <a href=p>Accept</a>",
        "Bake the cookies.",
    ),
    "a consent dialog": (
        "<p>Text<div role=dialog>Partners access information on your device.<button>OK</button>",
        "Text",
    ),
    "a warning": ("<aside class=warning><p>Hot<p>Wait</aside>", "> Hot\n>\n> Wait", "Hot\n\nWait"),
    "previous and next": (
        "<table><tr><th colspan=2>Chapter 2<tr><td><a href=1>Prev</a><td><a href=3>Next</a></table>"
        "<p>Text",
        "Text",
    ),
    "previous and next as pictures": (
        "<table><tr><th>Chapter 2<th><tr><td><a accesskey=p href=1><img src=p.png></a><td>1</table>"
        "<p>Text",
        "Text",
    ),
    "numbering": (
        "<ol start=3><li>c<li value=7>g</ol><p>and<ol type=i reversed><li>two<li>one</ol>",
        "3. c\n7. g\n\nand\n\n- ii. two\n- i. one",
        "c\ng\n\nand\n\ntwo\none",
    ),
    "emphasis only where Markdown sees it": (
        "<b>Note: </b>a <i>b</i><i>c</i> <b>d:</b>e",
        "**Note:** a *bc* d:e",
        "Note: a bc d:e",
    ),
    "a card": (
        "<a href=k><h3>Kettle</h3><p>€12</p></a>",
        "### [Kettle](http://shop.test/a/k)\n\n€12",
        "Kettle\n\n€12",
    ),
    "a web component": (
        "<x-a><template shadowrootmode=open><p><slot name=b></slot> <slot></slot></template>"
        "second<i slot=b>first</i></x-a>",
        "*first* second",
        "first second",
    ),
    "a frame with its own source": ("<iframe srcdoc='<p>Inside'></iframe>", "Inside"),
    "ticks and crosses in a list": (
        "<ul><li><i class='fa fa-check'></i> Backups<li><i class='bi bi-x'></i>Support"
        "<li><span class=material-icons>close</span> Logs<li><i class='fa fa-star'></i> Mail</ul>",
        "- ✓ Backups\n- ✗ Support\n- ✗ Logs\n- Mail",
        "✓ Backups\n✗ Support\n✗ Logs\nMail",
    ),
    "ticks and crosses in a table": (
        "<table><tr><th>Plan<th>Free<th>Pro<tr><td>Logs<td><svg class='lucide lucide-x'></svg>"
        "<td><i class='fa-solid fa-circle-check'></i></table>",
        "| Plan | Free | Pro |\n| --- | --- | --- |\n| Logs | ✗ | ✓ |",
        "Plan\tFree\tPro\nLogs\t✗\t✓",
    ),
    "a named drawing in a cell": (
        "<table><tr><th>Plan<th>Pro<tr><td>Logs<td><svg aria-label=Included></svg></table>",
        "| Plan | Pro |\n| --- | --- |\n| Logs | Included |",
        "Plan\tPro\nLogs\tIncluded",
    ),
    "a cross that closes": (
        "<p><button><i class='fa fa-times'></i></button> Saved</p>"
        "<div><i class=icon-close></i></div>"
        "<p>Sent <i class=icon-close></i><p><span class=translate-x></span>Done",
        "Saved\n\nSent\n\nDone",
    ),
    "code as a row of lines": (
        "<style>.line{white-space:pre-wrap;font-family:monospace}</style><div>"
        "<div class=line>if (a &lt; b)</div>\n<div class=line> </div>\n"
        "<div class=line>  <a href=f>f</a>(*a);</div><div hidden>Tip</div></div>"
        "<div><div class=line>g();</div></div>",
        "```\nif (a < b)\n\n  f(*a);\n```\n\n```\ng();\n```",
        "if (a < b)\n\n  f(*a);\n\ng();",
    ),
    "a row of lines in a cell": (
        "<style>.l{white-space:pre;font-family:monospace}</style><table><tr><th>In<th>Out"
        "<tr><td><div class=l>a</div><div class=l> b</div><td>2</table>",
        "- **In**\n\n  ```\n  a\n   b\n  ```\n\n  **Out**\n\n  2",
        "In\n\na\n b\n\nOut\n2",
    ),
    "a table of cells with no rows": (
        "<div class=size-table style='display:grid;grid-template-columns:auto auto'>"
        "<div class=head>Size</div><div class=head>Cost</div>"
        "<div>1</div><div>20</div><div>2</div><div></div></div>",
        "| Size | Cost |\n| --- | --- |\n| 1 | 20 |\n| 2 |  |",
        "Size\tCost\n1\t20\n2\t",
    ),
    "a permalink of any sign": ("<h2><a href=#f>◆&nbsp;</a>f()</h2>", "## f()", "f()"),
    "a variable": ("line <var>l</var> of it", "line *l* of it", "line l of it"),
    "control characters": ("a&#27;[0m so&shy;ft", "a[0m soft"),
}
ONLY_INSIDE = {"Content-Security-Policy": "default-src 'unsafe-inline'"}


def expected(case):
    _, markdown, *text = CASES[case]
    return f"{markdown}\n", text[0] if text else markdown


@pytest.mark.parametrize("case", CASES)
def test_stored(case):
    article = read_html(f"{BASE}<body>{CASES[case][0]}")
    assert (article.markdown, article.text) == expected(case)


async def test_rendered(browser, site):
    page, found = await browser.new_page(), {}
    for number, (case, (html, *_)) in enumerate(CASES.items()):
        await page.goto(site.add(f"/{number}", f"{BASE}<body>{html}", headers=ONLY_INSIDE))
        article = await page.read()
        found[case] = article.markdown, article.text
    assert found == {case: expected(case) for case in CASES}


async def test_what_only_layout_tells(browser, site):
    html = """<style>.euro::before{content:"€"} .cents{font-size:60%;position:relative;top:-.5em}
        </style><p><span class=euro>12</span><p>$46<span class=cents>75</span>
        <p>7<span style=margin-left:1em>8</span><p>1<b>0</b>0"""
    article = await (await browser.new_page(site.add("/", html))).read()
    assert article.text.split("\n\n") == ["€12", "$46^75", "7 8", "100"]


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<title>Keys | Shop</title><h1>Keys<a href=#k>¶</a></h1>", "# Keys\n"),
        ("<title>Keys | Shop</title><h2>Keys</h2><p>Text", "# Keys\n\nText\n"),
        ("<title>Keys</title><h2>Sizes</h2>", "# Keys\n\n## Sizes\n"),
        ("<title>Keys</title><h1>A</h1><h2>B</h2><h1>C</h1>", "# Keys\n\n## A\n\n### B\n\n## C\n"),
        ("<title>Keys</title><h1>Keys</h1><h2>B</h2><h1>C</h1>", "# Keys\n\n## B\n\n## C\n"),
    ],
)
def test_there_is_one_top_heading(html, markdown):
    assert read_html(html, url="http://shop.test/").markdown == markdown


def test_a_page_that_waits_for_its_scripts_is_read_from_what_it_holds():
    story = "The pier will close for repairs until the spring. " * 12
    streamed = f"""<main><h1>Pier</h1><!--$?--><template id=B:0></template>Loading<!--/$--></main>
        <footer>Imprint</footer><div hidden id=S:0><p>{story}</div>"""
    veiled = f"<div style=display:none><h1>Pier</h1><p>{story}</div>"
    offered = f"<div>Loading</div><noscript><main><h1>Pier</h1><p>{story}</main></noscript>"
    for html in (streamed, veiled, offered):
        assert read_html(html).markdown == f"# Pier\n\n{story.strip()}\n"


def test_some_classes_stand_in_for_a_missing_sheet():
    html = "<link rel=stylesheet href=a.css><span class=line-through>$9</span> $4<i class=cents>75"
    assert read_html(html, url="http://s.test/").text == "~~$9~~ $4^75"
    known = read_html(html, url="http://s.test/", stylesheets={"http://s.test/a.css": ""})
    assert known.text == "$9 $475"


def test_a_page_of_nothing_but_navigation_is_read():
    assert read_html("<nav><a href=a>Home</a></nav>").text == "Home"
