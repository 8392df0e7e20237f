"""The private modules that the suite imports."""

import sys
import types
from pathlib import Path

from playwright import async_api as api
from playwright.async_api.common import missing


def _internal(*_, **__):
    missing("Playwright's internals")


def _folder_of_caller():
    return Path(sys._getframe(1).f_code.co_filename).parent.absolute()


_MODULES = {
    "_assertions": {"_soft_scope": _internal},
    "_browser": {"Browser": api.Browser},
    "_driver": {"compute_driver_executable": _internal},
    "_errors": {"Error": api.Error},
    "_glob": {"glob_to_regex_pattern": _internal},
    "_helper": {"url_matches": _internal},
    "_network": {"Request": api.Request, "Route": api.Route},
    "_page": {"Page": api.Page},
    "_path_utils": {"get_file_dirname": _folder_of_caller},
    "_selectors": {"Selectors": api.Selectors},
}

for _name, _members in _MODULES.items():
    _module = sys.modules[f"{__name__}.{_name}"] = types.ModuleType(_name)
    vars(_module).update(_members)
sys.modules["playwright.async_api._generated"] = api
