"""Builds the reader's tree from what `read.js` took."""

import msgspec

from ..jobs import RenderedDocument
from .nodes import FRAME_BASE, Document
from .urls import public

_decode = msgspec.json.Decoder(Document).decode
# The attribute in which `read.js` numbers a frame.
_FRAME_NUMBER = " frame"


def document_of(rendered: RenderedDocument) -> Document:
    document = _decode(rendered.json)
    head = document.head
    head.url, head.base = public(head.url), public(head.base).partition("#")[0]
    head.links = [(relation, public(url)) for relation, url in head.links]
    if any(rendered.frames):
        for node in [each for each in document.root.descendants() if _FRAME_NUMBER in each.attrs]:
            if content := rendered.frames[int(node.get(_FRAME_NUMBER))]:
                inner = document_of(content)
                node.children, node.attrs[FRAME_BASE] = [inner.root], inner.head.base
    return document
