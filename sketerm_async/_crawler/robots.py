"""robots.txt, by RFC 9309: what each answer means, and a cache of the rules by origin."""

import re
import time
from collections import OrderedDict
from dataclasses import dataclass

from protego import Protego

from .._pool.files import File
from .._pool.result import FetchOutcome
from .state import State

MAX_BYTES = 512 * 1024  # Section 2.5 asks for 500 KiB at least.
LIFETIME = 24 * 3600.0  # Section 2.4.
UNREACHABLE_LIFETIME = 60.0
UNREACHABLE = "robots.txt is unreachable"
_PARSED_ORIGINS = 2048
_TOKEN = r"[\w.-]+"
_COMPATIBLE = re.compile(rf"compatible;\s*({_TOKEN})", re.IGNORECASE)
_COMMENT = re.compile(r"\([^()]*\)")
_PRODUCT = re.compile(rf"(?<![^\s;])({_TOKEN})(?![^\s;/])")
# What a user agent says in order to pass for a browser.
_BROWSER_PRODUCTS = {
    *("mozilla", "applewebkit", "gecko", "version", "mobile", "compatible"),
    *("chrome", "headlesschrome", "chromium", "safari", "firefox", "edg"),
}
# The misspellings are those that the parser accepts.
_GROUP_LINE = re.compile(r"\s*user(?:-|\s*)agent(?:\s*:|\s)\s*([^\s#]+).*", re.IGNORECASE)
_DISALLOW = re.compile(r"^[ \t]*di[as]+l+[oa]w[ \t:]+(?=[^\s#:])(/[\w./-]*)?", re.I | re.M | re.A)
_US, _OTHERS = "us", "others"


@dataclass(frozen=True, slots=True)
class Denial:
    """Why a URL is not fetched, as its result will say."""

    outcome: FetchOutcome
    error: str


_DISALLOWED = Denial(FetchOutcome.ROBOTS, "robots.txt disallows this URL")


def unreachable(file: File) -> Denial | None:
    """The denial of a whole origin that this answer for its robots.txt means, if it does.

    A 4xx or a redirect loop says that there is no file, so all is allowed (section 2.3.1.3). A
    429 says nothing about the file, so it counts with the server's errors (section 2.3.1.4).
    """
    if file.error is None or file.error == "net::ERR_TOO_MANY_REDIRECTS":
        return None
    if file.status is not None and 200 < file.status < 500 and file.status != 429:
        return None
    # With no answer at all, the host's own trouble is what the user needs to hear.
    outcome = file.outcome if file.status is None else FetchOutcome.ROBOTS
    return Denial(outcome, f"{UNREACHABLE}: {file.error}")


def product_token(user_agent: str) -> str:
    """The name that robots.txt knows a crawler by, or "" if it only names a browser.

    That is its first product which is no browser's, or else what it says it is compatible with.
    """
    products = _PRODUCT.findall(_COMMENT.sub(" ", user_agent))
    names = [*products, *_COMPATIBLE.findall(user_agent)]
    return next((name for name in names if name.lower() not in _BROWSER_PRODUCTS), "")


def _with_groups_told_apart(text: str, token: str) -> str:
    """Section 2.2.1 matches whole tokens, but the parser would give "Bot" the rules of "B"."""

    def renamed(line: str) -> str:
        if (group := _GROUP_LINE.fullmatch(line)) is None or group[1] == "*":
            return line
        named = re.search(_TOKEN, group[1])
        return f"User-agent: {_US if named and named[0].lower() == token.lower() else _OTHERS}"

    return "\n".join(map(renamed, text.splitlines()))


class Robots:
    """One origin's rules for one product token. With `unreachable` set, nothing is allowed."""

    def __init__(
        self, body: bytes, token: str, expires: float, unreachable: Denial | None = None
    ) -> None:
        self.expires = expires
        self.unreachable = unreachable
        text = "\n".join(body.decode("utf-8-sig", errors="replace").splitlines())
        self._rules = Protego.parse(_with_groups_told_apart(text, token))
        self.crawl_delay = self._rules.crawl_delay(_US)
        self.sitemaps = list(self._rules.sitemaps)
        self.doubtful_prefixes = sorted({found or "/" for found in _DISALLOW.findall(text)})
        """A path that starts with none of these, and has no `%`, is surely allowed."""

    def denial(self, url: str) -> Denial | None:
        if self.unreachable:
            return self.unreachable
        return None if self._rules.can_fetch(url, _US) else _DISALLOWED


class RobotsCache:
    """Files stay in the crawl's state; the most recently used are kept parsed."""

    def __init__(self, state: State, user_agent: str) -> None:
        self._state = state
        self._token = product_token(user_agent)
        self._parsed: OrderedDict[str, Robots] = OrderedDict()

    def get(self, origin: str) -> Robots | None:
        """The rules, or None if the file has to be fetched first."""
        robots = self._parsed.get(origin) or self._stored(origin)
        if robots is None or robots.expires <= time.time():
            return None
        return self._keep(origin, robots)

    def put_answer(self, origin: str, file: File) -> Robots:
        denial = unreachable(file)
        return self.put_unreachable(origin, denial) if denial else self.put(origin, file.body)

    def put(self, origin: str, body: bytes) -> Robots:
        """Record a file. An origin that has none has an empty one."""
        if len(body) > MAX_BYTES:
            # Half a rule may say the opposite of the whole one.
            body = body[: body.rfind(b"\n", 0, MAX_BYTES) + 1]
        now = time.time()
        self._state.db.execute("REPLACE INTO robots VALUES (?, ?, ?)", (origin, now, body))
        return self._keep(origin, Robots(body, self._token, now + LIFETIME))

    def put_unreachable(self, origin: str, denial: Denial) -> Robots:
        """Record a failure. An older copy stands in if there is one (section 2.3.1.4)."""
        robots = self._stored(origin) or Robots(b"", self._token, 0, denial)
        robots.expires = time.time() + UNREACHABLE_LIFETIME
        return self._keep(origin, robots)

    def _stored(self, origin: str) -> Robots | None:
        row = self._state.db.execute(
            "SELECT body, fetched_at FROM robots WHERE origin = ?", (origin,)
        ).fetchone()
        return None if row is None else Robots(row[0], self._token, row[1] + LIFETIME)

    def _keep(self, origin: str, robots: Robots) -> Robots:
        self._parsed[origin] = robots
        self._parsed.move_to_end(origin)
        if len(self._parsed) > _PARSED_ORIGINS:
            self._parsed.popitem(last=False)
        return robots
