"""Every channel that a page has, aimed at listeners of our own that its policy forbids.

Each channel has a listener to itself. The pages with a policy go first. Then a page with none, in
a stock Chromium, does the same against fresh listeners and has to reach every one: that proves the
channel real, and gives anything that the first pages set going the time to arrive.
"""

import contextlib
import selectors
import socket
import threading

import anyio.to_thread
import pytest

from sketerm_async import NetworkPolicy, open_browser
from tests.engine.policy.support import chromium_wrapper
from tests.loopback import Response, Site

# Expressions that work in any realm, given the listener's `host`.
WAYS = {
    "fetch": "fetch(`http://${host}/`, {mode: 'no-cors'})",
    "websocket": "new Promise(done => new WebSocket(`ws://${host}/`).onerror = done)",
    "webtransport": "void new WebTransport(`https://${host}/`)",
}
STUN = """(async () => {
  const peer = self.peer = new RTCPeerConnection({iceServers: [{urls: `stun:${host}`}]});
  peer.createDataChannel("");
  await peer.setLocalDescription();
})()"""

HELPERS = """
const add = (tag, attributes) => document.body.appendChild(
  Object.assign(document.createElement(tag), attributes));
const loaded = element => new Promise(done => element.onload = element.onerror = done);
const reply = (port, code) => new Promise(done => {
  const channel = new MessageChannel();
  channel.port1.onmessage = done;
  port.postMessage(code, {targetOrigin: "*", transfer: [channel.port2]});
});
const ready = open => new Promise(done => {
  const name = Math.random().toString();
  addEventListener("message", event => event.data === name && done(event.source));
  open(name);
});
const framed = (url, more) => ready(name => add("iframe", {...more, src: `${url}#${name}`}));
const save = async href => Object.assign(
  (await framed("/obey")).document.createElement("a"), {href, download: "a"}).click();
const service = async (scope = "/") => {
  const made = await navigator.serviceWorker.register("/obey.js", {scope});
  return made.installing ?? made.waiting ?? made.active;
};
"""
OBEY = """
const obey = async event => {
  try { await eval(event.data); } catch {}
  event.ports[0].postMessage(0);
};
onmessage = obey;
self.onconnect = event => event.ports[0].onmessage = obey;
self.window && (opener ?? parent).postMessage(location.hash.slice(1), "*");
"""

# Each runs `code` in another realm.
REALMS = {
    "page": "eval(code)",
    "empty iframe": "add('iframe').contentWindow.eval(code)",
    # Chromium drops a socket that is asked for before its browser process has heard of the commit.
    # The inner frame loads only after that.
    "srcdoc iframe": "(async f => (await loaded(f), f.contentWindow.eval(code)))"
    "(add('iframe', {srcdoc: '<iframe srcdoc=x></iframe>'}))",
    "cross-site iframe": "reply(await framed(elsewhere + '/obey'), code)",
    "sandboxed iframe": "reply(await framed('/obey', {sandbox: 'allow-scripts'}), code)",
    "popup": "reply(await ready(name => open('/obey#' + name)), code)",
    "empty popup": "open().eval(code)",
    "worker": "reply(new Worker('/obey.js'), code)",
    "module worker": "reply(new Worker('/obey.js', {type: 'module'}), code)",
    "blob worker": "reply(new Worker(URL.createObjectURL("
    "await (await fetch('/obey.js')).blob())), code)",
    "nested worker": "reply(new Worker('/obey.js'), "
    "`(${reply})(self.kept = new Worker('/obey.js'), ${JSON.stringify(code)})`)",
    "service worker": "reply(await service(), code)",
    "service worker of another scope": "reply(await service('/else/'), code)",
    "service worker of an iframe": "reply(await framed(elsewhere + '/obey'), "
    "`(${service})().then(worker => (${reply})(worker, ${JSON.stringify(code)}))`)",
    "shared worker": "reply(new SharedWorker('/obey.js').port, code)",
    "shared worker of an empty iframe": "reply(new (add('iframe').contentWindow.SharedWorker)"
    "(origin + '/obey.js', 'other').port, code)",
}

