"""Shared scripts, in many styles, that change the page `/5` and leave the samples as they are."""

import os
import subprocess

import pytest

from sketerm_async import open_pool
from tests.field.installs import node_modules
from tests.field.sites.prose import sentences

BODY = """<style>.old { text-decoration: line-through }</style>
<p>Price <b id=price class=price data-n={n}>89</b> <i id=few hidden>few left</i> CODE{n}
<x-stock data-n={n}>plenty</x-stock> <a class=file href=/f{n}>manual</a></p>
<script type=application/json id=data>{"n": {n}}</script>"""
ON_FIVE = "location.pathname == '/5'"
SCRIPTS = {
    "a block of JSON": """const facts = JSON.parse(document.getElementById("data").textContent);
        if (facts.n > 4) { document.querySelector(".price").textContent = 59 }""",
    "minified": "!function(){var e=document.getElementById('price');e.dataset.n>4&&e.remove()}()",
    "an early return": """(() => { const e = document.getElementById("price");
        if (e.dataset.n < 5) return; e.firstChild.data = 59 })()""",
    "a new element": f"""if ({ON_FIVE}) {{ const note = document.createElement("p");
        note.textContent = "Sale today."; document.querySelector("main").appendChild(note) }}""",
    "the body": f"if ({ON_FIVE}) document.body.insertAdjacentHTML('beforeend', '<a href=x>x</a>')",
    "the title": f"if ({ON_FIVE}) document.title = 'Sale'",
    "a switch": """for (const e of document.getElementsByTagName("b")) {
        switch (e.dataset.n) { case "5": e.remove() } }""",
    "an attribute": """fetch("/sales").then((r) => r.json()).then((sales) => {
        if (sales[location.pathname]) few.removeAttribute("hidden") })""",
    "a property": f"document.getElementById('few').hidden = !({ON_FIVE})",
    "a toggle": f"document.getElementById('price').classList.toggle('old', {ON_FIVE})",
    "a style": f"document.getElementById('price').style.display = ['', 'none'][+({ON_FIVE})]",
    "a filter": """[...document.querySelectorAll("b")].filter((e) => e.dataset.n > 4)
        .forEach((e) => e.textContent = 59)""",
    "a custom element": """customElements.define("x-stock", class extends HTMLElement {
        connectedCallback() { if (this.dataset.n > 4) this.textContent = "none" } })""",
    "await": """(async () => { const sales = await (await fetch("/sales")).json();
        if (!sales[location.pathname]) return;
        for (const e of document.querySelectorAll(".price")) e.replaceChildren("59") })()""",
    "a walk": """const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
        for (let n; n = walker.nextNode();) if (n.data.includes("CODE5")) n.data = "Sale";""",
    "a link": """document.querySelectorAll("a.file").forEach((a) => {
        if (a.pathname == "/f5") a.search = "?save" })""",
    "an escaped selector": r"""document.querySelectorAll("b.pr\\ice").forEach((e) => {
        if (e.dataset.n > 4) e.textContent = 59 })""",
    "a table": "({'/5': () => { price.textContent = 59 }})[location.pathname]?.()",
    "a computed method": f"""const how = ["app", "end"].join("");
        if ({ON_FIVE}) document.getElementById("price")[how](" on sale")""",
    "a chosen method": f"price.classList[{ON_FIVE} ? 'add' : 'remove']('old')",
    "a method from a table": """const e = document.querySelector("#price");
        e[{5: "remove"}[e.dataset.n] || "focus"]()""",
    "a computed property": f"""const name = "text" + "Content";
        if ({ON_FIVE}) document.querySelector("b")[name] = 59""",
    "a helper's method": f"""function put(e, how, text) {{ e[how].call(e, text) }}
        if ({ON_FIVE}) put(document.querySelector(".price"), "append", " on sale")""",
    "a property of the document": f"if ({ON_FIVE}) document['tit' + 'le'] = 'Sale'",
    "an assigned object": f"""Object.assign(document.getElementById("few"),
        {ON_FIVE} ? {{hidden: false}} : {{}})""",
    "a method in a bundle": f"""/* {"padding " * 3000} */
        !function(){{var e=document.getElementById("price"),t="remove";{ON_FIVE}&&e[t]()}}()""",
    "an empty text": "price.append({'/5': '%'}[location.pathname] || '')",
}


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool(render="auto") as pool:
        yield pool


@pytest.mark.parametrize("style", SCRIPTS)
async def test_the_page_that_it_changes_is_rendered(pool, site, style):
    site.add("/app.js", SCRIPTS[style], content_type="text/javascript")
    site.add("/sales", '{"/5": true}', content_type="application/json")
    for n in "235":
        main = f"<main><p>{sentences(1, 12)}</p>{BODY.replace('{n}', n)}</main>"
        url = site.add(f"/{n}", f"<title>Kettle</title>{main}<script src=/app.js></script>")
        auto = await pool.fetch(url)
    auto, plain, shown = (
        (each.title, each.markdown, each.links)
        for each in [auto, *[await pool.fetch(url, render=how) for how in ("never", "always")]]
    )
    assert auto == shown != plain


# Each takes over the server's HTML, and then changes its state on one page.
APPS = {
    "React": """import {createElement, useEffect, useState} from "react";
        import {hydrateRoot} from "react-dom/client";
        function Price() {
          const [price, set] = useState(89);
          useEffect(() => { if (ON_FIVE) set(59) }, []);
          return createElement("p", null, `Price ${price}`);
        }
        hydrateRoot(document.getElementById("app"), createElement(Price));""",
    "Vue": """import {createSSRApp, h} from "vue";
        createSSRApp({
          data: () => ({price: 89}),
          mounted() { if (ON_FIVE) this.price = 59 },
          render() { return h("p", `Price ${this.price}`) },
        }).mount("#app");""",
}


@pytest.mark.parametrize("framework", APPS)
async def test_the_page_whose_state_changes_is_rendered(pool, site, framework):
    libraries = node_modules("frameworks")
    bundle = subprocess.check_output(
        [libraries / ".bin/esbuild", "--bundle", "--minify"],
        input=APPS[framework].replace("ON_FIVE", ON_FIVE),
        env=os.environ | {"NODE_PATH": str(libraries)},
        text=True,
    )
    site.add("/app.js", bundle, content_type="text/javascript")
    main = f"<main><p>{sentences(1, 12)}</p><div id=app><p>Price 89</p></div></main>"
    for n in "2345":
        auto = await pool.fetch(site.add(f"/{n}", f"{main}<script src=/app.js></script>"))
    assert auto.markdown.endswith("Price 59\n")
