"""Values that a model may use by name and must never see."""

import re
from collections.abc import Iterable, Mapping

from .. import Page
from .._browser.base.faces import core_of
from .._wire.arguments.tree import SecretArguments
from .._wire.errors import InvalidArgsError
from .._wire.network.hosts import HostEntry, is_private_host
from .._wire.public import public
from .._wire.secrets.masking import Masker
from .._wire.urls import split_url
from ._answers import Mistake
from ._view import View, subtree

_NAME = re.compile(r"[\w.-]{1,64}")
# Masking anything shorter would garble ordinary text, and give the value away by doing so.
_MIN_LENGTH = 4
_HIDDEN_VALUE = re.compile(r"\([0-9]+ chars\)|.*\[secret .*", re.DOTALL)


@public
class Secret:
    """A password or token that a model can enter on certain hosts, without seeing it.

    Args:
        value: At least four characters. It appears in no `repr`, error or tool output.
        hosts: Each is `name` or `name:port`, and a name includes its subdomains. A public host gets
            the value over HTTPS only.
    """

    def __init__(self, value: str, *, hosts: Iterable[str]) -> None:
        if not isinstance(value, str) or len(value.strip()) < _MIN_LENGTH:
            raise InvalidArgsError(f"a secret is a string of at least {_MIN_LENGTH} characters")
        self._value = value
        self.hosts = (hosts,) if isinstance(hosts, str) else tuple(hosts)
        if not self.hosts:
            raise InvalidArgsError("a secret needs the hosts that it belongs to")
        self._entries = [HostEntry.parse(host) for host in self.hosts]

    def belongs_to(self, origin: str) -> bool:
        """Return whether the secret may be entered in a document of this origin."""
        parts = split_url(origin)
        host = parts.host
        if parts.scheme != "https" and not (parts.scheme == "http" and is_private_host(host)):
            return False
        return any(entry.matches(host, parts.port) for entry in self._entries)

    def __repr__(self) -> str:
        return f"Secret(..., hosts={list(self.hosts)})"


class Vault:
    """The named secrets of one toolset."""

    def __init__(self, secrets: Mapping[str, Secret]) -> None:
        for name, secret in secrets.items():
            if not isinstance(secret, Secret):
                raise InvalidArgsError(f"secret {name!r} must be a Secret(value, hosts=[...])")
            if not _NAME.fullmatch(name):
                raise InvalidArgsError("a secret's name is 1 to 64 letters, digits, _ . or -")
        self.secrets = dict(secrets)
        names = {self._value(name): name for name in secrets}
        self.values = set(names)
        #: Gives a text with the name of each secret in place of its value.
        self.mask = Masker(names, lambda value: f"[secret {names[value]}]")

    def describe(self) -> str:
        """The names and hosts, for the model."""
        listed = [f"{name} (for {', '.join(each.hosts)})" for name, each in self.secrets.items()]
        return f"Secrets: {'; '.join(listed)}." if listed else "There are no secrets."

    async def fill(self, name: str, page: Page, ref: int) -> None:
        """Fill a field, if its document and the page around that are both the secret's hosts'."""
        if name not in self.secrets:
            raise Mistake(f"No secret has that name. {self.describe()}")
        secret, core = self.secrets[name], core_of(page)
        origin = (await core.run(SecretArguments(id=ref))).frame_origin
        # A ref dies with its document, so the page cannot go elsewhere between here and the fill.
        if not (secret.belongs_to(origin) and secret.belongs_to(page.url)):
            raise Mistake(
                f"That secret is only for {', '.join(secret.hosts)}, over HTTPS if public. "
                "This field is elsewhere, and nothing was done."
            )
        await core.call(SecretArguments(id=ref, value=self._value(name)))

    async def check_not_shown(self, page: Page) -> None:
        """A picture cannot be masked, so there is none of a page that spells out a secret."""
        if self.secrets:
            text = (await page.snapshot()).text + (await page.read(whole_page=True)).text
            if self.mask(text) != text:
                raise Mistake(
                    "The page shows a secret, so it has no picture. Use browser_snapshot."
                )

    async def check_not_edited(self, view: View, ref: int | None) -> None:
        """A secret that was copied, or changed by one letter, would get past the mask."""
        if self.secrets:
            nodes = await view.look()
            for node in subtree(nodes, ref) if ref else nodes:
                if _HIDDEN_VALUE.fullmatch(node.value) and (ref or "focused" in node.states):
                    raise Mistake(
                        "In a field that holds a secret, only Enter, Tab and Escape work."
                    )

    async def check_not_selectable(self, view: View) -> None:
        """So would a part of one that was selected, and then moved or copied."""
        for node in await view.look() if self.secrets else ():
            if _HIDDEN_VALUE.fullmatch(node.value) or "[secret " in node.name:
                raise Mistake(
                    "While the page holds a secret, only plain clicks and single keys work. "
                    "Nothing was done."
                )

    def _value(self, name: str) -> str:
        return self.secrets[name]._value  # noqa: SLF001
