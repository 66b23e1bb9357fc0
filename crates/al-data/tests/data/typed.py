"""Writes the Parquet files beside it with pyarrow, for the tests to read."""

import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

table = pa.table(
    {
        "id": [2**53 + 1, 2, 3],
        "length": [1.5, None, 3.5],
        "half": np.array([0.5, 1.5, 2], dtype=np.float16),
        "price": [Decimal("1.25"), Decimal("-0.05"), Decimal(30)],
        "count": pa.array([4_000_000_000, 7, 9], pa.uint32()),
        "alive": [True, False, True],
        "e": pa.array([[1, 2], None, [5, 6]], pa.list_(pa.float32())),
        "seen": [datetime.date(2024, 1, 31)] * 3,
        "image": [b"\x89PNG"] * 3,
        "tags": [[1], [1, 2], []],
        "label": pa.array(["Méduse", None, "egg"]).dictionary_encode(),
    }
)
for codec in ["none", "snappy", "gzip", "zstd", "lz4"]:
    path = Path(__file__).with_name(f"typed-{codec}.parquet")
    pq.write_table(table, path, compression=codec, row_group_size=2, store_schema=False)
