from haystack import indexes

from .models import Book


class BookIndex(indexes.SearchIndex, indexes.Indexable):
    text = indexes.CharField(document=True, model_attr="title")
    start = indexes.EdgeNgramField(model_attr="title")
    author = indexes.CharField(model_attr="author", faceted=True)
    pages = indexes.IntegerField(model_attr="pages")
    published = indexes.DateField(model_attr="published")

    def get_model(self) -> type[Book]:
        return Book
