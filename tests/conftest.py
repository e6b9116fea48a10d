"""Fixtures that run the built program as a user would."""

import importlib
import os
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("LECHWE_PROGRAM", ROOT / "build/bin/lechwe"))


def run_lechwe(*arguments, input="", status=0, **options):
    """Runs the program and checks its exit status. Input is text or bytes; output is text, unaltered."""
    result = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        input=input.encode() if isinstance(input, str) else input,
        capture_output=True,
        timeout=300,
        check=False,
        **options,
    )
    result.stdout = result.stdout.decode(errors="surrogateescape")
    result.stderr = result.stderr.decode(errors="surrogateescape")
    assert result.returncode == status, result.stderr
    return result


@dataclass
class Database:
    """A database directory. Each call is a new process, so each also reopens the directory."""

    path: Path

    def sql(self, script, *options, status=0):
        return run_lechwe("sql", self.path, *options, input=script, status=status)

    def rows(self, script):
        """The rows that a script prints, as tuples of tsv fields: NULL is "NULL", and escapes stay."""
        lines = self.sql(script, "--format", "tsv").stdout.split("\n")[:-1]
        return [tuple(line.split("\t")) for line in lines]

    def error(self, script):
        """The message of a script that must fail."""
        return self.sql(script, status=1).stderr

    def load(self, table, *files_and_options, input="", status=0):
        return run_lechwe("load", self.path, table, *files_and_options, input=input, status=status)


@pytest.fixture(scope="session")
def program():
    return PROGRAM


@pytest.fixture(scope="session")
def lechwe():
    return run_lechwe


@pytest.fixture
def db(tmp_path):
    return Database(tmp_path / "db")


@pytest.fixture
def opened(tmp_path):
    """A new database, open in this process through the Python package."""
    with importlib.import_module("lechwe").open(tmp_path / "db") as database:
        yield database


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The archive of `./dev package`, unpacked in a folder whose name has a space."""
    folder = tmp_path_factory.mktemp("the archive")
    command = [ROOT / "dev", "package", "archive", "--output", folder]
    made = subprocess.check_output(command, text=True).strip()
    with tarfile.open(made) as contents:
        contents.extractall(folder, filter="data")
    return Path(made.removesuffix(".tar.gz"))
