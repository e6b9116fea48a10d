"""Prints figures as Markdown tables."""

from collections.abc import Sequence

TITLES = {"lechwe": "Lechwe", "rocksdb": "RocksDB", "sqlite": "SQLite", "duckdb": "DuckDB"}


def print_table(title: str, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    lines = ["| " + " | ".join(cells) + " |" for cells in [heading, *rows]]
    lines.insert(1, "|---|" + "--:|" * (len(heading) - 1))
    print(f"\n### {title}\n", *lines, sep="\n", flush=True)


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def advantage(ratio: float) -> str:
    """Above 1 Lechwe is ahead. A loss is bold."""
    text = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}"
    return f"**{text}**" if ratio < 1 else text


def at_least(goal: float, ratio: float) -> str:
    return f"≥ {goal:g}" + ("" if ratio >= goal else ", **missed**")


def at_most(goal: float, ratio: float) -> str:
    return f"≤ {goal:g}" + ("" if ratio <= goal else ", **missed**")
