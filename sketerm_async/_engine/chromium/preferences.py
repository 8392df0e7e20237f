"""Settings of the full browser that have no switch, written into its data before it starts."""

import contextlib
import json
from pathlib import Path
from typing import Any

from ..._rpc.files import write_private
from ..._wire.errors import IOFailedError

_PREFERENCES = {
    # What is typed into a form is neither stored nor offered for storing.
    "credentials_enable_service": False,
    "autofill.profile_enabled": False,
    "autofill.credit_card_enabled": False,
    # Each of these sends what is typed or visited to a server that the page did not name.
    "profile.password_manager_leak_detection": False,
    "search.suggest_enabled": False,
    "safebrowsing.enabled": False,
    "alternate_error_pages.enabled": False,
    "browser.enable_spellchecking": False,
    "translate.enabled": False,
    "net.network_prediction_options": 2,
    "newtab_page_location_override": "about:blank",
    # Otherwise closing the last window deletes session cookies before we can save them.
    "session.restore_on_startup": 1,
}
# Chromium keeps every tab's form values there, to restore them. A file in the place of the
# directory is the one way to stop it that also holds when the browser is killed.
_SESSION_FOLDERS = ("Sessions", "Sessions_Encrypted")


def prepare_data(user_data_dir: Path, *, headless: bool) -> None:
    """Lay our preferences over those already there. Raises `IOFailedError`."""
    folder = user_data_dir / "Default"
    path = folder / "Preferences"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in _SESSION_FOLDERS:
            (folder / name).touch(mode=0o600)
    except OSError as error:
        raise IOFailedError(f"cannot write in {folder}: {error.strerror}") from error
    stored: Any = None
    # Chromium too starts afresh from a file that it cannot read.
    with contextlib.suppress(OSError, ValueError):
        stored = json.loads(path.read_bytes())
    stored = stored if isinstance(stored, dict) else {}
    # With nobody to look at it, a PDF is a download, as it is in the headless shell.
    wanted = _PREFERENCES | {"plugins.always_open_pdf_externally": headless}
    for name, value in wanted.items():
        group, _, key = name.rpartition(".")
        (stored.setdefault(group, {}) if group else stored)[key] = value
    write_private(path, json.dumps(stored).encode())
