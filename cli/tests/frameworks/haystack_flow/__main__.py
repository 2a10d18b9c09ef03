"""django-haystack's tutorial, with its facets, highlighting, autocompletion and spelling suggestions."""

import sys
from datetime import date

import project
from django.core.management import call_command


def main(url: str) -> None:
    connection = {
        "ENGINE": "haystack.backends.elasticsearch7_backend.Elasticsearch7SearchEngine",
        "URL": url,
        "INDEX_NAME": "haystack",
        "INCLUDE_SPELLING": True,
        "SILENTLY_FAIL": False,
    }
    project.start(["haystack", "haystack_flow"], {"HAYSTACK_CONNECTIONS": {"default": connection}})
    from haystack import connections
    from haystack.query import SearchQuerySet

    from .models import Book

    books = [Book.objects.create(**row) for row in project.BOOKS]
    call_command("rebuild_index", interactive=False, verbosity=0)
    assert SearchQuerySet().count() == 4
    assert [hit.object.author for hit in SearchQuerySet().filter(content="sea").order_by("pages")] == [
        "London",
        "Verne",
    ]
    assert SearchQuerySet().auto_query("sea -wolf").count() == 1
    assert SearchQuerySet().filter(pages__gte=400, published__lt=date(1850, 1, 1)).count() == 1
    assert [hit.text for hit in SearchQuerySet().autocomplete(start="twen")] == [books[2].title]
    assert "<em>Wolf</em>" in SearchQuerySet().filter(content="wolf").highlight()[0].highlighted[0]

    facets = SearchQuerySet().facet("author").date_facet("published", date(1800, 1, 1), date(2000, 1, 1), "year")
    counts = facets.facet_counts()
    assert counts["fields"]["author"][0] == ("London", 2)
    assert sum(count for _, count in counts["dates"]["published"]) == 4
    assert SearchQuerySet().narrow("author_exact:Verne").count() == 1
    assert SearchQuerySet().auto_query("wolv").spelling_suggestion("wolv") == "wolf"
    assert books[0].pk not in [int(hit.pk) for hit in SearchQuerySet().more_like_this(books[0])]

    books[3].delete()
    call_command("update_index", remove=True, verbosity=0)
    assert SearchQuerySet().count() == 3
    connections["default"].get_backend().clear(models=[Book])
    assert SearchQuerySet().count() == 0
    call_command("clear_index", interactive=False, verbosity=0)


main(sys.argv[1])
