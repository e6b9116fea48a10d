"""Times Lechwe beside DuckDB and compares their answers. docs/benchmarks.md gives the method."""

import argparse
import statistics
import sys
from contextlib import ExitStack

from answers import difference
from engines import ENGINES, Engine, LoadFigures
from files import time_files
from report import Report
from workload import Workload, add_data_options, positive, say

NAMES = [engine.name for engine in ENGINES]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("benchmark", choices=["ssb", "tpch", "files"], help="or kv or s3, which have options of their own")
    add_data_options(parser, default_scale=10)
    add("--threads", type=positive(int), default=2, metavar="N", help="for each engine (default: 2)")
    add("--runs", type=positive(int), default=5, metavar="N", help="timed runs of each query (default: 5)")
    add("--queries", nargs="+", metavar="NAME", help="only these, as in: --queries Q1.1 Q4.3")
    add("--engines", nargs="+", choices=NAMES, default=NAMES, help="only these")
    add("--reuse", nargs="*", choices=NAMES, help="keep the loaded data of these engines, or of all")
    add("--load-only", action="store_true", help="run no queries")
    return parser.parse_args()


def load(engines: list[Engine], reuse: list[str], report: Report) -> None:
    figures: list[LoadFigures] = []
    reused = []
    for engine in engines:
        earlier = engine.earlier_load() if engine.name in reuse else None
        if earlier:
            reused.append(engine.name)
        figures.append(earlier or engine.load())
    report.heading("Load")
    report.row("Time (s)", [each.seconds for each in figures])
    report.row("Peak memory (MiB)", [each.peak_memory_bytes for each in figures], 1 << 20)
    report.row("On disk (MB)", [each.disk_bytes for each in figures], 10**6)
    if reused:
        print("From an earlier run:", ", ".join(reused))


def time_queries(engines: list[Engine], queries: dict[str, str], runs: int, report: Report) -> list[str]:
    """Prints the median times, and returns a line for each answer that differs from DuckDB's."""
    reference = next((n for n, engine in enumerate(engines) if engine.name != "lechwe"), None)
    differences = {}
    medians = []
    report.heading("Query (ms)")
    with ExitStack() as stack:
        runners = [stack.enter_context(engine.open()) for engine in engines]
        for name, query in queries.items():
            # The engines take turns, so that a noisy moment hits all alike. The first round warms them.
            rounds = [[run(query) for run in runners] for _ in range(runs + 1)]
            for engine, results in zip(engines, zip(*rounds, strict=True), strict=True):
                for _, answer in results:
                    if reference is not None and (
                        found := difference(query, rounds[0][reference][1], answer)
                    ):
                        differences[f"{name} on {engine.name}"] = found
            timed = zip(*rounds[1:], strict=True)
            medians.append([statistics.median(time for time, _ in results) for results in timed])
            report.row(name, medians[-1])
    by_engine = list(zip(*medians, strict=True))
    report.row("Total", [sum(times) for times in by_engine])
    report.row("Geometric mean", [statistics.geometric_mean(times) for times in by_engine])
    return [f"{place}: {found}" for place, found in differences.items()]


def main() -> int:
    arguments = parse_arguments()
    if arguments.benchmark == "files":
        if arguments.queries or arguments.engines != NAMES or arguments.reuse is not None:
            raise SystemExit("The files benchmark takes no --queries, --engines or --reuse")
        return time_files(arguments.folder / "files", arguments.scale, arguments.threads, arguments.runs)
    workload = Workload(arguments.benchmark, arguments.scale, arguments.folder)
    queries = workload.queries(arguments.queries)
    engines = [engine(workload, arguments.threads) for engine in ENGINES if engine.name in arguments.engines]
    report = Report([engine.name for engine in engines])

    say(f"{workload.name} at scale {workload.scale:g} on {arguments.threads} threads, in {workload.folder}")
    load(engines, [] if arguments.reuse is None else arguments.reuse or NAMES, report)
    if arguments.load_only:
        return 0
    differences = time_queries(engines, queries, arguments.runs, report)
    if differences:
        print("\nANSWERS DIFFER", *differences, sep="\n")
        return 1
    print("\nAll answers agree." if len(engines) > 1 else "\nAnswers were not compared.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
