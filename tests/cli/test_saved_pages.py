"""`sketerm-async read` of files."""

from tests.cli.running import sketerm

NO_BROWSER = {"SKETERM_CHROMIUM": "/nowhere/chromium"}
PAGE = """<link rel=stylesheet href=files/site.css><meta name=author content="Ann Lee">
<h1>Lock</h1><p><span class=was>$89</span> <a href=buy>Buy</a><p class=ad>Ad<img src=http://a.test/>"""


async def test_a_saved_page_needs_no_browser(tmp_path):
    (tmp_path / "files").mkdir()
    (tmp_path / "files/site.css").write_text("@import 'more.css';")
    (tmp_path / "files/more.css").write_text(".was { text-decoration: line-through }")
    (tmp_path / "My Page.HTML").write_text(PAGE)
    options = ("--exclude", ".ad", "--no-links")
    done = await sketerm("read", "My Page.HTML", *options, cwd=tmp_path, env=NO_BROWSER)
    assert (done.stdout, done.stderr) == ("# Lock\n\n~~$89~~ Buy\n", "")

    options = ("--url", "http://shop.test/a/", "--json", "--no-images")
    done = await sketerm("read", "-", "./gone.html", *options, input=PAGE, env=NO_BROWSER)
    found, gone = done.json_lines
    assert (found["links"], found["metadata"]["author"]) == (["http://shop.test/a/buy"], "Ann Lee")
    assert "![" not in found["markdown"]
    assert (gone["ok"], gone["error"]) == (False, "cannot be read: No such file or directory")
    assert "is empty" in (await sketerm("read", "-", env=NO_BROWSER)).stderr


async def test_a_saved_page_that_only_its_scripts_fill_is_opened_in_the_browser(tmp_path):
    (tmp_path / "app.html").write_text("<body><script>document.write('Drawn')</script>")
    assert (await sketerm("read", "app.html", cwd=tmp_path)).stdout == "Drawn\n"
