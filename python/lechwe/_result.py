"""The rows of a statement, a scan or a diff."""

from __future__ import annotations

import itertools
import threading
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

from lechwe import _native
from lechwe._errors import InvalidError
from lechwe._frames import need, to_pandas

Row = tuple[Any, ...]


class Column(NamedTuple):
    name: str
    type: str
    """As SQL spells it: "bigint", "decimal(10,2)"."""
    nullable: bool


class Result:
    """Rows from one snapshot, produced as they are read. Read them once: as tuples, as dicts or as Arrow.

    pyarrow, Polars and DuckDB take a Result wherever they take an Arrow stream.
    """

    def __init__(self, parts: _native.ResultParts) -> None:
        self._handle, self._columns, affected_rows = parts
        self.affected_rows: int | None = affected_rows
        """For a statement that writes or exports rows."""
        self._lock = threading.RLock()
        self._ready: deque[Row] = deque()

    @property
    def columns(self) -> list[Column]:
        return [Column(*column) for column in self._columns]

    def _fill(self) -> bool:
        """False at the end. Requires the lock."""
        if not self._ready:
            self._ready.extend(_native.next_rows(self._handle))
        return bool(self._ready)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.fetchone, None)

    def fetchone(self) -> Row | None:
        """The next row, or None at the end."""
        with self._lock:
            return self._ready.popleft() if self._ready or self._fill() else None

    def fetchmany(self, size: int) -> list[Row]:
        """The next `size` rows, or as many as are left."""
        with self._lock:
            return list(itertools.islice(self, size))

    def fetchall(self) -> list[Row]:
        """The rows that are left."""
        rows: list[Row] = []
        with self._lock:
            try:
                while self._fill():
                    rows += self._ready
                    self._ready.clear()
            except KeyboardInterrupt:
                self.close()  # Another call would seem to succeed, without the rows read so far.
                raise
        return rows

    def dicts(self) -> Iterator[dict[str, Any]]:
        """The rows that are left, each by its columns' names."""
        names = [name for name, _, _ in self._columns]
        if len(set(names)) < len(names):
            raise InvalidError(f"a dict cannot hold the columns {names}: give each a name of its own")
        return (dict(zip(names, row, strict=True)) for row in self)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return _native.export_result(self._handle)

    def to_arrow(self) -> Any:
        """A pyarrow.Table."""
        return need("pyarrow", "to_arrow()").table(self)

    def to_pandas(self) -> Any:
        """A pandas.DataFrame."""
        return to_pandas(need("pyarrow", "to_pandas()").table(self))

    def to_polars(self) -> Any:
        """A polars.DataFrame."""
        return need("polars", "to_polars()").DataFrame(self)

    def close(self) -> None:
        """Stops the query and lets go of its snapshot, as reading to the end or dropping the Result does."""
        _native.close_result(self._handle)
        with self._lock:
            self._ready.clear()

    def __enter__(self) -> Result:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        if not self._columns:
            return f"<lechwe.Result affected_rows={self.affected_rows}>"
        return f"<lechwe.Result ({', '.join(f'{name} {kind}' for name, kind, _ in self._columns)})>"
