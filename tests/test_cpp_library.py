"""The C++ library as a user's project finds it: in the unpacked archive."""

import shutil
import subprocess

import pytest

BARE = {"PATH": "/usr/bin:/bin"}
PRINTED = """Inserted 3 orders
Row 3 failed: A row already has this key
Order 1 is shipped
It was new
Ada's large orders:
  ada  2  80.00  new
Changes:
  ada  1  updated
  bo  1  deleted
  cy  1  inserted
Totals:
  ada  92.50
  cy  20.00
"""


def run(*command, env=BARE, status=0):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False, env=env)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.mark.parametrize("compiler", ["pinned", "system"])
def test_the_example_builds_and_runs(archive, compiler, tmp_path):
    path = shutil.which("g++", path=BARE["PATH"] if compiler == "system" else None)
    if path is None:
        pytest.skip("the system has no g++")
    cmake = shutil.which("cmake")
    settings = {
        "CXX_COMPILER": path,
        "CXX_FLAGS": "-Wall -Wextra -Wpedantic -Werror",
        "MAKE_PROGRAM": shutil.which("ninja"),
        "PREFIX_PATH": archive,
    }
    options = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    run(cmake, "-S", archive / "examples/cpp", "-B", tmp_path, "-GNinja", *options)
    run(cmake, "--build", tmp_path)

    db = tmp_path / "db"
    assert run(tmp_path / "orders", db).stdout == PRINTED
    assert "already exists" in run(tmp_path / "orders", db, status=1).stderr
    query = "SELECT count(*) FROM orders"
    assert run(archive / "bin/lechwe", "sql", db, "--format", "tsv", "-e", query).stdout == "3\n"
