"""Times gets and writes by key beside RocksDB, SQLite and DuckDB. docs/benchmarks.md gives the method."""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from kv.changed_scans import time_changed_scans
from kv.figures import TITLES
from kv.programs import Dataset, Setup
from kv.python_gets import print_gets, time_gets
from kv.row_calls import WORKLOADS, make_plan, time_row_calls
from kv.small_commits import measure_small_commits
from workload import Workload, add_data_options, add_numbers, say

PARTS = ["cpp", "python", "ssb", "commits"]
SHAPES = ["lineorder", "ycsb"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench kv", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="only these")
    add("--shapes", nargs="+", choices=SHAPES, default=SHAPES, help="only these, in cpp and python")
    add("--engines", nargs="+", choices=TITLES, default=TITLES, help="only these, in cpp")
    add("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS, help="only these, in cpp")
    add_numbers(
        parser,
        ("--rows", int, 10_000_000, "of lineorder"),
        ("--ycsb-rows", int, 1_000_000, "of 1 KB each"),
        ("--seconds", float, 15, "of the longest workload; the others are in proportion"),
        ("--memory", int, 6144, "MiB for each engine"),
        ("--threads", int, 2, "for each engine"),
        ("--commits", int, 100_000, "of one row each"),
        ("--idle", float, 20, "seconds after those commits"),
    )
    add_data_options(parser, default_scale=5)
    return parser.parse_args()


def sync_milliseconds(folder: Path) -> float:
    """What a small synced append takes, which bounds every engine's commits."""
    times = []
    with (folder / "probe").open("wb", buffering=0) as file:
        for _ in range(200):
            start = time.perf_counter()
            file.write(bytes(100))
            os.fdatasync(file)
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def time_shapes(arguments: argparse.Namespace, setup: Setup) -> None:
    timed = arguments.engines if "cpp" in arguments.parts else []
    needed = {*timed, *(["lechwe", "sqlite"] if "python" in arguments.parts else [])}
    python_lines = []
    for shape in arguments.shapes:
        data = Dataset(setup, shape, arguments.ycsb_rows if shape == "ycsb" else arguments.rows)
        load_rates = {}
        for engine in filter(needed.__contains__, TITLES):
            say(f"Loading {data.rows:,} rows of {shape} into {TITLES[engine]}")
            load_rates[engine] = data.load(engine)
        if timed:
            plan = make_plan(data, arguments.seconds, arguments.workloads)
            time_row_calls(data, {name: load_rates[name] for name in TITLES if name in timed}, plan)
        if "python" in arguments.parts:
            python_lines.append(time_gets(data))
        for engine in needed:
            shutil.rmtree(data.directory(engine))
    if python_lines:
        print_gets(python_lines)


def main() -> None:
    arguments = parse_arguments()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="kv-", dir=arguments.folder) as folder:
        setup = Setup(Path(folder), arguments.memory << 20, arguments.threads)
        print(
            f"Each engine has {arguments.memory:,} MiB and {setup.threads} threads.",
            f"A synced append to this disk takes {sync_milliseconds(setup.folder):.2f} ms.",
            flush=True,
        )
        time_shapes(arguments, setup)
        if "ssb" in arguments.parts:
            time_changed_scans(setup, Workload("ssb", arguments.scale, arguments.folder))
        if "commits" in arguments.parts:
            measure_small_commits(setup, arguments.commits, arguments.idle)
    print("\nAll answers agree.")


if __name__ == "__main__":
    main()
