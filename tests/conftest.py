"""Fixtures that run the built program as a user would."""

import importlib
import os
import subprocess
import tarfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from s3.minio import REGION, Minio, run_minio
from s3.proxy import Proxy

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


@dataclass
class Bucket:
    """An empty bucket. Lechwe reaches it through `proxy`; the methods here go around that."""

    minio: Minio
    proxy: Proxy
    name: str

    @property
    def url(self):
        return f"s3://{self.name}"

    @property
    def settings(self):
        return {
            "aws.s3.endpoint": self.proxy.endpoint,
            "aws.s3.region": REGION,
            "aws.s3.access_key": self.minio.access_key,
            "aws.s3.secret_key": self.minio.secret_key,
        }

    @property
    def properties(self):
        """The settings, as SQL lists them."""
        return ", ".join(f'"{name}" = "{value}"' for name, value in self.settings.items())

    def objects(self, prefix=""):
        """Each key's size."""
        return self.minio.objects(self.name, prefix)

    def get(self, key):
        return self.minio.request("GET", f"{self.name}/{key}")

    def put(self, key, content):
        self.minio.request("PUT", f"{self.name}/{key}", body=content)

    def delete(self, key):
        self.minio.request("DELETE", f"{self.name}/{key}")


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with run_minio(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture
def bucket(minio, monkeypatch):
    """It also points the AWS_* variables at its proxy, for this process and those that it starts."""
    name = f"test-{uuid.uuid4().hex}"
    minio.request("PUT", name)
    with Proxy(minio.port) as proxy:
        for variable in [each for each in os.environ if each.startswith("AWS_")]:
            monkeypatch.delenv(variable)
        for variable, value in minio.variables(proxy.endpoint).items():
            monkeypatch.setenv(variable, value)
        yield Bucket(minio, proxy, name)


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
