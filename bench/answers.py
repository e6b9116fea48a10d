"""Decides whether two engines gave the same answer."""

import math
import re
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation

Row = tuple[object, ...]


@dataclass(frozen=True)
class Answer:
    columns: list[str]  # Empty from Lechwe, whose values are the fields of its tsv format.
    rows: list[Row]


def same_value(expected: object, actual: object) -> bool:
    """Exact, but where DuckDB computes in floating point: Lechwe, like StarRocks, rounds to a decimal."""
    text = "NULL" if actual is None else str(actual)
    try:
        if isinstance(expected, float):
            return math.isclose(expected, float(text), rel_tol=1e-9, abs_tol=1e-6)
        if isinstance(expected, int | Decimal):
            return expected == Decimal(text)
    except (ValueError, InvalidOperation):
        return False
    return text == ("NULL" if expected is None else str(expected))


def same_row(expected: Row, actual: Row) -> bool:
    return len(expected) == len(actual) and all(map(same_value, expected, actual))


def difference(query: str, expected: Answer, actual: Answer) -> str | None:
    """Describes the first difference. Only rows that tie under the query's ORDER BY may change places."""
    if len(expected.rows) != len(actual.rows):
        return f"{len(actual.rows)} rows, not {len(expected.rows)}"
    order = re.findall(r"ORDER BY (.+)", query)
    keys = [expected.columns.index(term.split()[0]) for clause in order for term in clause.split(",")]
    places: dict[Row, list[int]] = {}
    for place, row in enumerate(expected.rows):
        places.setdefault(tuple(row[key] for key in keys), []).append(place)
    for tied in places.values():
        candidates = [actual.rows[place] for place in tied]
        for place in tied:
            match = next((row for row in candidates if same_row(expected.rows[place], row)), None)
            if match is None:
                return f"row {place + 1} is {actual.rows[place]}, not {expected.rows[place]}"
            candidates.remove(match)
    return None
