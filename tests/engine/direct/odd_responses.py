"""Seeded responses and cookies such as untidy servers send, and a server that sends any bytes."""

import contextlib
import gzip
import random
import socketserver
import threading
import zlib

import brotli
import zstandard

BODY = "<title>Größe</title><p>Prix d’été <a href='?q=é€'>next</a></p></body></html>"
STATUS_LINES = [
    *[b"HTTP/1.1 200 OK"] * 12,
    *(b"HTTP/1.1 200", b"HTTP/1.0 200 OK", b"http/1.1 200 ok", b"HTTP/1.1  200  OK", b"HTTP/1.1"),
    *(b"HTTP/2 200 OK", b"HTTP/1.2 200 OK", b"\r\nHTTP/1.1 200 OK", b"HTTP/1.1 200 Tr\xe8s bien"),
    *(b"HTTP/1.1 404 Nope", b"HTTP/1.1 203 X", b"HTTP/1.1 500", b"Ready 200", b"HTTP/1.1 200OK"),
    b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK",
    b"HTTP/1.1 103 Early Hints\r\nX-Hint: 1\r\n\r\nHTTP/1.1 200 OK",
]
LINES = [
    *(b"cache miss", b"Served By: pier-2", "“x-frame”: deny".encode(), b"X-A : 1", b": 1", b"X-A:"),
    *(b"X-A: 1\r\n\t2", b" X-A: indented", b"X-A: a\x01b", b"X-A: a\rb", b"X-A: a\0b", b"X-A:1 "),
    *("X-A: été".encode(), b"X-A: 1\r\nX-A: 2", b"X-B: " + b"a" * 70_000, b"Upgrade: h2"),
    *(b"Connection: close", b"Transfer-Encoding: identity", b"Location: /a\r\nLocation: /b"),
    b"\r\n".join(b"X-%d: 1" % n for n in range(300)),
]
CODINGS = [
    *[(None, bytes)] * 6,
    *[(b"gzip", gzip.compress), (b"GZip", gzip.compress), (b"x-gzip", gzip.compress)],
    *[(b"deflate", zlib.compress), (b"deflate", lambda data: zlib.compress(data, wbits=-15))],
    *[(b"br", brotli.compress), (b"zstd", zstandard.compress), (b"UTF-8", bytes)],
    *[(b"identity", bytes), (b"gzip", bytes), (b"gzip", lambda data: gzip.compress(data) + b"\n")],
    (b"gzip, br", lambda data: brotli.compress(gzip.compress(data))),
]
# A `Content-Type`, what goes before the body, and the body's encoding.
TYPES = [
    (b"text/html; charset=utf-8", "", "utf-8"),
    (b'TEXT/HTML;Charset="UTF-8"', "", "utf-8"),
    (b"text/html; charset=ISO-8859-1", "", "cp1252"),
    (b"text/html; charset=us-ascii", "", "cp1252"),
    (b"text/html; charset=latin1", "", "utf-8-sig"),
    (b"text/html; charset=nonsense", "<meta charset=utf-8>", "utf-8"),
    (b"text/html", "<meta http-equiv=Content-Type content='text/html;charset=cp1250'>", "cp1250"),
    (b"text/html", "<meta name=a content='charset=koi8-r'><meta charset=utf-8>", "utf-8"),
    (b"text/html", "<script>'<meta charset=koi8-r>'</script><meta charset=cp1252>", "cp1252"),
    (b"text/html", f"<style>{' ' * 3000}</style><meta charset=windows-1251>", "cp1251"),
    (b"text/html; charset=gb2312", "", "gbk"),
    (b"text/html\r\nContent-Type: text/html; charset=utf-8", "", "utf-8"),
    (b"text/html; charset=utf-8\r\nContent-Type: text/html", "", "utf-8"),
    (b"text/html", "", "utf-16"),
]


def _chunks(body, extra=b"", trailer=b""):
    parts = (body[:20], body[20:])
    chunks = b"".join(b"%X%s\r\n%s\r\n" % (len(part), extra, part) for part in parts)
    return b"%s0\r\n%s\r\n" % (chunks, trailer)


CHUNKED = b"Transfer-Encoding: chunked"
# From a body to the header that frames it, and what is sent.
FRAMINGS = [
    *[lambda body: (b"Content-Length: %d" % len(body), body)] * 5,
    lambda body: (b"X-Framing: none", body),
    lambda body: (b"Content-Length: %d" % len(body), body + b"\r\njunk"),
    lambda body: (b"Content-Length: %d, %d" % (len(body), len(body)), body),
    lambda body: (b"Content-Length: %d\r\nContent-Length: 3" % len(body), body),
    lambda body: (b"Content-Length: many", body),
    lambda body: (b"Content-Length: -1", body),
    lambda body: (b"Content-Length: %d" % (len(body) + 900), body),
    lambda body: (CHUNKED, _chunks(body)),
    lambda body: (CHUNKED, _chunks(body, b";name=value", b"X-Sum: 1\r\n")),
    lambda body: (CHUNKED + b"\r\nContent-Length: 5", _chunks(body, b" ")),
    lambda body: (CHUNKED + b"\r\n" + CHUNKED, _chunks(body)),
    lambda body: (CHUNKED, _chunks(body)[:-5]),
]


