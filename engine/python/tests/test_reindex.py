import pytest
import shardwell
from conftest import ids


def test_another_shard_count_changes_no_answer(books):
    before = books.search("sea austen")
    report = books.reindex(shards=5)
    assert (report.docs, report.from_shards, books.shards) == (4, 2, 5)
    assert books.search("sea austen") == before
    assert books.rollback() == books.shards == 2


def test_fields_change_in_a_new_index(data, books):
    changes = {"rename": {"title": "name"}, "drop": "author", "types": {"year": "keyword"}}
    assert books.reindex(to="old", query="year:<1816", **changes).unmatched == 3
    assert list(data["old"].export()) == [{"_id": "2", "name": "Emma", "year": "1815"}]
    assert books.count() == 4


def test_several_indexes_become_one(data, books):
    data["books-2"].put({"title": "Kim"}, id=5)
    data["books*"].reindex(to="all")
    assert sorted(ids(data["all"].export())) == ["1", "2", "3", "4", "5"]


def test_a_document_that_does_not_fit_leaves_the_index_as_it_was(books):
    before = list(books.export())
    with pytest.raises(shardwell.DocumentError):
        books.reindex(types={"title": "long"})
    with pytest.raises(shardwell.AmbiguousQueryError):
        books.reindex(query="yaer:1904")
    assert books.abort_reindex()
    assert list(books.export()) == before


def test_a_loose_copy_only_warns_of_a_value_that_cannot_be_read(books):
    query = "year:soon OR title:emma"
    with pytest.raises(shardwell.RequestError, match="soon"):
        books.reindex(to="some", query=query)
    with pytest.warns(shardwell.ShardwellWarning, match="soon"):
        assert books.reindex(to="some", query=query, loose=True).docs == 1
