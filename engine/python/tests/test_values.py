import collections
import dataclasses
import datetime as dt
import decimal
import enum
import json
import pathlib
import types
import uuid

import numpy as np
import pandas as pd
import pytest
import shardwell
from conftest import ids


@dataclasses.dataclass
class Point:
    x: int


class Colour(enum.Enum):
    RED = "red"


@pytest.fixture
def unmapped(data):
    return data.create("unmapped", mappings={"dynamic": False})


def nested(depth):
    value = 1
    for _ in range(depth):
        value = [value]
    return value


def test_values_come_back_as_json_has_them(unmapped):
    same = [None, True, 0, -(2**63), 2**64, -(10**40), 0.1, 1e300, -0.0, "", 'é"\\\n\0😀', [], {}, {"a": {"b": [1]}}]
    cases = [(value, value) for value in [*same, nested(100)]] + [
        (float("nan"), None),
        ((1, 2), [1, 2]),
        ({"b", "a"}, ["a", "b"]),
        (range(2), [0, 1]),
        ({1: 2}, {"1": 2}),
        (collections.OrderedDict(a=1), {"a": 1}),
        (types.MappingProxyType({"a": 1}), {"a": 1}),
        (Point(1), {"x": 1}),
        (Colour.RED, "red"),
        (b"\xff", "/w=="),
        (decimal.Decimal("1.50"), 1.5),
        (decimal.Decimal("NaN"), None),
        (pathlib.PurePosixPath("a/b"), "a/b"),
        (uuid.UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (dt.date(2025, 3, 4), "2025-03-04"),
        (dt.datetime(2025, 3, 4, 5, tzinfo=dt.timezone.utc), "2025-03-04T05:00:00+00:00"),
        (dt.timedelta(minutes=1), 60.0),
        (np.int8(3), 3),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float32(0.5), 0.5),
        (np.float32("nan"), None),
        (np.longdouble(2), 2.0),
        (np.True_, True),
        (np.str_("a"), "a"),
        (np.arange(4).reshape(2, 2).T, [[0, 2], [1, 3]]),
        (np.datetime64("2025-03-04T05:06:07", "ns"), "2025-03-04T05:06:07"),
        (np.datetime64("NaT", "ns"), None),
        (np.timedelta64(1_500_000_000, "ns"), 1.5),
        (pd.Timestamp("2025-03-04 05:06"), "2025-03-04T05:06:00"),
        (pd.NaT, None),
        (pd.NA, None),
    ]
    unmapped.add({"v": given} for given, _ in cases)
    wanted = [repr(stored) for _, stored in cases]
    assert [repr(row["v"]) for row in unmapped.export()] == wanted
    assert [repr(row["v"]) for row in unmapped.search(size=100)] == wanted


def cyclic():
    value = {}
    value["left"] = value["right"] = value
    return value


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (float("inf"), "infinity"),
        (decimal.Decimal("-Infinity"), "infinity"),
        (object(), "type object"),
        (1j, "type complex"),
        (np.complex64(1), "type complex"),
        ({(1, 2): 3}, "neither a string nor an integer"),
        ("\ud800", "surrogate"),
        (cyclic(), "holds itself"),
        (nested(100_000), "nested deeper"),
    ],
    ids=lambda _: "",
)
def test_a_value_without_json_rejects_its_document(unmapped, value, reason):
    with pytest.raises(shardwell.DocumentError, match=f'document 1: the field "v": .*{reason}'):
        unmapped.add([{}, {"v": value}])
    with pytest.raises(shardwell.RequestError, match=reason):
        unmapped.search({"query": {"term": {"v": value}}})
    assert unmapped.count() == 0


def test_lists_that_share_their_parts_stop_at_the_size_limit(unmapped):
    value = [decimal.Decimal("1" * 1_000_000)]
    for _ in range(50):
        value = [value, value]
    with pytest.raises(shardwell.DocumentError, match="past the limit"):
        unmapped.put({"v": value})


def test_a_dict_may_change_while_it_is_read(unmapped):
    class Meddler:
        def tolist(self):
            document.clear()
            return 1

    document = {"a": Meddler(), "b": 2}
    assert unmapped.get(unmapped.put({"v": document}))["v"] == {"a": 1, "b": 2}


def test_half_a_surrogate_pair_from_a_file_is_read(unmapped, tmp_path):
    (tmp_path / "odd.ndjson").write_text(json.dumps({"_id": "1", "a": 1, "v": "x\ud800"}))
    unmapped.load(tmp_path / "odd.ndjson")
    assert unmapped.get(1) == {"_id": "1", "a": 1, "v": "x\ud800"}


def test_a_data_frame_goes_in_and_comes_out(index):
    frame = pd.DataFrame(
        {
            "n": [1, 2, 3],
            "price": [1.5, None, 3.0],
            "stock": pd.array([None, 5, 6], dtype="Int64"),
            "day": pd.to_datetime(["2025-01-01", "2025-02-01", None]),
            "kind": pd.Categorical(["a", "b", "a"]),
        }
    )
    assert index.add(frame, id_field="n").created == 3
    assert index.add(frame.to_dict("records"), id_field="n").updated == 3
    assert ids(index.search(query={"range": {"day": {"gte": dt.date(2025, 1, 15)}}})) == ["2"]
    back = pd.DataFrame(index.export())
    assert back["price"].equals(frame["price"])
    assert pd.to_datetime(back["day"]).equals(frame["day"])
    assert pd.DataFrame(index.search("kind:a")).columns.tolist() == ["_id", "_score", *frame.columns]
    assert pd.DataFrame(index.group(by="kind", sum="n")).to_numpy().tolist() == [["a", 2, 4], ["b", 1, 2]]


def test_a_data_frame_keeps_an_index_that_has_a_name(index):
    index.add(pd.DataFrame({"code": ["a"], "n": [1]}).set_index("code"), id_field="code")
    assert index.get("a") == {"_id": "a", "code": "a", "n": 1}


def test_numpy_vectors_are_stored_and_searched(data):
    vectors = np.random.default_rng(1).normal(size=(50, 16)).astype("float32")
    notes = data.create("notes", mappings={"properties": {"v": {"type": "dense_vector"}}})
    notes.add({"_id": n, "v": vector, "odd": n % 2} for n, vector in zip(np.arange(50), vectors, strict=True))
    nearest = np.argsort(-(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)) @ vectors[7])
    assert ids(notes.search(near="v", vector=vectors[7], size=5)) == [str(n) for n in nearest[:5]]
    assert ids(notes.search(near="v", vector=vectors[7], where="odd=0"))[0] == str(nearest[nearest % 2 == 0][0])
    assert ids(notes.search(knn={"field": "v", "query_vector": vectors[7], "k": 1})) == ["7"]
    assert np.array_equal(notes.get(np.int64(7))["v"], vectors[7])
    with pytest.raises(shardwell.DocumentError):
        notes.put({"v": np.full(16, np.nan)})
    with pytest.raises(shardwell.RequestError, match="3 numbers, not 16"):
        notes.search(near="v", vector=vectors[7, :3])
