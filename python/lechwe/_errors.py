"""Exceptions, split by what the caller can do next."""


class Error(Exception):
    """The base of all of Lechwe's exceptions."""


class InvalidError(Error, ValueError):
    """The request or its data is wrong, or the database is closed."""


class NotFoundError(Error, LookupError):
    """The thing named does not exist."""


class AlreadyExistsError(Error):
    """The name is taken."""


class UnsupportedError(Error):
    """Valid elsewhere, but not built here."""


class BusyError(Error):
    """Somebody else holds or changed it: try again."""


class CancelledError(Error):
    """The statement was stopped, as by closing its database."""


class DiskError(Error, OSError):
    """The disk failed or is full. Nothing that was acknowledged is lost."""


class CorruptError(Error):
    """Stored bytes are damaged or missing."""


# In the order of the library's ErrorKind.
ERROR_CLASSES = (
    InvalidError,
    NotFoundError,
    AlreadyExistsError,
    UnsupportedError,
    BusyError,
    CancelledError,
    DiskError,
    CorruptError,
)
