import pytest

from tests.loopback import Site
from tests.service.support import http_server


@pytest.fixture(scope="module")
def anyio_backend():
    """The subject runs in a process of its own."""
    return "asyncio"


@pytest.fixture(scope="module")
def site():
    """The one private address that the servers are allowed to reach."""
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
async def server(site):
    """The HTTP service with its default settings."""
    async with http_server(site) as server:
        yield server
