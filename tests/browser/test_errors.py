"""An error keeps its cause on the way to the caller."""

import pytest

from sketerm_async import (
    BrowserExitedError,
    ClosedError,
    PageClosedError,
    ServerExitedError,
    UnavailableError,
    open_browser,
)


async def test_what_cannot_work_later_is_not_called_retryable(tmp_path):
    async with open_browser(executable=tmp_path / "missing") as browser:
        with pytest.raises(UnavailableError) as caught:
            await browser.new_page()
    assert caught.value.retryable is False


async def test_one_error_catches_all_that_is_closed():
    assert issubclass(BrowserExitedError, ClosedError)
    async with open_browser() as browser:
        async with browser.open_context() as context:
            page = await context.new_page()
        for call in (page.html, context.new_page):
            with pytest.raises(ClosedError) as caught:
                await call()
            assert type(caught.value) is PageClosedError
    with pytest.raises(ClosedError) as caught:
        await browser.new_page()
    assert type(caught.value) is ServerExitedError
