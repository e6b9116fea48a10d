"""./dev on a machine that has no tools yet. Its installers and curl are stand-ins: nothing is downloaded."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BASIC_TOOLS = "bash cat chmod cut dirname flock mkdir mv realpath rm sha256sum touch uname"


class Machine:
    """A copy of ./dev with a cache of its own, and a PATH that holds only basic tools and stand-ins."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "my cache"
        for name in ("bin", "tools", "my cache/duckdb-1.5.1/include"):
            (folder / name).mkdir(parents=True)
        for name in ("dev", "environment.yml", "tools/setup.sh"):
            shutil.copy(ROOT / name, folder / name)
        for tool in BASIC_TOOLS.split():
            (folder / "bin" / tool).symlink_to(shutil.which(tool))

    def stand_in(self, name, script):
        path = self.folder / "bin" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def add_installer(self, name, then=""):
        self.stand_in(name, f'echo "{name} did $2"; mkdir -p "$4"; {then}')

    def dev(self, *arguments, status=0):
        environment = {"PATH": str(self.folder / "bin"), "LECHWE_CACHE": str(self.cache)}
        command = [self.folder / "dev", *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert result.returncode == status, result.stderr
        return result


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_help_and_refusals_install_nothing(machine):
    assert "Usage: ./dev TASK" in machine.dev().stdout
    assert "there is no task 'biuld'" in machine.dev("biuld", status=1).stderr
    assert not (machine.cache / "install.lock").exists()


@pytest.mark.parametrize("installer", ["micromamba", "mamba", "conda"])
def test_installs_once_and_again_when_the_pins_change(machine, installer):
    machine.add_installer(installer)
    first = machine.dev("run", "bash", "-c", "echo $CONDA_PREFIX")
    assert f"{installer} did create" in first.stderr
    assert first.stdout == f"{machine.cache}/env\n"
    assert machine.dev("run", "uname").stderr == ""
    (machine.folder / "environment.yml").write_text("dependencies: []\n")
    assert f"{installer} did update" in machine.dev("run", "uname").stderr


def test_an_interrupted_installation_starts_over(machine):
    machine.add_installer("micromamba", then='touch "$4/half"; exit 3')
    machine.dev("run", "uname", status=3)
    machine.add_installer("micromamba")
    assert "micromamba did create" in machine.dev("run", "uname").stderr
    assert not (machine.cache / "env/half").exists()


def test_a_wrong_download_is_never_run(machine):
    machine.stand_in("curl", 'echo "echo it ran" > "$5"')
    message = machine.dev("run", "uname", status=1).stderr
    assert "wrong checksum" in message
    assert "it ran" not in message
    assert not (machine.cache / "micromamba").exists()


def test_a_failed_download_says_what_to_do(machine):
    machine.stand_in("curl", "exit 6")
    assert "install micromamba, mamba or conda" in machine.dev("run", "uname", status=1).stderr


def test_python_downloads_where_there_is_no_curl(machine):
    machine.stand_in("python3", 'echo "$3" > "$4"')
    assert "wrong checksum" in machine.dev("run", "uname", status=1).stderr
    assert (machine.cache / "micromamba.part").read_text().endswith("micromamba-linux-64\n")
