"""Other threads and Ctrl-C, while a call is at work."""

import contextlib
import itertools
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import shardwell

# Far longer than any of these takes once it is interrupted, and far shorter than it would take otherwise.
PATIENCE = 20


@contextlib.contextmanager
def interrupted(after=0.2):
    """The signal comes from a Python thread, so it also shows that the call has let go of the GIL."""
    timer, started = threading.Timer(after, os.kill, [os.getpid(), signal.SIGINT]), time.monotonic()
    # A job in the background starts with the signal ignored.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - started < PATIENCE


def test_threads_share_an_index_and_a_writer(data):
    index = shardwell.open(data.path, lock_timeout=60)["things"]

    def write_and_read(n):
        index.put({"n": n}, id=n)
        return index.count(f"n:{n}")

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_and_read, range(8))) == [1] * 8
        with index.writer() as writer:
            assert sum(summary.created for summary in pool.map(writer.add, [[{"n": 0}] * 2000] * 4)) == 8000
    assert index.count() == 8008


def test_a_second_writer_waits_and_gives_up(data, books):
    with books.writer():
        with pytest.raises(shardwell.LockedError, match="a Python program"):
            shardwell.open(data.path, lock_timeout=0.2)["books"].delete(1)
        with interrupted():
            shardwell.open(data.path, lock_timeout=60)["books"].delete(1)
    assert books.count() == 4


def test_ctrl_c_ends_an_add(books):
    with interrupted():
        books.add(itertools.repeat({"title": "Again"}))
    assert books.count() == 4


def test_ctrl_c_ends_a_load(books, tmp_path):
    (tmp_path / "many.ndjson").write_text('{"title": "Again and again"}\n' * 1_000_000)
    with interrupted():
        books.load(*[tmp_path / "many.ndjson"] * 50)
    assert books.count() == 4


def test_ctrl_c_and_a_timeout_end_a_search(index):
    index.add({"n": n} for n in range(20_000))
    script = "double sum = 0; for (int i = 0; i < 5000; i++) { sum += doc['n'].value } return sum"
    slow = {"query": {"script_score": {"query": {"match_all": {}}, "script": script}}}
    with interrupted():
        index.search(slow)
    with pytest.raises(shardwell.SearchTimeoutError):
        index.search(slow, timeout="10ms")


def test_ctrl_c_ends_a_reindex_that_can_be_run_again(index):
    index.add({"n": n, "text": f"a few words and {n} " * 10} for n in range(60_000))
    with interrupted(after=0.02):
        index.reindex(shards=3, rename={"text": "words"})
    assert index.shards == 1
    assert index.reindex(shards=3, rename={"text": "words"}).docs == index.count("words:few") == 60_000
