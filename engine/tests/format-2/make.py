"""Made `data`, `backup` and `answers.ndjson` beside it, with the first release that wrote format 2.

    make.py SHARDWELL DIR

The files in the repository never change, so this writes to another directory. It is kept to say what they hold, and as
the start of the next format's fixture. The checksum of each index's documents comes from the writes here, and the
answers of the searches from that release.
"""

import fcntl
import json
import pathlib
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import time
import urllib.request
import zlib
from typing import Any

Json = dict[str, Any]

NUMBERS = ["byte", "short", "integer", "long", "unsigned_long", "half_float", "float", "double"]
RANGES = ["integer_range", "long_range", "float_range", "double_range"]
PLAIN = [
    *NUMBERS,
    *RANGES,
    *["match_only_text", "search_as_you_type", "keyword", "wildcard", "version", "ip", "boolean", "date", "date_nanos"],
    *["date_range", "ip_range", "geo_point", "geo_shape", "flattened", "flat_object", "rank_feature", "rank_features"],
    "percolator",
]
# The least length that gets codes.
DIMS = 24
VECTORS: Json = {
    "cosine": {"type": "dense_vector", "dims": DIMS},
    "euclidean": {"type": "knn_vector", "dimension": DIMS},
    "of_bytes": {"type": "dense_vector", "dims": DIMS, "element_type": "byte"},
    "of_bits": {"type": "dense_vector", "dims": 16, "element_type": "bit"},
    "brief": {"type": "dense_vector", "dims": 3, "similarity": "l2_norm"},
}
WOODS = ["oak", "ash", "elm"]

TYPED: Json = {
    "settings": {
        "number_of_shards": 2,
        "similarity": {"flat": {"type": "LegacyBM25", "b": 0.5}},
        "analysis": {
            "filter": {"same": {"type": "synonym", "synonyms": ["chairs, seats"]}},
            "analyzer": {"own": {"tokenizer": "standard", "filter": ["lowercase", "same"]}},
            "normalizer": {"folded": {"type": "custom", "filter": ["lowercase", "asciifolding"]}},
        },
    },
    "mappings": {
        "_meta": {"owner": "the fixture"},
        "dynamic_templates": [{"labels": {"match": "label_*", "mapping": {"type": "keyword"}}}],
        "properties": {
            **{name: {"type": name} for name in PLAIN},
            **VECTORS,
            "text": {
                "type": "text",
                "analyzer": "english",
                "copy_to": "copied",
                "fields": {
                    "own": {"type": "text", "analyzer": "own", "similarity": "flat", "fielddata": True},
                    "bare": {"type": "text", "index_options": "docs", "norms": False},
                    "count": {"type": "token_count", "analyzer": "standard"},
                },
            },
            "copied": {"type": "text"},
            "folded": {"type": "keyword", "normalizer": "folded"},
            "constant": {"type": "constant_keyword", "value": "fixed"},
            "binary": {"type": "binary", "doc_values": True},
            "scaled_float": {"type": "scaled_float", "scaling_factor": 100},
            "logged": {"type": "date", "format": "dd/MMM/yyyy:HH:mm:ss Z"},
            "epoch": {"type": "date", "format": "epoch_second"},
            "lenient": {"type": "integer", "ignore_malformed": True},
            "completion": {"type": "completion", "contexts": [{"name": "wood", "type": "category"}]},
            "nearby": {"type": "completion", "contexts": [{"name": "at", "type": "geo", "precision": 3}]},
            "alias": {"type": "alias", "path": "keyword"},
            "object": {"properties": {"inner": {"type": "text"}}},
            "parts": {
                "type": "nested",
                "properties": {
                    "name": {"type": "text"},
                    "vector": VECTORS["brief"],
                    "screws": {"type": "nested", "include_in_root": True, "properties": {"size": {"type": "byte"}}},
                },
            },
        },
    },
}


