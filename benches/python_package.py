#!/usr/bin/env python3
"""Compares the Python packages shardwell and tantivy, and prints a table. See docs/benchmarks.md."""

# Where the package tantivy is not installed, mypy takes the folder of that name for it.
# mypy: disable-error-code="attr-defined"

import argparse
import gc
import itertools
import json
import os
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import shardwell
import tantivy

Document = dict[str, Any]
# From a query string, and whether to count its matches, to the top documents and that count.
Searcher = Callable[[str, bool], tuple[list[Document], int | None]]

K = 10
QUERIES = 200
MEMORY = 256 << 20
TEXTS, KEYWORDS, INTEGER = ("title", "body"), ("id", "source", "section"), "length"
# Each class's number of words, and its query string. Both packages read these alike.
CLASSES = {
    "One word": (1, "body:{}"),
    "AND of two": (2, "+body:{} +body:{}"),
    "OR of three": (3, "body:{} body:{} body:{}"),
    "Phrase of two": (2, 'body:"{} {}"'),
}
TARGET = "≥ 1.5×"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def draw_queries(documents: list[Document], words: int, pattern: str, chance: random.Random) -> list[str]:
    """Each from a run of plain words in one document, so that words are as common in queries as in the text."""
    queries: dict[str, None] = {}
    while len(queries) < QUERIES:
        text = chance.choice(documents)["body"].lower().split()
        run = text[chance.randrange(len(text) + 1) :][:words]
        if len(set(run)) == words and all(word.isascii() and word.isalpha() for word in run):
            queries[pattern.format(*run)] = None
    return list(queries)


class Shardwell:
    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, documents: list[Document]) -> float:
        """The seconds from the dicts to a durable commit."""
        types = dict.fromkeys(TEXTS, "text") | dict.fromkeys(KEYWORDS, "keyword") | {INTEGER: "long"}
        mappings = {"properties": {field: {"type": name} for field, name in types.items()}}
        self.index = shardwell.open(self.path, memory=MEMORY).create("corpus", mappings=mappings)
        return timed(lambda: self.index.add(documents, id_field="id"))

    def search(self, query: str, counts: bool) -> tuple[list[Document], int | None]:
        hits = self.index.search(query, size=K, track_total_hits=counts)
        return hits, hits.total if counts else None


class Tantivy:
    def __init__(self, path: Path) -> None:
        self.path = path

    def load(self, documents: list[Document]) -> float:
        """The same. Merges that go on after the commit are waited for, and not timed."""
        schema = tantivy.SchemaBuilder()
        for field in TEXTS:
            schema.add_text_field(field, stored=True)
        for field in KEYWORDS:
            schema.add_text_field(field, stored=True, fast=True, tokenizer_name="raw", index_option="basic")
        schema.add_integer_field(INTEGER, stored=True, fast=True)
        self.path.mkdir()
        self.index = tantivy.Index(schema.build(), str(self.path))
        started = time.perf_counter()
        writer = self.index.writer(MEMORY)
        for document in documents:
            writer.add_document(tantivy.Document(**document))
        writer.commit()
        seconds = time.perf_counter() - started
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()
        return seconds

    def search(self, query: str, counts: bool) -> tuple[list[Document], int | None]:
        found = self.searcher.search(self.index.parse_query(query), K, count=counts)
        return [self.searcher.doc(address).to_dict() for _, address in found.hits], found.count


def search_all(search: Searcher, queries: list[str], counts: bool) -> None:
    for query in queries:
        search(query, counts)


def agreement(ours: Searcher, theirs: Searcher, queries: list[str]) -> str:
    """The tokenizers differ a little, and so do the answers."""
    shared = hits = own_matches = other_matches = 0
    for query in queries:
        (own, own_count), (other, other_count) = ours(query, True), theirs(query, True)
        shared += len({row["id"] for row in own} & {row["id"][0] for row in other})
        hits += max(len(own), len(other))
        own_matches, other_matches = own_matches + (own_count or 0), other_matches + (other_count or 0)
    return (
        f"{shared / hits:.1%} of the hits are the same; shardwell has {own_matches / other_matches:.1%} of the matches"
    )


def race(title: str, own: float, other: float, unit: str, target: str = "") -> str:
    return f"| {title} | {own:.3g} {unit} | {other:.3g} {unit} | {other / own:.2f}× | {target} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="from make_corpus.py")
    parser.add_argument("--limit", type=int, help="take only this many documents")
    parser.add_argument("--rounds", type=int, default=5, help="the engines take turns, and each one's best counts")
    options = parser.parse_args()
    with options.corpus.open() as lines:
        documents = [json.loads(line) for line in itertools.islice(lines, options.limit)]
    # Otherwise the collector walks the corpus now and then, in whichever engine's turn.
    gc.freeze()
    chance = random.Random(1)
    queries = {name: draw_queries(documents, *shape, chance) for name, shape in CLASSES.items()}

    with tempfile.TemporaryDirectory() as work:
        ours, theirs = engines = Shardwell(Path(work, "shardwell")), Tantivy(Path(work, "tantivy"))
        loads = []
        for _ in range(options.rounds):
            for engine in engines:
                shutil.rmtree(engine.path, ignore_errors=True)
            loads.append([engine.load(documents) for engine in engines])
        # From here on everything shares one core, and so no search can use a second.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        searches = {}
        for counts, name in itertools.product((True, False), queries):
            rounds = [partial(search_all, engine.search, queries[name], counts) for engine in engines]
            turns = [[timed(run) * 1000 / QUERIES for run in rounds] for _ in range(options.rounds)]
            searches[f"{name}, top {K}{' and count' if counts else ''}"] = [
                min(each) for each in zip(*turns, strict=True)
            ]
        agreed = agreement(ours.search, theirs.search, list(itertools.chain(*queries.values())))

    print(f"{len(documents):,} documents; tantivy {version('tantivy')}; {agreed}\n")
    print("| Measure | shardwell | tantivy | Ratio | Target |\n|---|--:|--:|--:|--:|")
    own, other = map(min, zip(*loads, strict=True))
    print(race("Load", own, other, "s", TARGET))
    for title, (own, other) in searches.items():
        print(race(title, own, other, "ms"))
    own, other = map(statistics.geometric_mean, zip(*searches.values(), strict=True))
    print(race("Search, geometric mean", own, other, "ms", TARGET))


if __name__ == "__main__":
    main()
