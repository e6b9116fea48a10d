"""The `where` of a scan."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lechwe._errors import InvalidError

Where = Mapping[str, Any] | Iterable[Sequence[Any]]

# In the order of the library's Comparison.
_COMPARISONS = ("=", "!=", "<", "<=", ">", ">=", "in", "is null", "is not null")
_SYNONYMS = {"==": "=", "<>": "!="}
_EXAMPLE = 'as in where=[("age", ">=", 18), ("city", "in", ["Oslo", "Lima"]), ("note", "is null")]'


def _parse(condition: Sequence[Any]) -> tuple[str, int, list[Any]]:
    match condition:
        case [str(column), str(spelling), *values]:
            name = _SYNONYMS.get(spelling, spelling.lower())
        case _:
            raise InvalidError(f"{condition!r} is not a condition, {_EXAMPLE}")
    if name not in _COMPARISONS:
        raise InvalidError(f"there is no comparison {spelling!r}: use one of {', '.join(_COMPARISONS)}")
    if len(values) != (0 if name.startswith("is") else 1):
        raise InvalidError(f"{condition!r} has the wrong number of values, {_EXAMPLE}")
    if name == "in":
        if isinstance(values[0], str | bytes) or not isinstance(values[0], Iterable):
            raise InvalidError(f"{condition!r} needs a list of values, {_EXAMPLE}")
        values = list(values[0])
    elif values and values[0] is None:
        raise InvalidError(f'no row would pass {condition!r}: use "is null" or "is not null"')
    return column, _COMPARISONS.index(name), values


def parse_where(where: Where | None) -> list[tuple[str, int, list[Any]]]:
    if isinstance(where, str):
        raise InvalidError(f"where takes conditions, {_EXAMPLE}; for SQL, use Database.sql()")
    if isinstance(where, Mapping):
        where = [(name, "is null") if value is None else (name, "=", value) for name, value in where.items()]
    return [] if where is None else [_parse(condition) for condition in where]