def single(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def vector(n: int, length: int = DIMS) -> list[int]:
    return [(n * n * 7 + place * (n + 3)) % 101 - 50 for place in range(length)]


def typed_source(n: int) -> str:
    wood = WOODS[n % 3]
    source: Json = {
        **{name: n for name in NUMBERS},
        **{name: {"gte": n, "lt": n + 3} for name in RANGES},
        "long": n * 1000 + 7,
        "unsigned_long": 2**63 + n,
        "float": round(n / 10, 1),
        "double": n + 0.25,
        "scaled_float": n / 4,
        "text": f"the {wood} chairs of room {n}",
        "match_only_text": f"{wood} table",
        "search_as_you_type": f"old {wood} table {n}",
        "keyword": [f"k{n % 4}", "all"],
        "folded": ["Été", "HIVER"][n % 2],
        "wildcard": f"/srv/{wood}/file-{n}.log",
        "version": f"1.{n}.0" + "-rc.1" * (n % 2),
        "ip": f"10.0.{n % 2}.{n}" if n % 5 else f"2001:db8::{n + 1}",
        "binary": ["b2Fr", "YXNo"][n % 2],
        "boolean": n % 2 == 0,
        "date": f"2020-01-{n % 28 + 1:02}",
        "date_nanos": f"2020-01-01T00:00:00.{n + 1:09}Z",
        "logged": f"{n % 28 + 1:02}/Feb/2021:10:30:00 +0530",
        "epoch": 1_600_000_000 + n * 60,
        "date_range": {"gte": f"2020-01-{n % 28 + 1:02}", "lte": "2020-01-28"},
        "ip_range": f"10.{n}.0.0/16",
        "geo_point": {"lat": 50 + n / 8, "lon": n / 4 - 5},
        "geo_shape": [
            f"POINT ({n} {n})",
            f"LINESTRING ({n} 0, {n} 9)",
            f"POLYGON (({n} 0, {n + 4} 0, {n + 4} 4, {n} 4, {n} 0), ({n + 1} 1, {n + 1} 2, {n + 2} 2, {n + 1} 1))",
            f"GEOMETRYCOLLECTION (POINT ({n} 1), MULTIPOINT ({n} 2, {n} 3))",
        ][n % 4],
        "flattened": {"wood": wood, "in": {"room": n}},
        "flat_object": {"wood": wood},
        "rank_feature": n + 1,
        "rank_features": {wood: n + 0.5},
        "completion": {"input": [f"{wood} chair {n}"], "weight": n, "contexts": {"wood": [wood]}},
        "nearby": {"input": f"room {n}", "weight": n, "contexts": {"at": [{"lat": 50 + n, "lon": 0}]}},
        "percolator": {"match": {"text": wood}},
        "lenient": n if n % 6 else "none",
        "object": {"inner": f"木桌 {n}"},
        "parts": [
            {"name": f"{wood} {name}", "vector": vector(n + at, 3), "screws": [{"size": n % 5}, {"size": at + 9}]}
            for at, name in enumerate(["leg", "seat"][: n % 3])
        ],
        "cosine": [single(number / 70) for number in vector(n)],
        "of_bytes": vector(n),
        "of_bits": vector(n, 2),
        "brief": "BRIEF",
        "label_wood": wood,
        "guessed": n,
    }
    if n % 4:
        source["euclidean"] = [number / 8 for number in vector(n)]
    if n % 7 == 0:
        del source["integer"]
    # As Python, JavaScript and Java print small numbers, and with fixed places.
    brief = [f"1e-07, {n}.5, 2.0", f"1e-7,{n}.5,2", f"1.0E-7, {n}.5, 2.0", f"0.250, {n}.500, 2.000"][n % 4]
    return json.dumps(source, ensure_ascii=False).replace('"BRIEF"', f"[{brief}]")


def large_source(n: int) -> str:
    """Terms of every density, and enough text for a merge to draw a dictionary from it."""
    source: Json = {"text": "all " * (1 + n % 3) + f"a{n % 26} b{n % 700}"}
    if n % 1000 == 0:
        source |= {"rare": "seldom", "wide": n**5}
    source["unindexed"] = " ".join(f"{WOODS[(n >> place) % 3]} by the north wall, " * 4 for place in range(7))
    return json.dumps(source)


def query(kind: str, field: str, value: object, **more: object) -> Json:
    return {"query": {kind: {field: value}}, **more}


def typed_searches() -> list[Json]:
    def counted(field: str) -> Json:
        return {"size": 0, "aggs": {"values": {"terms": {"field": field, "size": 4}}}}

    def ordered(field: str) -> Json:
        return {"sort": {field: "desc"}, "aggs": {"values": {"stats": {"field": field}}}}

    def nearest(field: str, length: int) -> Json:
        return {"knn": {"field": field, "query_vector": vector(77, length), "k": 3}}

    def completed(field: str, prefix: str, contexts: Json) -> Json:
        completion = {"field": field, "size": 2, "contexts": contexts}
        return {"suggest": {"next": {"prefix": prefix, "completion": completion}}}

    box = {"type": "envelope", "coordinates": [[4.5, 5], [12, 0.5]]}
    screws = {"nested": {"path": "parts.screws", "query": {"term": {"parts.screws.size": 10}}}}
    return [
        *map(ordered, [*NUMBERS, "scaled_float", "date", "date_nanos", "logged", "epoch", "guessed", "text.count"]),
        *map(counted, ["keyword", "alias", "folded", "constant", "binary", "boolean", "ip", "text.own", "label_wood"]),
        *[query("term", field, 10) for field in RANGES],
        *[query("match", field, "oak chairs") for field in ["text", "text.bare", "copied", "match_only_text"]],
        *[nearest(field, DIMS) for field in ["cosine", "euclidean", "of_bytes"]],
        *[nearest("of_bits", 2), nearest("brief", 3), nearest("parts.vector", 3)],
        query("match_phrase", "text.own", "elm seats"),
        query("match_phrase", "object.inner", "木桌 7"),
        query("match", "search_as_you_type._2gram", "old ash"),
        query("wildcard", "wildcard", "*elm/file-1*"),
        query("range", "version", {"gt": "1.9.0-rc.1"}, sort="version"),
        query("term", "ip", "10.0.1.0/24"),
        query("term", "date_range", "2020-01-05"),
        query("term", "ip_range", "10.7.1.1"),
        query("term", "flattened.in.room", "8"),
        query("term", "flat_object", "ash"),
        query("term", "_ignored", "lenient"),
        query("term", "_routing", "dune"),
        query("term", "parts.screws.size", 3),
        query("rank_feature", "field", "rank_feature"),
        query("rank_feature", "field", "rank_features.oak"),
        query("geo_shape", "geo_shape", {"shape": box}),
        query("geo_bounding_box", "geo_point", {"wkt": "BBOX (-4, 0, 53, 50)"}),
        {"query": {"percolate": {"field": "percolator", "document": {"text": "an elm"}}}},
        {"query": {"nested": {"path": "parts", "query": {"match": {"parts.name": "ash leg"}}}}},
        {"query": {"nested": {"path": "parts", "query": screws}}},
        completed("completion", "oak c", {"wood": ["oak"]}),
        completed("nearby", "room", {"at": [{"lat": 58, "lon": 0}]}),
    ]


def large_searches() -> list[Json]:
    texts = ["text:all", "text:a7", "text:b699", 'text:"all all all a2"', "text:b69*", "rare:seldom", "wide:>0"]
    return [query("query_string", "query", text) for text in texts]


class Fixture:
    def __init__(self, program: str, work: pathlib.Path) -> None:
        self.command, self.work = [program, "--data", "data"], work
        # For each index, the version and the source of each routing key and id, in the order of their last writes.
        self.documents: dict[str, dict[tuple[str, str], tuple[int, str]]] = {}
        self.answers: list[Json] = []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"

    def run(self, *arguments: str) -> None:
        subprocess.run([*self.command, *arguments], cwd=self.work, check=True, timeout=60)

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        process = subprocess.Popen([*self.command, *arguments], cwd=self.work)
        time.sleep(2)
        return process

    def serve(self) -> subprocess.Popen[bytes]:
        return self.start("serve", "--listen", self.address)

    def ask(self, method: str, path: str, body: Json | str = "") -> Any:  # noqa: ANN401
        text = body if isinstance(body, str) else json.dumps(body)
        url, headers = f"http://{self.address}/{path}", {"Content-Type": "application/json"}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(url, text.encode(), headers, method=method)) as reply:
            return json.load(reply)

    def create(self, index: str, body: Json) -> None:
        self.ask("PUT", index, {**body, "settings": {**body.get("settings", {}), "refresh_interval": -1}})
        self.documents[index] = {}

    def write(self, index: str, writes: list[tuple[str, int, str | None]], commit: bool = True) -> None:
        """Each write is a routing key, an id, and a source or else a delete."""
        lines = []
        for key, number, source in writes:
            target = {"_id": str(number), **({"routing": key} if key else {})}
            lines += [json.dumps({"index": target}), source] if source else [json.dumps({"delete": target})]
            version, _ = self.documents[index].pop((key, str(number)), (0, ""))
            if source:
                self.documents[index][key, str(number)] = (version + 1, source)
        reply = self.ask("POST", f"{index}/_bulk?refresh={json.dumps(commit)}", "\n".join(lines) + "\n")
        assert not reply["errors"], reply

    def note(self, index: str, searches: list[Json]) -> None:
        documents = self.documents[index].items()
        text = "".join(f"{key}\t{name}\t{version}\t{source}\n" for (key, name), (version, source) in documents)
        self.answers.append({"index": index, "docs": len(documents), "crc32": zlib.crc32(text.encode())})
        for search in searches:
            search = {"size": 3, "_source": False, **search}
            reply = self.ask("POST", f"{index}/_search", search)
            hits = [[hit["_id"], hit.get("sort", hit["_score"])] for hit in reply["hits"]["hits"]]
            options = [
                option["text"] for entry in reply.get("suggest", {}).get("next", []) for option in entry["options"]
            ]
            answer = [reply["hits"]["total"]["value"], hits, reply.get("aggregations"), options]
            assert answer[0] or options, search
            self.answers.append({"index": index, "search": search, "answer": answer})


