"""Virtual authenticators."""

from .base import Command, Data, Event


class AuthenticatorOptions(Data):
    protocol: str
    transport: str
    has_resident_key: bool
    has_user_verification: bool
    is_user_verified: bool


class Authenticator(Data):
    authenticator_id: str


class Credential(Data):
    credential_id: bytes
    is_resident_credential: bool
    private_key: bytes
    sign_count: float
    rp_id: str | None = None
    user_handle: bytes | None = None


class WebAuthn:
    class AddCredential(Command[None]):
        authenticator_id: str
        credential: Credential

    class AddVirtualAuthenticator(Command[Authenticator]):
        options: AuthenticatorOptions

    class Enable(Command[None]): ...

    class RemoveCredential(Command[None]):
        authenticator_id: str
        credential_id: bytes

    class CredentialAdded(Event):
        credential: Credential

    class CredentialAsserted(Event):
        credential: Credential

    class CredentialDeleted(Event):
        credential_id: bytes
