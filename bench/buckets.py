"""Times a database in a bucket: MinIO behind a proxy that adds delay. docs/benchmarks.md gives the method."""

import argparse
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from s3.commits import time_commits
from s3.gets import count_round_trips
from s3.minio import run_minio
from s3.queries import Tables, time_cold, time_warm
from s3.store import Store
from workload import Workload, add_data_options, add_numbers, positive

PARTS = ["commits", "get", "warm", "cold"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench s3", description=__doc__)
    add = parser.add_argument
    add("--parts", nargs="+", choices=PARTS, default=PARTS, help="only these")
    add("--queries", nargs="+", metavar="NAME", help="only these, as in: --queries Q1.1 Q4.3")
    add("--reuse", action="store_true", help="keep the SSB tables that an earlier run loaded into Lechwe")
    add(
        "--duckdb-threads",
        nargs="*",
        type=positive(int),
        default=[2, 32],
        metavar="N",
        help="DuckDB runs cold with each of these, or with none not at all (default: 2 32)",
    )
    add_numbers(
        parser,
        ("--delay", float, 30, "milliseconds added to each request"),
        ("--threads", int, 2, "for Lechwe"),
        ("--runs", int, 7, "timed runs of each warm query"),
        ("--cold-runs", int, 1, "of each cold query"),
        ("--seconds", float, 60, "of commits to the bucket"),
        ("--settle", float, 75, "seconds after the commits whose requests count as theirs"),
        ("--idle", float, 30, "seconds at least after those, which should see no request"),
    )
    add_data_options(parser, default_scale=10)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    workload = Workload("ssb", arguments.scale, arguments.folder)
    queries = workload.queries(arguments.queries)
    home = workload.folder / "s3"
    if home.exists() and not arguments.reuse:
        shutil.rmtree(home)
    with ExitStack() as stack:
        minio = stack.enter_context(run_minio(home / "minio"))
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=home)))

        def new_store(bucket: str) -> Store:
            return stack.enter_context(Store.open(minio, bucket, arguments.delay / 1000))

        print(f"Each request is delayed by {arguments.delay:g} ms.", flush=True)
        # This database idles behind a proxy of its own while the other parts run, and reports last.
        if "commits" in arguments.parts:
            times = (arguments.seconds, arguments.settle, arguments.idle)
            stack.enter_context(time_commits(new_store("commits"), scratch, arguments.threads, *times))
        if "get" in arguments.parts:
            count_round_trips(new_store("gets"), scratch, rows=max(1000, round(arguments.scale * 200_000)))
        if {"warm", "cold"} & set(arguments.parts):
            tables = Tables(new_store("ssb"), workload, arguments.threads, queries, home)
            if "warm" in arguments.parts:
                time_warm(tables, arguments.runs, arguments.reuse)
            if "cold" in arguments.parts:
                time_cold(tables, arguments.cold_runs, arguments.duckdb_threads, scratch)
    print("\nAll answers agree.")


if __name__ == "__main__":
    main()
