"""A data directory."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import final

from . import _native
from ._arguments import Body
from ._index import Index
from .errors import IndexExistsError


@final
class Catalog:
    """The indexes of a data directory, from `shardwell.open`. It holds no lock, and threads may share it."""

    def __init__(self, path: Path, threads: int | None, memory: int | None, lock_timeout: float) -> None:
        self.path = path
        self._resources = (threads, memory, lock_timeout)
        self._directory = _native.Catalog(path, *self._resources)

    def __repr__(self) -> str:
        return f"shardwell.open({str(self.path)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return Catalog, (self.path, *self._resources)

    def __getitem__(self, name: str) -> Index:
        """An index, an alias, a list or a pattern. An index need not exist yet: its first write creates it."""
        return Index(self, self._directory, name)

    def __contains__(self, name: str) -> bool:
        """Whether an index or an alias has this name."""
        return self._directory.has(name)

    def __iter__(self) -> Iterator[str]:
        """The names of the indexes, in order."""
        return iter(self._directory.names())

    def create(
        self,
        name: str,
        *,
        shards: int | None = None,
        mappings: Body | None = None,
        settings: Body | None = None,
        aliases: Body | None = None,
        exist_ok: bool = False,
    ) -> Index:
        """Makes an empty index, from the parts of Elasticsearch's create-index body and the directory's templates.

        With `exist_ok`, an index of this name is returned as it is.
        """
        parts = {"mappings": mappings, "settings": settings, "aliases": aliases}
        try:
            self._directory.create(name, {key: part for key, part in parts.items() if part is not None}, shards)
        except IndexExistsError:
            if not exist_ok:
                raise
        return self[name]

    def drop(self, name: str) -> None:
        """Deletes the index of exactly this name."""
        self._directory.remove(name)

    def close(self) -> None:
        """Lets go of the files that reads have mapped. Nothing is lost without it, and a later read maps them again."""
        self._directory.release()

    def __enter__(self) -> "Catalog":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    path: str | os.PathLike[str] | None = None,
    *,
    threads: int | None = None,
    memory: int | None = None,
    lock_timeout: float = 5.0,
) -> Catalog:
    """Opens a data directory, which the first index creates. The default is the command's.

    Writers use `threads` threads, by default one for each core up to 8, and about `memory` bytes, by default 256 MiB.
    They wait `lock_timeout` seconds for another writer of their index.
    """
    if path is None:
        path = os.environ.get("SHARDWELL_DATA") or "shardwell-data"
    return Catalog(Path(path).expanduser().absolute(), threads, memory, lock_timeout)
