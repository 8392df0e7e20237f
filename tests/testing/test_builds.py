"""`find_sketerm`."""

import pytest

from sketerm_async import InvalidArgsError
from sketerm_async.testing import find_sketerm


@pytest.fixture
def build(tmp_path, monkeypatch):
    (folder := tmp_path / "build").mkdir()
    for name in ("sketerm", "sketerm-mux", "sketerm-webengine"):
        (folder / name).touch(0o755)
    monkeypatch.delenv("SKETERM_IT_BIN", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    return folder


def test_a_build_is_found_by_the_variable_or_on_the_path(build, monkeypatch, tmp_path):
    assert find_sketerm() is None
    monkeypatch.setenv("SKETERM_IT_BIN", str(build))
    assert find_sketerm() == build / "sketerm"
    assert find_sketerm(tmp_path) == tmp_path / "sketerm"
    monkeypatch.delenv("SKETERM_IT_BIN")
    assert find_sketerm() == tmp_path / "sketerm"


def test_a_build_with_no_browser_is_an_error_only_if_it_was_named(build, monkeypatch):
    (build / "sketerm-webengine").unlink()
    monkeypatch.setenv("PATH", str(build))
    assert find_sketerm() is None
    monkeypatch.setenv("SKETERM_IT_BIN", str(build))
    with pytest.raises(InvalidArgsError, match="lacks sketerm-webengine"):
        find_sketerm()
