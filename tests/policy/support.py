"""What the tests of policies and routes share."""

from sketerm_async import NetworkPolicy

FETCH = "url => fetch(url).then(response => response.status, () => 'failed')"


def only(site, **fields):
    """A policy that allows one of our servers, on its port alone."""
    hosts = [f"{site.host}:{site.port}"]
    return NetworkPolicy(allow_hosts=hosts, allow_private_addresses=True, **fields)
