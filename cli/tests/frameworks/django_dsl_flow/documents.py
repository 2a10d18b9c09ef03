from django_elasticsearch_dsl import Document, fields
from django_elasticsearch_dsl.registries import registry

from .models import Book


@registry.register_document
class BookDocument(Document):
    title = fields.TextField(analyzer="english", fields={"suggest": fields.CompletionField()})
    author = fields.KeywordField()

    class Index:
        name = "django-books"
        settings = {"number_of_shards": 2, "number_of_replicas": 0}  # noqa: RUF012

    class Django:
        model = Book
        fields = ("pages", "published")
