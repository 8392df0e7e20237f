"""Telling the link to a listing's next page."""

import re
from collections.abc import Iterable, Sequence

from ..urls import parameters_of, without_parameters

_PAGE = r"(?:page|paged|pagenum|page_?no|pg|p|seite|pagina|strona)"
_PAGE_NAME = re.compile(rf"(?:\w+_|_)?{_PAGE}", re.IGNORECASE)
_PAGE_IN_PATH = re.compile(
    rf"(?:[/_-]{_PAGE}[/_-]?|/index[_-]?|/(?=\d{{1,3}}/?$))(\d{{1,7}})(?:\.\w+)?/?$", re.IGNORECASE
)
_FIRST_PAGE = re.compile(r"(?:/index)?(?:\.\w+)?/?$")
_SAYS_NEXT = re.compile(
    r"[\W_]*(?:(?:go to |load |show )?(?:next|older|more)(?: \d+)?(?: \w+)?|weiter"
    r"|nächste(?: seite)?|(?:page )?suivante?|(?:página )?siguiente|próxim[ao]|seguinte"
    r"|successiv[ao]|avanti|volgende|nästa|neste|næste|następna|další|далее|следующая"
    r"|впер[её]д|次へ|次のページ|下一页|下一頁|다음)[\W_]*"
    r"|\s*[>›»→❯⟩]\s*",
    re.IGNORECASE,
)


def other_pages(url: str, links: Sequence[str]) -> list[str]:
    """The links that could be another page of the listing at `url`, by their addresses."""
    stem = _stem(url) if links else ""
    return [
        link
        for link in links
        if link.startswith(stem)
        and link.partition("#")[0] != url
        and ("?" in link or _has_number(link))
        and _stem(link) == stem
    ]


def is_numbered_next(url: str, link: str) -> bool:
    """Whether `link` is `url` with its page's number one higher."""
    there, its_rest = _numbered(link)
    if there is None:
        return False
    here, rest = _numbered(url)
    return there == (1 if here is None else here) + 1 and rest == its_rest


def says_next(names: Iterable[str]) -> bool:
    return any(_SAYS_NEXT.fullmatch(" ".join(name.split())) for name in names if name)


def _has_number(url: str) -> bool:
    return bool(_PAGE_IN_PATH.search(url, url.index("/", len("https://"))))


def _stem(url: str) -> str:
    path = without_parameters(url if "#/" in url or "#!" in url else url.partition("#")[0])
    start = path.index("/", len("https://"))
    ending = _PAGE_IN_PATH.search(path, start) or _FIRST_PAGE.search(path, start)
    return path[: ending.start()] if ending else path


def _numbered(url: str) -> tuple[int | None, set[tuple[str, str]]]:
    pairs = set(parameters_of(url))
    for name, value in sorted(pairs):
        if _PAGE_NAME.fullmatch(name) and value.isdecimal() and len(value) < 8:
            return int(value), pairs - {(name, value)}
    found = _PAGE_IN_PATH.search(without_parameters(url))
    # A bare number is as likely to be an item's.
    return int(found[1]) if found and not found[0][1].isdigit() else None, pairs
