"""Formulas as KaTeX and MathJax draw them, and Bootstrap's tabs and accordions."""

import pytest

from sketerm_async import read_html
from tests.field.installs import node_modules
from tests.field.serving import serve_folder

FORMULAS = (
    r"<p>Take \(\frac{1}{2}\) of \(2^{31}\), or \(x_{1}^{2}\).</p>"
    r"\[\sum_{i=1}^{n}\sqrt{y+10}\]<p>Done.</p>"
)
WRITTEN = (
    r"Take $\frac{1}{2}$ of $2^{31}$, or $x_{1}^{2}$."
    "\n\n"
    r"$$\sum_{i=1}^{n}\sqrt{y+10}$$"
    "\n\nDone."
)
DONE = "document.body.id = 'typeset'"
KATEX = """<link rel=stylesheet href=/katex/dist/katex.css>
    <script src=/katex/dist/katex.js></script>
    <script src=/katex/dist/contrib/auto-render.js></script>
    <script>renderMathInElement(document.body, {output: '%s'}); DONE</script>"""
MATHJAX = """<script>MathJax = {%s, startup: {ready() {
        MathJax.startup.defaultReady(); MathJax.startup.promise.then(() => { DONE })
    }}}</script><script src=%s></script>"""
NO_MATHML = "options: {menuOptions: {settings: {assistiveMml: false}}}"
FONTS = "loader: {paths: {fonts: '/@mathjax'}}"
TYPESETTERS = {
    "katex": KATEX % "htmlAndMathml",
    "katex, drawing only": KATEX % "html",
    "katex, mathml only": KATEX % "mathml",
    "mathjax 2": """<script src=/mathjax2/MathJax.js?config=TeX-AMS_CHTML></script>
        <script>MathJax.Hub.Queue(() => { DONE })</script>""",
    "mathjax 3": MATHJAX % ("tex: {}", "/mathjax3/es5/tex-chtml.js"),
    "mathjax 3, drawing only": MATHJAX % (NO_MATHML, "/mathjax3/es5/tex-chtml.js"),
    "mathjax 3, svg only": MATHJAX % (NO_MATHML, "/mathjax3/es5/tex-svg.js"),
    "mathjax 4": MATHJAX % (FONTS, "/mathjax/tex-chtml.js"),
    "mathjax 4, svg": MATHJAX % (FONTS, "/mathjax/tex-svg.js"),
}


@pytest.mark.parametrize("typesetter", TYPESETTERS)
async def test_a_formula_is_read_once_as_tex(browser, site, typesetter):
    serve_folder(site, node_modules("manuals"))
    html = f"<!doctype html><body>{FORMULAS}{TYPESETTERS[typesetter].replace('DONE', DONE)}"
    page = await browser.new_page(site.add("/page", html))
    await page.wait_for(selector="#typeset")
    article = await page.read()
    assert (article.markdown, article.text) == (f"{WRITTEN}\n", WRITTEN)
    assert read_html(await page.html()).markdown == article.markdown


BOOTSTRAP = """<!doctype html><link rel=stylesheet href=/bootstrap/dist/css/bootstrap.css>
<main><nav><div class="nav nav-tabs" role=tablist>
  <button class="nav-link active" data-bs-toggle=tab data-bs-target=#a role=tab>Size</button>
  <button class=nav-link data-bs-toggle=tab data-bs-target=#b role=tab>Care</button>
</div></nav>
<div class=tab-content>
  <div class="tab-pane fade show active" id=a role=tabpanel>40 mm</div>
  <div class="tab-pane fade" id=b role=tabpanel>Oil it.</div>
</div>
<div class=accordion><div class=accordion-item>
  <h2 class=accordion-header><button class="accordion-button collapsed" data-bs-toggle=collapse
    data-bs-target=#c aria-expanded=false>Does it rust?</button></h2>
  <div id=c class="accordion-collapse collapse"><div class=accordion-body>Never.</div></div>
</div></div>
<p class=d-none>Out of stock</p>
<p><span class=text-decoration-line-through>$89</span> $59</p>
<button data-bs-toggle=modal data-bs-target=#d>Buy</button>
<div class=modal id=d><div class=modal-dialog>Are you sure?</div></div></main>
<script src=/bootstrap/dist/js/bootstrap.bundle.js></script>"""


async def test_what_bootstrap_folds_away_is_read_under_its_label(browser, site):
    modules = node_modules("manuals")
    serve_folder(site, modules)
    url = site.add("/page", BOOTSTRAP)
    article = await (await browser.new_page(url)).read()
    assert article.markdown == (
        "**Size**\n\n40 mm\n\n**Care**\n\nOil it.\n\n## Does it rust?\n\nNever.\n\n"
        "~~$89~~ $59\n\nBuy\n"
    )
    sheet = "/bootstrap/dist/css/bootstrap.css"
    sheets = {site.url(sheet): (modules / sheet[1:]).read_text()}
    assert read_html(BOOTSTRAP, url=url, stylesheets=sheets) == article
