"""An index by its name."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Literal

from . import _native
from ._arguments import Body, Key, Query, Strings, pairs, removal, strings
from ._reader import Reader
from ._results import ReindexReport, Summary, warn_of_rejected
from ._writer import Writer

if TYPE_CHECKING:
    from ._catalog import Catalog


class Index(Reader):
    """An index or an alias; for reading, also a list `"a,b"` or a pattern `"logs-*"`. Threads may share it.

    Each read sees the latest commit, by any process. Each write is one commit: when it returns it is durable and
    visible, and if it raises it has changed nothing.
    """

    def __init__(self, catalog: "Catalog", native: _native.Catalog, name: str) -> None:
        super().__init__(native.reader(name))
        self.catalog, self.name, self._directory = catalog, name, native

    def __repr__(self) -> str:
        return f"{self.catalog!r}[{self.name!r}]"

    def __reduce__(self) -> tuple[object, ...]:
        return self.catalog.__getitem__, (self.name,)

    def snapshot(self) -> Reader:
        """The index as it is now. Later writes, merges and reindexes change none of its answers."""
        return Reader(self._reader.pin())

    def writer(self) -> Writer:
        """The index's one writer, for many changes in one commit. A missing index is created."""
        return Writer(self._directory.writer(self.name, True))

    def _writer_of_existing(self) -> Writer:
        return Writer(self._directory.writer(self.name, False))

    def add(
        self,
        documents: Iterable[object],
        /,
        *,
        id_field: str | None = None,
        routing_field: str | None = None,
        skip_rejected: bool = False,
    ) -> Summary:
        """Writes dicts, dataclasses or the rows of a pandas `DataFrame`. A missing index is created.

        A document's id is its `_id` or its value in `id_field`, and it replaces any other with that id and routing
        key. Without either, the id is generated. `_routing` and `routing_field` work alike.

        A document that does not fit raises `DocumentError`. With `skip_rejected` the others are written, and the
        rejected ones are warned of and listed in the summary.
        """
        with self.writer() as writer:
            return writer.add(documents, id_field=id_field, routing_field=routing_field, skip_rejected=skip_rejected)

    def put(self, document: Body, /, *, id: Key | None = None, routing: Key | None = None) -> str:
        """Writes one document, and returns its id. A commit waits for the disk, so write many by `add` or `writer`."""
        with self.writer() as writer:
            return writer.put(document, id=id, routing=routing)

    def load(
        self,
        path: str | os.PathLike[str],
        /,
        *more: str | os.PathLike[str],
        id_field: str | None = None,
        routing_field: str | None = None,
        skip_rejected: bool = False,
        format: str | None = None,
        encoding: str | None = None,
        analyzer: str | None = None,
        types: Mapping[str, str] | None = None,
        pattern: str | None = None,
        glob: Strings | None = None,
        sync: bool = False,
        sheet: str | int | None = None,
        delimiter: str | None = None,
        header_line: int | None = None,
        columns: Strings | None = None,
        no_quotes: bool = False,
        backslash_escapes: bool = False,
        date_order: Literal["dmy", "mdy", "ymd"] | None = None,
        decimal: Literal["point", "comma"] | None = None,
        text: Strings | None = None,
        null: Strings | None = None,
    ) -> Summary:
        """As `add`, from files or folders. The options are the flags of `shardwell index`.

        A folder's files that cannot be read are always skipped, as with `skip_rejected`.
        """
        files = [os.path.abspath(file) for file in (path, *more)]
        for file in files:
            # So that a missing file raises what it does everywhere else.
            os.stat(file)
        reading = {
            "id_field": id_field,
            "routing_field": routing_field,
            "format": format,
            "encoding": encoding,
            "analyzer": analyzer,
            "types": pairs(types),
            "pattern": pattern,
            "glob": strings(glob),
            "sync": sync,
            "sheet": None if sheet is None else str(sheet),
            "delimiter": delimiter,
            "header_line": header_line,
            "columns": strings(columns),
            "no_quotes": no_quotes,
            "backslash_escapes": backslash_escapes,
            "date_order": date_order,
            "decimal": decimal,
            "text": strings(text),
            "null": strings(null),
        }
        done, rejected = self._directory.load(self.name, files, reading, skip_rejected)
        return warn_of_rejected(Summary(done["created"], done["updated"], rejected, done["deleted"], done["unchanged"]))

    def update(self, id: Key, fields: Body, /, *, routing: Key | None = None, upsert: bool = False) -> bool:
        """Changes some fields of a document, and returns whether any differed. `upsert` creates a missing one."""
        with self.writer() if upsert else self._writer_of_existing() as writer:
            return writer.update(id, fields, routing=routing, upsert=upsert)

    def delete(self, *ids: Key, routing: Key | None = None) -> int:
        """Deletes documents, and returns how many of them there were."""
        with self._writer_of_existing() as writer:
            return writer.delete(*ids, routing=routing)

    def delete_matches(self, query: Query = None, /, *, where: Strings | None = None, loose: bool = False) -> int:
        """Deletes every match, and returns their number.

        A query that most likely means something else raises `AmbiguousQueryError`, unless it is `loose`.
        """
        with self._writer_of_existing() as writer:
            return writer.delete_matches(query, where=where, loose=loose)

    def reindex(
        self,
        *,
        shards: int | None = None,
        to: str | None = None,
        body: Body | None = None,
        rename: Mapping[str, str] | None = None,
        drop: Strings | None = None,
        types: Mapping[str, str] | None = None,
        routing_field: str | None = None,
        query: Query = None,
        loose: bool = False,
    ) -> ReindexReport:
        """Changes the shard count, the fields or the routing while the index is in use, as `shardwell reindex` does.

        With `to` it makes a new index, of several too. In place it keeps the old layout until `finalize`. After an
        exception the index is as it was, and the same call goes on from its last checkpoint.
        """
        changes = {
            "shards": shards,
            "to": to,
            "body": body,
            "rename": pairs(rename),
            "drop": strings(drop),
            "types": pairs(types),
            "routing_field": routing_field,
            "question": None if query is None else removal(query, None, "reindex"),
            "loose": loose,
        }
        return ReindexReport(**self._directory.reindex(self.name, changes))

    def abort_reindex(self, *, to: str | None = None) -> bool:
        """Discards an unfinished reindex, and returns whether there was one. One of several indexes needs its `to`."""
        return self._directory.abort_reindex(self.name, to)

    def rollback(self) -> int:
        """Goes back to the layout before the last reindex, unless later writes would be lost. Returns its shards."""
        return self._directory.rollback(self.name)

    def finalize(self) -> int:
        """Deletes the layout before the last reindex, and returns the bytes that it held."""
        return self._directory.finalize(self.name)
