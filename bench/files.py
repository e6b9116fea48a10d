"""Times loads of files of several shapes and formats, beside DuckDB."""

import statistics
import subprocess
import time
from pathlib import Path

from answers import Answer, difference
from engines import connect, quote, warm
from report import Report
from workload import PROGRAMS, make_empty

ROWS_PER_SCALE = 200_000


def below(limit: int, salt: int) -> str:
    """SQL for a number that looks random, and is the same on every run."""
    return f"(hash(i, {salt}) % {limit})::BIGINT"


def fraction(salt: int) -> str:
    return f"{below(2**53, salt)} / {2**53}"


INTEGERS = [below(10**digits, digits) for digits in range(1, 10)]
TEXT = [
    f"md5(i::TEXT) || ', \"' || repeat(md5((-i)::TEXT) || ' ', 1 + {below(4, 1)})",
    f"'user' || {below(100_000, 2)} || '@example.com'",
]
DOUBLES = [fraction(1), f"{fraction(2)} * 1000", f"round({fraction(3)} * 100, 2)", f"{fraction(4)} * 1e-9"]
DATES = [
    f"DATE '2000-01-01' + {below(9000, 1)}::INT",
    f"TIMESTAMP '2020-01-01' + to_seconds({below(10**8, 2)})",
    f"({below(1_000_000, 3)} / 100)::DECIMAL(15, 2)",
]
# Each file's columns, after one that counts rows.
FILES = {
    "integers.csv": INTEGERS,
    "integers.parquet": INTEGERS,
    "text.csv": TEXT,
    "doubles.csv": DOUBLES,
    "dates.csv": DATES,
    "dates.csv.gz": DATES,
    "dates.jsonl": DATES,
}


def lechwe(verb: str, folder: Path, *arguments: str | Path) -> str:
    command = [PROGRAMS / "lechwe", verb, folder / "lechwe", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def load_twice(file: Path, folder: Path, threads: int) -> tuple[list[float], str | None]:
    """Milliseconds into a new table and then an existing one, Lechwe before DuckDB; and any difference."""
    make_empty(folder)
    warm({"file": file})
    times = []
    with connect(folder / "peer.duckdb", threads) as peer:
        for statement in ["CREATE TABLE t AS", "INSERT INTO t"]:
            start = time.perf_counter()
            lechwe("load", folder, "t", file, f"--threads={threads}")
            middle = time.perf_counter()
            peer.execute(f"{statement} SELECT * FROM {quote(file)}; CHECKPOINT")
            times += [(middle - start) * 1000, (time.perf_counter() - middle) * 1000]
        counts = ", ".join(f"count(DISTINCT {column})" for column in peer.table("t").columns)
        query = f"SELECT count(*), sum(c0), {counts} FROM t"
        expected = Answer([], peer.execute(query).fetchall())
    row = lechwe("sql", folder, "--format=tsv", "-e", query).split()
    return times, difference(query, expected, Answer([], [tuple(row)]))


def time_files(folder: Path, scale: float, threads: int, runs: int) -> int:
    make_empty(folder)
    report = Report(["lechwe", "duckdb"])
    report.heading("Load (ms)")
    for name, columns in FILES.items():
        file = folder / name
        listed = ", ".join(f"{column} AS c{n}" for n, column in enumerate(["i", *columns]))
        with connect(":memory:", threads) as writer:
            rows = f"SELECT {listed} FROM range({round(scale * ROWS_PER_SCALE)}) AS t(i)"
            writer.execute(f"COPY ({rows}) TO {quote(file)}")
        results = [load_twice(file, folder / "tables", threads) for _ in range(runs)]
        if found := next((found for _, found in results if found), None):
            print(f"\nANSWERS DIFFER\n{name}: {found}")
            return 1
        medians = [statistics.median(times) for times in zip(*(times for times, _ in results), strict=True)]
        print(f"{name}, {file.stat().st_size / 10**6:.0f} MB")
        report.row("  New table", medians[:2])
        report.row("  Existing table", medians[2:])
    print("\nAll answers agree.")
    return 0
