import pytest

from sketerm_async import crawl, open_pool


@pytest.fixture(scope="module")
async def pool(anyio_backend):
    async with open_pool(concurrency=8) as pool:
        yield pool


@pytest.fixture
def collect(pool):
    """Run a crawl to its end in the module's pool. Returns its results by path."""

    async def collect(urls, **options):
        async with crawl(urls, **{"pool": pool, "markdown": False} | options) as results:
            found = [result async for result in results]
        collect.statistics = results.statistics()
        by_path = {"/" + result.url.split("/", 3)[3]: result for result in found}
        assert len(by_path) == len(found)
        return by_path

    return collect
