"""Sites that are not all there at the load event: docsify, Swagger UI and a hydrated React page."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from sketerm_async import crawl, open_pool
from tests.field.installs import built, node_modules
from tests.field.serving import INSIDE_ONLY, serve_folder
from tests.loopback import Response

pytestmark = pytest.mark.parametrize("render", ["always", "auto"])

API = {
    "openapi": "3.0.0",
    "info": {"title": "Kettle API", "version": "2.1"},
    "paths": {"/kettles": {"get": {"summary": "List every kettle", "responses": {}}}},
}


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool() as pool:
        yield pool


def late(site, body, content_type="text/plain"):
    return lambda _: site.closing.wait(0.15) or Response(body, content_type=content_type)


async def test_docsify(pool, site, render):
    serve_folder(site, node_modules("spas") / "docsify/dist", "/lib/")
    site.add("/README.md", late(site, "# Welcome\n\nStart with [the guide](guide.md)."))
    site.add("/guide.md", late(site, "# Guide\n\nDescale the kettle every 30 days."))
    home = site.add(
        "/",
        "<!doctype html><link rel=stylesheet href=/lib/themes/core.min.css><div id=app></div>"
        "<script>$docsify = {name: 'Docs'}</script><script src=/lib/docsify.min.js></script>",
        headers=INSIDE_ONLY,
    )
    async with crawl(home, pool=pool, exclude="?id=", render=render) as results:
        pages = {each.url: each async for each in results}
    assert "Start with" in pages[home].markdown
    assert "every 30 days" in pages[f"{home}#/guide"].markdown
    assert results.statistics().warnings == {}


async def test_swagger_ui(pool, site, render):
    folder = node_modules("spas") / "swagger-ui-dist"
    home = serve_folder(site, folder)
    stock = (folder / "swagger-initializer.js").read_text()
    script = stock.replace("https://petstore.swagger.io/v2/swagger.json", "/api.json")
    site.add("/swagger-initializer.js", script, content_type="text/javascript")
    site.add("/api.json", late(site, json.dumps(API), "application/json"))
    result = await pool.fetch(home, render=render)
    assert "Kettle API" in result.html
    assert "List every kettle" in result.markdown
    assert (result.rendered, result.warnings) == (True, ())


@pytest.fixture(scope="session")
def shop():
    here, libraries = Path(__file__).parent, node_modules("spas")

    def bundle(folder):
        command = [libraries / ".bin/esbuild", "--bundle", "--jsx=automatic", "--minify"]
        env = os.environ | {"NODE_PATH": str(libraries)}
        for entry in (["client.jsx"], ["server.jsx", "--platform=node"]):
            subprocess.run([*command, f"--outdir={folder}", *entry], cwd=here, env=env, check=True)

    return built("spas-shop", sorted(here.glob("*.js*")), bundle)


async def test_react_that_hydrates(pool, site, shop, render):
    products = [{"name": f"kettle{n}", "isLive": n == 7} for n in range(10)]
    markup = subprocess.check_output(["node", shop / "server.js", json.dumps(products)])
    site.add("/client.js", (shop / "client.js").read_bytes(), content_type="text/javascript")
    site.add("/price", late(site, "42.50"))
    urls = [
        site.add(
            f"/{props['name']}",
            f"<!doctype html><div id=root>{html}</div><script src=/client.js defer></script>"
            f"<script id=props type=application/json>{json.dumps(props)}</script>",
        )
        for props, html in zip(products, json.loads(markup), strict=True)
    ]
    results = [await pool.fetch(url, render=render) for url in urls]
    for props, result in zip(products, results, strict=True):
        assert ("42.50 EUR" if props["isLive"] else "19.00 EUR") in result.markdown
    # React may change its content on any page, with no request that would show it.
    assert all(each.rendered for each in results)
