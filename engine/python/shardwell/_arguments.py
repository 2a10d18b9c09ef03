"""Arguments, in the forms that the native module takes."""

import operator
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex, TypeAlias

from .errors import RequestError

Body: TypeAlias = Mapping[str, Any]
Query: TypeAlias = str | Body | None
Key: TypeAlias = str | SupportsIndex
Strings: TypeAlias = str | Iterable[str]
Question: TypeAlias = dict[str, Any]


def strings(given: Strings | None) -> list[str]:
    return [] if given is None else [given] if isinstance(given, str) else list(given)


def pairs(given: Mapping[str, str] | None) -> list[tuple[str, str]]:
    return list(given.items()) if given else []


def key(given: Key) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, bool) or not isinstance(given, SupportsIndex):
        raise TypeError(f"an id or a routing key is a string or an integer, and not a {type(given).__name__}")
    return str(operator.index(given))


def optional_key(given: Key | None) -> str | None:
    return None if given is None else key(given)


def question(query: Query, where: Strings | None, all_words: bool = False) -> Question:
    """Which documents are meant. Its `body` is the caller's own to change."""
    asked: Question
    if isinstance(query, str):
        asked = {"text": query, "body": {}, "all_words": all_words}
    elif all_words:
        raise RequestError("all_words is for a query string")
    elif query is None or isinstance(query, Mapping):
        asked = {"body": dict(query or {})}
    else:
        raise TypeError(f"a query is a string or a dict, and not a {type(query).__name__}")
    if isinstance(where, Mapping):
        raise TypeError('where takes strings, such as ["genre=mystery", "year<1900"]')
    if where is not None:
        asked["conditions"] = strings(where)
    return asked


def only(asked: Question, method: str, *keys: str) -> Question:
    """Refuses the parts of a body that a method would not act on."""
    for given in asked["body"]:
        if given not in keys:
            raise RequestError(f"{method} does not take {given!r} in its body", f"it takes only: {', '.join(keys)}")
    return asked


def removal(query: Query, where: Strings | None, method: str) -> Question:
    """For a query that decides which documents are lost: an empty one is most likely a slip."""
    asked = only(question(query, where), method, "query")
    if not (query.strip() if isinstance(query, str) else asked["body"] or asked.get("conditions")):
        raise RequestError(f"the query of {method} is empty", '"*" matches everything')
    return asked


def shape(asked: Question, sort: Strings | None, fields: Strings | None) -> None:
    """Gives a question its order, and the fields of its rows."""
    if sort is not None:
        asked["sort"] = [_sort_key(text) for text in strings(sort)]
    if fields is not None:
        asked["body"]["_source"] = strings(fields) or False


def _sort_key(text: str) -> tuple[str, str | None]:
    if not isinstance(text, str):
        raise TypeError('sort takes strings, such as "year:desc"; any other sort goes in a body')
    field, colon, order = text.rpartition(":")
    return (field, order) if colon else (text, None)
