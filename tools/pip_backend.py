"""Lets pip build Lechwe (PEP 517), by way of `./dev package`. It runs on the user's Python, not on ours."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def package(kind: str, folder: str) -> str:
    # pip's isolation would hide the toolchain's own Python packages from it.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["LECHWE_PYTHON"] = sys.executable
    command = ["bash", str(ROOT / "dev"), "package", kind, "--output", os.path.abspath(folder)]
    result = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode != 0:
        sys.exit("Lechwe's build failed: the cause is above")
    return Path(result.stdout.splitlines()[-1]).name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    return package("wheel", wheel_directory)


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    return package("source", sdist_directory)
