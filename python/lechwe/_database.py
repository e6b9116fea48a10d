"""An open directory."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NoReturn

from lechwe import _native
from lechwe._errors import InvalidError, UnsupportedError
from lechwe._frames import ArrowSchema, ArrowStream, stream_of
from lechwe._result import Result
from lechwe._table import Table, count_of, names_of
from lechwe._values import Timestamp


class Database:
    """What lechwe.open returns. Thread-safe. Names of databases and tables are case-sensitive."""

    def __init__(self, handle: _native.DatabaseHandle, directory: str) -> None:
        self._handle = handle
        self._directory = directory
        self._current = "default"

    def sql(self, text: str, params: Sequence[Any] | None = None) -> Result:
        """Runs one statement, with a value in `params` for each `?`.

        It returns when a query has its first rows, or when any other statement is done and durable.
        """
        if not isinstance(text, str):
            raise TypeError(f"a statement must be a str, not {type(text).__name__}")
        if isinstance(params, str | bytes | Mapping | Set) or not isinstance(params, Iterable | None):
            raise TypeError(f"params must be a list with a value for each ?, not {type(params).__name__}")
        before = self._current
        parts, after = _native.sql(self._handle, before, text, () if params is None else tuple(params))
        if after != before:
            self._current = after
        return Result(parts)

    def table(self, name: str, *, database: str | None = None) -> Table:
        """A table that exists, by default in the database that USE last chose."""
        database = self._current if database is None else database
        return Table(_native.open_table(self._handle, database, name), database, name)

    def create_table(
        self,
        name: str,
        data: ArrowStream | ArrowSchema,
        *,
        key: str | Iterable[str] = (),
        database: str | None = None,
    ) -> Table:
        """Makes a table with the columns and all the rows of a DataFrame or anything Arrow, or else nothing.

        `key` names its PRIMARY KEY, whose columns come first. With none, it keeps duplicates. An Arrow schema
        makes an empty table. Of rows with one key the last is kept, with a warning.
        """
        capsule = stream_of(data)
        if capsule is None:
            if not hasattr(data, "__arrow_c_schema__"):
                raise TypeError(
                    f"a table is made from a DataFrame or anything Arrow, not from {type(data).__name__}: "
                    "use one, or CREATE TABLE"
                )
            capsule = data.__arrow_c_schema__()
        database = self._current if database is None else database
        names = names_of(key)
        handle, given = _native.create_table(self._handle, database, name, names, capsule)
        if names and given > 1:
            quoted = ".".join(f"`{part.replace('`', '``')}`" for part in (database, name))
            [(kept,)] = self.sql(f"SELECT count(*) FROM {quoted}")
            if kept < given:
                message = (
                    f"{given - kept} of {given} rows were replaced by later rows with the same key {names}"
                )
                warnings.warn(message, stacklevel=2)
        return Table(handle, database, name)

    def now(self) -> Timestamp:
        """A time after every acknowledged change and before every later one."""
        return Timestamp(_native.now(self._handle))

    def close(self) -> None:
        """Stops statements, waits for other calls, and frees the directory. It may be called again."""
        _native.close(self._handle)

    def __enter__(self) -> Database:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<lechwe.Database {self._directory!r}>"


def open(
    directory: str | os.PathLike[str],
    *,
    read_only: bool = False,
    memory_bytes: int | None = None,
    threads: int | None = None,
    volume: str | None = None,
    force_takeover: bool = False,
    disk_cache_bytes: int | None = None,
    compacts_by_itself: bool = True,
) -> Database:
    """Opens a database directory, and creates it if need be.

    There is one writer at a time; another gets BusyError. Any number may open it `read_only` meanwhile, and
    see what was acknowledged before they did. `memory_bytes` limits the cache, writes and queries together.
    By default the limits are the machine's memory and cores. `compacts_by_itself` is for measurements.

    With a `volume` such as "s3://bucket/prefix", a new database keeps its tables there, and caches
    `disk_cache_bytes` of them. If a database is there, the directory takes it over: if it was not closed,
    only with `force_takeover`. To read a bucket with no directory, give its location and `read_only`.
    """
    path = os.fsdecode(directory)
    if not path or "\0" in path:
        raise InvalidError(f"{path!r} is not the name of a directory")
    limits = count_of("memory_bytes", memory_bytes, 1), count_of("threads", threads, 1, 1024)
    if not isinstance(volume, str | None):
        raise TypeError(f"volume must be a str such as 's3://bucket/prefix', not {type(volume).__name__}")
    options = *limits, volume, force_takeover, count_of("disk_cache_bytes", disk_cache_bytes, 0)
    return Database(_native.open(os.fsencode(path), read_only, *options, compacts_by_itself), path)


def connect(*masters: object, **options: object) -> NoReturn:
    """Refused: there are no servers yet."""
    raise UnsupportedError(
        "lechwe.connect is not built yet, as there are no servers: use lechwe.open(directory)"
    )
