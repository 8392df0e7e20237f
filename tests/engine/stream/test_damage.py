import io
import random
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sketerm_async._engine.stream.damage import MAX_RECTANGLES, DamageTracker


def png(image):
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def chromiums_png(image):
    """Every row as its difference from the row above."""
    rows = np.asarray(image).reshape(image.height, -1)
    steps = np.insert(np.diff(rows, axis=0, prepend=np.uint8(0)), 0, 2, axis=1)
    data = zlib.compress(steps.tobytes(), 1)
    return png(image)[:33] + struct.pack(">I4s", len(data), b"IDAT") + data + bytes(4)


def rectangles(damage):
    return [(each.x, each.y, each.width, each.height) for each in damage]


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("png", [png, chromiums_png])
def test_damage_rebuilds_every_frame_exactly(mode, png):
    rng = random.Random(6)
    image = Image.new(mode, (97, 400), "white")
    picture, held = DamageTracker(), np.zeros((400, 97, 4), np.uint8)
    for _ in range(150):
        for _ in range(rng.choice([0, 1, 1, 2, 20])):
            x, y = rng.randrange(-5, 97), rng.randrange(-5, 400)
            box = (x, y, x + rng.randrange(30), y + rng.choice([0, 3, 31, 400]))
            ImageDraw.Draw(image).rectangle(box, tuple(rng.randbytes(len(mode))))
        damage = picture.update(png(image))
        assert len(damage) <= MAX_RECTANGLES
        for each in damage:
            held[each.y : each.y + each.height, each.x : each.x + each.width] = each
        assert held.tobytes() == image.convert("RGBA").tobytes("raw", "BGRa")


def test_damage_is_what_changed_and_no_more():
    image = Image.new("RGB", (640, 480), "white")
    picture = DamageTracker()
    assert rectangles(picture.update(png(image))) == [(0, 0, 640, 409), (0, 409, 640, 71)]
    assert picture.update(png(image)) == []
    image.paste("red", (10, 20, 50, 120))
    image.paste("blue", (600, 479, 601, 480))
    assert rectangles(picture.update(png(image))) == [(10, 20, 40, 100), (600, 479, 1, 1)]
    assert rectangles(picture.update(png(image.crop((0, 0, 320, 240))))) == [(0, 0, 320, 240)]
