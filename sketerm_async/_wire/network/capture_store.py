"""A server's side of one capture: what it holds, its caps, and its answers. It does no I/O.

Nothing is evicted to make room. What does not fit is cut and says so, or is counted as dropped.
"""

import time
from collections.abc import Mapping
from typing import Any

import msgspec

from ..charsets import charset_of
from ..errors import ConflictError, InvalidArgsError, NotFoundError, RefusedError
from .capture import CLAUSES, MAX_LISTED, check_clauses, filter_echo
from .capture_bodies import for_the_wire, suffix_for
from .policy_rules import Endpoint
from .url_regex import to_re2

MAX_ENTRIES = 4096
MAX_PENDING = 256

Facts = dict[str, Any]
Headers = list[tuple[str, str]]

# Chromium's number for a failure in general.
_FAILED = -2


class Body(msgspec.Struct, eq=False):
    """`data` is the start of `size` bytes. `cut` says why it is not all of them."""

    data: bytearray = msgspec.field(default_factory=bytearray)
    size: int = 0
    cut: str = "none"
    mime: str = ""
    charset: str = ""

    def describe(self, content_type: str) -> None:
        self.mime = content_type.partition(";")[0].strip().lower()
        self.charset = charset_of(content_type)


class Entry(msgspec.Struct, eq=False, kw_only=True):
    seq: int
    url: str
    method: str
    type: str
    started: float = msgspec.field(default_factory=time.time)
    cursor: int = 0
    status: int = 0
    headers: Headers = []
    request: Body = msgspec.field(default_factory=Body)
    response: Body = msgspec.field(default_factory=Body)
    duration: float = 0
    error: str | None = None

    def row(self) -> Facts:
        request, response = self.request, self.response
        return {
            **{name: getattr(self, name) for name in ("seq", "cursor", "url", "method", "status")},
            "type": self.type,
            "mime": response.mime,
            "charset": response.charset,
            "started_ms": round(self.started * 1000),
            "duration_ms": round(self.duration * 1000),
            "complete": self.cursor > 0,
            "failed": self.error is not None,
            "error": 0 if self.error is None else _FAILED,
            "error_text": self.error,
            "body_bytes": len(response.data),
            "body_delivered_bytes": response.size,
            "body_truncated": response.cut != "none",
            "body_truncated_reason": response.cut,
            "request_body_bytes": len(request.data),
            "request_body_total_bytes": request.size,
            "request_body_truncated": request.cut != "none",
            "request_body_truncated_reason": request.cut,
        }


class Match:
    """Checked clauses, as a test. One that is absent or empty holds."""

    def __init__(self, clauses: Mapping[str, Any]) -> None:
        self._clauses = {name: value for name, value in clauses.items() if value}
        self._regex = None
        if pattern := clauses.get("url_regex"):
            import re2  # type: ignore[import-untyped]

            self._regex = re2.compile(to_re2(pattern))

    def by_request(self, entry: Entry) -> bool:
        clauses = self._clauses
        host = f".{Endpoint.of(entry.url).host}" if "hosts" in clauses else ""
        return (
            entry.type in clauses.get("types", (entry.type,))
            and entry.method.upper() in clauses.get("methods", (entry.method.upper(),))
            and clauses.get("url_contains", "") in entry.url
            and (not host or any(host.endswith(f".{h.strip('[]')}") for h in clauses["hosts"]))
            and (self._regex is None or self._regex.search(entry.url) is not None)
        )

    def by_response(self, entry: Entry) -> bool:
        prefixes = tuple(self._clauses.get("mime_prefixes", ("",)))
        status: int = self._clauses.get("status", entry.status)
        return entry.response.mime.startswith(prefixes) and entry.status == status


