"""Lechwe: tables that are changed by key like a key-value store, and scanned like a warehouse.

import lechwe

with lechwe.open("shop") as db:
    db.sql("CREATE TABLE orders (id BIGINT, city STRING) PRIMARY KEY (id)")
    orders = db.table("orders")
    orders.upsert({"id": 1, "city": "Oslo"})
    print(orders.get(1), db.sql("SELECT count(*) FROM orders").fetchall())
"""

from lechwe import _native
from lechwe._database import Database, connect, open
from lechwe._errors import (
    AlreadyExistsError,
    BusyError,
    CancelledError,
    CorruptError,
    DiskError,
    Error,
    InvalidError,
    NotFoundError,
    UnsupportedError,
)
from lechwe._outcomes import RowError, WriteError, WriteResult
from lechwe._result import Column, Result
from lechwe._table import Table
from lechwe._values import Timestamp

__version__: str = _native.version()
__all__ = [
    "AlreadyExistsError",
    "BusyError",
    "CancelledError",
    "Column",
    "CorruptError",
    "Database",
    "DiskError",
    "Error",
    "InvalidError",
    "NotFoundError",
    "Result",
    "RowError",
    "Table",
    "Timestamp",
    "UnsupportedError",
    "WriteError",
    "WriteResult",
    "connect",
    "open",
]

# Tracebacks and help() then show the names that users write.
for _name in __all__:
    globals()[_name].__module__ = __name__
