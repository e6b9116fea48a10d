"""Times gets and writes from C++."""

from dataclasses import dataclass, replace

from engines import bytes_under
from workload import say

from kv.figures import TITLES, advantage, at_least, number, print_table
from kv.programs import Dataset, copy_of

WORKLOADS = ["get", "multi-get", "scan", "upsert", "single", "zipfian-upsert", "partial"]
# These put off no work, so a short time shows the rate that they sustain.
IN_PLACE_ENGINES = {"sqlite", "duckdb"}
BATCH_ROWS = 1_000
WRITERS = 8
LEAST_SECONDS = 0.5
LOAD = "Load"
SIZE = "On disk after the load (MB)"


@dataclass(frozen=True)
class Case:
    workload: str
    label: str
    verb: str
    seconds: float
    distribution: str = "uniform"
    batch: int = 1
    threads: int = 1
    goal: float | None = None  # Over RocksDB.

    def step(self, most_seconds: float) -> str:
        seconds = min(self.seconds, most_seconds)
        return f"{self.verb} {self.distribution} {self.batch} {self.threads} {seconds}"

    def blind(self) -> "Case":
        """The same writes, with no look at what they replace. Only RocksDB has such a call."""
        return replace(self, label=f"{self.label}, beside blind put", verb="put", goal=self.goal and 1)


@dataclass
class Plan:
    """Each run starts from the table as it was loaded, so that it inherits no other's compactions."""

    runs: list[list[Case]]
    blind_runs: list[list[Case]]
    brief_seconds: float


def make_plan(data: Dataset, seconds: float, workloads: list[str]) -> Plan:
    is_lineorder = data.shape == "lineorder"
    goal = 2 if is_lineorder else 1
    brief = max(seconds / 15, min(seconds, LEAST_SECONDS))
    # Wide rows fill the write buffers several times as fast.
    long = seconds if is_lineorder else seconds / 2
    threads = data.setup.threads

    def chosen(runs: list[list[Case]]) -> list[list[Case]]:
        return list(filter(None, ([case for case in run if case.workload in workloads] for run in runs)))

    upsert = Case("upsert", "Upsert, uniform", "upsert", long, batch=BATCH_ROWS, goal=goal)
    skewed = Case("zipfian-upsert", "Upsert, Zipfian", "upsert", long / 2, "zipfian", BATCH_ROWS, goal=goal)
    first = [
        Case("get", "Get, uniform", "get", brief * 4, goal=goal),
        Case("get", "Get, Zipfian", "get", brief * 4, "zipfian", goal=goal),
        Case("get", f"Get, uniform, {threads} threads", "get", brief, threads=threads),
        Case("multi-get", "Multi-get of 100", "multi-get", brief),
        Case("scan", "Scan of 50 in key order (scans)", "scan", brief),
        upsert,
        Case("upsert", "Get after those, uniform", "get", brief),
        Case("upsert", "Get after those, Zipfian", "get", brief, "zipfian"),
        Case("single", "Single write", "upsert", brief * 4, goal=1),
        Case("single", f"Single write, {WRITERS} threads", "upsert", brief, threads=WRITERS),
    ]
    partial = [
        Case("partial", "Upsert of some columns", "partial-upsert", long / 2, batch=BATCH_ROWS),
        Case("partial", "Get after those", "get", brief),
    ]
    return Plan(chosen([first, [skewed], partial]), chosen([[upsert.blind()], [skewed.blind()]]), brief)


def measure(data: Dataset, engine: str, plan: Plan) -> dict[Case, float]:
    # Touches every block of each engine. DuckDB's are large, and its gets too slow for more.
    stride = (32 if data.shape == "lineorder" else 2) * (128 if engine == "duckdb" else 1)
    runs = plan.runs + plan.blind_runs if engine == "rocksdb" else plan.runs
    most_seconds = float("inf")
    if engine in IN_PLACE_ENGINES:
        runs, most_seconds = [[case for run in runs for case in run]], plan.brief_seconds
    rates: dict[Case, float] = {}
    for run in runs:
        steps = [f"warm {stride} {data.setup.threads}", *(case.step(most_seconds) for case in run)]
        with copy_of(data.directory(engine)) as copy:
            rates.update(zip(run, data.rates(engine, copy, steps)[1:], strict=True))
    return rates


def time_row_calls(data: Dataset, load_rates: dict[str, float], plan: Plan) -> None:
    """Requires that each engine of `load_rates` is loaded."""
    engines = list(load_rates)
    peers = engines[1:] if engines[0] == "lechwe" else []
    rates = {}
    for engine in engines:
        say(f"Timing {TITLES[engine]} on {data.shape}")
        rates[engine] = measure(data, engine, plan)

    def line(label: str, figures: dict[str, float], goal: float | None = None) -> list[str]:
        ratios = {peer: figures["lechwe"] / figures[peer] for peer in peers if peer in figures}
        cells = [number(figures[engine] / 1000) if engine in figures else "" for engine in engines]
        cells += [advantage(ratios[peer]) if peer in ratios else "" for peer in peers]
        return [label, *cells, at_least(goal, ratios["rocksdb"]) if goal and "rocksdb" in ratios else ""]

    lines = [line(LOAD, load_rates)]
    for case in (case for run in plan.runs for case in run):
        lines.append(line(case.label, {engine: rates[engine][case] for engine in engines}, case.goal))
        if "rocksdb" in engines and (blind := case.blind()) in rates["rocksdb"]:
            ours = {"lechwe": rates["lechwe"][case]} if peers else {}
            lines.append(line(blind.label, ours | {"rocksdb": rates["rocksdb"][blind]}, blind.goal))
    sizes = [bytes_under(data.directory(engine)) for engine in engines]
    ratios = [advantage(size / sizes[0]) for size in sizes[1:] if peers]
    lines.append([SIZE, *(number(size / 10**6) for size in sizes), *ratios, ""])

    names = [TITLES[engine] for engine in engines] + [f"Over {TITLES[peer]}" for peer in peers]
    print_table(f"{data.rows:,} rows of {data.shape}", ["Thousands of rows a second", *names, "Goal"], lines)
