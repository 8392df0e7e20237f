"""Importing this registers every family of tools."""

# ruff: noqa: F401, I001
from . import capabilities
from . import contexts
from . import dialogs
from . import emulation
from . import evaluate
from . import navigate
from . import opening
from . import pooling
from . import policy_tools
from . import profiles
from . import resources
from . import snapshots
from . import read
from . import screenshots
from . import storage
from . import streams
from . import tabs
from . import waits
