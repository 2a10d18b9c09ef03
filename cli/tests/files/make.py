"""Writes the Parquet files and workbooks beside it, with the libraries that people write theirs with.

Run it with pyarrow and openpyxl installed. The tests read the files, and never run this.
"""

import datetime
import decimal
import pathlib
import uuid

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

HERE = pathlib.Path(__file__).parent


def types() -> None:
    moment = datetime.datetime(2025, 3, 4, 5, 6, 7, 890000)
    table = pa.table(
        {
            "id": pa.array([1, 2], pa.int8()),
            "zip": ["00501", None],
            "big": pa.array([2**64 - 1, 0], pa.uint64()),
            "ratio": pa.array([0.1, float("nan")], pa.float32()),
            "price": pa.array([decimal.Decimal("-0.50"), decimal.Decimal("12.30")], pa.decimal128(20, 2)),
            "sold": [True, False],
            "day": [moment.date(), datetime.date(1815, 12, 23)],
            "at": pa.array([moment, None], pa.timestamp("ns", "UTC")),
            "time": pa.array([moment.time(), None], pa.time64("us")),
            "kind": pa.array(["oak", "ash"]).dictionary_encode(),
            "key": pa.array([uuid.UUID(int=255).bytes, None], pa.uuid()),
            "raw": [b"\xff\x00", None],
            "No.": [7, 8],
        }
    )
    pq.write_table(table, HERE / "types.parquet", store_schema=False)


def shapes() -> None:
    person = pa.struct([("name", pa.string()), ("marks", pa.list_(pa.int32()))])
    table = pa.table(
        {
            "tags": [["a", None, "b"], [], None, ["c"]],
            "grid": [[[1, 2], []], None, [[3]], [None]],
            "people": pa.array([[{"name": "x", "marks": [1, 2]}, {"marks": []}], None, [None], []], pa.list_(person)),
            "owner": pa.array([{"name": "y"}, None, {}, {"marks": [5]}], person),
            "labels": pa.array([[("k", 1), ("l", None)], [], None, [("m", 2)]], pa.map_(pa.string(), pa.int64())),
        }
    )
    pq.write_table(table, HERE / "shapes.parquet", row_group_size=3, compression="zstd", store_schema=False)


def workbook() -> None:
    book = openpyxl.Workbook()
    stock = book.create_sheet("Stock")
    del book["Sheet"]
    stock.append(["Stock,\nin March"])
    stock.append([])
    stock.append(["Zip", "Item", "Price", "Sold", "Paid", "Note", "Opens"])
    stock.append(
        ["00501", 'Oak "XL"\ntable', 1.234, datetime.date(2025, 3, 4), True, "03/04/2025", datetime.time(9, 30)]
    )
    stock.append([])
    stock.append(["10001", "Ash chair", 20, datetime.datetime(2025, 3, 25, 13, 5), False])
    stock.append(["10002", "Elm desk", "#DIV/0!"])
    staff = book.create_sheet("Staff")
    staff.append(["name", "age"])
    staff.append(["=1+1", 41])
    staff["A2"].data_type = "s"
    book.save(HERE / "stock.xlsx")


def rowless() -> None:
    book = openpyxl.Workbook()
    for row in [["Stock"], [], ["Zip", "Item", "Price"]]:
        book.active.append(row)
    book.save(HERE / "rowless.xlsx")


if __name__ == "__main__":
    types()
    shapes()
    workbook()
    rowless()
