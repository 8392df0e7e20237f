"""Chooses the main content."""

from ..layout.blocks import Block, Layout
from ..tree.nodes import Head
from .landmarks import Landmarks


def main_content(layout: Layout, head: Head) -> list[Block]:
    landmarks = Landmarks(layout)
    main = landmarks.main
    kept = [main.start <= at < main.end for at in range(len(layout.blocks))]
    for box in landmarks.chrome + landmarks.never:
        if not box.start <= main.start < main.end <= box.end:
            kept[box.start : box.end] = [False] * (box.end - box.start)
    blocks = [block for block, keep in zip(layout.blocks, kept, strict=True) if keep]
    # A page that is nothing but navigation is read as it is.
    return blocks if any(block.words for block in blocks) else layout.blocks
