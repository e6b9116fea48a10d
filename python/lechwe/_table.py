"""A table's rows, by key and by scan."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from lechwe import _native
from lechwe._conditions import Where, parse_where
from lechwe._errors import InvalidError
from lechwe._frames import ArrowStream, plain_keys, stream_of
from lechwe._outcomes import WriteError, WriteResult, add_outcome
from lechwe._result import Column, Result
from lechwe._values import Moment, ticks_of

Rows = Mapping[str, Any] | Iterable[Any] | ArrowStream
KeyModel = Literal["duplicate", "primary", "unique", "aggregate"]

# In the order of the library's KeyModel and Operation.
_MODELS: tuple[KeyModel, ...] = ("duplicate", "primary", "unique", "aggregate")
_INSERT, _INSERT_IGNORE, _UPSERT, _UPDATE, _UPDATE_IGNORE, _DELETE, _DELETE_IGNORE = range(7)


def names_of(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def count_of(name: str, count: int | None, least: int, most: int = 2**63) -> int | None:
    if count is not None and not least <= operator.index(count) <= most:
        raise InvalidError(f"{name} must be from {least} to {most}, not {count}")
    return None if count is None else operator.index(count)


def _each_row(rows: Any) -> Iterator[Any]:
    if isinstance(rows, tuple):
        is_one = bool(rows) and not isinstance(rows[0], Mapping | tuple | list)
    else:
        is_one = isinstance(rows, Mapping | str | bytes | bytearray) or not isinstance(rows, Iterable)
    for row in [rows] if is_one else rows:
        if type(row) is dict:
            yield row
        elif isinstance(row, Mapping):
            yield dict(row)
        else:
            # A named tuple goes by its names, which need not be in the table's order.
            yield row._asdict() if hasattr(row, "_asdict") else row


class Table:
    """Whichever table has a certain name, with the columns that it has at each call. Thread-safe.

    A key is the value of the one key column, a tuple of values in the key's order, or a dict of them.

    Writes take a dict, a tuple of every column, an iterable of those, or anything Arrow. Rows fail one by
    one, and the others are durable on return. If any failed, WriteError is raised, unless `check` is false.
    """

    def __init__(self, handle: _native.TableHandle, database: str, name: str) -> None:
        self._handle = handle
        self.database = database
        self.name = name

    @property
    def columns(self) -> list[Column]:
        return [Column(*column) for column in _native.describe_table(self._handle)[0]]

    @property
    def key(self) -> list[str]:
        """The names of the key's columns, in its order."""
        return _native.describe_table(self._handle)[1]

    @property
    def model(self) -> KeyModel:
        return _MODELS[_native.describe_table(self._handle)[2]]

    def _ordered(self, key: Any, *, is_prefix: bool = False) -> Any:
        """A key as the extension takes it."""
        if not isinstance(key, dict):
            return key
        names = self.key[: len(key)] if is_prefix else self.key
        given = {str(name).lower(): value for name, value in key.items()}
        if len(given) != len(key) or given.keys() != {name.lower() for name in names}:
            raise InvalidError(f"the key's columns are {self.key}, not {list(key)}")
        return [given[name.lower()] for name in names]

    def get(self, key: Any, *, as_of: Moment | None = None) -> dict[str, Any] | None:
        """The row with that key, or None."""
        if isinstance(key, dict):
            key = self._ordered(key)
        return _native.get(self._handle, key, None if as_of is None else ticks_of(as_of))

    def get_many(self, keys: Iterable[Any], *, as_of: Moment | None = None) -> list[dict[str, Any] | None]:
        """A row or None for each key, all from one snapshot."""
        if isinstance(keys, str | bytes | dict):
            raise TypeError("get_many takes several keys: put this one in a list, or use get")
        keys = plain_keys(keys)
        if hasattr(keys, "__arrow_c_stream__") and not isinstance(keys, Result):
            raise TypeError(f"get_many takes one column or a list of keys, not a {type(keys).__name__}")
        ordered = [self._ordered(key) if isinstance(key, dict) else key for key in keys]
        return _native.get_many(self._handle, ordered, None if as_of is None else ticks_of(as_of))

    def scan(
        self,
        columns: str | Iterable[str] | None = None,
        *,
        where: Where | None = None,
        prefix: Any = None,
        lower: Any = None,
        upper: Any = None,
        ordered: bool = False,
        limit: int | None = None,
        as_of: Moment | None = None,
    ) -> Result:
        """The rows that meet all that is given.

        `where` is a list such as [("age", ">=", 18), ("note", "is null")], or a dict of values to equal.
        Keys must start with `prefix`, be at least `lower` and be less than `upper`: each has values for the
        key's first columns. Rows come in any order, unless they are `ordered` by key.
        """
        return self._read(columns, where, (prefix, lower, upper), ordered, limit, None, as_of)

    def diff(
        self,
        start: Moment,
        end: Moment | None = None,
        *,
        columns: str | Iterable[str] | None = None,
        where: Where | None = None,
        prefix: Any = None,
        lower: Any = None,
        upper: Any = None,
        ordered: bool = False,
        limit: int | None = None,
    ) -> Result:
        """What changed after `start` and up to `end`, by default now: each such key once, in its last state.

        A last column, _change, says "inserted", "updated" or "deleted"; a deleted row is as it was at
        `start`. The options are those of scan.
        """
        return self._read(columns, where, (prefix, lower, upper), ordered, limit, ticks_of(start), end)

    def _read(
        self,
        columns: str | Iterable[str] | None,
        where: Where | None,
        bounds: tuple[Any, Any, Any],
        ordered: bool,
        limit: int | None,
        since: int | None,
        as_of: Moment | None,
    ) -> Result:
        names = [] if columns is None else names_of(columns)
        if columns is not None and not names:
            raise InvalidError("columns is empty: name some, or leave it out for all")
        prefix, lower, upper = (() if key is None else self._ordered(key, is_prefix=True) for key in bounds)
        limit = count_of("limit", limit, 0)
        time = None if as_of is None else ticks_of(as_of)
        conditions = parse_where(where)
        return Result(
            _native.scan(self._handle, names, conditions, prefix, lower, upper, ordered, limit, since, time)
        )

    def insert(self, rows: Rows, *, ignore: bool = False, check: bool = True) -> WriteResult:
        """Adds rows. One whose key is there fails, or with `ignore` does nothing."""
        return self._write(_INSERT_IGNORE if ignore else _INSERT, rows, check)

    def upsert(self, rows: Rows, *, check: bool = True) -> WriteResult:
        """Adds rows, or changes the given columns of those whose key is there."""
        return self._write(_UPSERT, rows, check)

    def update(self, rows: Rows, *, ignore: bool = False, check: bool = True) -> WriteResult:
        """Changes the given columns. A row whose key is not there fails, or with `ignore` does nothing."""
        return self._write(_UPDATE_IGNORE if ignore else _UPDATE, rows, check)

    def delete(self, keys: Any, *, ignore: bool = False, check: bool = True) -> WriteResult:
        """Takes a key, or keys, or rows. A key that is not there fails, or with `ignore` does nothing."""
        return self._write(_DELETE_IGNORE if ignore else _DELETE, plain_keys(keys), check)

    def _write(self, operation: int, rows: Any, check: bool) -> WriteResult:
        stream = None if type(rows) in (dict, list) else stream_of(rows)
        if stream is not None:
            result = add_outcome(None, _native.write_stream(self._handle, operation, stream))
        else:
            each = iter((rows,)) if type(rows) is dict else _each_row(rows)
            outcome, has_more = _native.write_rows(self._handle, operation, each)
            result = add_outcome(None, outcome)
            while has_more:
                outcome, has_more = _native.write_rows(self._handle, operation, each)
                result = add_outcome(result, outcome)
        if check and result.failed:
            raise WriteError(result)
        return result

    def flush(self) -> None:
        """Writes the rows in memory to files now. It happens by itself, and durability does not need it."""
        _native.flush(self._handle)

    def compact(self) -> None:
        """Flushes, and merges the table's files now. It happens by itself too."""
        _native.compact(self._handle)

    def __repr__(self) -> str:
        return f"<lechwe.Table {self.database}.{self.name}>"
