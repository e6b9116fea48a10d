"""The extension, built from python/native. Times are ticks, and enums are the C++ library's numbers."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias, type_check_only

@type_check_only
class DatabaseHandle: ...

@type_check_only
class TableHandle: ...

@type_check_only
class ResultHandle: ...

Columns: TypeAlias = list[tuple[str, str, bool]]
ResultParts: TypeAlias = tuple[ResultHandle, Columns, int | None]
Outcome: TypeAlias = tuple[int, int, int, int, list[tuple[int, int, str]], int | None]

def version() -> str: ...
def open(
    directory: bytes,
    read_only: bool,
    memory_bytes: int | None,
    threads: int | None,
    volume: str | None,
    force_takeover: bool,
    disk_cache_bytes: int | None,
    compacts_by_itself: bool,
    /,
) -> DatabaseHandle: ...
def close(database: DatabaseHandle, /) -> None: ...
def now(database: DatabaseHandle, /) -> int: ...
def sql(
    database: DatabaseHandle, current: str, statement: str, parameters: tuple[Any, ...], /
) -> tuple[ResultParts, str]:
    """Also gives the database that is current afterwards."""

def open_table(database: DatabaseHandle, current: str, name: str, /) -> TableHandle: ...
def create_table(
    database: DatabaseHandle, current: str, name: str, key: list[str], capsule: object, /
) -> tuple[TableHandle, int]:
    """Also gives the number of rows that it read."""

def describe_table(table: TableHandle, /) -> tuple[Columns, list[str], int]: ...
def get(table: TableHandle, key: Any, as_of: int | None, /) -> dict[str, Any] | None: ...
def get_many(table: TableHandle, keys: list[Any], as_of: int | None, /) -> list[dict[str, Any] | None]: ...
def scan(
    table: TableHandle,
    columns: list[str],
    where: Sequence[tuple[str, int, list[Any]]],
    prefix: Any,
    lower: Any,
    upper: Any,
    ordered: bool,
    limit: int | None,
    since: int | None,
    as_of: int | None,
    /,
) -> ResultParts:
    """With `since`, a diff."""

def flush(table: TableHandle, /) -> None: ...
def compact(table: TableHandle, /) -> None: ...
def write_rows(table: TableHandle, operation: int, rows: Iterator[Any], /) -> tuple[Outcome, bool]:
    """Takes the rows of one commit. Also tells whether more may be left."""

def write_stream(table: TableHandle, operation: int, capsule: object, /) -> Outcome: ...
def next_rows(result: ResultHandle, /) -> list[tuple[Any, ...]]:
    """Empty at the end."""

def close_result(result: ResultHandle, /) -> None: ...
def export_result(result: ResultHandle, /) -> object: ...