def write_catalog(fixture: Fixture) -> None:
    acme = {"filter": {"term": {"keyword": "k0"}}, "routing": "acme", "is_hidden": True}
    actions = [
        {"add": {"index": "typed", "alias": "acme", **acme}},
        {"add": {"index": "large", "alias": "both", "is_write_index": False}},
        {"add": {"index": "small", "alias": "both", "is_write_index": True}},
    ]
    fixture.ask("POST", "_aliases", {"actions": actions})
    dates = {"mappings": {"properties": {"at": {"type": "date_nanos"}}}}
    fixture.ask("PUT", "_component_template/dates", {"template": dates})
    template = {"settings": {"number_of_shards": 2}, "aliases": {"logs": {}}}
    rest = {"composed_of": ["dates"], "priority": 5, "version": 7, "_meta": {"owner": "the fixture"}}
    fixture.ask("PUT", "_index_template/logs", {"index_patterns": ["logs-*"], "template": template, **rest})
    fixture.ask("PUT", "_template/old", {"index_patterns": ["old-*"], "order": 1, "settings": {"number_of_shards": 3}})
    fixture.ask("PUT", "_cluster/settings", {"persistent": {"action.auto_create_index": "logs-*"}})


def write_indexes(fixture: Fixture) -> None:
    fixture.create("typed", TYPED)
    fixture.write("typed", [(["acme", "dune"][n % 2], n, typed_source(n)) for n in range(30)])
    fixture.write("typed", [("", 0, typed_source(31)), ("dune", 1, None), ("acme", 2, typed_source(32))])

    properties = {"text": {"type": "text"}, "rare": {"type": "text"}, "wide": {"type": "long"}}
    body = {"settings": {"codec": "best_compression"}, "mappings": {"dynamic": False, "properties": properties}}
    fixture.create("large", body)
    fixture.write("large", [("", n, large_source(n)) for n in range(3400)])
    fixture.create("small", body)
    # The last ten are alike, and so are stored once. There is too little text for a dictionary.
    fixture.write("small", [("", n, large_source(min(n, 90))) for n in range(100)])

    for index in ["moved", "unfinished", "closed"]:
        fixture.create(index, {})
        fixture.write(index, [("", n, json.dumps({"wood": WOODS[n % 3], "n": n})) for n in range(6)])
    fixture.ask("PUT", "closed/_settings", {"blocks.write": True, "hidden": True})
    fixture.ask("POST", "closed/_close")
    write_catalog(fixture)


