"""What the tests of policies and routes share."""

import psutil

from sketerm_async import NetworkPolicy
from sketerm_async._engine.chromium.discovery import find_chromium

LOOPBACK_ONLY = "MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE *.localhost, EXCLUDE 127.*"
FETCH = "url => fetch(url).then(response => response.status, () => 'failed')"
OPEN_SOCKET = """url => new Promise(done => {
  const socket = new WebSocket(url);
  socket.onopen = socket.onerror = event => done(event.type);
})"""
_BACK_TO_STOCK = """for flag; do
  shift
  case "$flag" in
    --enable-features=*) continue;;
    --user-data-dir=*) sed -i 's/network_prediction_options/unset/' "${flag#*=}/Default/Preferences"
  esac
  set -- "$@" "$flag"
done"""


def only(site, **fields):
    """A policy that allows one of our servers, on its port alone."""
    hosts = [f"{site.host}:{site.port}"]
    return NetworkPolicy(allow_hosts=hosts, allow_private_addresses=True, **fields)


def chromium_wrapper(folder, kind="shell", *, stock=False, hosts=None):
    """A Chromium that can resolve no name but loopback's, and those of the rule `hosts`.

    A `stock` one has back what the engine turns off for every page: preconnects and the
    prefetches of speculation rules.
    """
    real = find_chromium(kind, None)
    rules = f"{hosts}, {LOOPBACK_ONLY}" if hosts else LOOPBACK_ONLY
    folder.mkdir(exist_ok=True)
    path = folder / real.name
    path.write_text(
        f"""#!/bin/sh
{_BACK_TO_STOCK if stock else ""}
# The first flag stops Chromium from delaying each WebTransport more than the last.
exec {real} "$@" --webtransport-developer-mode '--host-resolver-rules={rules}'
"""
    )
    path.chmod(0o755)
    return path


def confined_chromium(browser):
    """The process that holds the untrusted pages."""
    children = psutil.Process(browser.pid).children()
    (process,) = [
        each
        for each in children
        if each.status() != psutil.STATUS_ZOMBIE
        and "--deny-permission-prompts" in " ".join(each.cmdline())
    ]
    return process
