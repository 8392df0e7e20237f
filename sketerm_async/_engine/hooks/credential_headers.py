"""The caller's headers that carry a credential, which only the site they asked for gets."""

from ..._wire.arguments.opening import OpenOptions
from ..._wire.page.cookies import StorageState
from ..._wire.secrets.headers import CredentialScope, sort_headers
from ..core.tab import Feature, Tab
from ..identity.starting_states import StartingStates
from ..identity.storage import import_state


class CredentialHeaders(Feature):
    """The site is the first that the caller sends the tab to. `Routing` adds the headers."""

    def __init__(self, tab: Tab) -> None:
        super().__init__(tab)
        self.headers = sort_headers(None)
        self.hosts: tuple[str, ...] = ()
        self.scope = CredentialScope(())

    async def configure(self, arguments: OpenOptions) -> None:
        self.headers, self.hosts = sort_headers(arguments.headers), arguments.header_hosts
        self.scope = CredentialScope((), self.hosts)

    def inherit(self, opener: Tab) -> None:
        theirs = opener.feature(CredentialHeaders)
        self.headers, self.hosts, self.scope = theirs.headers, theirs.hosts, theirs.scope

    async def sent_to(self, url: str, *, is_new_job: bool) -> None:
        if (self.headers.credentials or self.headers.cookie) and (
            is_new_job or not self.scope.sites
        ):
            self.scope = CredentialScope([url], self.hosts)
            if self.headers.cookie and self.scope.sites:
                states = self.tab.engine.service(StartingStates)
                await states.give(self.tab.identity, self._cookies())

    async def replace(self, headers: dict[str, str], site: str) -> None:
        """New headers, for the page at `site` or else the next that the caller asks for."""
        self.headers, self.scope = sort_headers(headers), CredentialScope([site], self.hosts)
        if self.headers.cookie and self.scope.sites:
            await import_state(self.tab.identity, self._cookies())

    def for_url(self, url: str) -> dict[str, str]:
        credentials = self.headers.credentials
        return credentials if credentials and self.scope.includes(url) else {}

    def _cookies(self) -> StorageState:
        return StorageState(self.scope.cookies(self.headers.cookie))
