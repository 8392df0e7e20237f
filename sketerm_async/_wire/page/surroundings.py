"""Where a page believes that it is, on what device, and who it is to a server."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import msgspec

from ..errors import InvalidArgsError
from ..public import public


@public
class Geolocation(msgspec.Struct, frozen=True):
    """A location to emulate. Latitude and longitude are in degrees, and accuracy in metres."""

    latitude: float
    longitude: float
    accuracy: float = 0

    def __post_init__(self) -> None:
        if not (abs(self.latitude) <= 90 and abs(self.longitude) <= 180 and self.accuracy >= 0):
            raise InvalidArgsError("a latitude is within 90 degrees, and a longitude within 180")


@public
class HttpCredentials(msgspec.Struct, frozen=True):
    """A user name and password for HTTP Basic or Digest authentication, sent only to `origin`.

    By default `origin` is the first that the page, or its context, navigates to. With
    `send="always"`, `page.request` sends Basic authentication without waiting for a 401.
    """

    username: str
    password: str
    origin: str | None = None
    send: Literal["unauthorized", "always"] = "unauthorized"

    def __repr__(self) -> str:
        return f"<HttpCredentials for {self.origin or 'the first origin'}>"


class Device(NamedTuple):
    viewport: tuple[int, int]
    scale: float
    user_agent: str


_IOS = (
    "Mozilla/5.0 ({}; CPU {} 17_5 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) "
    "Version/17.5 Mobile/15E148 Safari/604.1"
)
_IPHONE, _IPAD = _IOS.format("iPhone", "iPhone OS"), _IOS.format("iPad", "OS")
_ANDROID = (
    "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Mobile Safari/537.36"
)
# A viewport is the whole screen, in CSS pixels.
DEVICES: Mapping[str, Device] = {
    "phone": Device((390, 844), 3, _ANDROID),
    "tablet": Device((820, 1180), 2, _ANDROID.replace("Mobile ", "")),
    "iPhone SE": Device((375, 667), 2, _IPHONE),
    "iPhone 11": Device((414, 896), 2, _IPHONE),
    **{f"iPhone {number}": Device((390, 844), 3, _IPHONE) for number in (12, 13, 14)},
    **{f"iPhone {number}": Device((393, 852), 3, _IPHONE) for number in (15, 16)},
    "iPhone 15 Pro Max": Device((430, 932), 3, _IPHONE),
    "iPad Mini": Device((768, 1024), 2, _IPAD),
    "iPad Pro 11": Device((834, 1194), 2, _IPAD),
    "Pixel 5": Device((393, 851), 2.75, _ANDROID),
    "Pixel 7": Device((412, 915), 2.625, _ANDROID),
    "Galaxy S24": Device((360, 780), 3, _ANDROID),
}


def find_device(name: object) -> Device:
    """The preset called `name`, in any letter case, on its side if that ends in `landscape`."""
    wanted = str(name).strip().lower()
    for known, device in DEVICES.items():
        if wanted == known.lower():
            return device
        if wanted == f"{known.lower()} landscape":
            return device._replace(viewport=(device.viewport[1], device.viewport[0]))
    raise InvalidArgsError(f"device must be one of {', '.join(DEVICES)}, not {name!r}")
