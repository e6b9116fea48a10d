"""The benchmarks, their generator and the demo, at a small scale."""

import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import duckdb
import pytest
from answers import Answer, difference
from workload import Workload

BENCH = Path(__file__).resolve().parent.parent / "bench"


def run_script(name, *arguments):
    command = [sys.executable, BENCH / name, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize(("benchmark", "queries"), [("ssb", 13), ("tpch", 22)])
def test_answers_agree_and_data_is_reused(tmp_path, benchmark, queries):
    options = [benchmark, "--scale=0.05", "--runs=1", f"--folder={tmp_path}"]
    printed = run_script("run.py", *options)
    assert printed.endswith("All answers agree.\n")
    assert printed.count("\nQ") == queries + 1

    last = list(Workload(benchmark, 1, tmp_path).queries())[-1]
    printed = run_script("run.py", *options, "--reuse", "duckdb", "parquet", "--queries", last)
    assert "From an earlier run: duckdb, parquet\n" in printed
    assert printed.count("\nQ") == 2


def test_files_of_every_shape_load_alike(tmp_path):
    printed = run_script("run.py", "files", "--scale=0.01", "--runs=1", f"--folder={tmp_path}")
    assert printed.endswith("All answers agree.\n")


def run_keyed(options, folder):
    """Through ./dev, which installs RocksDB and builds a program for each engine."""
    command = [BENCH.parent / "dev", "bench", "kv", *options.split(), f"--folder={folder}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert result.stdout.endswith("All answers agree.\n")
    return result.stdout


@pytest.mark.parametrize(
    ("options", "figure", "count"),
    [
        ("cpp --rows=2000 --ycsb-rows=500 --seconds=0.02", "| Over RocksDB | Over SQLite | Over DuckDB |", 2),
        ("python --rows=2000 --ycsb-rows=500", "| ≥ 1", 2),
        ("ssb --scale=0.01", "\n| Q", 14),
        ("commits --commits=200 --idle=0.1", "| ≤ 1.2", 2),
    ],
    ids=["cpp", "python", "ssb", "commits"],
)
def test_each_keyed_part_gives_figures_and_right_answers(tmp_path, options, figure, count):
    assert run_keyed(f"--parts {options}", tmp_path).count(figure) == count


def test_one_keyed_workload_runs_alone(tmp_path):
    options = "--parts cpp --engines lechwe --shapes ycsb --workloads scan --ycsb-rows=500 --seconds=0.02"
    lines = [line for line in run_keyed(options, tmp_path).splitlines() if line.startswith("| ")]
    assert [line.split()[1] for line in lines] == ["Thousands", "Load", "Scan", "On"]


def test_the_bucket_benchmark_gives_its_four_figures(tmp_path):
    options = (
        "--scale=0.01 --queries 1.1 4.3 --duckdb-threads 4 --runs=1 --delay=1 --seconds=0.1 --settle=0.1"
    )
    printed = run_script("buckets.py", *options.split(), "--idle=0.1", f"--folder={tmp_path}")
    assert printed.endswith("All answers agree.\n")
    assert printed.count("\n### ") == 4
    [warm_total] = [line for line in printed.splitlines() if "| ≤ 1.1" in line]
    assert warm_total.endswith("| 0 | ≤ 0 |")


def test_comparison_allows_only_ties_and_rounded_averages():
    query = "SELECT k, name, mean FROM t ORDER BY k DESC"
    expected = Answer(["k", "name", "mean"], [(Decimal("2.0"), "a", 1 / 3), (1, "b", None), (1, "c", 0.5)])
    a, b, c = ("2.00", "a", "0.33333333"), ("1", "b", "NULL"), ("1", "c", "0.5")
    assert difference(query, expected, Answer([], [a, c, b])) is None
    for rows in [[b, a, c], [a, b], [a, b, b], [("2.01", *a[1:]), b, c], [(*a[:2], "0.3333"), b, c]]:
        assert difference(query, expected, Answer([], rows))


def test_ssb_data_follows_the_paper(tmp_path):
    workload = Workload("ssb", 0.1, tmp_path / "first")
    files = workload.text_files()
    again = Workload("ssb", 0.1, tmp_path / "second").text_files()
    connection = duckdb.connect()
    for table in workload.tables():
        text = files[table.name].read_bytes()
        assert text.endswith(b"|\n") and text == again[table.name].read_bytes()
        connection.execute(f"CREATE TABLE {table.name} ({', '.join(table.columns)})")
        connection.execute(f"COPY {table.name} FROM '{files[table.name]}' (DELIMITER '|', AUTO_DETECT false)")

    facts = {
        "count(*), count(DISTINCT c_city), count(DISTINCT c_nation), "
        "count(DISTINCT c_region) FROM customer": (
            3_000,
            250,
            25,
            5,
        ),
        "count(*) FROM supplier": (200,),
        "count(*), count(DISTINCT p_brand), count(DISTINCT p_category), count(DISTINCT p_color), "
        "count(DISTINCT p_type), count(DISTINCT p_container) FROM part": (20_000, 1_000, 25, 92, 150, 40),
        "count(*), min(d_datekey), max(d_datekey) FROM dates": (2_556, 19920101, 19981230),
        "round(count(*), -4), count(DISTINCT lo_orderkey), count(DISTINCT lo_custkey), min(lo_orderdate), "
        "max(lo_orderdate) FROM lineorder": (600_000, 150_000, 2_000, 19920101, 19980802),
        "min(lo_quantity), max(lo_quantity), max(lo_discount), max(lo_tax), max(lo_linenumber), "
        "max(lo_partkey), max(lo_suppkey) FROM lineorder": (1, 50, 10, 8, 7, 20_000, 200),
        "bool_and(lo_revenue = lo_extendedprice * (100 - lo_discount) // 100) FROM lineorder": (True,),
    }
    for query, expected in facts.items():
        assert connection.sql("SELECT " + query).fetchone() == expected, query


def test_demo_changes_rows_and_shows_the_new_files(tmp_path):
    printed = run_script("demo.py", "--scale=0.01", f"--folder={tmp_path}")
    assert "\nQ4.3 " in printed
    assert "| Customer#000000002 | JAPAN    1 |" in printed
    new_files = [line for line in printed.splitlines() if line.startswith("  new ")]
    assert any(line.endswith(".dat") for line in new_files)
    assert any(line.endswith("_0000000000000003.meta") for line in new_files)
