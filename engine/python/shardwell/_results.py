"""What calls return."""

from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from . import _native
from ._notices import warn
from .errors import DocumentError

Row: TypeAlias = dict[str, Any]
"""A document's fields, after its `_id` and any `_index`, `_routing` and `_score`."""


class Hits(list[Row]):
    """A page of a search: a list of rows, best first."""

    def __init__(self, rows: list[Row], reply: _native.Reply) -> None:
        super().__init__(rows)
        self._native = reply

    @cached_property
    def total(self) -> int | None:
        """How many documents match, unless `track_total_hits` stopped the count."""
        return self._native.total()

    @cached_property
    def cursor(self) -> str | None:
        """For `search(after=...)`, if the page has hits."""
        return self._native.cursor()

    @cached_property
    def reply(self) -> dict[str, Any]:
        """The whole reply, as Elasticsearch's `_search` gives it."""
        return self._native.whole()

    @property
    def aggregations(self) -> dict[str, Any]:
        """The results of the body's `aggs`, by name."""
        results: dict[str, Any] = self.reply.get("aggregations", {})
        return results

    def __getstate__(self) -> dict[str, Any]:
        return {"total": self.total, "cursor": self.cursor, "reply": self.reply}


class Summary(NamedTuple):
    """What became of the documents of an `add` or a `load`."""

    created: int
    updated: int
    rejected: list[DocumentError]
    deleted: int = 0
    unchanged: int = 0


def warn_of_rejected(summary: Summary) -> Summary:
    if summary.rejected:
        warn(f"rejected and left out: {len(summary.rejected):,}; the first is {summary.rejected[0]}")
    return summary


class ReindexReport(NamedTuple):
    """What a reindex did."""

    docs: int
    unmatched: int
    """The documents that the query left out."""
    from_shards: int
    to_shards: int
    resumed_docs: int
    """The documents that an interrupted run had copied."""
    old_layout_bytes: int
    """The space that the old layout holds until `finalize`."""
