"""Reading: searches, counts, groups, gets and exports."""

import itertools
import json
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, SupportsFloat

from . import _native
from ._arguments import Key, Query, Strings, key, only, optional_key, question, shape, strings
from ._results import Hits, Row
from .errors import RequestError


class Reader:
    """The reading half of an `Index`, and all of a snapshot.

    Its methods choose documents alike. `query` is a query string, a search body of Elasticsearch's, or `None` for
    all documents. `where` has exact conditions, such as `"author=Jane Austen"` or `"year<1900"`, whose values need
    no escaping. With `all_words`, each word of a query string must match.
    """

    def __init__(self, native: _native.Reader) -> None:
        self._reader = native

    def search(
        self,
        query: Query = None,
        /,
        *,
        where: Strings | None = None,
        all_words: bool = False,
        size: int | None = None,
        offset: int | None = None,
        after: str | None = None,
        sort: Strings | None = None,
        fields: Strings | None = None,
        near: str | None = None,
        vector: Iterable[SupportsFloat] | None = None,
        routing: Key | None = None,
        **body: object,
    ) -> Hits:
        """A page of `size` hits, 10 by default, from `offset` or `after` another page's cursor.

        `sort` has keys such as `"year:desc"`, and `fields` those that the rows show. `near` names a field whose
        vectors are ranked by their nearness to `vector`; with a query string too, the two rankings are fused.
        `routing` reads only that key's shard. Any other keyword, such as `aggs`, is a key of the body.
        """
        asked = question(query, where, all_words)
        asked["body"] = whole = {"track_total_hits": True, **asked["body"], **body}
        shape(asked, sort, fields)
        if size is not None:
            whole["size"] = size
        if offset is not None:
            whole["from"] = offset
        if after is not None:
            asked["after"] = after
        if routing is not None:
            asked["routing"] = [key(routing)]
        if near is not None or vector is not None:
            if near is None or vector is None:
                raise RequestError("near and vector go together", "near names the field")
            asked["near"] = (near, vector if hasattr(vector, "tolist") else list(vector))
        return Hits(*self._reader.search(asked))

    def count(self, query: Query = None, /, *, where: Strings | None = None, all_words: bool = False) -> int:
        """How many documents match."""
        return self._reader.count(only(question(query, where, all_words), "count", "query", "min_score"))

    def group(
        self,
        query: Query = None,
        /,
        *,
        by: Strings | None = None,
        where: Strings | None = None,
        all_words: bool = False,
        sum: Strings | None = None,
        avg: Strings | None = None,
        min: Strings | None = None,
        max: Strings | None = None,
        median: Strings | None = None,
        distinct: Strings | None = None,
        top: int | None = None,
    ) -> list[Row]:
        """A row for each group of the matches: its keys, its `count`, and measures such as `avg_year`.

        Each of `by` is a field, or a field with a step: `"year:50"`, `"day:month"`. Groups go by falling count, and
        steps in their order. `top` keeps only the largest groups.
        """
        asked = only(question(query, where, all_words), "group", "query", "min_score")
        given = {"sum": sum, "avg": avg, "min": min, "max": max, "median": median, "distinct": distinct}
        measures = [(name, field) for name, fields in given.items() for field in strings(fields)]
        groups: list[Row] = self._reader.group(asked, strings(by), measures, top)["groups"]
        return groups

    def get(self, id: Key, *, routing: Key | None = None) -> Row | None:
        """The document with this id and routing key, if there is one."""
        return self._reader.get(key(id), optional_key(routing))

    def export(
        self,
        query: Query = None,
        /,
        *,
        where: Strings | None = None,
        all_words: bool = False,
        sort: Strings | None = None,
        fields: Strings | None = None,
    ) -> Iterator[Row]:
        """Every match as of this call, in write order unless sorted. Only a few are in memory at a time."""
        return _rows(self._export(query, where, all_words, sort, fields, "hits"))

    def export_to(
        self,
        path: str | os.PathLike[str],
        query: Query = None,
        /,
        *,
        where: Strings | None = None,
        all_words: bool = False,
        sort: Strings | None = None,
        fields: Strings | None = None,
        format: Literal["hits", "source", "bulk", "csv"] | None = None,
    ) -> None:
        """Writes every match to a file that `load` reads back: `"csv"` if its name ends so, and otherwise `"hits"`."""
        format = format or ("csv" if os.fspath(path).lower().endswith(".csv") else "hits")
        chunks = self._export(query, where, all_words, sort, fields, format)
        with open(path, "wb") as file:
            file.writelines(chunks)

    def _export(
        self,
        query: Query,
        where: Strings | None,
        all_words: bool,
        sort: Strings | None,
        fields: Strings | None,
        format: str,
    ) -> Iterator[bytes]:
        asked = only(question(query, where, all_words), "export", "query", "_source", "sort")
        shape(asked, sort, fields)
        columns = [] if fields is None else asked["body"]["_source"] or []
        is_sorted = bool(asked.get("sort") or asked["body"].get("sort"))
        export = self._reader.export(asked, {"format": format, "columns": columns, "is_sorted": is_sorted})
        # A request that is refused raises now, before any file is emptied.
        first = export.read()
        return itertools.chain([first], iter(export.read, b"") if first else [])

    @property
    def shards(self) -> int:
        """The number of shards."""
        return int(self._reader.definition()[0])

    @property
    def settings(self) -> dict[str, Any]:
        """The settings, as Elasticsearch shows them."""
        return dict(self._reader.definition()[1])

    @property
    def mappings(self) -> dict[str, Any]:
        """The fields and their types, as Elasticsearch shows them."""
        return dict(self._reader.definition()[2])


def _rows(chunks: Iterator[bytes]) -> Iterator[Row]:
    begun = b""
    for chunk in chunks:
        *lines, begun = (begun + chunk).split(b"\n")
        for row in json.loads(b"[%b]" % b",".join(lines)):
            row.update(row.pop("_source"))
            yield row
