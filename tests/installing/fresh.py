"""`make fresh`: the README's commands, as an ordinary user of a minimal Debian with no sudo.

The root starts with Python alone. Between the user's commands, root runs just those that `doctor`
prints. The browser comes from a loopback mirror, and Python's packages from a folder.
"""

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.installing import mirror
from tests.loopback import Site

CHECKOUT = Path(__file__).parents[2]
HOME = "/home/user"
# Not chroot: the kernel gives a process in one no user namespace, and so Chromium no sandbox.
ENTER = """set -e; root=$1; shift
mount --bind "$root" "$root"; cd "$root"
for each in dev proc sys; do mount --rbind /$each $each; done
pivot_root . mnt; cd /; umount --lazy /mnt; exec "$@"
"""
AS_USER = ("setpriv", "--reuid=user", "--regid=user", "--clear-groups")


def inside(root, script, *, env=None, check=True):
    """Run as the user if there is an `env`, and else as root."""
    print(f"{'$' if env else '#'} {script}", flush=True)
    env = {"PATH": "/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive", **(env or {})}
    command = ["unshare", "--mount", "sh", "-c", ENTER, "sh", root, *(AS_USER * ("HOME" in env))]
    command += ["env", "-i", *(f"{name}={value}" for name, value in env.items())]
    done = subprocess.run(
        [*command, "sh", "-ec", f"cd; {script}" if "HOME" in env else script],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    assert not (check and done.returncode), done.stdout
    return done.stdout


def build_root(root):
    """Of this machine's release and sources, since the browser is packed from this machine's."""
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    print(f"debootstrap {release}", flush=True)
    # In a mount namespace, so that nothing that it mounts can outlast it.
    bootstrap = ["unshare", "--mount", "debootstrap", "--variant=minbase", release, root]
    subprocess.run(bootstrap, check=True, stdout=subprocess.DEVNULL)
    if (sources := Path("/etc/apt/sources.list.d/debian.sources")).exists():
        (root / "etc/apt/sources.list").unlink()
        shutil.copy(sources, root / "etc/apt/sources.list.d")
    shutil.copy("/etc/hosts", root / "etc")
    inside(root, "apt-get update && apt-get install -y --no-install-recommends python3-venv")
    inside(root, "useradd --create-home user && ! command -v sudo && ! command -v chromium")


def add_checkout(root):
    source = root / HOME[1:] / "sketerm-async"
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(CHECKOUT / "sketerm_async", source / "sketerm_async", ignore=ignore)
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(CHECKOUT / name, source)
    version = inside(root, "python3 --version").split()[1]
    download = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    download += [f"--python-version={version}", f"--dest={root / 'opt/wheels'}"]
    subprocess.run([*download, source, "hatchling"], check=True)
    inside(root, f"chown -R user: {HOME}")


def follow_the_readme(root, site):
    packed = {build: mirror.packed_from_debian(build) for build in mirror.PRODUCTS}
    archives = {build: data for build, (_, data) in packed.items()}
    env = {
        "HOME": HOME,
        "PATH": f"{HOME}/env/bin:/usr/bin",
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": "/opt/wheels",
        "SKETERM_BROWSER_MIRROR": mirror.publish(site, packed["shell"][0], archives),
    }
    inside(root, "python3 -m venv env && cd sketerm-async && pip install .", env=env)
    # It fails for as long as the system lacks the browser's libraries.
    print(inside(root, "sketerm-async install-browser", env=env, check=False))
    for _ in range(4):
        lines = inside(root, "sketerm-async doctor --json", env=env, check=False).splitlines()
        findings = [json.loads(line) for line in lines]
        wrong = [f for f in findings if f["state"] == "problem" or f["name"] == "Libraries"]
        cures = re.findall(r"As root, run: (.*)", "\n".join(f["fix"] or "" for f in wrong))
        assert cures or not wrong, wrong
        if not wrong:
            break
        for cure in cures:
            inside(root, cure)
    print(inside(root, "sketerm-async install-browser && sketerm-async doctor", env=env))
    assert {"name": "Sandbox", "state": "ok", "detail": "on", "fix": None} in findings
    url = site.add("/", "<title>Fresh</title><p id=p></p><script>p.append('It works.')</script>")
    for options in ("", "--chromium full "):
        print(text := inside(root, f"sketerm-async read {options}{url}", env=env))
        assert text == "# Fresh\n\nIt works.\n"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="sketerm-fresh-") as folder, Site() as site:
        build_root(root := Path(folder, "root"))
        add_checkout(root)
        follow_the_readme(root, site)
