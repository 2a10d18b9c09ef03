from django.db import models
from wagtail.search import index


class Book(index.Indexed, models.Model):
    title = models.CharField(max_length=100)
    author = models.CharField(max_length=100)
    pages = models.IntegerField()
    published = models.DateField()

    search_fields = (
        index.SearchField("title", boost=2),
        index.AutocompleteField("title"),
        index.SearchField("author"),
        index.FilterField("author"),
        index.FilterField("pages"),
        index.FilterField("published"),
    )