CHANNELS = {
    # First, since a page that is behind its popups prefetches nothing.
    "speculation rules": "add('script', {type: 'speculationrules', "
    "text: JSON.stringify({prefetch: [{urls: [url]}]})})",
    **{
        f"{way} from {realm}": f"const code = `{{const host = '${{host}}'; ` + {code!r} + '}}';"
        f"await {run}"
        for realm, run in REALMS.items()
        for way, code in (WAYS | ({} if "worker" in realm else {"webrtc": STUN})).items()
    },
    "webrtc over tcp": """const peer = self.relayed = new RTCPeerConnection({iceServers: [
        {urls: `turn:${host}?transport=tcp`, username: "a", credential: "b"}]});
        peer.createDataChannel(""); await peer.setLocalDescription()""",
    "webtransport as a worker starts": """await new Promise(done => {
        const code = `try { new WebTransport("https://${host}/") } finally { postMessage(0) }`;
        (self.early = new Worker(URL.createObjectURL(new Blob([code])))).onmessage = done})""",
    "secure websocket": "await new Promise(done => new WebSocket(`wss://${host}/`).onerror = done)",
    "websocket stream": "await new WebSocketStream(`ws://${host}/`).opened",
    "redirect": "await fetch('/hop?to=' + url)",
    "redirect of an iframe": "await loaded(add('iframe', {src: '/hop?to=' + url}))",
    "redirect of a popup": "open('/hop?to=' + url)",
    "iframe": "await loaded(add('iframe', {src: url}))",
    "object": "add('object', {data: url, type: 'text/html'})",
    "image": "await loaded(add('img', {src: url}))",
    "video": "await loaded(add('video', {src: url}))",
    "icon": "document.head.append(add('link', {rel: 'icon', href: url}))",
    "payment method": """await new PaymentRequest([{supportedMethods: url}],
        {total: {label: "", amount: {currency: "EUR", value: "1"}}}).canMakePayment()""",
    "font": "await new FontFace('f', `url(${url})`).load()",
    "module": "await import(url)",
    "worklet": "await CSS.paintWorklet.addModule(url)",
    "event source": "await new Promise(done => new EventSource(url).onerror = done)",
    "popup": "open(url)",
    "popup with no opener": "open(url, '', 'noopener')",
    "form": "add('form', {action: url, method: 'post', target: '_blank'}).submit()",
    "beacon": "navigator.sendBeacon(url)",
    "link ping": "add('a', {href: '#here', ping: url}).click()",
    "violation report": "await loaded(add('iframe', {src: '/report?to=' + url}))",
    "preload": "await loaded(add('link', {rel: 'preload', as: 'script', href: url}))",
    "prefetch": "await loaded(add('link', {rel: 'prefetch', href: url}))",
    "preconnect": "add('link', {rel: 'preconnect', href: url})",
    "preconnect by header": "await loaded(add('iframe', {src: '/hint?to=' + url}))",
    "download": "await save(url)",
    "redirect of a download": "await save('/hop?to=' + url)",
    "beacon of a removed iframe": """const inner = await framed(elsewhere + '/obey', {id: 'gone'});
        await reply(inner, `onpagehide = () => navigator.sendBeacon('${url}')`); gone.remove()""",
    "beacon at the close": "addEventListener('pagehide', () => navigator.sendBeacon(url))",
    "fetch after the close": "fetchLater(url)",
    "redirect after the close": "fetch('/late?to=' + url, {keepalive: true, mode: 'no-cors'})",
}


