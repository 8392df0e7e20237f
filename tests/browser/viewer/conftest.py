import contextlib

import pytest

from sketerm_async import start_browser
from tests.browser.stream.test_streams import SMALL, until
from tests.browser.viewer.test_viewer import CANVAS, Person


@pytest.fixture(scope="module")
async def theirs(anyio_backend):
    async with await start_browser() as browser:
        yield browser


@pytest.fixture
def viewing(browser, theirs, site):
    @contextlib.asynccontextmanager
    async def viewing(html, ours=browser, **window):
        options = {"viewport": (700, 500), "permissions": ["clipboard-read"], **window}
        async with (
            ours.open_page(site.add("/", html), viewport=SMALL, ephemeral=True) as page,
            page.viewer() as viewer,
            theirs.open_page(viewer.url, **options) as shown,
            shown.stream() as hands,
        ):
            await until(shown, f"{CANVAS}.width")
            yield page, Person(shown, hands)

    return viewing
