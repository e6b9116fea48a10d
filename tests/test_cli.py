"""`lechwe sql` without a terminal, and the program's other commands."""

import csv
import io
import json
import os
import re
import select
import signal
import subprocess
import time
from decimal import Decimal
from pathlib import Path

import pytest

ENDLESS = "SELECT count(*) FROM range(1000000000000000) WHERE range % 7 = 8"

EVERY_TYPE = r"""
CREATE TABLE t (id INT PRIMARY KEY, yes BOOLEAN, huge LARGEINT, f FLOAT, d DOUBLE, price DECIMAL(38, 2),
                day DATE, moment DATETIME, words STRING, bytes VARBINARY);
INSERT INTO t VALUES
  (1, true, '-170141183460469231731687303715884105728', 0.1, '-inf', -0.05, '0000-01-01',
   '1969-12-31 23:59:59.000250', 'a\tb\nc\\d\0e,"f"', x'00ff'),
  (2, false, 7, 'nan', 1e300, 123456789012345678901234567890123456.78, '9999-12-31', '2024-02-29', '', x'41'),
  (3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
"""


@pytest.fixture
def every_type(db):
    db.sql(EVERY_TYPE)
    return lambda name: db.sql("SELECT * FROM t ORDER BY id", "--format", name).stdout


def start(program, db, *options):
    pipe = subprocess.PIPE
    command = [program, "sql", db.path, "--format=tsv", *options]
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


def answer(process, statement):
    process.stdin.write(statement.encode())
    assert select.select([process.stdout], [], [], 60)[0], "the result was held back"
    return process.stdout.readline().decode()


def test_tsv_is_what_mysql_prints(every_type):
    assert every_type("tsv").split("\n") == [
        "1\t1\t-170141183460469231731687303715884105728\t0.1\t-inf\t-0.05\t0000-01-01\t"
        '1969-12-31 23:59:59.000250\ta\\tb\\nc\\\\d\\0e,"f"\t\\0\udcff',
        "2\t0\t7\tnan\t1e+300\t123456789012345678901234567890123456.78\t9999-12-31\t2024-02-29 00:00:00\t\tA",
        "3" + "\tNULL" * 9,
        "",
    ]


def test_csv_has_a_header_and_loads_back(db, every_type):
    text = every_type("csv")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["words"] for row in rows] == ['a\tb\nc\\d\0e,"f"', "", ""]
    db.sql("CREATE TABLE again LIKE t")
    db.load("again", "-", input=text)
    assert db.rows("SELECT * FROM again ORDER BY id") == db.rows("SELECT * FROM t ORDER BY id")


def test_json_keeps_types_and_digits(every_type):
    first, second, third = json.loads(every_type("json"), parse_float=Decimal)
    assert first == {
        "id": 1,
        "yes": True,
        "huge": -(2**127),
        "f": Decimal("0.1"),
        "d": "-inf",
        "price": Decimal("-0.05"),
        "day": "0000-01-01",
        "moment": "1969-12-31 23:59:59.000250",
        "words": 'a\tb\nc\\d\0e,"f"',
        "bytes": r"\x00\xFF",
    }
    assert (second["f"], second["price"]) == ("nan", Decimal("123456789012345678901234567890123456.78"))
    assert set(third.values()) == {3, None}


def test_json_loses_no_column_to_a_repeated_name(db):
    printed = db.sql("SELECT 1 AS a, 2 AS a, 3 AS a_2", "--format=json").stdout
    assert json.loads(printed) == [{"a": 1, "a_3": 2, "a_2": 3}]


def test_table_aligns_wide_characters_and_escapes_controls(db):
    script = (
        "SELECT 1 AS n, '日本語' AS `名` UNION ALL SELECT 100, 'e\u0301' UNION ALL SELECT NULL, '\x1b\u202e'"
    )
    assert db.sql(script + " ORDER BY n").stdout.splitlines() == [
        "+------+------------+",
        "| n    | 名         |",
        "+------+------------+",
        "| NULL | \\x1b\\u202e |",
        "|    1 | 日本語     |",
        "|  100 | e\u0301          |",
        "+------+------------+",
    ]


