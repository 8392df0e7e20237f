"""Taking secrets out of what a crawl writes. Its state, and the results in Python, keep them."""

import hashlib
from collections.abc import Iterable
from typing import Any

import msgspec

from ..._wire.secrets.masking import Masker
from ..._wire.secrets.redaction import REDACTED, Redactor
from ..results import CrawlResult
from ..serializing import to_plain_data

# To mask a password such as "admin" would damage the text, and tell what it is.
_SHORTEST_MASKED = 8


class Redaction:
    """`secrets` are the caller's own, which a page may repeat anywhere."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets = [each for each in secrets if len(each) >= _SHORTEST_MASKED]
        self._mask = Masker(self._secrets, lambda _: REDACTED)

    def url(self, url: str) -> str:
        """Two URLs that differ only in a secret still differ."""
        if (kept := self._mask(Redactor(sure_only=True).url(url) if "=" in url else url)) == url:
            return url
        digest = hashlib.sha256(url.encode(errors="replace")).hexdigest()[:8]
        return kept.replace(REDACTED, f"{REDACTED}-{digest}", 1)

    def text(self, text: str) -> str:
        return self._mask(Redactor(sure_only=True).text(text))

    def result(self, result: CrawlResult) -> CrawlResult:
        redactor = Redactor(sure_only=True)
        headers = dict(redactor.headers(result.headers.items()))
        for url in {result.url, result.final_url}:
            if "=" in url:
                redactor.url(url)
        masked: dict[str, Any] = {"headers": headers}
        if self._secrets or redactor.tokens:
            mask = Masker((), lambda _: REDACTED, tokens=redactor.tokens)
            names = ("title", "html", "markdown", "records")
            masked |= {name: getattr(result, name) for name in names}
            masked["data"] = to_plain_data(result.data)
            masked["metadata"] = msgspec.to_builtins(result.metadata)
            masked = self._values(masked, mask)
        return msgspec.structs.replace(
            result,
            url=self.url(result.url),
            final_url=self.url(result.final_url),
            links=tuple(map(self.url, result.links)),
            error=result.error and self.text(result.error),
            **masked,
        )

    def row(self, row: dict[str, Any]) -> dict[str, Any]:
        """A field's value is data, unless it is the page's own address, as a chunk's `url` is."""
        page = row["_page"]
        own = {n: self.url(v) for n, v in row.items() if isinstance(v, str) and _is_at(v, page)}
        return dict(self._values(row, None) if self._secrets else row) | own

    def _values(self, value: Any, more: Masker | None) -> Any:
        if isinstance(value, str):
            return self._mask(more(value) if more else value)
        if isinstance(value, dict):
            return {name: self._values(each, more) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._values(each, more) for each in value]
        return value


def _is_at(text: str, page: str) -> bool:
    return text == page or text.startswith(f"{page}#")
