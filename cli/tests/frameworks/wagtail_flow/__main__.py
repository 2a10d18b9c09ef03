"""Wagtail's search: `update_index`, query expressions, filters, facets and autocompletion."""

import io
import sys
from collections.abc import Iterable
from typing import Any

import project
from django.core.management import call_command


def authors(books: Iterable[Any]) -> list[str]:
    return sorted(book.author for book in books)


def main(url: str) -> None:
    options = {"BACKEND": "wagtail.search.backends.elasticsearch8", "URLS": [url], "ATOMIC_REBUILD": True}
    # Its tables are for the database backend, and their migrations need the rest of Wagtail.
    own_settings = {"WAGTAILSEARCH_BACKENDS": {"default": options}, "MIGRATION_MODULES": {"wagtailsearch": None}}
    project.start(["wagtail.search", "wagtail_flow"], own_settings)
    from wagtail.search.backends import get_search_backend
    from wagtail.search.query import Boost, Fuzzy, Phrase, PlainText

    from .models import Book

    Book.objects.bulk_create(Book(**row) for row in project.BOOKS)
    # The second rebuild moves the alias off the first one's index.
    for _ in range(2):
        call_command("update_index", stdout=io.StringIO())
    backend = get_search_backend()
    assert authors(backend.search("sea", Book)) == ["London", "Verne"]
    assert backend.search("sea wolf", Book, operator="and").count() == 1
    assert authors(backend.search("sea", Book.objects.filter(pages__gt=400))) == ["Verne"]
    by_date = backend.search("london", Book.objects.order_by("published"), order_by_relevance=False)
    assert [book.pages for book in by_date] == [232, 366]
    assert authors(backend.autocomplete("thous", Book)) == ["Verne"]
    assert authors(backend.search(Phrase("sea wolf"), Book)) == ["London"]
    assert authors(backend.search(Fuzzy("emna"), Book)) == ["Austen"]
    assert authors(backend.search(PlainText("sea") & ~PlainText("wolf"), Book)) == ["Verne"]
    boosted = backend.search(Boost(PlainText("verne"), 10.0) | PlainText("emma"), Book).annotate_score("score")
    assert [book.author for book in boosted] == ["Verne", "Austen"]
    assert backend.search("the", Book).facet("author") == {"London": 2, "Verne": 1}

    Book.objects.get(title="Emma").delete()
    backend.refresh_indexes()
    assert backend.search("emma", Book).count() == 0


main(sys.argv[1])
