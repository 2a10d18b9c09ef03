import logging
import subprocess
import sys

import pytest
import shardwell
from conftest import ids
from shardwell import DocumentError, ShardwellWarning


def test_a_write_is_visible_to_another_catalog(data, index):
    other = shardwell.open(str(data.path))["things"]
    for n in range(3):
        assert index.get(index.put({"n": n}))["n"] == n
        assert other.count() == n + 1


def test_ids_and_routing_keys_come_from_keys_or_fields(index):
    index.add([{"_id": 1, "_routing": "acme", "n": 1}, {"_id": 1, "_routing": None, "n": 2}])
    index.add([{"shop": {"code": 7}, "tenant": "b"}], id_field="shop.code", routing_field="tenant")
    assert index.put({"n": 3}, id=8, routing="c") == "8"
    assert index.get(1, routing="acme") == {"_id": "1", "_routing": "acme", "n": 1}
    assert index.get(1) == {"_id": "1", "n": 2}
    assert index.get(7) is None
    assert index.get(7, routing="b")["shop"] == {"code": 7}
    assert index.delete(8, routing="c") == 1
    with pytest.raises(DocumentError, match='no value in "code"'):
        index.add([{"n": 1}], id_field="code")
    with pytest.raises(DocumentError, match="its _id is"):
        index.add([{"_id": 1, "n": 2}], id_field="n")
    with pytest.warns(ShardwellWarning, match='"5.0"'):
        index.add([{"_id": 5.0}])


def test_rows_go_back_in(data, books):
    data["copy"].add(books.search("sea", highlight={"fields": {"title": {}}}))
    assert list(data["copy"].export(sort="year")) == list(books.export("sea"))


def test_a_rejected_document_fails_the_whole_write(books):
    with pytest.raises(DocumentError, match="document 5000: .*year") as raised:
        books.add([{"year": 1}] * 5000 + [{"year": "soon"}, {"year": 2}])
    assert raised.value.position == 5000
    assert books.count() == 4


def test_skipped_documents_are_listed_and_warned_of(books):
    with pytest.warns(ShardwellWarning, match="rejected and left out: 2") as warned:
        summary = books.add([{"year": "soon"}, {"year": 2}, 7, {"_id": 1}], skip_rejected=True)
    assert (summary.created, summary.updated, [error.position for error in summary.rejected]) == (1, 1, [0, 2])
    assert warned[0].filename == __file__


def test_a_failed_first_write_leaves_no_index(data, index):
    def failing():
        yield {"n": 1}
        raise ValueError("the source's own")

    with pytest.raises(ValueError, match="the source's own"):
        index.add(failing(), skip_rejected=True)
    with pytest.raises(shardwell.IndexNotFoundError):
        index.delete(1)
    assert list(data) == []


@pytest.mark.parametrize(("given", "advice"), [({"n": 1}, "put"), ("books.csv", "load")])
def test_add_says_what_takes_a_dict_or_a_file(index, given, advice):
    with pytest.raises(TypeError, match=advice):
        index.add(given)


def test_a_guessed_type_gives_way_with_a_warning(index):
    with pytest.warns(ShardwellWarning, match="postcode"):
        index.add([{"postcode": 10115}, {"postcode": "AB1 2CD"}])
    assert index.mappings["properties"]["postcode"]["type"] == "text"


def test_a_writer_commits_at_the_end_of_its_block(books):
    with books.writer() as writer:
        writer.put({"title": "Kim"}, id=5)
        assert writer.delete_matches(where="author=Jane Austen") == 2
        assert books.count() == 4
    assert ids(books.export()) == ["1", "4", "5"]
    with pytest.raises(shardwell.RequestError, match="closed"):
        writer.delete(1)


def test_an_exception_discards_what_came_after_the_last_commit(books):
    with pytest.raises(ZeroDivisionError), books.writer() as writer:
        writer.delete(1)
        writer.commit()
        writer.delete(2)
        raise ZeroDivisionError
    assert ids(books.export()) == ["2", "3", "4"]


def test_a_forgotten_writer_warns_and_frees_the_index(books):
    with pytest.warns(ShardwellWarning, match="without a commit"):
        books.writer().delete(1)
    assert books.delete(1, 2, 99) == 2