def response(seed):
    pick = random.Random(seed)
    status, (coding, pack) = pick.choice(STATUS_LINES), pick.choice(CODINGS)
    content_type, start, codec = pick.choice(TYPES)
    body = pack((start + BODY).encode(codec, "xmlcharrefreplace"))
    is_old = b"/1.0" in status or b"/2" in status
    framing, sent = pick.choice(FRAMINGS[:12] if is_old else FRAMINGS)(body)
    lines = [b"Content-Type: " + content_type, framing, *pick.sample(LINES, pick.randrange(3))]
    lines += [b"Content-Encoding: " + coding] if coding else []
    pick.shuffle(lines)
    head = b"\r\n".join([status, b"Cache-Control: no-store", *lines, b"", b""])
    return (head.replace(b"\r\n", b"\n") if pick.random() < 0.1 else head) + sent


PAIRS = [
    *[b"%s=1"] * 8,
    *(b"%s=", b" %s = a b ", b'%s="a,b"', b"%s=a=b", b"%s", b"=%s", b"=%s=1", b"%s=a\x01b"),
    *(b"%s=a\tb", "%s=été".encode(), b"%s=\xe9t\xe9", b"%s=" + b"x" * 4096, b"=__Secure-%s"),
    *(b"__Secure-%s=1", b"__Host-%s=1", b"__host-%s=1", b"__Http-%s=1", b"__Host-Http-%s=1"),
]
ATTRIBUTES = [
    *[b"Secure", b"Path=/", b"HttpOnly"] * 4,
    *(b"Partitioned", b"SameSite=None", b"samesite=strict", b"SameSite=odd", b"Odd", b""),
    *(b"Path=/a", b"Path=/a/b/", b"path=a", b'Path="/a"', b"Path=/a/../a", b"Path=/" + b"a" * 1024),
    *(b"Domain=shop.localhost", b"Domain=.SHOP.localhost", b"Domain=localhost", b"Domain="),
    *(b"Domain=other.localhost", b"Domain=www.shop.localhost", b"Domain=shop.localhost."),
    *(b"Max-Age=0", b"Max-Age=-5", b"Max-Age=900", b"Max-Age=+900", b"Max-Age=1e3", b"Max-Age=0.5"),
    b"Max-Age=" + b"9" * 30,
    *(
        b"Expires=" + date
        for date in (
            *(b"Thu, 01 Jan 1970 00:00:00 GMT", b"Thu, 01-Jan-70 00:00:01 GMT", b"0", b"-1"),
            *(b"Sunday, 06-Nov-94 08:49:37 GMT", b"Sun Nov  6 08:49:37 1994", b"1 Jan 2001"),
            *(b"Fri, 31 Dec 9999 23:59:59 GMT", b"Sat, 01-Jan-68 00:00:00 GMT", b"2001-01-01"),
            *(b"31 Feb 2001 00:00:00", b"1 January 2001 0:0:0 +0100", b'"1 Jan 2001 00:00:00"'),
            *(b"1 Jan 2001 25:00:00", b"1 Jan 2001 10:00", b"Mon, 01 Jan 0001 00:00:00 GMT"),
            *(b"1 Jan 1600 00:00:00", b"00:00:00 2001 Jan 1", b"1st Jan 2001 00:00:00"),
        )
    ),
]


def cookie_lines(seed, count=12):
    pick = random.Random(seed)
    return [
        b"; ".join([pick.choice(PAIRS) % name, *pick.sample(ATTRIBUTES, pick.randrange(4))])
        for name in (b"c%d" % pick.randrange(count) for _ in range(count))
    ]


def page(*lines, status=b"200 OK", body=b"<p>Text"):
    lines = [b"HTTP/1.1 " + status, b"Content-Type: text/html; charset=utf-8", *lines]
    return b"\r\n".join([*lines, b"Content-Length: %d" % len(body), b"", body])


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError, IndexError):
            lines = list(iter(lambda: self.rfile.readline().rstrip(b"\r\n"), b""))
            target = lines[0].split()[1].decode()
            self.server.requests[target] = lines
            self.wfile.write(self.server.answers.get(target, page()))


@contextlib.contextmanager
def raw_server():
    """It sends `answers[target]` and hangs up. `requests[target]` has the last request's lines."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Handler) as server:
        server.daemon_threads, server.answers, server.requests = True, {}, {}
        server.url = lambda target, host="127.0.0.1": (
            f"http://{host}:{server.server_address[1]}{target}"
        )
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


async def response_difference(pool, server, seed, render="never"):
    """What differs between the two kinds of load, or None."""
    server.answers["/odd"] = response(seed)
    seen = []
    for how in ("always", render):
        result = await pool.fetch(server.url("/odd"), render=how)
        content = (result.status, result.title, result.markdown, result.links)
        seen.append((*content, result.headers.get("x-a")) if result.ok else result.outcome)
    return None if seen[0] == seen[1] else (seed, *seen, server.answers["/odd"][:400])


async def cookie_difference(pools, server, seed):
    """`pools` are one that renders and one that does not."""
    lines = cookie_lines(seed)
    server.answers["/a/set"] = page(*(b"Set-Cookie: " + line for line in lines))
    seen = []
    for pool in pools:
        # A `Cookie` header gives an identity of its own.
        own = {"headers": {"Cookie": f"seed={seed}"}}
        await pool.fetch(server.url("/a/set", "www.shop.localhost"), **own)
        seen.append([])
        for host, target in (("www.shop", "/a/b/c"), ("www.shop", "/"), ("m.shop", "/a/b")):
            await pool.fetch(server.url(target, f"{host}.localhost"), **own)
            sent = b"".join(each[8:] for each in server.requests[target] if each[:7] == b"Cookie:")
            seen[-1].append([pair for pair in sent.split(b"; ") if not pair.startswith(b"seed=")])
    return None if seen[0] == seen[1] else (seed, *seen, [line[:90] for line in lines])
