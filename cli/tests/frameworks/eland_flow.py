"""eland: a pandas frame into an index, and the same answers from both."""

import math
import sys

import eland
import pandas as pd
from elasticsearch import Elasticsearch

ROWS = 200


def main(url: str) -> None:
    columns = {
        "carrier": [("north", "south", "west")[row % 3] for row in range(ROWS)],
        "price": [row * 1.5 for row in range(ROWS)],
        "stops": [row % 4 for row in range(ROWS)],
        "is_late": [row % 5 == 0 for row in range(ROWS)],
        "day": pd.date_range("2024-01-01", periods=ROWS),
    }
    local = pd.DataFrame(columns, index=[str(row) for row in range(ROWS)])
    client = Elasticsearch(url, sniff_on_start=True)
    eland.pandas_to_eland(local, client, "flights", es_if_exists="replace", es_refresh=True)
    frame = eland.DataFrame(client, es_index_pattern="flights")

    assert frame.shape == local.shape
    assert len(frame.head(3).to_pandas()) == len(frame.tail(3).to_pandas()) == 3
    assert eland.eland_to_pandas(frame)["price"].sum() == local["price"].sum()
    assert len(frame[(frame.price > 100) & (frame.carrier == "west")]) == len(
        local[(local.price > 100) & (local.carrier == "west")]
    )
    assert frame["carrier"].value_counts().to_dict() == local["carrier"].value_counts().to_dict()
    assert frame["stops"].nunique() == 4
    assert frame.count().to_dict() == local.count().to_dict()

    described = frame[["price", "stops"]].describe()
    for measure in ("count", "mean", "min", "max"):
        assert math.isclose(described["price"][measure], local.describe()["price"][measure])
    assert math.isclose(frame["price"].median(), local["price"].median(), rel_tol=0.01)
    grouped = frame.groupby("carrier").agg(["sum"], numeric_only=True)
    assert grouped["price"]["sum"].to_dict() == local.groupby("carrier")["price"].sum().to_dict()
    assert (frame.price * 2 + frame.stops).to_pandas().sum() == (local.price * 2 + local.stops).sum()
    assert len(frame.sample(5, random_state=1).to_pandas()) == 5


main(sys.argv[1])
