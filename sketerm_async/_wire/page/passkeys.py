"""A passkey of a virtual authenticator, in the JSON form of Playwright's `storage_state`."""

import msgspec

from ..public import public


@public
class Passkey(msgspec.Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """A WebAuthn credential. `rp_id` is the domain that it is for.

    `id`, `user_handle` and the keys are in base64url. The private key is PKCS #8, and the public
    key is SubjectPublicKeyInfo. `sign_count` is how often it has been used.
    """

    id: str
    rp_id: str
    user_handle: str
    private_key: str
    public_key: str = ""
    sign_count: int = 0

    def __repr__(self) -> str:
        return f"<Passkey for {self.rp_id}>"
