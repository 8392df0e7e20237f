"""Seeded pages whose style sheets hide, strike, raise and lay out their text in many ways."""

import random

from sketerm_async._reader.jobs import FetchedJob, Options
from sketerm_async._reader.responses import run

SELECTORS = [
    *(".a", ".b", ".c", "span", "b", "#one", "#two", ".a.b", "p > .a", ".b .c", ".a + .b", "div *"),
    *(".a:not(.b)", ":is(.a, #one)", ":where(.c)", "p:has(.b) .a", "[data-x]", "[data-x='1' i]"),
    *(".a:first-child", "span:nth-child(2n)", ".a:hover", ".b:not(:hover)", r".md\:a", "SPAN.c"),
    *(".a, .c", ".b::selection", ".a:lang(en)", ".c:defined", "main :not(p, div)", "[hidden]"),
    ".b, .a:-moz-focusring",
]
DECLARATIONS = [
    *["display: none"] * 3,
    *("display: block", "display: inline", "display: inline-block", "display: flex"),
    *("display: grid", "display: contents", "DISPLAY: NONE", "display: -ms-flexbox", "all: unset"),
    *("visibility: hidden", "visibility: visible", "text-decoration: line-through", "float: left"),
    *("text-decoration: none", "text-decoration-line: underline line-through", "float: none"),
    *("vertical-align: super", "vertical-align: baseline", "font-size: 10px; vertical-align: top"),
    *(
        "font-size: .6em; position: relative; top: -.5em",
        "font: bold 24px/1 serif",
        "margin: 0 4px",
    ),
    *("position: absolute", "position: static", "position: absolute; clip: rect(0, 0, 0, 0)"),
    *("display: var(--gone)", "display: var(--unset, none)", "display: var(--either)"),
    *("background: url(a;b{c); display: none", "content: '}'; text-decoration: line-through"),
    *("white-space: pre", "animation: 0s forwards vanish", "/* display: none */ color: red"),
    *("&.b { display: none }", "color: red; .c { text-decoration: line-through }"),
]
WRAPPERS = [
    *["%s"] * 10,
    *("@media print { %s }", "@media (min-width: 700px) { %s }", "@media (max-width: 40em) { %s }"),
    *("@media (600px <= width <= 1300px) { %s }", "@media not all and (min-width: 768px) { %s }"),
    *(
        "@media (prefers-color-scheme: dark) { %s }",
        "@media screen and (min-resolution: 1dppx){%s}",
    ),
    *("@supports (display: grid) { %s }", "@supports not (display: grid) { %s }"),
    *("@supports (odd: 1) { %s }", "@container (min-width: 10px) { %s }", "@scope (p) { %s }"),
    *("@layer base { %s }", "@layer top { %s }", "@layer { %s }", "@starting-style { %s }"),
]
START = """@layer top, base; :root { --gone: none; --either: inline } .b { --either: none }
main { container-type: inline-size } @keyframes vanish { to { visibility: hidden } }"""
SIGNS = [".a::before { content: '$' }", r".b:after { content: '\20AC' }", ".c::after{content:'%'}"]
ATTRIBUTES = [
    *("class=a", "class=b", "class=c", "class='a b'", "class='b c'", "class=md:a", "data-x=1"),
    *("id=one", "id=two", "hidden", "style='display:inline'", "style='font-size:50%'", ""),
]


def page(seed):
    pick = random.Random(seed)
    rules = [
        pick.choice(WRAPPERS)
        % f"{pick.choice(SELECTORS)} {{ {pick.choice(DECLARATIONS)}{important} }}"
        for important in pick.choices(["", " !important"], [5, 1], k=pick.randrange(2, 9))
    ]
    rules += pick.sample(SIGNS, pick.randrange(2))

    def part(tag, inside):
        return f"<{tag} {pick.choice(ATTRIBUTES)}>{inside}</{tag}>"

    lines = [
        part(
            pick.choice(["p", "div"]),
            f"Line {n} has {part('span', 'one ' + part('b', 'word'))}{part('span', 'more')} and "
            f"costs 46{part('span', pick.randrange(10, 99))} or {part('span', n)} each.",
        )
        for n in range(4)
    ]
    style = "\n".join([START, *rules])
    return f"<!doctype html><html lang=en><style>{style}</style><main>{''.join(lines)}</main>"


def unless_in_doubt(source, url):
    """The whole page's Markdown with no browser, or None if `auto` would render it anyway."""
    job = {"options": Options(whole_page=True), "stylesheets": {}, "may_ask": False, "wanted": None}
    reading = run(FetchedJob(source=source, url=url, traits=True, **job))
    return None if reading.survey.doubt else reading.article.markdown
