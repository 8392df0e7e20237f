"""Tasks whose answer is only in a picture."""

from PIL import ImageDraw

from .player import solves


@solves("visual-addition")
async def blocks(p):
    picture, count = await p.picture(), 0
    for y in range(50, 210):
        for x in range(160):
            red, _, blue = picture.getpixel((x, y))
            if blue - red > 100:
                count += 1
                ImageDraw.floodfill(picture, (x, y), (255, 255, 255), thresh=60)
    await p.answer(count)
