import pytest

from sketerm_async import open_browser
from tests.attaching.chrome import Chrome


@pytest.fixture(scope="module")
def _chrome(tmp_path_factory):
    with Chrome(tmp_path_factory.mktemp("home")) as chrome:
        yield chrome


@pytest.fixture
def chrome(_chrome):
    """Somebody's full Chromium. The tabs that a test leaves in it are closed."""
    before = _chrome.tabs().keys()
    yield _chrome
    for target in _chrome.tabs().keys() - before:
        _chrome.send("Target.closeTarget", targetId=target)
    _chrome.until(lambda: _chrome.tabs().keys() <= before)
    for file in _chrome.downloads.iterdir():
        file.unlink()


@pytest.fixture
async def attached(chrome):
    async with open_browser(cdp_url=chrome.url) as browser:
        yield browser
