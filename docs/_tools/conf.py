"""The manual as a site, built by Sphinx from the repository's root: `make docs`.

The pages are plain Markdown with no directives. The navigation is made from the links under each
heading of `docs/index.md`, and each script in `examples/` becomes a how-to guide.
"""

import ast
import re
from pathlib import Path

from sketerm_async import __version__

project = html_title = "sketerm-async"
release = __version__
extensions = ["myst_parser"]
root_doc = "docs/index"
include_patterns = ["docs/*.md", "docs/*/*.md", "CHANGELOG.md", "examples/*.py"]
source_suffix = {".md": "markdown", ".py": "markdown"}
myst_heading_anchors = 4
smartquotes = False
html_theme = "furo"
html_copy_source = html_show_copyright = html_use_index = False

LINK = re.compile(r"\]\((?!https?:)([^)#]+)\.(?:md|py)\)")


def navigation(index):
    for section in index.split("\n## ")[1:]:
        caption, _, text = section.partition("\n")
        pages = "\n".join(dict.fromkeys(LINK.findall(text)))
        yield f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{pages}\n```\n"


def guide(name, script):
    """The docstring's first line is the title, and the rest of it the text."""
    docstring = ast.parse(script).body[0]
    title, _, text = docstring.value.value.partition("\n")
    code = "\n".join(script.splitlines()[docstring.end_lineno :]).strip()
    return f"# {title.rstrip('.')}\n{text}\n\nThis is `{name}.py`:\n\n````python\n{code}\n````\n"


def prepare(app, name, source):
    if name == root_doc:
        source[0] += "".join(navigation(source[0]))
    elif name.startswith("examples/"):
        source[0] = guide(name, source[0])


def write_entry(app, error):
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={root_doc}.html">\n'
    Path(app.outdir, "index.html").write_text(redirect)


def setup(app):
    app.connect("source-read", prepare)
    app.connect("build-finished", write_entry)
