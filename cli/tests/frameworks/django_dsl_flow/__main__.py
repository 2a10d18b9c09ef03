"""django-elasticsearch-dsl: signals, searches, querysets and the `search_index` command."""

import io
import sys

import project
from django.core.management import call_command


def search_index(*arguments: str) -> None:
    call_command("search_index", *arguments, "-f", stdout=io.StringIO())


def main(url: str) -> None:
    project.start(["django_elasticsearch_dsl", "django_dsl_flow"], {"ELASTICSEARCH_DSL": {"default": {"hosts": url}}})
    from .documents import BookDocument
    from .models import Book

    search_index("--create")
    for row in project.BOOKS:
        Book.objects.create(**row)
    search = BookDocument.search
    assert search().filter("term", author="London").count() == 2
    by_pages = search().query("match", title="seas").sort("-pages").to_queryset()
    assert [book.author for book in by_pages] == ["Verne", "London"]

    grouped = search()[:0]
    grouped.aggs.bucket("authors", "terms", field="author").metric("pages", "sum", field="pages")
    first = grouped.execute().aggregations.authors.buckets[0]
    assert (first.key, first.pages.value) == ("London", 598)

    Book.objects.get(title="Emma").delete()
    assert search().count() == 3
    for arguments in (["--populate"], ["--rebuild"], ["--rebuild", "--use-alias"], ["--rebuild", "--use-alias"]):
        search_index(*arguments, "--refresh")
        assert search().count() == 3

    completed = search().suggest("titles", "the c", completion={"field": "title.suggest"}).execute()
    assert [option.text for option in completed.suggest.titles[0].options] == ["The Call of the Wild"]
    search_index("--delete", "--use-alias")


main(sys.argv[1])
