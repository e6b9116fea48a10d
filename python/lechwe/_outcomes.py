"""What became of the rows of a write."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from lechwe._errors import Error
from lechwe._values import Timestamp

if TYPE_CHECKING:
    from lechwe._native import Outcome

MAX_ERRORS = 100_000
RowErrorKind = Literal["invalid", "not_found", "already_exists"]
# In the order of the library's ErrorKind.
_KINDS: tuple[RowErrorKind, ...] = ("invalid", "not_found", "already_exists")


class RowError(NamedTuple):
    """Why a row changed nothing."""

    row: int
    """Its place in what was written, from 0."""
    kind: RowErrorKind
    message: str


@dataclass(frozen=True)
class WriteResult:
    """Every row is counted once: as applied, ignored or failed. Those that were applied are durable."""

    time: Timestamp
    """A read as of this time sees the write."""
    applied: int
    ignored: int
    failed: int
    errors: tuple[RowError, ...]
    """In row order, and at most the first 100,000."""
    first_generated: int | None
    """The first AUTO_INCREMENT value that was given out."""


class WriteError(Error):
    """Some rows failed. The others were applied: `result` tells which."""

    def __init__(self, result: WriteResult) -> None:
        super().__init__(result)
        self.result = result

    @property
    def errors(self) -> tuple[RowError, ...]:
        return self.result.errors

    def __str__(self) -> str:
        result, first = self.result, self.errors[0]
        total = result.applied + result.ignored + result.failed
        if total == 1:
            return first.message
        counts = f"{result.failed} of {total} rows failed, and {result.applied} were applied"
        return f"{counts}; row {first.row}: {first.message}"


def add_outcome(earlier: WriteResult | None, outcome: Outcome) -> WriteResult:
    """The result of a write after one more of its commits."""
    ticks, applied, ignored, failed, errors, first_generated = outcome
    if earlier is None:
        listed = tuple([RowError(row, _KINDS[kind], message) for row, kind, message in errors])
        return WriteResult(Timestamp(ticks), applied, ignored, failed, listed, first_generated)
    start = earlier.applied + earlier.ignored + earlier.failed
    room = MAX_ERRORS - len(earlier.errors)
    return WriteResult(
        max(earlier.time, Timestamp(ticks)),
        earlier.applied + applied,
        earlier.ignored + ignored,
        earlier.failed + failed,
        (*earlier.errors, *(RowError(start + row, _KINDS[kind], text) for row, kind, text in errors[:room])),
        first_generated if earlier.first_generated is None else earlier.first_generated,
    )
