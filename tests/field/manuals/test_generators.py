"""Manuals built by Sphinx and by MkDocs Material, read in the browser and from their files."""

import subprocess
from pathlib import Path

import pytest

from sketerm_async import read_html
from tests.field.installs import built, node_modules, python_bin
from tests.field.serving import serve_folder

HERE = Path(__file__).parent

SPHINX = r"""# Picking a lock

There are 2<sup>31</sup> keys, and $\frac{1}{2}$ of them fit [\[1\]](URL#count).

> **Warning**
>
> Never force the pins.

## Install

**Linux**

Use the package.

**macOS**

Use the installer.

**Why is it slow?**

Pins are small.

```python
def turn(key):
    if key:
        return 1
```

```
>>> turn(1)
1
```

## Reference

- `class Lock(pins=5)`

  A lock.

  - `open(key, *, force=False) → bool`

    Opens it.

    - **Parameters:**

      **key** – What to try.

- **Pin**

  A small rod.

- **Task**

  Open

  **Code**

  ```python
  with lock:
      enter()
  ```

[[1](URL#id1)]

Roughly.
"""

MKDOCS = r"""# Picking a lock

There are 2<sup>31</sup> keys, and $\frac{1}{2}$ of them fit.

> **Warning**
>
> Never force the pins.

## Install

**Linux**

Use the package.

**macOS**

```sh
brew install locks
```

**Why is it slow?**

Pins are small.

```python
def turn(key):
    if key:
        return 1

    return 0
```

## Reference

- **Pin**

  A small rod.
"""


def build(generator, theme):
    tools = python_bin("manuals")
    source = HERE / generator
    command = {
        "sphinx": [tools / "sphinx-build", "-qW", "-D", f"html_theme={theme}", source],
        "mkdocs": [tools / "mkdocs", "build", "-q", "-f", source / "mkdocs.yml", "-d"],
    }[generator]
    inputs = [HERE / "requirements.txt", *sorted(source.rglob("*.*"))]
    return built(
        f"manuals-{theme}", inputs, lambda out: subprocess.run([*command, out], check=True)
    )


@pytest.mark.parametrize(
    ("generator", "theme", "path", "expected"),
    [
        ("sphinx", "alabaster", "guide.html", SPHINX),
        ("sphinx", "classic", "guide.html", SPHINX),
        ("sphinx", "furo", "guide.html", SPHINX),
        ("mkdocs", "material", "guide/index.html", MKDOCS),
    ],
    ids=["alabaster", "classic", "furo", "material"],
)
async def test_a_manual_reads_as_it_was_written(browser, site, generator, theme, path, expected):
    folder = build(generator, theme)
    url = serve_folder(site, folder) + path
    serve_folder(site, node_modules("manuals"), "/npm/")
    page = await browser.new_page(url)
    await page.wait_for(selector="mjx-container")
    article = await page.read()
    assert article.markdown == expected.replace("URL", url)
    stored = read_html((folder / path).read_bytes(), url=url)
    assert (stored.markdown, stored.text) == (article.markdown, article.text)
    assert [(chunk.headings, chunk.url) for chunk in article.chunks()] == [
        (("Picking a lock",), f"{url}#picking-a-lock"),
        (("Picking a lock", "Install"), f"{url}#install"),
        (("Picking a lock", "Reference"), f"{url}#reference"),
    ]
