"""SSB from a bucket: warm beside a directory, and cold beside DuckDB on Parquet."""

import statistics
import time
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
from answers import Answer, difference
from engines import Lechwe, Parquet, connect, lechwe_runner, quote
from kv.figures import advantage, at_least, at_most, number, print_table
from workload import PROGRAMS, Workload, from_pypi, say

from s3.minio import REGION
from s3.store import Store

WARM_GOAL = 1.1
COLD_GOAL = 2


class LechweInBucket(Lechwe):
    name = "s3/lechwe"

    def __init__(self, workload: Workload, threads: int, volume: str) -> None:
        super().__init__(workload, threads)
        self.volume = volume

    def _command(self, verb: str, *arguments: str | Path) -> list[str | Path]:
        return super()._command(verb, f"--volume={self.volume}", *arguments)


class Tables:
    """SSB in a bucket, and the answers that DuckDB gives from local files."""

    def __init__(
        self, store: Store, workload: Workload, threads: int, queries: dict[str, str], home: Path
    ) -> None:
        self.store = store
        self.workload = workload
        self.queries = queries
        self.parquet = Parquet(workload, threads)
        if not self.parquet.earlier_load():
            self.parquet.load()
        with self.parquet.open() as run:
            self._expected = {name: run(query)[1] for name, query in queries.items()}

        # A load that was cut short has left a database at its location, so each takes a new one.
        location = home / "volume"
        self.lechwe = LechweInBucket(workload, threads, location.read_text() if location.exists() else "")
        if not self.lechwe.earlier_load():
            self.lechwe.volume = store.url(uuid.uuid4().hex)
            location.write_text(self.lechwe.volume)
            store.take_requests()
            seconds = self.lechwe.load().seconds
            requests = len(store.take_requests())
            print(f"\nLoading SSB into the bucket took {seconds:.1f} s and {requests:,} requests.")

    def check(self, name: str, result: tuple[float, Answer]) -> float:
        """Returns the milliseconds of a right answer."""
        if found := difference(self.queries[name], self._expected[name], result[1]):
            raise SystemExit(f"ANSWERS DIFFER in {name}: {found}")
        return result[0]


def add_total(figures: dict[str, list[float]]) -> dict[str, list[float]]:
    return {**figures, "**Total**": [sum(column) for column in zip(*figures.values(), strict=True)]}


def time_warm(tables: Tables, runs: int, reuse: bool) -> None:
    local = Lechwe(tables.workload, tables.lechwe.threads)
    if not (reuse and local.earlier_load()):
        local.load()
    figures: dict[str, list[float]] = {}
    with local.open() as directory, tables.lechwe.open() as bucket:
        for name, query in tables.queries.items():
            for run in (directory, bucket):
                tables.check(name, run(query))
            tables.store.take_requests()
            rounds = [[tables.check(name, run(query)) for run in (directory, bucket)] for _ in range(runs)]
            figures[name] = [
                *map(statistics.median, zip(*rounds, strict=True)),
                len(tables.store.take_requests()),
            ]
    lines = []
    for name, (near, far, requests) in add_total(figures).items():
        goals = ["", ""] if name in figures else [at_most(WARM_GOAL, far / near), at_most(0, requests)]
        lines.append(
            [name, f"{near:.1f}", f"{far:.1f}", f"{far / near:.2f}", goals[0], f"{requests:.0f}", goals[1]]
        )
    heading = ["Query", "Directory (ms)", "Bucket (ms)", "Ratio", "Goal", "Requests", "Goal"]
    print_table(f"Warm SSB at scale {tables.workload.scale:g}", heading, lines)


def connect_to_bucket(store: Store, file: Path, threads: int) -> duckdb.DuckDBPyConnection:
    package = from_pypi("duckdb-extension-httpfs", duckdb.__version__)
    [extension] = package.rglob("httpfs.duckdb_extension")
    connection = connect(file, threads)
    connection.execute(f"LOAD {quote(extension)}")  # DuckDB checks that its makers signed it.
    connection.execute("SET parquet_metadata_cache = true; SET enable_http_metadata_cache = true")
    connection.execute(
        f"CREATE SECRET (TYPE s3, KEY_ID '{store.minio.access_key}', SECRET '{store.minio.secret_key}', "
        f"REGION '{REGION}', ENDPOINT '{store.proxy.address}', URL_STYLE 'path', USE_SSL false)"
    )
    return connection


def upload_parquet(tables: Tables, views: Path) -> None:
    store = tables.store
    say("Uploading the Parquet files")
    with connect_to_bucket(store, views, threads=1) as connection:
        for file in tables.parquet.folder.glob("*.parquet"):
            store.minio.request("PUT", f"{store.bucket}/parquet/{file.name}", body=file.read_bytes())
            connection.execute(
                f"CREATE VIEW {file.stem} AS FROM read_parquet('{store.url('parquet')}/{file.name}')"
            )


def run_lechwe_cold(tables: Tables, query: str) -> tuple[float, Answer]:
    lechwe = tables.lechwe
    with lechwe_runner(
        [PROGRAMS / "lechwe", "sql", lechwe.volume, "--read-only", f"--threads={lechwe.threads}"]
    ) as run:
        return run(query)


def run_duckdb_cold(store: Store, views: Path, threads: int, query: str) -> tuple[float, Answer]:
    with connect_to_bucket(store, views, threads) as connection:
        start = time.perf_counter()
        rows = connection.execute(query).fetchall()
        milliseconds = (time.perf_counter() - start) * 1000
        return milliseconds, Answer([], rows)


def time_cold(tables: Tables, runs: int, duckdb_threads: list[int], scratch: Path) -> None:
    store, views = tables.store, scratch / "views.duckdb"
    if duckdb_threads:
        upload_parquet(tables, views)
    engines: list[Callable[[str], tuple[float, Answer]]] = [partial(run_lechwe_cold, tables)]
    engines += [partial(run_duckdb_cold, store, views, threads) for threads in duckdb_threads]
    figures: dict[str, list[float]] = {}
    for name, query in tables.queries.items():
        say(f"Running {name} cold")
        figures[name] = []
        for engine in engines:
            store.take_requests()
            milliseconds = statistics.median(tables.check(name, engine(query)) for _ in range(runs))
            requests = store.take_requests()
            megabytes = sum(request.reply_bytes for request in requests) / 1e6
            figures[name] += [milliseconds, len(requests) / runs, megabytes / runs]

    heading = ["Query", "Lechwe (ms)", "Requests", "MB"]
    for threads in duckdb_threads:
        heading += [f"DuckDB, {threads} threads (ms)", "Requests", "MB", "Ratio", "Goal"]
    lines = []
    for name, row in add_total(figures).items():
        lines.append([name, *map(number, row[:3])])
        for first in range(3, len(row), 3):
            ratio = row[first] / row[0]
            goal = "" if name in figures else at_least(COLD_GOAL, ratio)
            lines[-1] += [*map(number, row[first : first + 3]), advantage(ratio), goal]
    print_table(f"Cold SSB at scale {tables.workload.scale:g}", heading, lines)