def test_table_repeats_its_header_when_later_rows_are_wider(db):
    lines = db.sql("SELECT range AS n FROM range(10001)").stdout.splitlines()
    assert lines[:4] == ["+------+", "| n    |", "+------+", "|    0 |"]
    assert lines[-6:] == ["| 9999 |", "+-------+", "| n     |", "+-------+", "| 10000 |", "+-------+"]


def test_backslash_g_prints_a_column_a_line(db):
    assert db.sql(r"SELECT 1 AS id, 'a\nb' AS words\G").stdout.splitlines() == [
        "*************************** 1. row ***************************",
        "   id: 1",
        "words: a",
        "b",
    ]


@pytest.mark.parametrize(
    ("name", "printed"), [("table", "+---+\n| n |\n+---+\n"), ("tsv", ""), ("csv", "n\n"), ("json", "[]\n")]
)
def test_no_rows(db, name, printed):
    assert db.sql("CREATE TABLE t (n INT); SELECT n FROM t", "--format", name).stdout == printed


def test_script_stops_at_its_first_error_and_names_the_line(db):
    script = "SELECT 1;\n-- a comment;\n\nSELECT *\nFROM missing;\nCREATE TABLE never (n INT);"
    result = db.sql(script, "--format=tsv", status=1)
    assert result.stdout == "1\n"
    assert re.match("Error: statement at line 4: .*missing", result.stderr)
    assert db.rows("SHOW TABLES") == []


def test_execute_leaves_standard_input_alone(db):
    assert db.sql("SELECT 3", "--format=tsv", "-e", "-- first\nSELECT 1; SELECT ';'").stdout == "1\n;\n"
    assert db.sql("SELECT 3", "-e", "").stdout == ""


def test_scripts_as_editors_save_them(db):
    assert db.rows("\ufeffSELECT 1;\r\nSELECT\r\n2\r\n") == [("1",), ("2",)]
    assert "UTF-16" in db.error("SELECT 1".encode("utf-16"))


def test_timer_follows_each_statement(db):
    result = db.sql("CREATE TABLE t (n INT); SELECT 1", "--timer", "--format=tsv")
    assert result.stdout == "1\n"
    assert re.fullmatch(r"(Time: \d+\.\d ms\n){2}", result.stderr)


def test_each_result_comes_before_the_input_ends(program, db):
    with start(program, db) as process:
        assert answer(process, "SELECT 1; SELECT") == "1\n"
        assert answer(process, " 2;") == "2\n"
    assert process.returncode == 0


def test_interrupt_ends_a_script(program, db):
    with start(program, db) as process:
        assert answer(process, f"SELECT 1; {ENDLESS}; CREATE TABLE never (n INT);") == "1\n"
        time.sleep(0.2)  # Lets the query get going.
        process.send_signal(signal.SIGINT)
        try:
            assert process.wait(60) in (130, -signal.SIGINT)
        finally:
            process.kill()
    assert db.rows("SHOW TABLES") == []


@pytest.mark.parametrize("name", ["table", "tsv", "csv", "json"])
def test_rows_stream_in_bounded_memory(program, db, name):
    query = "SELECT range, repeat('x', 100) FROM range(1000000000000)"
    command = [program, "sql", db.path, "--format", name, "-e", query]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for _ in range(400):
            assert len(process.stdout.read(1 << 20)) == 1 << 20
        [peak_kib] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        process.kill()
    assert int(peak_kib) < 250 << 10


def test_a_full_disk_is_an_error(program, db):
    with open("/dev/full", "w") as full:
        command = [program, "sql", db.path, "-e", "SELECT 1"]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 1
    assert "No space left on device" in result.stderr


def test_read_only_reads_and_changes_nothing(db, lechwe, tmp_path):
    def files():
        return {file: file.stat().st_mtime_ns for file in tmp_path.rglob("*")}

    db.sql("CREATE TABLE t (n INT); INSERT INTO t VALUES (5)")
    before = files()
    options = ["sql", db.path, "--read-only", "--format=tsv", "-e"]
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    assert lechwe(*options, "SELECT n FROM t", env=environment).stdout == "5\n"
    for change in ["INSERT INTO t VALUES (6)", "DROP TABLE t", "CREATE DATABASE d"]:
        assert "reading only" in lechwe(*options, change, env=environment, status=1).stderr
    assert files() == before


def test_read_only_makes_no_directory(db):
    assert str(db.path) in db.sql("SELECT 1", "--read-only", status=1).stderr
    assert not db.path.exists()


