"""`context.passkeys`."""

import os
from collections.abc import Awaitable, Callable

from ..._wire.arguments.identity import NewPasskey, StorageArguments, StorageResult
from ..._wire.errors import InvalidArgsError
from ..._wire.page.cookies import StorageState
from ..._wire.page.passkeys import Passkey
from ..._wire.public import public


@public
class Passkeys:
    """A virtual WebAuthn authenticator, shared by pages with the same cookies. Engine only.

    Once it is enabled, sites can register passkeys and sign in with them, with no prompt. Passkeys
    are kept in memory: save them with `storage_state(passkeys=True)`.
    """

    def __init__(self, call: Callable[[StorageArguments], Awaitable[StorageResult]]) -> None:
        self._call = call

    async def enable(self) -> None:
        """Turn the virtual authenticator on. `create` and `add` also turn it on."""
        await self._call(StorageArguments(add=StorageState(passkeys=[])))

    async def create(self, rp_id: str, *, user_handle: bytes | None = None) -> Passkey:
        """Create a passkey for the domain `rp_id`. Give its `id` and `public_key` to the server.

        `user_handle` is the server's id for the user, of 1 to 64 bytes. It is random by default.
        """
        user = os.urandom(16) if user_handle is None else user_handle
        if not (isinstance(rp_id, str) and rp_id and "/" not in rp_id):
            raise InvalidArgsError(f"rp_id must be a domain such as example.com, not {rp_id!r}")
        if not (isinstance(user, bytes) and 0 < len(user) <= 64):
            raise InvalidArgsError("user_handle must be 1 to 64 bytes")
        (made,) = (await self._call(StorageArguments(new_passkey=NewPasskey(rp_id, user)))).passkeys
        return made

    async def add(self, passkey: Passkey) -> None:
        """Add an existing passkey. It replaces any with the same `id`."""
        if not isinstance(passkey, Passkey):
            raise InvalidArgsError(f"expected a Passkey, not {type(passkey).__name__}")
        await self._call(StorageArguments(add=StorageState(passkeys=[passkey])))

    async def all(self) -> list[Passkey]:
        """Return all passkeys, including those that sites have registered."""
        return list((await self._call(StorageArguments(read=("passkeys",)))).passkeys)

    async def remove(self, passkey: Passkey | str) -> None:
        """Remove a passkey, given as a `Passkey` or its `id`. An unknown one is ignored."""
        name = passkey.id if isinstance(passkey, Passkey) else passkey
        await self._call(StorageArguments(remove_passkey=name))
