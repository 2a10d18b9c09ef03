"""Writing: many changes in one commit."""

import os
import weakref
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any, Protocol, final, runtime_checkable

from . import _native
from ._arguments import Body, Key, Query, Strings, key, optional_key, removal
from ._notices import warn
from ._results import Summary, warn_of_rejected


@runtime_checkable
class _Frame(Protocol):
    """A pandas `DataFrame`."""

    columns: Any
    index: Any
    reset_index: Any
    to_dict: Any


@final
class Writer:
    """The one writer of an index, from `Index.writer`. Threads may share it.

    Its writes become durable and visible together, at a commit. A `with` block commits at its end, and an exception
    that leaves it discards the writes since the last commit.
    """

    def __init__(self, native: _native.Writer) -> None:
        self._writer = native
        # Unlike `__del__`, this runs for a writer that is still open when the program ends.
        self._close = weakref.finalize(self, _close, native)

    def add(
        self,
        documents: Iterable[object],
        /,
        *,
        id_field: str | None = None,
        routing_field: str | None = None,
        skip_rejected: bool = False,
    ) -> Summary:
        """As `Index.add`, with no commit. After an exception, the writer has the documents that came before it."""
        if isinstance(documents, Mapping):
            raise TypeError("add takes several documents; for one, call put")
        if isinstance(documents, str | bytes | os.PathLike):
            raise TypeError("add takes dicts; for a file, call load")
        if isinstance(documents, _Frame):
            documents = _records(documents)
        created, updated, _, rejected = self._writer.add(documents, id_field, routing_field, skip_rejected)
        return warn_of_rejected(Summary(created, updated, rejected))

    def put(self, document: Body, /, *, id: Key | None = None, routing: Key | None = None) -> str:
        """As `Index.put`, with no commit."""
        keys = {name: key(given) for name, given in [("_id", id), ("_routing", routing)] if given is not None}
        written = self._writer.add([{**document, **keys} if keys else document], None, None, False)[2]
        assert written is not None
        return written

    def update(self, id: Key, fields: Body, /, *, routing: Key | None = None, upsert: bool = False) -> bool:
        """As `Index.update`, with no commit."""
        return self._writer.update(key(id), fields, optional_key(routing), upsert)

    def delete(self, *ids: Key, routing: Key | None = None) -> int:
        """As `Index.delete`, with no commit."""
        return self._writer.delete([key(id) for id in ids], optional_key(routing))

    def delete_matches(self, query: Query = None, /, *, where: Strings | None = None, loose: bool = False) -> int:
        """As `Index.delete_matches`, with no commit. It takes this writer's uncommitted documents too."""
        return self._writer.delete_matches(removal(query, where, "delete_matches"), loose)

    def commit(self) -> None:
        """Makes every write so far durable, and visible to every process."""
        self._writer.commit()

    def close(self) -> None:
        """Lets go of the index. Writes since the last commit are discarded, with a warning."""
        self._close()

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        try:
            if kind is None:
                self.commit()
        finally:
            self._writer.close()


def _close(writer: _native.Writer) -> None:
    if writer.close():
        warn("a writer was closed without a commit, and its last writes are lost", "use it in a with block")


def _records(frame: _Frame) -> list[object]:
    """An index with a name is data, and pandas' own records leave it out."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return list((frame.reset_index(levels) if levels else frame).to_dict("records"))
