"""An identity's passkeys. Chromium has an authenticator for each tab, and we keep them alike."""

import base64
import contextlib
from collections.abc import Awaitable, Iterable, Iterator
from weakref import WeakKeyDictionary

from ..._wire.errors import InvalidArgsError, RefusedError, SketermError
from ..._wire.page.passkeys import Passkey
from .. import cdp
from ..chromium.devtools import Target
from ..core.identity import Identity
from ..core.tab import Feature, Tab
from ..core.tabs import tabs_of
from ..engine import Engine
from ..tasks import Shared, run_all

_OPTIONS = cdp.AuthenticatorOptions(
    "ctap2", "internal", has_resident_key=True, has_user_verification=True, is_user_verified=True
)
# In DER: what comes before a P-256 point in a public key, and at the end of a private one.
_PUBLIC_START = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d030107034200")
_POINT_START, _POINT_SIZE = bytes.fromhex("a144034200"), 65


def _keyrings(engine: Engine) -> WeakKeyDictionary[Identity, dict[str, Passkey]]:
    return WeakKeyDictionary()


def passkeys_of(identity: Identity) -> dict[str, Passkey] | None:
    """By id. None if the identity has no authenticator."""
    return identity.engine.service(_keyrings).get(identity)


async def change_passkeys(
    identity: Identity, added: Iterable[Passkey] = (), removed: Iterable[str] = ()
) -> None:
    """It also gives the identity its authenticator."""
    if identity.is_external:
        raise RefusedError("that would replace the authenticators of the browser's owner")
    # This also checks them, before anything changes.
    fresh = [_from_devtools(_to_devtools(each), each.public_key) for each in added]
    await run_all(tab.feature(Authenticator).start() for tab in _tabs(identity))
    await run_all(map(_unless_closed, _store(identity, fresh, list(removed))))


def _tabs(identity: Identity) -> list[Tab]:
    identity.engine.service(_keyrings).setdefault(identity, {})
    return [tab for tab in tabs_of(identity.engine).of(identity) if tab.targets]


def _store(identity: Identity, added: list[Passkey], removed: list[str]) -> list[Awaitable[None]]:
    """Every tab is told at once, so that none can sign with an old counter."""
    tabs, keyring = _tabs(identity), identity.engine.service(_keyrings)[identity]
    for name in removed:
        keyring.pop(name, None)
    keyring |= {each.id: each for each in added}
    return [reply for tab in tabs for reply in tab.feature(Authenticator).update()]


async def _unless_closed(reply: Awaitable[object]) -> None:
    with contextlib.suppress(SketermError):
        await reply


def passkey_for(rp_id: str, name: bytes, user: bytes, private_key: bytes) -> Passkey:
    return _from_devtools(cdp.Credential(name, True, private_key, 0, rp_id, user))


class Authenticator(Feature):
    """It verifies the user and consents by itself."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self._added: Shared[cdp.Authenticator] | None = None
        self._number: str | None = None
        self._removing: list[str] = []
        self._held: dict[str, Passkey] = {}

    def attach(self, target: Target) -> Iterator[Awaitable[object]]:
        if target.type == "page" and passkeys_of(self.tab.identity) is not None:
            yield self.start()

    async def start(self) -> None:
        session = self.tab.session
        if self._added is None:
            session.on(cdp.WebAuthn.CredentialAdded, self._used)
            session.on(cdp.WebAuthn.CredentialAsserted, self._used)
            session.on(cdp.WebAuthn.CredentialDeleted, self._deleted)
            session.post(cdp.WebAuthn.Enable())
            self._added = Shared(session.send(cdp.WebAuthn.AddVirtualAuthenticator(_OPTIONS)))
        with contextlib.suppress(SketermError):
            self._number = (await self._added).authenticator_id
            await run_all(self.update())

    def update(self) -> list[Awaitable[None]]:
        """Make the tab's authenticator hold what its identity does."""
        session, number = self.tab.session, self._number
        if number is None:
            return []
        before, self._held = self._held, dict(passkeys_of(self.tab.identity) or {})
        outdated = [name for name in before if self._held.get(name) != before[name]]
        replies: list[Awaitable[None]] = [self._remove(number, name) for name in outdated]
        new = [each for each in self._held.values() if before.get(each.id) != each]
        adding = (cdp.WebAuthn.AddCredential(number, _to_devtools(each)) for each in new)
        return [*replies, *map(session.send, adding)]

    def _remove(self, number: str, name: str) -> Awaitable[None]:
        """Chromium reports this as it does a site's deletion, before it answers."""
        reply = self.tab.session.send(cdp.WebAuthn.RemoveCredential(number, _decoded(name)))
        self._removing.append(name)
        reply.add_done_callback(lambda _: self._removing.remove(name))
        return reply

    def _used(self, event: cdp.WebAuthn.CredentialAdded | cdp.WebAuthn.CredentialAsserted) -> None:
        known = self._held.get(_encoded(event.credential.credential_id))
        if known is None and not event.credential.rp_id:
            return
        event.credential.rp_id = known.rp_id if known else event.credential.rp_id
        passkey = _from_devtools(event.credential, known.public_key if known else "")
        self._held[passkey.id] = passkey
        # Registering again replaces the user's earlier passkey.
        replaced = [
            each.id
            for each in self._held.values()
            if each is not passkey and passkey.user_handle and _owner(each) == _owner(passkey)
        ]
        _store(self.tab.identity, [passkey], replaced)

    def _deleted(self, event: cdp.WebAuthn.CredentialDeleted) -> None:
        if (name := _encoded(event.credential_id)) not in self._removing:
            _store(self.tab.identity, [], [name])


def _owner(passkey: Passkey) -> tuple[str, str]:
    return passkey.rp_id, passkey.user_handle


def _to_devtools(passkey: Passkey) -> cdp.Credential:
    name, key, user = map(_decoded, (passkey.id, passkey.private_key, passkey.user_handle))
    if not (name and key.startswith(b"\x30") and passkey.rp_id):
        raise InvalidArgsError("a passkey needs an id, a domain, and a private key in PKCS #8")
    return cdp.Credential(name, bool(user), key, passkey.sign_count, passkey.rp_id, user or None)


def _from_devtools(credential: cdp.Credential, public_key: str = "") -> Passkey:
    key = credential.private_key
    has_point = key[:-_POINT_SIZE].endswith(_POINT_START)
    return Passkey(
        id=_encoded(credential.credential_id),
        rp_id=credential.rp_id or "",
        user_handle=_encoded(credential.user_handle or b""),
        private_key=_encoded(key),
        public_key=public_key
        or (_encoded(_PUBLIC_START + key[-_POINT_SIZE:]) if has_point else ""),
        sign_count=int(credential.sign_count),
    )


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def _decoded(text: str) -> bytes:
    try:
        return base64.b64decode(text.rstrip("=") + "=" * (-len(text.rstrip("=")) % 4), "-_", True)
    except ValueError:
        raise InvalidArgsError("a part of a passkey is not base64url") from None
