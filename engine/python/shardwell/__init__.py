"""A sharded, persistent search engine with Elasticsearch's data model, in a local directory.

books = shardwell.open("shardwell-data")["books"]
books.add([{"_id": "1", "title": "The Sea-Wolf", "year": 1904}])
books.search("sea AND year:>1900")
"""

from ._catalog import Catalog, open
from ._index import Index
from ._native import VERSION
from ._reader import Reader
from ._results import Hits, ReindexReport, Row, Summary
from ._writer import Writer
from .errors import (
    AmbiguousQueryError,
    BlockedError,
    CorruptError,
    DocumentError,
    DocumentNotFoundError,
    Error,
    IndexExistsError,
    IndexNotFoundError,
    InputError,
    LockedError,
    MappingError,
    NewerFormatError,
    RequestError,
    SearchTimeoutError,
    ShardwellWarning,
    StorageError,
    UnsupportedError,
)

__version__ = VERSION

__all__ = [
    "AmbiguousQueryError",
    "BlockedError",
    "Catalog",
    "CorruptError",
    "DocumentError",
    "DocumentNotFoundError",
    "Error",
    "Hits",
    "Index",
    "IndexExistsError",
    "IndexNotFoundError",
    "InputError",
    "LockedError",
    "MappingError",
    "NewerFormatError",
    "Reader",
    "ReindexReport",
    "RequestError",
    "Row",
    "SearchTimeoutError",
    "ShardwellWarning",
    "StorageError",
    "Summary",
    "UnsupportedError",
    "Writer",
    "open",
]
