"""A tour of Lechwe on the Star Schema Benchmark. Started by `./dev demo`."""

import argparse
import json
import re
import shlex
import subprocess
from pathlib import Path

from workload import PROGRAMS, Workload, add_data_options, make_empty

CUSTOMERS = (
    "SELECT c_custkey, c_name, c_city, c_region, c_mktsegment FROM customer WHERE c_custkey <= 3 ORDER BY 1"
)
CHANGE = """INSERT INTO customer VALUES
  (2, 'Customer#000000002', 'moved', 'JAPAN    1', 'JAPAN', 'ASIA', '22-100-100-1000', 'MACHINERY'),
  (0, 'Customer#000000000', 'new', 'KENYA    7', 'KENYA', 'AFRICA', '24-100-100-1000', 'BUILDING')"""


def heading(text: str) -> None:
    print(f"\n=== {text}\n", flush=True)


class Demo:
    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.directory = workload.folder / "demo"

    def lechwe(self, *arguments: str | Path) -> str:
        """Returns what the program printed, its notices among its results."""
        command = [PROGRAMS / "lechwe", *arguments]
        done = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
        )
        if done.returncode != 0:
            raise SystemExit(done.stdout)
        return done.stdout

    def sql(self, script: str, *options: str) -> str:
        return self.lechwe("sql", self.directory, "-e", script, *options)

    def show(self, statement: str) -> None:
        print(f"default> {statement};\n{self.sql(statement)}", flush=True)

    def show_versions(self, table: str) -> None:
        """SHOW PARTITIONS, without the columns that would not fit a terminal."""
        names = ["PartitionName", "VisibleVersion", "NextVersion", "RowCount", "DataSize"]
        statement = f"SHOW PARTITIONS FROM {table}"
        print(f"default> {statement};")
        partitions = json.loads(self.sql(statement, "--format=json"))
        for row in [names, *([partition[name] for name in names] for partition in partitions)]:
            print("".join(f"{value:>16}" for value in row))
        print(flush=True)

    def table_folder(self, table: str) -> Path:
        tables = json.loads(self.sql("SHOW PROC '/dbs/default'", "--format=json"))
        return next(Path(row["StoragePath"]) for row in tables if row["TableName"] == table)

    def create(self) -> None:
        heading("Create the tables of bench/ssb/schema.sql")
        make_empty(self.directory)
        self.sql(self.workload.schema())
        self.show("SHOW TABLES")
        self.show_versions("lineorder")

    def load(self) -> None:
        heading(
            f"Load them at scale {self.workload.scale:g}: each load publishes one version of each partition"
        )
        for table, file in self.workload.text_files().items():
            print(f"$ lechwe load DIR {table} {file.name} --separator '|'", flush=True)
            print(self.lechwe("load", self.directory, table, file, "--separator", "|"))
        self.show_versions("lineorder")

    def query(self) -> None:
        heading("Run the 13 queries of bench/ssb/queries.sql, starting with a cold cache")
        queries = self.workload.queries()
        printed = self.sql(";".join(queries.values()), "--format=tsv", "--timer")
        results = re.findall(r"(.*?)^Time: (.+?)\n", printed, re.DOTALL | re.MULTILINE)
        print(f"{'Query':<6}{'Time':>10}{'Rows':>6}  First row")
        for name, (text, time) in zip(queries, results, strict=True):
            rows = text.replace("\t", " | ").splitlines()
            print(f"{name:<6}{time:>10}{len(rows):>6}  {rows[0] if rows else ''}")

    def change_and_show_files(self) -> None:
        folder = self.table_folder("customer")
        before = set(folder.rglob("*"))
        heading("Change rows by key: in a PRIMARY KEY table, a row replaces the one with its key")
        self.show(CUSTOMERS)
        earlier = self.sql("SELECT now(6)", "--format=tsv").strip()
        self.show(CHANGE)
        self.show("UPDATE customer SET c_mktsegment = 'FURNITURE' WHERE c_custkey = 1")
        self.show("DELETE FROM customer WHERE c_custkey = 3")
        self.show(CUSTOMERS)

        heading("The rows as they were")
        self.show(CUSTOMERS.replace("WHERE", f"FOR TIMESTAMP AS OF '{earlier}' WHERE"))

        heading("Small changes ride in the log until a flush, which comes by itself or on request")
        self.show("ALTER TABLE customer FLUSH")
        self.show_versions("customer")

        heading("The files of customer: a flush adds files and a version, and rewrites nothing")
        print(f"{folder}/")
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        for file in files:
            mark = "" if file in before else "new"
            print(f"{mark:>5} {file.stat().st_size:>10,}  {file.relative_to(folder)}")
        newest = max(file for file in files if file.suffix == ".meta")
        print(f"\n$ lechwe inspect {newest.name}\n{self.lechwe('inspect', newest)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    add_data_options(parser, default_scale=1)
    arguments = parser.parse_args()
    demo = Demo(Workload("ssb", arguments.scale, arguments.folder))
    demo.create()
    demo.load()
    demo.query()
    demo.change_and_show_files()
    print("Carry on in the shell:", shlex.join([str(PROGRAMS / "lechwe"), "sql", str(demo.directory)]))


if __name__ == "__main__":
    main()
