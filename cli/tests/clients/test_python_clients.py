"""The same program, run with opensearch-py and with whichever elasticsearch-py is on the path."""

import importlib
from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import pytest

DOCS = 1200
MAPPINGS = {"properties": {"title": {"type": "text"}, "tenant": {"type": "keyword"}, "n": {"type": "long"}}}


@dataclass
class Library:
    module: ModuleType
    helpers: ModuleType
    client: Any

    @property
    def is_opensearch(self) -> bool:
        return self.module.__name__ == "opensearchpy"


@pytest.fixture(params=["opensearchpy", "elasticsearch"])
def library(request: pytest.FixtureRequest, url: str, auth: tuple[str, str]) -> Iterator[Library]:
    """A client that compresses its requests, and the index `books` with routed documents."""
    module = importlib.import_module(request.param)
    if request.param == "opensearchpy":
        client = module.OpenSearch(url, http_auth=auth, http_compress=True)
    else:
        client = module.Elasticsearch(url, basic_auth=auth, http_compress=True)
    helpers = importlib.import_module(f"{request.param}.helpers")
    client.indices.create(index="books", body={"settings": {"number_of_shards": 3}, "mappings": MAPPINGS})
    assert helpers.bulk(client, map(action, range(DOCS)), refresh=True) == (DOCS, [])
    yield Library(module, helpers, client)
    client.indices.delete(index="books*")
    client.close()


def action(n: int) -> dict[str, Any]:
    source = {"title": "oak table" if n % 3 else "ash chair", "tenant": f"t{n % 7}", "n": n}
    return {"_index": "books", "_id": str(n), "_routing": source["tenant"], "_source": source}


def test_cluster_answers_the_usual_probes(library: Library) -> None:
    client = library.client
    assert client.ping()
    assert client.info()["version"]["distribution"] == "shardwell"
    assert client.cluster.health(wait_for_status="yellow")["status"] == "green"
    assert client.cat.indices(index="books", format="json")[0]["docs.count"] == str(DOCS)
    assert "STARTED" in str(client.cat.shards(index="books"))
    assert client.indices.exists(index="books")
    assert not client.indices.exists(index="films")
    assert client.indices.get_mapping(index="books")["books"]["mappings"] == MAPPINGS


def test_documents_and_their_errors(library: Library) -> None:
    client, errors = library.client, library.module
    where = {"index": "books", "id": "a/b é+1", "routing": "key"}
    created = client.index(**where, body={"title": "elm"})
    assert (created["result"], created["_id"]) == ("created", where["id"])
    condition = {"if_seq_no": created["_seq_no"], "if_primary_term": created["_primary_term"]}
    assert client.update(**where, **condition, body={"doc": {"n": -1}})["_version"] == 2
    assert client.get(**where)["_source"] == {"title": "elm", "n": -1}
    assert client.mget(index="books", routing="key", body={"ids": [where["id"]]})["docs"][0]["found"]
    with pytest.raises(errors.ConflictError):
        client.delete(**where, **condition)
    client.delete(**where)
    assert not client.exists(**where)
    with pytest.raises(errors.NotFoundError):
        client.get(**where)
    with pytest.raises(errors.RequestError, match="mapper_parsing_exception"):
        client.index(**where, body={"n": "many"})


def test_searches(library: Library) -> None:
    client, query = library.client, {"match": {"title": "chair"}}
    body = {"query": query, "sort": [{"n": "desc"}], "aggs": {"tenants": {"terms": {"field": "tenant"}}}}
    reply = client.search(index="books", body=body, search_type="dfs_query_then_fetch")
    assert (reply["hits"]["total"]["value"], reply["hits"]["hits"][0]["_id"]) == (DOCS // 3, str(DOCS - 3))
    assert len(reply["aggregations"]["tenants"]["buckets"]) == 7
    responses = client.msearch(body=[{"index": "books"}, {"query": query}, {"index": "films"}, {}])["responses"]
    assert [response["status"] for response in responses] == [200, 404]
    assert client.delete_by_query(index="books", body={"query": query}, refresh=True)["deleted"] == DOCS // 3
    assert client.count(index="books")["count"] == DOCS - DOCS // 3


def test_bulk_helpers_report_each_failure(library: Library) -> None:
    actions = [action(DOCS), {**action(0), "_op_type": "create"}, {**action(1), "_source": {"n": "many"}}]
    done, failures = library.helpers.bulk(library.client, actions, raise_on_error=False)
    assert (done, [item["status"] for failure in failures for item in failure.values()]) == (1, [409, 400])
    results = library.helpers.parallel_bulk(library.client, map(action, range(DOCS)), chunk_size=100)
    assert [ok for ok, _ in results] == [True] * DOCS


def test_scan_yields_every_document_once(library: Library) -> None:
    hits = library.helpers.scan(library.client, index="books", size=250)
    assert sorted(int(hit["_id"]) for hit in hits) == list(range(DOCS))


def test_reindex_then_swap_an_alias(library: Library) -> None:
    client = library.client
    client.indices.create(index="books-2", body={"settings": {"number_of_shards": 5}, "mappings": MAPPINGS})
    assert library.helpers.reindex(client, "books", "books-2")[0] == DOCS
    copy = {"source": {"index": "books"}, "dest": {"index": "books-3"}}
    assert client.reindex(body=copy, refresh=True)["created"] == DOCS
    client.indices.put_alias(index="books-3", name="current")
    swap = [{"remove": {"index": "*", "alias": "current"}}, {"add": {"index": "books-2", "alias": "current"}}]
    client.indices.update_aliases(body={"actions": swap})
    found = client.get(index="current", id="8", routing="t1")
    assert (found["_index"], found["_source"]) == ("books-2", action(8)["_source"])


def test_point_in_time_pages_through_ties(library: Library) -> None:
    client = library.client
    if library.is_opensearch:
        pit = client.create_pit(index="books", params={"keep_alive": "1m"})["pit_id"]
    else:
        pit = client.open_point_in_time(index="books", keep_alive="1m")["id"]
    client.delete(index="books", id="0", routing="t0", refresh=True)
    body: dict[str, Any] = {"pit": {"id": pit}, "sort": ["tenant"], "size": 500}
    seen = []
    while hits := client.search(body=body)["hits"]["hits"]:
        seen += [int(hit["_id"]) for hit in hits]
        body["search_after"] = hits[-1]["sort"]
    assert sorted(seen) == list(range(DOCS))
    if library.is_opensearch:
        client.delete_pit(body={"pit_id": [pit]})
    else:
        client.close_point_in_time(id=pit)
    with pytest.raises(library.module.NotFoundError):
        client.search(body=body)
