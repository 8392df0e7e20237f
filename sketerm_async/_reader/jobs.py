"""What the engine and a worker send each other: MessagePack, each message after its length."""

import struct

from msgspec import Struct

LENGTH = struct.Struct("<Q")


class Job(Struct, frozen=True):
    xml: str
    title: str
    main_only: bool
    calls_itself_article: bool


class Entity(Struct, frozen=True):
    ref: str
    kind: str
    text: str
    url: str


class Extraction(Struct, frozen=True):
    markdown: str
    text: str
    links: list[str]
    entities: list[Entity]
