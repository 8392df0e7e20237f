"""`script()`: a run as a program."""

import ast

from sketerm_async.agents import BrowserTools, FieldValue, Secret
from tests.agents.replaying import replay
from tests.agents.test_tools import SHOP, ref
from tests.loopback import Response

LOGIN = """<form method=post action=/in><label>Password <input type=password name=pw></label>
<label>Old PIN <input type=password name=pin></label><label><input type=checkbox name=keep> Stay
</label><input type=file name=cv aria-label=CV><button>Sign in</button></form>"""
EXTRAS = """<a href=/file download>Report</a><i class=star onclick="note.textContent = 'Starred'"
style="display:block;width:20px;height:20px"></i><button onclick="note.textContent = textContent"
>"); import os; ('\\ {x}</button>"""


def fill_site(site, shop):
    site.add("/", LOGIN)
    site.add("/in", shop + EXTRAS)
    site.add("/next", "<title>Next</title><h1>Second page</h1>")
    site.add("/file", Response(b"a,b", content_type="text/csv"))


async def test_a_run_replays_on_a_fresh_copy_and_fails_where_that_changed(
    browser, policy, site, other_site, tmp_path
):
    fill_site(site, SHOP)
    (tmp_path / "cv.txt").write_text("Ann")
    secrets = {"shop-key": Secret("hunter2!", hosts=[site.host])}
    async with BrowserTools(browser, policy=policy, secrets=secrets, files_dir=tmp_path) as tools:
        tree = await tools.open(site.url())
        await tools.fill_secret("shop-key", name="Password")
        await tools.fill_form(
            [
                FieldValue(ref(tree, 'textbox "Old PIN"'), "4711x"),
                FieldValue(ref(tree, "checkbox"), "true"),
            ]
        )
        await tools.upload(["cv.txt"], name="CV")
        tree = await tools.click(name="Sign in")
        answers = [
            await tools.click(ref(tree.partition("eggs")[2], "button")),
            await tools.fill("tea", name="Item", submit=True),
            await tools.select("Large", name="Size"),
            await tools.click(name="Empty", accept_dialog=True),
            await tools.click(ref(tree, "text .clickable")),
            await tools.click(name="import os"),
            await tools.click(name="Report"),
            await tools.click(name="Aside"),
            await tools.close(tab=2),
            await tools.click(name="Next"),
            await tools.back(),
        ]
        assert not [each for each in answers if each.is_error]
        assert (await tools.click(name="Absent")).is_error
        source = tools.script()

    assert not [text for text in ("hunter2!", "4711x", "Absent") if text in source]
    assert '.filter(has_text="eggs").get_by_role("button", name="Delete", exact=True)' in source
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import)]
    assert [node.col_offset for node in imports] == [0] * 5
    keys = {"SKETERM_SECRET_SHOP_KEY": "hunter2!", "SKETERM_SECRET_OLD_PIN": "4711x"}
    fill_site(other_site, SHOP)
    assert await replay(source, other_site.url(), **keys) == "", source
    assert other_site.requests_to("/in")[0].body == site.requests_to("/in")[0].body
    fill_site(other_site, SHOP.replace("'Added '", "'Refused '"))
    assert "Added tea" in await replay(source, other_site.url(), **keys)
