"""Runs the C++ programs that are built from this folder. main.cc says what their steps mean."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from workload import PROGRAMS

# Lechwe's segments and RocksDB's never change, so a copy of a database can share them.
IMMUTABLE_SUFFIXES = {".dat", ".sst"}


@dataclass(frozen=True)
class Setup:
    """What every engine is given."""

    folder: Path
    memory_bytes: int
    threads: int


@dataclass(frozen=True)
class Dataset:
    setup: Setup
    shape: str
    rows: int

    def directory(self, engine: str) -> Path:
        return self.setup.folder / f"{self.shape}-{self.rows}-{engine}"

    def _run(self, engine: str, directory: Path, steps: list[str]) -> list[str]:
        sizes = map(str, [self.rows, self.setup.memory_bytes, self.setup.threads])
        command = [str(PROGRAMS / f"kv_{engine}"), str(directory), self.shape, *sizes, *steps]
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        lines = result.stdout.splitlines()
        if result.returncode != 0:
            step = steps[len(lines)] if len(lines) < len(steps) else "closing"
            raise SystemExit(f"kv_{engine} ended with status {result.returncode} on {self.shape}, at: {step}")
        return lines

    def rates(self, engine: str, directory: Path, steps: list[str]) -> list[float]:
        """Operations a second for each step. They run in one process."""
        os.sync()  # What came before must not slow this one's syncs.
        measures = map(str.split, self._run(engine, directory, steps))
        return [int(operations) / float(seconds) for operations, seconds in measures]

    def load(self, engine: str) -> float:
        """Returns rows a second."""
        return self.rates(engine, self.directory(engine), ["load"])[0]

    def random_keys(self, count: int) -> list[int] | list[str]:
        keys = self._run("lechwe", self.directory("lechwe"), [f"keys {count}"])
        return keys if self.shape == "ycsb" else list(map(int, keys))


@contextmanager
def copy_of(directory: Path, name: str = "copy") -> Iterator[Path]:
    """A closed database, to be changed and thrown away."""

    def copy_file(source: str, target: str) -> None:
        (os.link if Path(source).suffix in IMMUTABLE_SUFFIXES else shutil.copyfile)(source, target)

    copy = directory.with_name(f"{directory.name}-{name}")
    shutil.copytree(directory, copy, copy_function=copy_file)
    try:
        yield copy
    finally:
        shutil.rmtree(copy)