def test_a_writer_that_is_open_at_the_end_warns(books):
    program = f"import shardwell; writer = {books!r}.writer(); writer.delete(1)"
    assert (
        b"without a commit" in subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stderr
    )
    assert books.count() == 4


def test_update(books):
    assert books.update(2, {"year": 1816})
    assert not books.update(2, books.get(2))
    assert books.get(2) == {"_id": "2", "title": "Emma", "author": "Jane Austen", "year": 1816}
    with pytest.raises(shardwell.DocumentNotFoundError):
        books.update(9, {"year": 1})
    with pytest.raises(shardwell.RequestError, match="cannot change _id"):
        books.update(2, {"_id": 3})
    assert books.update(9, {"year": 1}, upsert=True)


def test_a_delete_refuses_a_query_that_is_empty_or_doubtful(books):
    for query in (None, " ", {}, {"query": {"match_all": {}}, "size": 1}):
        with pytest.raises(shardwell.RequestError):
            books.delete_matches(query)
    with pytest.raises(shardwell.AmbiguousQueryError):
        books.delete_matches("NOT yaer:1904")
    assert books.count() == 4
    assert books.delete_matches("NOT yaer:1904", loose=True) == 4


def test_an_alias_keeps_to_its_part(data):
    alias = {"acme": {"filter": {"term": {"tenant": "acme"}}, "routing": "a"}}
    orders, acme = data.create("orders", aliases=alias), data["acme"]
    orders.put({"tenant": "other"}, id=1, routing="a")
    acme.put({"tenant": "acme"}, id=2)
    assert "acme" in data
    assert list(acme.export()) == [acme.get(2)] == [orders.get(2, routing="a")]
    with pytest.raises(shardwell.UnsupportedError):
        acme.reindex(shards=2)
    assert acme.delete_matches("*") == 1
    assert ids(orders.export()) == ["1"]


def test_load_takes_the_options_of_the_command(index, tmp_path):
    (tmp_path / "a.txt").write_bytes("1;03/04/2025;1,5;é;n/a\n".encode("cp1252"))
    options = {"delimiter": ";", "date_order": "dmy", "decimal": "comma", "encoding": "windows-1252", "null": "n/a"}
    index.load(tmp_path / "a.txt", format="csv", columns=["n", "day", "x", "word", "y"], id_field="n", **options)
    assert index.get(1) == {"_id": "1", "n": 1, "day": "2025-04-03", "x": 1.5, "word": "é"}
    with pytest.raises(shardwell.RequestError, match="format is one of"):
        index.load(tmp_path / "a.txt", format="cvs")
    with pytest.raises(FileNotFoundError):
        index.load(tmp_path / "missing.csv")


def test_load_knows_the_other_names_of_the_command(index, tmp_path):
    (tmp_path / "a.txt").write_text('{"n": 1}\n')
    (tmp_path / "b.txt").write_text("n\tx\n2\t1,5\n")
    index.load(tmp_path / "a.txt", format="JSONL", id_field="n")
    index.load(tmp_path / "b.txt", delimiter="tab", decimal=",", id_field="n")
    assert list(index.export()) == [{"_id": "1", "n": 1}, {"_id": "2", "n": 2, "x": 1.5}]


def test_load_fails_whole_or_lists_what_it_skips(books, tmp_path, caplog):
    caplog.set_level(logging.INFO, "shardwell")
    file = tmp_path / "more.ndjson"
    file.write_text('{"_id": 5}\n{"year": 1}\n{"year": "soon"}\n')
    with pytest.raises(DocumentError, match="more.ndjson, line 3"):
        books.load(file)
    assert books.count() == 4
    with pytest.warns(ShardwellWarning, match="rejected"):
        summary = books.load(file, skip_rejected=True)
    assert (summary.created, [error.position for error in summary.rejected]) == (2, [3])
    assert "is the document's id" in caplog.text


def test_a_folder_is_kept_in_sync(index, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for name in ("a.txt", "b.txt"):
        (folder / name).write_text("whale")
    assert index.load(folder).created == 2
    (folder / "a.txt").unlink()
    assert index.load(folder, sync=True).deleted == 1
    assert ids(index.search("whale")) == ["b.txt"]