def test_a_query_larger_than_memory_spills(db):
    query = (
        "SELECT count(*) FROM (SELECT DISTINCT range, range + 1 AS b, -range AS c FROM range(8000000)) AS t"
    )
    assert db.sql(query, "--format=tsv", "--memory=256MB", "--threads=1").stdout == "8000000\n"
    assert not (db.path / "lechwe-spill").exists()


def test_version_and_help(lechwe):
    assert re.fullmatch(r"lechwe \d+\.\d+\.\d+\n", lechwe("--version").stdout)
    assert all(command in lechwe("--help").stdout for command in ["sql", "load", "check", "inspect"])
    assert "sql" in lechwe(status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        *(
            ([name, "db", "--nodes", "3"], 1, f"`lechwe {name}` is not supported")
            for name in ["serve", "cluster", "master", "tserver"]
        ),
        (["sql", "db", "--volume", "bucket/prefix"], 1, "such as s3://bucket/prefix"),
        (["sql", "db", "--read-only", "--force-takeover"], 1, "cannot force"),
        (["sql", "s3://bucket/prefix"], 1, "can only be opened read-only"),
        (["sql", "s3:/bucket/prefix"], 1, "lacks a slash"),
        (["inspect", "s3://bucket/file"], 1, "download it first"),
        (["sql", "db", "--disk-cache", "lots"], 2, "--disk-cache"),
        (["check", "db"], 1, "db holds no database"),
        (["sql", ""], 1, "name is empty"),
        (["sql", "db", "--memory", "4"], 1, "at least 256MB"),
        (["sql", "db", "--memory", "lots"], 2, "--memory"),
        (["sql", "db", "--threads", "0"], 2, "--threads"),
        (["sql", "db", "--format", "xml"], 2, "xml"),
        (["sql"], 2, "DIR"),
        (["query"], 2, "query"),
    ],
)
def test_refusals_name_the_cause_and_make_nothing(lechwe, tmp_path, arguments, status, message):
    assert message in lechwe(*arguments, status=status, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_inspect_describes_every_object_and_notices_damage(db, lechwe, tmp_path):
    db.sql(EVERY_TYPE + "CREATE TABLE in_files PRIMARY KEY (id) AS SELECT * FROM t")
    objects = [file for file in (db.path / "store").rglob("*") if file.is_file()]
    assert {".dat", ".meta"} <= {file.suffix for file in objects}
    for file in objects:
        assert lechwe("inspect", file).stdout.endswith("\n")
        damaged = bytearray(file.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        (tmp_path / file.name).write_bytes(damaged)
        assert file.name in lechwe("inspect", tmp_path / file.name, status=1).stderr


def test_check_names_each_damaged_file_and_changes_nothing(db, lechwe):
    db.sql("CREATE TABLE a AS SELECT 1 AS x; CREATE TABLE b AS SELECT 2 AS x")
    first, second = sorted((db.path / "store").rglob("*.dat"))
    stray = first.with_name("0_0.dat")
    stray.write_text("12345")
    report = lechwe("check", db.path).stdout
    assert report.startswith(f"Unreferenced: {stray}, 5 bytes\nChecked the log, 2 tables and 2 tablets: ")
    assert report.endswith(" in 4 objects. Unreferenced: 5 bytes.\nNo faults.\n")

    first.write_bytes(b"?" + first.read_bytes()[1:])
    second.unlink()
    result = lechwe("check", db.path, status=1)
    assert f"Table 'default.a': {first}" in result.stdout
    assert second.name in result.stdout
    assert "has 2 faults" in result.stderr
    assert stray.exists()

    log = db.path / "wal/current.wal"
    assert ": Start from checkpoint 1" in lechwe("inspect", log).stdout
    log.write_bytes(log.read_bytes()[:-1])
    assert "current.wal is damaged" in lechwe("check", db.path, status=1).stderr
    assert "current.wal is damaged" in lechwe("inspect", log, status=1).stderr


def test_inspect_names_what_it_cannot_describe(lechwe, tmp_path):
    (tmp_path / "notes.txt").write_text("not an object")
    for name in ["notes.txt", "missing.dat"]:
        assert name in lechwe("inspect", tmp_path / name, status=1).stderr
