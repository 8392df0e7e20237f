"""Downloaded files that wait for the person's browser to fetch them."""

import secrets
from pathlib import Path
from typing import Any

import msgspec

MAX_DOWNLOAD_BYTES = 1 << 30
_MAX_OFFERS = 100


class Offer(msgspec.Struct, frozen=True):
    """`ticket` is its address, once it is whole. Only a socket with the token hears of one."""

    name: str
    ticket: str | None = None
    problem: str = ""


class Offers:
    def __init__(self) -> None:
        self._offers: dict[int, Offer] = {}
        self._paths: dict[str, Path] = {}

    def update(self, number: int, download: dict[str, Any]) -> Offer:
        path, state = Path(download["path"]), download["state"]
        if state in ("pending", "running"):
            offer = Offer(path.name)
        elif state != "done":
            offer = Offer(path.name, problem=download.get("reason") or "it failed")
        elif download["bytes"] > MAX_DOWNLOAD_BYTES:
            offer = Offer(path.name, problem=f"it is over {MAX_DOWNLOAD_BYTES >> 30} GB")
        else:
            offer = Offer(path.name, secrets.token_urlsafe(24))
            self._paths[str(offer.ticket)] = path
        self._offers[number] = offer
        if len(self._offers) > _MAX_OFFERS:
            self._paths.pop(str(self._offers.pop(next(iter(self._offers))).ticket), None)
        return offer

    def listed(self) -> list[Offer]:
        return list(self._offers.values())

    def path(self, ticket: str) -> Path | None:
        return self._paths.get(ticket)
