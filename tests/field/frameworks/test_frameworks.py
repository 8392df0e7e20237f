"""One script, of roles and labels only, drives one app written three ways."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.field.installs import built, node_modules

APPS = {"react": "react.jsx", "vue": "vue.js", "components": "components.js"}


async def place_an_order(page):
    sign_in = page.get_by_role("button", name="Sign in")
    assert not await sign_in.is_enabled()
    await page.get_by_label("Email").fill("ann@example.test")
    await page.get_by_label("Password").fill("wrong")
    await sign_in.click()
    assert await page.get_by_role("alert").text() == "Wrong password"
    await page.get_by_label("Password").fill("hunter2")
    # React copies a field's value into its markup.
    said = [(await page.snapshot()).text, (await page.read()).text, await page.html()]
    assert "hunter2" not in repr([*said, await page.inspect()])
    await sign_in.click()
    await page.get_by_role("heading", name="Order for Ann").wait_for()

    for item in ("Milk", "Eggs", "Thé vert"):
        await page.get_by_label("New item").type(item)
        await page.get_by_label("New item").press("Enter")
    rows = page.get_by_role("listitem")
    await rows.filter(has_text="Thé").get_by_role("checkbox", name="Gift").check()
    await rows.filter(has_text="Eggs").get_by_role("button", name="Remove").click()
    await page.get_by_label("Delivery").select("By bicycle")
    await page.get_by_role("button", name="Send").click()
    await page.get_by_role("dialog", name="Confirm").get_by_role("button", name="Send").click()
    return await page.get_by_role("status").text()


@pytest.fixture(scope="session")
def bundles():
    """The apps, built with the locked libraries."""
    here, libraries = Path(__file__).parent, node_modules("frameworks")

    def bundle(folder):
        command = [libraries / ".bin/esbuild", "--bundle", "--jsx=automatic", f"--outdir={folder}"]
        env = os.environ | {"NODE_PATH": str(libraries)}
        subprocess.run([*command, *APPS.values()], cwd=here, env=env, check=True)

    folder = built("frameworks-apps", [*sorted(here.glob("*.js*"))], bundle)
    return {app: (folder / f"{app}.js").read_bytes() for app in APPS}


@pytest.mark.parametrize("app", APPS)
async def test_one_script_drives_each_framework(any_browser, site, bundles, app):
    def session(request):
        known = json.loads(request.body) == {"email": "ann@example.test", "password": "hunter2"}
        return json.dumps({"name": "Ann"} if known else {"error": "Wrong password"})

    site.add("/session", session)
    site.add("/orders", '{"status": "Order 7 is placed"}')
    site.add("/app.js", bundles[app], content_type="text/javascript")
    home = site.add("/", "<!doctype html><div id=app></div><script src=/app.js></script>")
    page = await any_browser.new_page(home)

    assert await place_an_order(page) == "Order 7 is placed"
    (order,) = (json.loads(request.body) for request in site.requests_to("/orders"))
    items = [(item["text"], item["gift"]) for item in order["items"]]
    assert (items, order["delivery"]) == ([("Milk", False), ("Thé vert", True)], "bike")
    assert "Order for Ann" in (await page.read()).text