def keep_up(fixture: Fixture) -> None:
    fixture.run("merge", "large")
    # The index notes this path, in a bookmark that lists the binary file.
    notes = pathlib.Path("/tmp/shardwell-notes")
    notes.mkdir()
    (notes / "a.txt").write_text("an oak\n")
    (notes / "b.bin").write_bytes(bytes(64))
    fixture.run("index", "folder", str(notes), "--sync")
    shutil.rmtree(notes)
    fixture.run("backup", "moved", "backup")
    fixture.run("pit", "open", "moved", "--keep-alive", "365000d")
    fixture.run("reindex", "moved", "--shards", "2")
    # A reindex needs the writer's lock only to switch, so this leaves its checkpoint with all the work done.
    with open(fixture.work / "data/unfinished/write.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with fixture.start("reindex", "unfinished", "--shards", "2") as reindex:
            reindex.kill()


def write_logs(fixture: Fixture) -> None:
    """`typed` and `small` are left with writes in their logs."""
    logged = '{"text": "a logged oak",  "long": 1e2}'
    fixture.write("typed", [("dune", 3, None), ("acme", 4, logged)], commit=False)
    fixture.write("large", [("", n, None) for n in range(7, 3400, 500)])
    fixture.write("small", [("", 1, None)])
    fixture.write("small", [("", 2, large_source(1000))], commit=False)


def main(program: str, target: pathlib.Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        fixture = Fixture(program, pathlib.Path(work))
        with fixture.serve() as server:
            try:
                write_indexes(fixture)
            finally:
                server.terminate()
        keep_up(fixture)
        with fixture.serve() as server:
            try:
                write_logs(fixture)
            finally:
                server.kill()
        # The name that the log takes when its writes come during a commit.
        (fixture.work / "data/small/log").rename(fixture.work / "data/small/log.2")
        for name in ["data", "backup"]:
            shutil.copytree(fixture.work / name, target / name, ignore=shutil.ignore_patterns("*.lock"))
        with fixture.serve() as server:
            try:
                fixture.note("typed", typed_searches())
                fixture.note("large", large_searches())
                fixture.note("small", large_searches()[:2])
                for index in ["moved", "unfinished"]:
                    fixture.note(index, [query("match", "wood", "oak")])
            finally:
                server.terminate()
    lines = [json.dumps(answer, ensure_ascii=False) + "\n" for answer in fixture.answers]
    (target / "answers.ndjson").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(str(pathlib.Path(sys.argv[1]).resolve()), pathlib.Path(sys.argv[2]))