class CaptureStore:
    """An entry goes through `begin`, `answered` and `finish`, and may be gone at any step."""

    def __init__(self, wire: Mapping[str, Any]) -> None:
        self.echo = filter_echo(wire)
        self.active = True
        self.head = 0
        self._match = Match(self.echo)
        self._entries: dict[int, Entry] = {}
        self._finished: list[Entry] = []
        self._pending: set[Entry] = set()
        self._stored = 0
        self._dropped = dict.fromkeys(
            ("pending_full", "total_full", "entries_full", "no_memory"), 0
        )

    def begin(self, entry: Entry) -> bool:
        """Take on a request, unless the filter or a cap rules it out."""
        if not (self.active and self._match.by_request(entry)):
            return False
        if len(self._pending) >= MAX_PENDING:
            self._dropped["pending_full"] += 1
            return False
        self._pending.add(entry)
        return True

    def answered(self, entry: Entry, status: int, headers: Headers) -> bool:
        """Take the head of the response; 0 if none came. True if the entry is held from now on."""
        if entry not in self._pending:
            return self.holds(entry)
        self._pending.remove(entry)
        entry.status, entry.headers = status, headers
        entry.response.describe(header(headers, "content-type"))
        if not self._match.by_response(entry):
            return False
        if len(self._entries) >= MAX_ENTRIES:
            self._dropped["entries_full"] += 1
        elif self._stored >= self.echo["max_total_bytes"]:
            self._dropped["total_full"] += 1
        else:
            self._entries[entry.seq] = entry
        return self.holds(entry)

    def holds(self, entry: Entry) -> bool:
        return self._entries.get(entry.seq) is entry

    def add(self, entry: Entry, body: Body, data: bytes) -> None:
        """Append to one of a held entry's bodies."""
        body.size += len(data)
        if body.cut == "none" and self.holds(entry):
            room, cap = min(
                (self.echo["max_body_bytes"] - len(body.data), "body_cap"),
                (self.echo["max_total_bytes"] - self._stored, "total_cap"),
            )
            body.data += data[:room]
            body.cut = cap if len(data) > room else "none"
            self._stored += min(room, len(data))

    def finish(self, entry: Entry) -> None:
        if self.holds(entry):
            entry.cursor = self.head = self.head + 1
            self._finished.append(entry)

    def discard(self, entry: Entry) -> None:
        self._pending.discard(entry)
        if self.holds(entry):
            del self._entries[entry.seq]
            self._stored -= len(entry.request.data) + len(entry.response.data)

    def listing(self, since: int, limit: int, in_flight: bool) -> Facts:
        """The answer of `web_capture` with no `seq`."""
        newer = self._after(since)
        listed = newer[: max(1, min(limit, MAX_LISTED))]
        rows = [entry.row() for entry in (*listed, *(self._in_flight() if in_flight else ()))]
        return self._totals() | {
            "capture": self.echo,
            "since": since,
            "next_since": listed[-1].cursor if listed else since,
            "more": len(newer) > len(listed),
            "count": len(rows),
            "max_body_bytes": self.echo["max_body_bytes"],
            "max_total_bytes": self.echo["max_total_bytes"],
            "dropped": dict(self._dropped),
            "dropped_total": sum(self._dropped.values()),
            "exchanges": rows,
        }

    def body(self, seq: int, part: str) -> tuple[bytes, Facts]:
        """One body as the wire carries it, and its facts."""
        entry = self._entries.get(seq) or next((e for e in self._pending if e.seq == seq), None)
        if entry is None:
            raise NotFoundError(f"exchange {seq} was not captured, or has been cleared")
        body = entry.request if part == "request" else entry.response
        data, facts = for_the_wire(bytes(body.data), body.mime, body.charset)
        if part == "response":
            facts["headers"] = [{"name": name, "value": value} for name, value in entry.headers]
        return data, facts | {
            "seq": seq,
            "part": part,
            "complete": entry.cursor > 0,
            "status": entry.status,
            "mime": body.mime,
            "charset": body.charset,
            "bytes": len(data),
            "stored_bytes": len(body.data),
            "delivered_bytes": body.size,
            "capture_truncated": body.cut != "none",
            "capture_truncated_reason": body.cut,
        }

    def files(self, listing: Facts) -> list[tuple[Facts, str, bytes]]:
        """For `out_dir`: each row of a listing, with its file's name and content."""
        files = []
        for row in listing["exchanges"]:
            data, facts = self.body(row["seq"], "response")
            row["encoding"] = facts["encoding"]
            files.append((row, f"{row['seq']}{suffix_for(row['mime'])}", data))
        return files

    def change(self, action: str, upto: int) -> Facts:
        """The answer of `web_capture_set`."""
        if action not in ("clear", "disable"):
            raise RefusedError("a capture can only be cleared or disabled")
        if action == "disable" and upto:
            raise InvalidArgsError("upto goes with clear")
        gone = [] if upto else self._in_flight()
        if action == "clear":
            kept = self._after(upto or self.head)
            gone += self._finished[: len(self._finished) - len(kept)]
            self._finished = kept
        self.active = self.active and action == "clear"
        for entry in gone:
            self.discard(entry)
        return self._totals() | {"action": action, "upto": upto}

    def _after(self, cursor: int) -> list[Entry]:
        # The cursors of the finished entries are consecutive, and end at the head.
        return self._finished[max(0, len(self._finished) - (self.head - cursor)) :]

    def _in_flight(self) -> list[Entry]:
        unfinished = (entry for entry in self._entries.values() if not entry.cursor)
        return sorted((*self._pending, *unfinished), key=lambda entry: entry.seq)

    def _totals(self) -> Facts:
        return {
            "capture_state": "active" if self.active else "disabled",
            "head_cursor": self.head,
            "in_flight": len(self._pending) + len(self._entries) - len(self._finished),
            "stored_bytes": self._stored,
        }


class ResponseWait:
    """One `web_wait` for a response. Ask `over` until it is true, then take `facts`."""

    def __init__(
        self,
        store: CaptureStore,
        clauses: Mapping[str, Any] | None,
        since: int | None,
        after_seq: int | None,
    ) -> None:
        self._store = store
        self._match = Match(check_clauses(clauses or {}, (*CLAUSES, "status")))
        self._since = (store.head if after_seq is None else 0) if since is None else since
        self._after_seq = after_seq or 0
        self._found: Entry | None = None

    def over(self) -> bool:
        for entry in () if self._found else self._store._after(self._since):  # noqa: SLF001
            self._since, match = entry.cursor, self._match
            if entry.seq > self._after_seq and match.by_request(entry) and match.by_response(entry):
                self._found = entry
                break
        return self._found is not None or not self._store.active

    def facts(self) -> Facts:
        if self._found is None:
            raise ConflictError("the capture is disabled, so no more responses can come")
        return {"response": self._found.row(), "next_since": self._since, "detail": "it finished"}


def required(store: CaptureStore | None) -> CaptureStore:
    if store is None:
        raise ConflictError("the page captures nothing; open it with capture=CaptureFilter()")
    return store


def header(headers: Headers, name: str) -> str:
    """The last value of a header, or an empty string."""
    return next((value for key, value in reversed(headers) if key.lower() == name), "")
