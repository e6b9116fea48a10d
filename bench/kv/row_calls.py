"""Times gets and writes from C++."""

from dataclasses import dataclass, field

from engines import bytes_under
from workload import say

from kv.figures import TITLES, advantage, at_least, number, print_table
from kv.programs import Dataset, copy_of

# These put off no work, so a short time shows the rate that they sustain.
IN_PLACE_ENGINES = {"sqlite", "duckdb"}
BATCH_ROWS = 1_000
CONCURRENT_WRITERS = 8
LOAD = "Load"
SIZE = "On disk after the load (MB)"


@dataclass(frozen=True)
class Case:
    label: str
    verb: str
    distribution: str = "uniform"
    batch: int = 1
    threads: int = 1
    seconds: float = 0
    goal: float | None = None  # Over RocksDB.

    def step(self, most_seconds: float) -> str:
        seconds = min(self.seconds, most_seconds)
        return f"{self.verb} {self.distribution} {self.batch} {self.threads} {seconds}"

    def blind(self) -> "Case":
        """The same writes, with no look at what they replace. Only RocksDB has such a call."""
        label = f"{self.label}, beside blind put"
        return Case(label, "put", self.distribution, self.batch, self.threads, self.seconds, self.goal and 1)


@dataclass
class Plan:
    """Each run starts from the table as it was loaded, so that it inherits no other's compactions."""

    runs: list[list[Case]]
    brief_seconds: float
    blind_runs: list[list[Case]] = field(default_factory=list)


def make_plan(data: Dataset, seconds: float) -> Plan:
    is_lineorder = data.shape == "lineorder"
    goal = 2 if is_lineorder else 1
    brief = seconds / 15
    # Wide rows fill the write buffers several times as fast.
    long = seconds if is_lineorder else seconds / 2
    threads = data.setup.threads

    upsert = Case("Upsert, uniform", "upsert", batch=BATCH_ROWS, seconds=long, goal=goal)
    skewed = Case("Upsert, Zipfian", "upsert", "zipfian", BATCH_ROWS, seconds=long / 2, goal=goal)
    single = Case("Single write", "upsert", seconds=brief * 2, goal=1)
    reads = [
        Case("Get, uniform", "get", seconds=brief, goal=goal),
        Case("Get, Zipfian", "get", "zipfian", seconds=brief, goal=goal),
        Case(f"Get, uniform, {threads} threads", "get", threads=threads, seconds=brief),
        Case("Multi-get of 100", "multi-get", seconds=brief),
        Case("Scan of 50 in key order (scans)", "scan", seconds=brief),
    ]
    after_upserts = [
        Case("Get after those, uniform", "get", seconds=brief),
        Case("Get after those, Zipfian", "get", "zipfian", seconds=brief),
        single,
        Case(
            f"Single write, {CONCURRENT_WRITERS} threads", "upsert", "uniform", 1, CONCURRENT_WRITERS, brief
        ),
    ]
    partial = [
        Case("Upsert of some columns", "partial-upsert", batch=BATCH_ROWS, seconds=long / 2),
        Case("Get after those", "get", seconds=brief),
    ]
    return Plan(
        [[*reads, upsert, *after_upserts], [skewed], partial], brief, [[upsert.blind()], [skewed.blind()]]
    )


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


def time_row_calls(data: Dataset, load_rates: dict[str, float], seconds: float) -> None:
    """Requires that each engine of `load_rates` is loaded."""
    engines = list(load_rates)
    peers = engines[1:] if engines[0] == "lechwe" else []
    plan = make_plan(data, seconds)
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
