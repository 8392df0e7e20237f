import pytest

from sketerm_async import NetworkPolicy


@pytest.fixture
def policy(site):
    """The default policy, but for the test's own site under both its names."""
    hosts = [f"127.0.0.1:{site.port}", f"localhost:{site.port}"]
    return NetworkPolicy.public_web(allow_private_hosts=hosts)
