"""A benchmark's tables, queries and text files."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PROGRAMS = BENCH.parent / "build/bin"
TPCHGEN_VERSION = "4.0.0"


def say(text: str) -> None:
    print("==>", text, file=sys.stderr, flush=True)


def cache_folder() -> Path:
    return Path(os.environ["LECHWE_CACHE"]) / "bench"


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not kind(text) > 0:
            raise ValueError(text)
        return kind(text)

    return positive_number


def add_numbers(parser: argparse.ArgumentParser, *options: tuple[str, type[int | float], float, str]) -> None:
    """Each is a name, a type, a default and a meaning."""
    for name, kind, default, meaning in options:
        text = f"{meaning} (default: {default})"
        parser.add_argument(name, type=positive(kind), default=default, metavar="N", help=text)


def add_data_options(parser: argparse.ArgumentParser, default_scale: float) -> None:
    add = parser.add_argument
    add("--scale", type=positive(float), default=default_scale, metavar="N", help="(default: %(default)s)")
    add("--folder", type=Path, default=cache_folder(), help="for the data (default: %(default)s)")


def make_empty(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)


@contextmanager
def draft_of(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the name `folder` only once it is whole."""
    draft = folder.with_name(folder.name + ".part")
    make_empty(draft)
    yield draft
    draft.rename(folder)


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]  # Each is a name, a type and NOT NULL, as both engines spell them.
    key: str
    partition_filters: list[str]  # One condition for each partition, in range order.

    @staticmethod
    def parse(statement: str) -> "Table":
        """Understands only what the schema.sql files here use."""
        statement = statement.replace("`", "").replace("int(11)", "int")
        [name] = re.findall(r"CREATE TABLE (\w+)", statement)
        [key] = re.findall(r"ORDER BY ?\((.+?)\)", statement) or re.findall(r"KEY\((.+?)\)", statement)
        filters = [
            f"{column} >= '{lower}' AND {column} < '{upper}'"
            for column in re.findall(r"RANGE\((\w+)\)", statement)
            for lower, upper in re.findall(r'\[\("(.+?)"\), \("(.+?)"\)\)', statement)
        ]
        return Table(name, re.findall(r"\w+ \S+ NOT NULL", statement), key, filters or ["true"])


@dataclass(frozen=True)
class Workload:
    name: str
    scale: float
    root: Path

    @property
    def folder(self) -> Path:
        return self.root / f"{self.name}-{self.scale:g}"

    def schema(self) -> str:
        return (BENCH / self.name / "schema.sql").read_text()

    def tables(self) -> list[Table]:
        return [Table.parse(text) for text in re.findall(r"CREATE TABLE .+?;", self.schema(), re.DOTALL)]

    def queries(self, only: list[str] | None = None) -> dict[str, str]:
        text = (BENCH / self.name / "queries.sql").read_text()
        text = text.replace("$fraction", f"{0.0001 / self.scale:.10f}")
        queries = dict(re.findall(r"^-- (Q[\d.]+)\n(.+?);$", text, re.DOTALL | re.MULTILINE))
        wanted = ["Q" + name.upper().removeprefix("Q") for name in only or queries]
        if unknown := [name for name in wanted if name not in queries]:
            raise SystemExit(f"There is no query {unknown[0]}. The queries are {', '.join(queries)}")
        return {name: queries[name] for name in wanted}

    def text_files(self) -> dict[str, Path]:
        """Each table's file, generated on first use."""
        folder = self.folder / "text"
        if not folder.exists():
            say(f"Generating {self.name} at scale {self.scale:g} in {folder}")
            with draft_of(folder) as draft:
                if self.name == "ssb":
                    subprocess.run([PROGRAMS / "ssb_generate", str(self.scale), draft], check=True)
                else:
                    generator = from_pypi("tpchgen-cli", TPCHGEN_VERSION) / "bin/tpchgen-cli"
                    subprocess.run([generator, "tbl", "-s", str(self.scale), "-o", draft], check=True)
        return {table.name: folder / f"{table.name}.tbl" for table in self.tables()}


def from_pypi(name: str, version: str) -> Path:
    """The folder of a package, installed on first use."""
    folder = cache_folder() / f"{name}-{version}"
    if not folder.exists():
        say(f"Installing {name} {version}")
        with draft_of(folder) as draft:
            install = [sys.executable, "-m", "pip", "install", "--quiet", "--root-user-action=ignore"]
            package = ["--only-binary=:all:", "--no-deps", f"{name}=={version}"]
            subprocess.run([*install, f"--target={draft}", *package], check=True)
    return folder
