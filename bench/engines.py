"""The engines that a benchmark compares: how each loads the tables and runs a query."""

import json
import os
import re
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import duckdb
from answers import Answer
from workload import PROGRAMS, Workload, make_empty, say

# Runs a query, and returns its milliseconds and its answer.
Runner = Callable[[str], tuple[float, Answer]]


@dataclass(frozen=True)
class LoadFigures:
    disk_bytes: int
    seconds: float | None = None
    peak_memory_bytes: int | None = None


def bytes_under(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def warm(files: dict[str, Path]) -> None:
    """Puts the files in the page cache and flushes other writes, so that every load starts alike."""
    os.sync()
    subprocess.run(["cat", *files.values()], stdout=subprocess.DEVNULL, check=True)


class Engine(ABC):
    name: str

    def __init__(self, workload: Workload, threads: int) -> None:
        self.workload = workload
        self.threads = threads
        self.folder = workload.folder / self.name
        self._record = workload.folder / f"{self.name}.json"

    def earlier_load(self) -> LoadFigures | None:
        """The figures of the last load, if it finished and used today's schema."""
        if not (self._record.exists() and self.folder.exists()):
            return None
        record = json.loads(self._record.read_text())
        return LoadFigures(**record["figures"]) if record["schema"] == self.workload.schema() else None

    def load(self) -> LoadFigures:
        self._record.unlink(missing_ok=True)
        make_empty(self.folder)
        figures = self._fill_folder()
        self._record.write_text(json.dumps({"schema": self.workload.schema(), "figures": asdict(figures)}))
        return figures

    @abstractmethod
    def _fill_folder(self) -> LoadFigures: ...

    @abstractmethod
    def open(self) -> AbstractContextManager[Runner]: ...


class Lechwe(Engine):
    name = "lechwe"

    def _command(self, verb: str, *arguments: str | Path) -> list[str | Path]:
        return [PROGRAMS / "lechwe", verb, self.folder, f"--threads={self.threads}", *arguments]

    def _fill_folder(self) -> LoadFigures:
        files = self.workload.text_files()
        warm(files)
        say("Loading Lechwe")
        peak_kib = 0
        start = time.perf_counter()
        subprocess.run(self._command("sql", "-e", self.workload.schema()), check=True)
        for table, file in files.items():
            process = subprocess.Popen(self._command("load", table, file, "--separator", "|"), stdout=2)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                raise SystemExit(f"Lechwe could not load {file}")
            peak_kib = max(peak_kib, usage.ru_maxrss)
        seconds = time.perf_counter() - start
        return LoadFigures(bytes_under(self.folder), seconds, peak_kib * 1024)

    def open(self) -> AbstractContextManager[Runner]:
        return lechwe_runner(self._command("sql"))


@contextmanager
def lechwe_runner(sql_command: list[str | Path]) -> Iterator[Runner]:
    command = [*sql_command, "--format=tsv", "--timer"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True) as shell:

        def run(query: str) -> tuple[float, Answer]:
            assert shell.stdin and shell.stdout
            print(query, ";", file=shell.stdin, flush=True)
            lines: list[str] = []
            for line in shell.stdout:
                if timer := re.fullmatch(r"Time: ([\d.]+) ms\n", line):
                    return float(timer[1]), Answer([], [tuple(row[:-1].split("\t")) for row in lines])
                lines.append(line)
            raise SystemExit(f"Lechwe ended with status {shell.wait()}: {''.join(lines[-10:])}")

        yield run


def duckdb_runner(connection: duckdb.DuckDBPyConnection) -> Runner:
    def run(query: str) -> tuple[float, Answer]:
        relation = connection.sql(query)
        # This plans again and makes the whole result. Turning it into Python's objects is not timed.
        start = time.perf_counter()
        relation.execute()
        milliseconds = (time.perf_counter() - start) * 1000
        return milliseconds, Answer(relation.columns, relation.fetchall())

    return run


def connect(file: Path | str, threads: int, read_only: bool = False) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(file, read_only, {"threads": threads, "autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false")
    return connection


def create_tables(connection: duckdb.DuckDBPyConnection, workload: Workload) -> None:
    for table in workload.tables():
        connection.execute(f"CREATE TABLE {table.name} ({', '.join(table.columns)})")


def copy_text(connection: duckdb.DuckDBPyConnection, workload: Workload) -> None:
    create_tables(connection, workload)
    options = "FORMAT csv, DELIMITER '|', HEADER false, QUOTE '', ESCAPE '', AUTO_DETECT false"
    for name, file in workload.text_files().items():
        connection.execute(f"COPY {name} FROM {quote(file)} ({options})")


class DuckDb(Engine):
    name = "duckdb"

    @property
    def file(self) -> Path:
        return self.folder / "tables.duckdb"

    def _fill_folder(self) -> LoadFigures:
        warm(self.workload.text_files())
        say("Loading DuckDB")
        unsorted = self.folder / "unsorted.duckdb"
        start = time.perf_counter()
        with connect(unsorted, self.threads) as connection:
            copy_text(connection, self.workload)
            connection.execute("CHECKPOINT")
        seconds = time.perf_counter() - start

        say("Putting DuckDB's rows in Lechwe's order (not timed)")
        with connect(self.file, self.threads) as connection:
            create_tables(connection, self.workload)
            connection.execute(f"ATTACH {quote(unsorted)} AS unsorted (READ_ONLY)")
            for table in self.workload.tables():
                # One statement a table, so that no row group is left part full or written twice.
                cases = " ".join(f"WHEN {test} THEN {n}" for n, test in enumerate(table.partition_filters))
                order = f"CASE {cases} END, {table.key}, rowid"
                connection.execute(f"INSERT INTO {table.name} FROM unsorted.{table.name} ORDER BY {order}")
        unsorted.unlink()
        return LoadFigures(bytes_under(self.folder), seconds)

    @contextmanager
    def open(self) -> Iterator[Runner]:
        with connect(self.file, self.threads, read_only=True) as connection:
            yield duckdb_runner(connection)


class Parquet(Engine):
    name = "parquet"

    def _files(self) -> dict[str, str]:
        return {table.name: quote(self.folder / f"{table.name}.parquet") for table in self.workload.tables()}

    def _fill_folder(self) -> LoadFigures:
        source = DuckDb(self.workload, self.threads)
        if source.earlier_load() is None:
            source.load()
        say("Writing Parquet files (not timed)")
        with connect(source.file, self.threads, read_only=True) as connection:
            for name, file in self._files().items():
                connection.execute(f"COPY {name} TO {file}")
        return LoadFigures(bytes_under(self.folder))

    @contextmanager
    def open(self) -> Iterator[Runner]:
        with connect(":memory:", self.threads) as connection:
            connection.execute("SET parquet_metadata_cache = true")
            for name, file in self._files().items():
                connection.execute(f"CREATE VIEW {name} AS FROM read_parquet({file})")
            yield duckdb_runner(connection)


def quote(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


# Lechwe loads first: Linux counts this process's peak memory, which DuckDB raises, into that of its children.
ENGINES: list[type[Engine]] = [Lechwe, DuckDb, Parquet]
