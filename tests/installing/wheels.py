"""`make wheels`: every dependency has a wheel on every system, and an install stays small."""

import itertools
import os
import subprocess
import sys
import tempfile
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# glibc 2.28 is that of Debian 10 and RHEL 8.
SYSTEMS = ("manylinux_2_28", "apple-darwin")
PLATFORMS = [f"{machine}-{system}" for system in SYSTEMS for machine in ("x86_64", "aarch64")]
PLATFORMS += ["x86_64-pc-windows-msvc"]
MAX_MEGABYTES = 125
MAX_DEPENDENCIES = 28


def fault(platform, python):
    """Why no set of wheels fits there, or nothing."""
    command = [UV, "pip", "compile", "--quiet", "--only-binary=:all:", "--all-extras"]
    command += [f"--python-platform={platform}", f"--python-version={python}", "pyproject.toml"]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "13.0"}
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, check=False)
    return done.returncode and f"{platform}, Python {python}: {done.stderr}"


def installed_megabytes():
    """Of the package and its locked dependencies, without bytecode."""
    with tempfile.TemporaryDirectory() as folder:
        command = [UV, "pip", "install", "--quiet", f"--target={folder}"]
        command += [f"--python={sys.executable}", "--constraint=requirements.lock", "."]
        subprocess.run(command, cwd=ROOT, check=True)
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def main():
    cases = list(itertools.product(PLATFORMS, PYTHONS))
    with ThreadPoolExecutor(4) as threads:
        faults = list(filter(None, threads.map(lambda case: fault(*case), cases)))
    print(f"Wheels fit {len(cases) - len(faults)} of {len(cases)} systems and Pythons.")
    size = installed_megabytes()
    print(f"A plain install is {size:.0f} MB.")
    if size > MAX_MEGABYTES:
        faults.append(f"It must not be over {MAX_MEGABYTES} MB.")
    direct = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    if len(direct) > MAX_DEPENDENCIES:
        faults.append(f"It has {len(direct)} direct dependencies, and may have {MAX_DEPENDENCIES}.")
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
