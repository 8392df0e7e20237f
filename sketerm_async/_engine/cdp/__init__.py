"""The part of the DevTools protocol (CDP) that we use, as structs.

`Page.navigate` is `cdp.Page.Navigate`, and a struct has only the fields that we need. To use more,
add it to its domain's class: a test checks each against the installed Chromium's own protocol.
"""

# ruff: noqa: F403
from .base import *
from .dom import *
from .emulation import *
from .network import *
from .page import *
from .runtime import *
from .targets import *
from .webauthn import *
