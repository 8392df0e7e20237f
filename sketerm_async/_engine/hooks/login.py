"""Answering one origin's HTTP sign-in."""

import base64
import weakref
from collections import deque

from ..._wire.network.policy_rules import Endpoint
from ..._wire.page.surroundings import HttpCredentials
from .. import cdp
from ..core.identity import Identity
from ..engine import Engine
from ..policy.policies import endpoint_of


class Login:
    """`origin` is None until the caller has first sent a page somewhere."""

    def __init__(self, credentials: HttpCredentials) -> None:
        self.credentials = credentials
        self.origin: Endpoint | None = None
        self._tried: deque[str] = deque(maxlen=1000)
        self.sent_to(credentials.origin or "")

    def shared_in(self, identity: Identity) -> "Login":
        """The pages of a context agree on which origin was the first."""
        known = identity.engine.service(_logins).setdefault(identity, {})
        return known.setdefault(self.credentials, self)

    def sent_to(self, url: str) -> None:
        if self.origin is None and url.lower().startswith(("http:", "https:")):
            self.origin = endpoint_of(url)

    def unasked_headers(self, url: str) -> dict[str, str]:
        login = self.credentials
        if login.send != "always" or endpoint_of(url) != self.origin:
            return {}
        token = base64.b64encode(f"{login.username}:{login.password}".encode()).decode()
        return {"authorization": f"Basic {token}"}

    def answer(self, event: cdp.Fetch.AuthRequired) -> cdp.AuthResponse:
        challenge, login = event.auth_challenge, self.credentials
        is_ours = challenge.source == "Server" and endpoint_of(challenge.origin) == self.origin
        # Asked twice, the password is wrong, and the page gets the 401.
        if not is_ours or event.request_id in self._tried:
            return cdp.AuthResponse("CancelAuth")
        self._tried.append(event.request_id)
        return cdp.AuthResponse("ProvideCredentials", login.username, login.password)


def _logins(engine: Engine) -> weakref.WeakKeyDictionary[Identity, dict[HttpCredentials, Login]]:
    return weakref.WeakKeyDictionary()
