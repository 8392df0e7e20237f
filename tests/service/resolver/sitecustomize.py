"""Stands in for DNS in a server under test, so that no name is ever looked up outside."""

import socket

_real = socket.getaddrinfo


def _getaddrinfo(host, *args, **options):
    name = host.decode() if isinstance(host, bytes) else host
    if name in ("localhost", "127.0.0.1", "intranet.test"):
        return _real("127.0.0.1", *args, **options)
    raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")


socket.getaddrinfo = _getaddrinfo
