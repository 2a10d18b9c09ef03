#!/usr/bin/env python3
"""Compares shardwell's vector search with faiss's flat index and hnswlib, and prints a table. See docs/benchmarks.md."""

import argparse
import http.client
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeAlias

import faiss
import hnswlib
import numpy as np
from numpy.typing import NDArray

Vectors: TypeAlias = NDArray[np.float32]
Ids = list[int]
# From a query's number to the ids of its hits.
Searcher = Callable[[int], Ids]
# Gives the seconds that all the queries take.
Round = Callable[[], float]

K = 10
QUERIES = 200
ROUNDS = 5
# A filter keeps one group.
GROUPS = 100
WANTED_RECALL = 0.99


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def true_neighbours(vectors: Vectors, queries: Vectors, is_filtered: bool) -> list[Ids]:
    """By cosine in doubles, with ties in the order of the vectors."""
    units = vectors.astype(np.float64)
    units /= np.linalg.norm(units, axis=1, keepdims=True)
    found = []
    for number, query in enumerate(queries):
        ids = np.arange(number % GROUPS, len(units), GROUPS) if is_filtered else np.arange(len(units))
        cosines = ((units[ids] if is_filtered else units) @ query.astype(np.float64)).round(13)
        found.append(ids[np.argsort(-cosines, kind="stable")[:K]].tolist())
    return found


def recall(search: Searcher, truth: list[Ids]) -> float:
    return statistics.mean(len(set(search(number)) & set(ids)) / K for number, ids in enumerate(truth))


def round_of(search: Searcher) -> Round:
    return lambda: sum(timed(partial(search, number)) for number in range(QUERIES))


