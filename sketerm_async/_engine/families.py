"""Importing this registers every family of tools."""

# ruff: noqa: F401, I001
from . import acting
from . import capabilities
from . import capture_tools
from . import console
from . import contexts
from . import dialogs
from . import emulation
from . import evaluate
from . import fetching
from . import frame_poll
from . import inspection
from . import navigate
from . import network_log
from . import opening
from . import pooling
from . import policy_tools
from . import pdf
from . import profiles
from . import resources
from . import snapshots
from . import read
from . import screenshots
from . import storage
from . import streams
from . import tabs
from . import waits
