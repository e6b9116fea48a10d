"""The archive and the wheel, used as on another machine: moved, with a bare environment."""

import os
import re
import ssl
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from s3.proxy import Proxy

ROOT = Path(__file__).resolve().parent.parent
BARE = {"PATH": "/usr/bin:/bin"}


def output(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **{"env": BARE, **options})
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """pip builds the wheel and installs it, in a new environment that also sees the data frame libraries."""
    folder = tmp_path_factory.mktemp("the wheel")
    output(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", folder)
    output(
        folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-cache-dir", ROOT, env=os.environ
    )
    return folder


def assert_self_contained(binary, folder):
    listing = output("ldd", binary)
    assert "not found" not in listing
    for name, path in re.findall(r"(\S+) => (.*) \(0x", listing):
        is_system = (
            re.fullmatch(r"lib(c|m|dl|rt|pthread|resolv|gcc_s)\.so\.\d", name) and "lechwe" not in path
        )
        assert is_system or Path(path).resolve().is_relative_to(folder), path


@pytest.fixture
def over_tls(bucket, tmp_path):
    """A bare environment that leads to the bucket through TLS, and the certificate that must be trusted."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    output(*request.split(), "-keyout", key, "-out", certificate, env=os.environ)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with Proxy(bucket.minio.port, tls=context) as proxy:
        yield {**BARE, **bucket.minio.variables(proxy.endpoint)}, str(certificate)


def test_the_archive_reaches_a_bucket_that_it_trusts(archive, bucket, over_tls, tmp_path):
    for library in [*archive.glob("lib/lechwe/libcurl*"), *archive.glob("lib/lechwe/libcrypto*")]:
        assert f"{os.environ['CONDA_PREFIX']}/ssl".encode() not in library.read_bytes()
    variables, certificate = over_tls
    command = [archive / "bin/lechwe", "sql", tmp_path / "db", "--volume", bucket.url, "-e", "SELECT 1"]
    refused = subprocess.run(command, env=variables, capture_output=True, text=True, check=False).stderr
    # It found the system's certificates, and this one is not among them.
    assert "is not trusted (SSL peer certificate" in refused
    output(*command, env={**variables, "AWS_CA_BUNDLE": certificate})
    assert "lechwe.head" in bucket.objects()


def test_the_wheel_reaches_a_bucket_beside_other_clients(installed, bucket, over_tls, tmp_path):
    script = f"""if True:
        import ssl, pyarrow.fs, lechwe
        with lechwe.open("db", volume="{bucket.url}") as db:
            db.sql("CREATE TABLE t AS SELECT 42 AS k")
        print(lechwe.open("{bucket.url}", read_only=True).sql("SELECT k FROM t").fetchall())
    """
    variables, certificate = over_tls
    trusting = {**variables, "SSL_CERT_FILE": certificate}
    assert output(installed / "bin/python", "-c", script, cwd=tmp_path, env=trusting) == "[(42,)]\n"


def test_the_archive_runs_the_main_job(archive, tmp_path):
    program = archive / "bin/lechwe"
    for binary in (program, archive / "lib/liblechwe.so", archive / "lib/lechwe/liblechwe_aws.so"):
        assert_self_contained(binary, archive)
    (tmp_path / "t.csv").write_text("id,city\n1,Oslo\n2,Lima\n")
    output(program, "load", "db", "t", "t.csv", "--key", "id", cwd=tmp_path)
    assert (
        output(program, "sql", "db", "--format", "tsv", "-e", "SELECT min(city) FROM t", cwd=tmp_path)
        == "Lima\n"
    )
    assert "libduckdb 1." in (archive / "share/licenses/lechwe/BUNDLED").read_text()
    assert "Permission is hereby granted" in (archive / "share/licenses/lechwe/libduckdb/LICENSE").read_text()


def test_the_archives_shell_uses_the_systems_terminals(archive, tmp_path):
    [library] = archive.glob("lib/lechwe/libtinfo*")
    assert os.environ["CONDA_PREFIX"].encode() not in library.read_bytes()
    shell = pexpect.spawn(str(archive / "bin/lechwe"), ["sql", "db"], cwd=tmp_path, env={"TERM": "xterm"})
    shell.sendline("SELECT 6 * 7;")
    shell.expect(" 42 ")
    shell.close()


def test_the_wheel_runs_the_example_and_the_program(installed, tmp_path):
    [package] = installed.glob("lib/python3.*/site-packages/lechwe")
    assert_self_contained(package / "_native.abi3.so", package)
    assert (package / "py.typed").exists()
    assert "Sales: Oslo" in output(installed / "bin/python", ROOT / "examples/python/orders.py", cwd=tmp_path)
    query = "SELECT count(*) FROM orders"
    assert (
        output(installed / "bin/lechwe", "sql", "shop", "--format", "tsv", "-e", query, cwd=tmp_path) == "4\n"
    )


@pytest.mark.parametrize("imports", ["lechwe, duckdb, pyarrow, polars", "polars, pyarrow, duckdb, lechwe"])
def test_the_wheel_loads_beside_other_engines(installed, tmp_path, imports):
    script = f"""if True:
        import {imports}
        table = lechwe.open("db").create_table("t", duckdb.sql("SELECT * FROM range(100) t(k)"), key="k")
        rows = table.scan()
        print(duckdb.sql("SELECT sum(k) FROM rows").fetchall(), table.scan().to_polars().height)
    """
    assert output(installed / "bin/python", "-c", script, cwd=tmp_path) == "[(4950,)] 100\n"


def test_the_wheel_shares_no_symbol_of_duckdb_or_the_cpp_library(installed):
    libraries = list(installed.glob("lib/python3.*/site-packages/lechwe/**/*.so*"))
    symbols = output(
        "x86_64-conda-linux-gnu-nm", "--dynamic", "--just-symbols", *libraries, env=os.environ
    ).split()
    assert any(name.startswith("lechwe._ZN6duckdb") for name in symbols)
    shared = [name for name in symbols if not name.startswith("lechwe.")]
    assert [name for name in shared if "duckdb" in name or "locale5facet" in name or "absl" in name] == []
