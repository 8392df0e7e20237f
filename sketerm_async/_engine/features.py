"""Importing this registers every family of tools."""

# ruff: noqa: F401, I001
from .input import acting
from . import capabilities
from .logs import capture_tools
from .logs import console
from .identity import contexts
from .input import dialogs
from .navigation import emulation
from .tree import evaluate
from .downloads import tools as fetching
from .stream import frame_poll
from .content import inspection
from .navigation import navigate
from .logs import network_log
from .navigation import opening
from .content import visits as pooling
from .policy import tools as policy_tools
from .content import pdf
from .identity import profiles
from .navigation import resources
from .tree import snapshots
from .content import read
from .content import screenshots
from .identity import storage
from .stream import streams
from .navigation import tab_tools as tabs
from .tree import waits
