import pickle

import pytest
import shardwell
from conftest import ids
from shardwell import RequestError


def test_a_string_and_a_body_find_the_same(books):
    hits = books.search("title:sea")
    assert hits == books.search({"query": {"match": {"title": "sea"}}})
    assert (ids(hits), hits.total) == (["1", "4"], 2)
    assert [row["_score"] for row in hits] == [hit["_score"] for hit in hits.reply["hits"]["hits"]]


def test_keywords_narrow_sort_and_cut_a_search(books):
    assert ids(books.search("sea london", all_words=True)) == ["1"]
    assert ids(books.search(where=["author=Jane Austen", "year>1815"])) == ["3"]
    assert books.search(sort="title:desc", offset=1, size=1, fields="year") == [{"_id": "4", "year": 1952}]
    assert books.search(sort="year", size=1, fields=[]) == [{"_id": "2"}]


def test_other_keywords_go_into_the_body(books):
    body = {"size": 1}
    hits = books.search(body, aggs={"last": {"max": {"field": "year"}}}, offset=1)
    assert (hits.aggregations["last"]["value"], len(hits), body) == (1952, 1, {"size": 1})
    assert books.search("emma", highlight={"fields": {"title": {}}})[0]["_highlight"] == {"title": ["<em>Emma</em>"]}


def test_the_total_is_exact_or_missing(index):
    index.add({"n": n} for n in range(10_001))
    assert index.search().total == 10_001
    assert index.search(track_total_hits=False).total is None
    assert index.search("n:>5", track_total_hits=20).total is None


def test_a_snapshot_pages_through_one_commit(data, books):
    snapshot = books.snapshot()
    first = snapshot.search(sort="year", size=2)
    data.drop("books")
    assert ids(first + snapshot.search(sort="year", after=first.cursor)) == ["2", "3", "1", "4"]


def test_an_index_that_was_replaced_is_read_afresh(data, books):
    assert books.count() == 4
    other = shardwell.open(data.path)
    other.drop("books")
    with pytest.raises(shardwell.IndexNotFoundError):
        books.count()
    other["books"].put({"title": "Kim"}, id=1)
    assert list(books.export()) == [{"_id": "1", "title": "Kim"}]


def test_rows_of_several_indexes_name_their_own(data, books):
    data["books-2"].put({"title": "Sea"}, id=9)
    every = data["books*"]
    assert [row["_index"] for row in every.search("title:sea")] == ["books-2", "books", "books"]
    assert list(every.export())[-1] == every.get(9) == {"_index": "books-2", "_id": "9", "title": "Sea"}
    with pytest.raises(RequestError):
        every.put({})
    with pytest.raises(shardwell.IndexNotFoundError):
        data["films*"].search()


def test_a_terms_lookup_reads_another_index(data, books):
    data["lists"].put({"years": [1815, 1952]}, id="mine")
    assert books.count({"query": {"terms": {"year": {"index": "lists", "id": "mine", "path": "years"}}}}) == 2


def test_groups(books):
    assert books.group(by="author", avg="year", max="year", top=1) == [
        {"author": "Jane Austen", "count": 2, "avg_year": 1816, "max_year": 1817}
    ]
    assert books.group("NOT emma", by="year:100") == [{"year": 1800, "count": 1}, {"year": 1900, "count": 2}]
    assert books.group(distinct="author") == [{"count": 4, "distinct_author": 3}]


def test_an_export_streams_the_commit_that_it_began_on(index):
    documents = [{"_id": str(n), "text": "é\n" * (200_000 if n == 7 else 50)} for n in range(4000)]
    index.catalog.create(index.name, mappings={"dynamic": False}).add(documents)
    rows, abandoned = index.export(), index.export()
    index.delete(3999)
    assert next(abandoned) == documents[0]
    assert list(rows) == documents
    assert list(index.export({"query": {"match_none": {}}})) == []


@pytest.mark.parametrize("name", ["books.ndjson", "books.csv"])
def test_an_exported_file_loads_back(data, books, tmp_path, name):
    books.export_to(tmp_path / name)
    with pytest.raises(RequestError):
        books.export_to(tmp_path / name, sort="yaer")
    data["copy"].load(tmp_path / name)
    assert list(data["copy"].export()) == list(books.export())


def test_a_doubtful_query_is_warned_of(books):
    with pytest.warns(shardwell.ShardwellWarning, match="(?s)titel.*title"):
        assert books.search("titel:sea") == []


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda books: books.search("year:soon"), RequestError, "soon"),
        (lambda books: books.search(sise=3), RequestError, "sise"),
        (lambda books: books.search(size=-1), RequestError, "size"),
        (lambda books: books.search(size=10**30), RequestError, "size"),
        (lambda books: books.search(where="year"), RequestError, "FIELD=VALUE"),
        (lambda books: books.search(where={"year": 1}), TypeError, "strings"),
        (lambda books: books.search(sort="year:up"), RequestError, "up"),
        (lambda books: books.search(near="v"), RequestError, "together"),
        (lambda books: books.search(pit={"id": "x"}), RequestError, "snapshot"),
        (lambda books: books.search(runtime_mappings={}), shardwell.UnsupportedError, "runtime_mappings"),
        (lambda books: books.search(["sea"]), TypeError, "list"),
        (lambda books: books.count({"size": 1}), RequestError, "size"),
        (lambda books: books.group(by="autor"), RequestError, "author"),
        (lambda books: books.get(1.0), TypeError, "float"),
        (lambda books: books.catalog["book"].count(), shardwell.IndexNotFoundError, 'did you mean "books"'),
        (lambda books: books.catalog["../out"].put({}), RequestError, "name"),
        (lambda books: books.catalog.create("books"), shardwell.IndexExistsError, "books"),
        (lambda books: books.catalog.create("a", mappings={"properties": 1}), ValueError, "properties"),
    ],
)
def test_a_wrong_call_is_refused_by_name(books, call, error, words):
    with pytest.raises(error, match=words):
        call(books)


def test_damage_is_an_error(data, books):
    data.close()
    for segment in data.path.rglob("*.seg"):
        segment.write_bytes(bytes(segment.stat().st_size))
    with pytest.raises(shardwell.CorruptError, match=r"\.seg"):
        books.search("sea")


def test_handles_results_and_errors_are_pickled(books):
    def copied(value):
        return pickle.loads(pickle.dumps(value))

    hits = copied(copied(books).search("sea"))
    assert (ids(hits), hits.total, hits.aggregations) == (["1", "4"], 2, {})
    with pytest.raises(shardwell.DocumentError) as raised:
        books.put({"year": "soon"})
    assert (str(copied(raised.value)), copied(raised.value).position) == (str(raised.value), 0)


def test_a_relative_path_stays_where_it_was_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SHARDWELL_DATA", raising=False)
    data = shardwell.open()
    monkeypatch.chdir("/")
    assert data.create("a", shards=2).shards == data.create("a", exist_ok=True).shards == 2
    assert (tmp_path / "shardwell-data" / "a").is_dir()