def milliseconds(rounds: dict[str, Round]) -> dict[str, float]:
    """Each one's time for a query, in its median round. They take turns, so that noise meets them alike."""
    turns = [{name: run() for name, run in rounds.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(turn[name] for turn in turns) * 1000 / QUERIES for name in rounds}


class Shardwell:
    def __init__(self, binary: Path, work: Path, queries: Vectors) -> None:
        self.command, self.work, self.queries = [str(binary), "--data", str(work / "data")], work, queries

    def run(self, *arguments: str) -> bytes:
        return subprocess.run([*self.command, *arguments], check=True, capture_output=True, cwd=self.work).stdout

    def load(self, vectors: Vectors) -> float:
        """The seconds from a file of JSON, as Python writes it, to a commit."""
        with (self.work / "vectors.ndjson").open("w") as file:
            for number, vector in enumerate(vectors):
                print(json.dumps({"id": number, "group": number % GROUPS, "vector": vector.tolist()}), file=file)
        mappings = {"properties": {"vector": {"type": "dense_vector"}, "group": {"type": "keyword"}}}
        (self.work / "index.json").write_text(json.dumps({"mappings": mappings}))
        self.run("create", "vectors", "--body", "index.json")
        return timed(lambda: self.run("index", "vectors", "vectors.ndjson", "--id-field", "id"))

    def size(self) -> int:
        return sum(file.stat().st_size for file in (self.work / "data").rglob("*") if file.is_file())

    @contextmanager
    def serving(self) -> Iterator[dict[bool, Searcher]]:
        """A searcher with a filter and one without. Their time includes HTTP, and the server's reading of JSON."""
        command = [*self.command, "serve", "--listen", "127.0.0.1:0", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout
                url = json.loads(server.stdout.readline())["url"]
                connection = http.client.HTTPConnection(url.removeprefix("http://"))
                yield {is_filtered: self.searcher(connection, is_filtered) for is_filtered in (False, True)}
            finally:
                server.terminate()

    def body(self, number: int, is_filtered: bool) -> bytes:
        filters = [{"term": {"group": number % GROUPS}}] if is_filtered else []
        knn = {"field": "vector", "query_vector": self.queries[number].tolist(), "k": K, "filter": filters}
        return json.dumps({"knn": knn, "_source": False}).encode()

    def round(self, is_filtered: bool) -> float:
        """The seconds for all the queries inside the library, after one pass that maps the index."""
        bodies = b"".join(self.body(number, is_filtered) + b"\n" for number in range(QUERIES))
        (self.work / "queries.ndjson").write_bytes(2 * bodies)
        times = json.loads(self.run("bench", "vectors", "queries.ndjson", "--repeat", "1", "--json"))["requests"]
        return sum(float(each["best_micros"]) for each in times[QUERIES:]) / 1e6

    def searcher(self, connection: http.client.HTTPConnection, is_filtered: bool) -> Searcher:
        def search(number: int) -> Ids:
            connection.request("POST", "/vectors/_search", bodies[number], {"Content-Type": "application/json"})
            return [int(hit["_id"]) for hit in json.load(connection.getresponse())["hits"]["hits"]]

        bodies = [self.body(number, is_filtered) for number in range(QUERIES)]
        return search


def graph_searcher(graph: hnswlib.Index, queries: Vectors, truth: list[Ids], is_filtered: bool) -> Searcher:
    """With the least effort that reaches the wanted recall."""

    def search(effort: int, number: int) -> Ids:
        graph.set_ef(effort)
        keeps = range(number % GROUPS, graph.element_count, GROUPS).__contains__ if is_filtered else None
        ids: Ids = graph.knn_query(queries[number], k=K, num_threads=1, filter=keeps)[0][0].tolist()
        return ids

    effort = K
    while recall(partial(search, effort), truth) < WANTED_RECALL and effort < graph.element_count:
        effort += effort // 4
    return partial(search, effort)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the shardwell command")
    parser.add_argument("embeddings", type=Path, help="from make_embeddings.py; the last 200 are the queries")
    options = parser.parse_args()
    embeddings = np.load(options.embeddings)
    vectors, queries = embeddings[:-QUERIES], embeddings[-QUERIES:]
    truth = {is_filtered: true_neighbours(vectors, queries, is_filtered) for is_filtered in (False, True)}
    flat, graph = faiss.IndexFlatIP(vectors.shape[1]), hnswlib.Index("cosine", vectors.shape[1])
    faiss.omp_set_num_threads(1)
    flat.add(vectors)
    graph.init_index(len(vectors), M=16, ef_construction=200)
    with tempfile.TemporaryDirectory() as work:
        ours = Shardwell(options.binary.resolve(), Path(work), queries)
        load, build = ours.load(vectors), timed(lambda: graph.add_items(vectors))
        size = ours.size()
        # From here on everything shares one core, and so no search can use a second.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        with ours.serving() as searchers:
            recalls = [recall(searchers[is_filtered], ids) for is_filtered, ids in truth.items()]
            answers = [searchers[False](number) for number in range(QUERIES)]
            took = milliseconds(
                {
                    "ours": partial(ours.round, False),
                    "ours, filtered": partial(ours.round, True),
                    "served": round_of(searchers[False]),
                    "flat": round_of(lambda number: flat.search(queries[number : number + 1], K)[1][0].tolist()),
                    "graph": round_of(graph_searcher(graph, queries, truth[False], False)),
                    "graph, filtered": round_of(graph_searcher(graph, queries, truth[True], True)),
                }
            )
        reindex = timed(lambda: ours.run("reindex", "vectors", "--shards", "5"))
        with ours.serving() as searchers:
            changed = sum(searchers[False](number) != answer for number, answer in enumerate(answers))

    def race(title: str, own: float, other: float, unit: str, target: str) -> str:
        return f"| {title} | {own:.2f} {unit} | {other:.2f} {unit} | {other / own:.2f}× | {target} |"

    print(f"{len(vectors):,} vectors of {vectors.shape[1]} dimensions\n")
    print("| Measure | shardwell | Peer | Ratio | Target |\n|---|--:|--:|--:|--:|")
    print(f"| Recall at 10; with the filter | {recalls[0]:.4f}; {recalls[1]:.4f} | | | 1 |")
    print(race("Search, beside faiss's flat index", took["ours"], took["flat"], "ms", "≥ 5×"))
    print(race("The same through the server", took["served"], took["flat"], "ms", "none"))
    print(race("Search of 1%, beside hnswlib", took["ours, filtered"], took["graph, filtered"], "ms", "≥ 2×"))
    print(race("Search, beside hnswlib", took["ours"], took["graph"], "ms", "none"))
    print(race("Load, beside hnswlib's build", load, build, "s", "≥ 5×"))
    megabytes = f"{size / 1e6:.0f} MB | {vectors.nbytes / 1e6:.0f} MB"
    print(f"| Size, beside the bare floats | {megabytes} | {size / vectors.nbytes:.2f} | ≤ 1.5 |")
    print(f"| Answers changed by a reindex to 5 shards, in {reindex:.1f} s on one core | {changed} | | | 0 |")


if __name__ == "__main__":
    main()
