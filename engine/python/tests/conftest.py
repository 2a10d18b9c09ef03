from pathlib import Path

import pytest
import shardwell

ROOT = Path(__file__).parents[3]


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "error")


@pytest.fixture
def data(tmp_path):
    with shardwell.open(tmp_path / "data") as catalog:
        yield catalog


@pytest.fixture
def index(data):
    return data["things"]


@pytest.fixture
def books(data):
    books = data.create("books", shards=2)
    books.add(
        [
            {"_id": 1, "title": "The Sea-Wolf", "author": "Jack London", "year": 1904},
            {"_id": 2, "title": "Emma", "author": "Jane Austen", "year": 1815},
            {"_id": 3, "title": "Persuasion", "author": "Jane Austen", "year": 1817},
            {"_id": 4, "title": "The Old Man and the Sea", "author": "Ernest Hemingway", "year": 1952},
        ]
    )
    return books


def ids(rows):
    return [row["_id"] for row in rows]