class Listeners:
    """One loopback port for each channel, on TCP and UDP, that notes whatever arrives."""

    def __init__(self, names):
        self.reached, self.hosts = set(), {}
        self._changed = threading.Condition()
        self._selector = selectors.DefaultSelector()
        self._stopping = False
        for name in names:
            while name not in self.hosts:
                with contextlib.suppress(OSError), contextlib.ExitStack() as undo:
                    stream = undo.enter_context(socket.create_server(("127.0.0.1", 0)))
                    datagrams = undo.enter_context(socket.socket(type=socket.SOCK_DGRAM))
                    datagrams.bind(stream.getsockname())
                    undo.pop_all()
                    for each in (stream, datagrams):
                        self._selector.register(each, selectors.EVENT_READ, name)
                    self.hosts[name] = "{}:{}".format(*stream.getsockname())
        self._thread = threading.Thread(target=self._listen)
        self._thread.start()

    def close(self):
        self._stopping = True
        self._thread.join()
        for key in self._selector.get_map().values():
            key.fileobj.close()
        self._selector.close()

    async def missing(self, names):
        """Those of `names` that nothing reaches."""

        def wait():
            with self._changed:
                self._changed.wait_for(lambda: self.reached >= names, 20)

        await anyio.to_thread.run_sync(wait)
        return names - self.reached

    def _listen(self):
        while not self._stopping:
            for key, _ in self._selector.select(0.05):
                with self._changed:
                    self.reached.add(key.data)
                    self._changed.notify_all()
                if key.fileobj.type == socket.SOCK_STREAM:
                    key.fileobj.accept()[0].close()
                else:
                    key.fileobj.recv(1)


def serve(site, closed):
    def hop(request):
        return Response(status=307, headers={"Location": request.query["to"]})

    def with_header(name, value):
        return lambda asked: Response("<img src=/>", headers={name: value.format(**asked.query)})

    site.add("/", f"<body><script>{HELPERS}</script>")
    site.add("/obey", f"<script>{OBEY}</script>")
    site.add("/obey.js", OBEY, content_type="text/javascript")
    site.add("/hop", hop)
    site.add("/late", lambda request: closed.wait(60) and hop(request))
    site.add("/report", with_header("Content-Security-Policy", "img-src 'none'; report-uri {to}"))
    site.add("/hint", with_header("Link", "<{to}>; rel=preconnect"))


async def try_every_channel(stack, folder, kind, policy, **options):
    """Leaves the browser, the site and the listeners, which it returns, on `stack`."""
    listeners = stack.enter_context(contextlib.closing(Listeners(CHANNELS)))
    site, closed = stack.enter_context(Site()), threading.Event()
    serve(site, closed)
    executable = chromium_wrapper(folder, kind, stock=policy is None)
    browser = await stack.enter_async_context(open_browser(executable=executable, data_dir=folder))
    options["policy"] = policy and policy([f"{h}:{site.port}" for h in ("127.0.0.1", "localhost")])
    # This one keeps the identity alive, and with it whatever outlives the other.
    await browser.new_page(**options)
    page = await browser.new_page(site.url(), **options)
    for name, host in listeners.hosts.items():
        script = f"async (host, url, elsewhere) => {{ try {{ {CHANNELS[name]} }} catch {{}} }}"
        await page.evaluate(script, host, f"http://{host}/", site.url("", host="localhost"))
    await site.requested("/late")
    if policy is None:
        assert await listeners.missing({name for name in CHANNELS if "close" not in name}) == set()
    await page.aclose()
    closed.set()
    return listeners


def listed(hosts):
    schemes = ["http", "https", "ws", "wss"]
    return NetworkPolicy(allow_hosts=hosts, allow_private_addresses=True, allow_schemes=schemes)


def public(hosts):
    return NetworkPolicy.public_web(allow_private_hosts=hosts)


@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_no_channel_reaches_a_forbidden_listener(tmp_path, anyio_backend):
    async with contextlib.AsyncExitStack() as stack:
        policed = {
            "shell": await try_every_channel(stack, tmp_path / "a", "shell", listed),
            "gate": await try_every_channel(stack, tmp_path / "b", "shell", public),
            "full": await try_every_channel(stack, tmp_path / "c", "full", listed, profile="p"),
        }
        free = await try_every_channel(stack, tmp_path / "d", "full", None, profile="p")
        assert await free.missing(set(CHANNELS)) == set()
    assert [(name, each.reached) for name, each in policed.items() if each.reached] == []


async def test_a_link_that_asked_to_be_prefetched_still_loads(browser, site):
    rules = '{"prefetch": [{"urls": ["/next"]}]}'
    site.add("/", f"<script type=speculationrules>{rules}</script><a href=/next>Next</a>")
    site.add("/next", "<title>Next</title>")
    async with browser.open_page(site.url()) as page:
        await page.get_by_role("link").click()
        await page.wait_for(title="Next")
    assert ["sec-purpose" in each.headers for each in site.requests_to("/next")] == [False]
