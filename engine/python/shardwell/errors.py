"""The package's exceptions, and its warning."""


class Error(Exception):
    """Any failure of shardwell. `hint` says what to do about it, where that is known."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message, self.hint = message, hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self.message,), vars(self)


class RequestError(Error, ValueError):
    """A query, a body, a name or an option is wrong, or is past a limit."""


class MappingError(RequestError):
    """A mapping or a setting is wrong, or conflicts with the index's own."""


class UnsupportedError(RequestError):
    """A request uses a part of Elasticsearch's language that is not implemented."""


class AmbiguousQueryError(RequestError):
    """A query that would remove documents most likely says something else than was meant."""


class DocumentError(Error, ValueError):
    """A document was rejected."""

    position: int | None = None
    """Its place among the documents given, from 0, or its line in a file."""


class InputError(Error, ValueError):
    """A file is not in a form that loads, or documents do not fit the form of an export."""


class IndexNotFoundError(Error, LookupError):
    """There is no such index."""


class DocumentNotFoundError(Error, LookupError):
    """An update names a document that does not exist."""


class IndexExistsError(Error):
    """There already is an index of this name."""


class LockedError(Error):
    """Another writer or reindex has held the index for longer than `lock_timeout`."""


class BlockedError(Error):
    """The index is closed, or one of its `blocks` settings forbids this."""


class SearchTimeoutError(Error, TimeoutError):
    """A search ran past its `timeout`."""


class CorruptError(Error):
    """A file is damaged. The message names it."""


class NewerFormatError(Error):
    """The index was written by a newer version of shardwell."""


class StorageError(Error, OSError):
    """The operating system refused a read or a write."""


class ShardwellWarning(UserWarning):
    """The result may not be what was meant."""
