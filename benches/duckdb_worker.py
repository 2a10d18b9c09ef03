#!/usr/bin/env python3
"""Runs SQL on one DuckDB database for the benchmark, and times it here, so that the pipe is not counted.

Each line of input is a JSON string: first the database's path, then statements. Each statement is
answered by a line of {"micros": …, "rows": […]}. An error ends the process.
"""

import json
import sys
import time
from datetime import UTC, datetime

import duckdb


def epoch_millis(moment: datetime) -> int:
    """A timestamp as Elasticsearch gives it in a bucket's key or a sort value."""
    return round(moment.replace(tzinfo=UTC).timestamp() * 1000)


def main() -> None:
    lines = map(json.loads, sys.stdin)
    database = duckdb.connect(next(lines))
    # It would be drawn on standard output, among the replies.
    database.execute("SET enable_progress_bar = false")
    for statement in lines:
        started = time.perf_counter()
        rows = database.execute(statement).fetchall()
        micros = (time.perf_counter() - started) * 1e6
        print(json.dumps({"micros": micros, "rows": rows}, default=epoch_millis), flush=True)


if __name__ == "__main__":
    main()
