"""elasticdump copies an index through files, and from server to server. ELASTICDUMP names the program."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pytest
from opensearchpy import OpenSearch, helpers

DOCS = 250
DEFINITION = {
    "settings": {"number_of_shards": 3, "analysis": {"analyzer": {"plain": {"tokenizer": "whitespace"}}}},
    "mappings": {"_routing": {"required": True}, "properties": {"title": {"type": "text", "analyzer": "plain"}}},
    "aliases": {"shelf": {}},
}


@pytest.fixture
def client(url: str, auth: tuple[str, str]) -> Iterator[OpenSearch]:
    client = OpenSearch(url, http_auth=auth)
    client.indices.create(index="dump-from", body=DEFINITION)
    actions = ({"_id": str(n), "_routing": f"t{n % 5}", "title": f"café {n}"} for n in range(DOCS))
    helpers.bulk(client, actions, index="dump-from", refresh=True)
    yield client
    client.indices.delete(index="dump-*")
    client.close()


@pytest.fixture
def server(url: str, auth: tuple[str, str]) -> str:
    return url.replace("//", f"//{auth[0]}:{quote(auth[1])}@")


def dump(source: str | Path, target: str | Path, *flags: str) -> None:
    command = [os.environ["ELASTICDUMP"], f"--input={source}", f"--output={target}", *flags]
    subprocess.run(command, check=True, timeout=120)


def documents(client: OpenSearch, index: str) -> dict[str, Any]:
    client.indices.refresh(index=index)
    return {hit["_id"]: (hit["_routing"], hit["_source"]) for hit in helpers.scan(client, index=index)}


def test_index_survives_a_round_trip_through_files(client: OpenSearch, server: str, tmp_path: Path) -> None:
    for kind in ["settings", "mapping", "data"]:
        dump(f"{server}/dump-from", tmp_path / kind, f"--type={kind}")
        dump(tmp_path / kind, f"{server}/dump-to", f"--type={kind}")
    dump(f"{server}/dump-from", tmp_path / "alias", "--type=alias")
    assert "shelf" in (tmp_path / "alias").read_text()
    copy = client.indices.get(index="dump-to")["dump-to"]
    assert (copy["mappings"], copy["settings"]["index"]["number_of_shards"]) == (DEFINITION["mappings"], "3")
    assert len(documents(client, "dump-to")) == DOCS
    assert documents(client, "dump-to") == documents(client, "dump-from")


def test_data_is_copied_under_a_point_in_time(client: OpenSearch, server: str) -> None:
    dump(f"{server}/dump-from", f"{server}/dump-to", "--type=data", "--searchAfter", "--pit")
    assert documents(client, "dump-to") == documents(client, "dump-from")
