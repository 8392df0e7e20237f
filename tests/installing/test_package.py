"""The package works outside the checkout, with only the dependencies that it declares."""

import importlib.metadata
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from sketerm_async._wire.extras import MODULES
from tests.cli.running import on_asyncio, sketerm

ROOT = Path(__file__).parents[2]
UV = shutil.which("uv", path=Path(sys.executable).parent) or "uv"


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("source")
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "sketerm_async", folder / "sketerm_async", ignore=ignore)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    settings = ("user.name=Test", "user.email=test@localhost", "commit.gpgsign=false")
    run("git", *(part for each in settings for part in ("-c", each)), "commit", "-m.", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--python", sys.executable, "--out-dir", folder, cwd=source)
    (built,) = folder.glob("*.whl")
    return built


def test_the_wheel_holds_every_file_of_the_package(source, wheel):
    files = [path for path in (source / "sketerm_async").rglob("*") if path.is_file()]
    with zipfile.ZipFile(wheel) as archive:
        assert {path.relative_to(source).as_posix() for path in files} <= set(archive.namelist())


@on_asyncio
@pytest.mark.parametrize("origin", ["wheel", "git"])
async def test_an_installed_copy_reads_a_page(origin, source, wheel, site, tmp_path):
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    package = wheel if origin == "wheel" else f"git+{source.as_uri()}"
    pins = ROOT / "requirements.lock"
    run(UV, "pip", "install", "--python", "env", "--constraint", pins, package, cwd=tmp_path)
    done = await sketerm(
        "read",
        site.add("/", "<title>Installed</title><p>It <b>works</b>.</p>"),
        command=[tmp_path / "env/bin/sketerm-async"],
        cwd=tmp_path,
        env={"PYTHONPATH": None},
    )
    assert (done.status, done.stdout, done.stderr) == (0, "# Installed\n\nIt **works**.\n", "")
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.4")
    scripted = "from sketerm_async.testing import ScriptedSketerm"
    for extra, program, *words in [
        ("serve", "sketerm-async", "serve", "http"),
        ("documents", "sketerm-async", "read", "a.pdf"),
        ("testing", "python", "-c", scripted),
    ]:
        done = await sketerm(*words, command=[tmp_path / "env/bin" / program], cwd=tmp_path)
        assert done.status
        assert f"pip install 'sketerm-async[{extra}]'" in done.stderr


def test_each_extra_is_known_by_the_modules_that_it_installs():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = declared["optional-dependencies"]
    assert extras.pop("all") == [f"sketerm-async[{','.join(sorted(extras))}]"]
    providers = importlib.metadata.packages_distributions()
    for extra, requirements in extras.items():
        installed = {re.sub("_", "-", providers[module][0].lower()) for module in MODULES[extra]}
        assert installed == {re.split("[>=;]", each)[0] for each in requirements}
