"""Write the Parquet files beside this script, as pyarrow and pandas do."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

HERE = Path(__file__).parent
MOMENT = dt.datetime(2017, 4, 16, 6, 30, 0, 250000, tzinfo=dt.UTC)
EVENT = pa.struct([("onset", pa.float32()), ("trial_type", pa.string())])


def main() -> None:
    """Write one table of every type in three ways, and a frame with an index."""
    events = [
        [{"onset": 8.1, "trial_type": 'a"b'}, None, {"onset": None, "trial_type": "c"}],
        [],
        None,
    ]
    table = pa.table(
        {
            "sub": pa.array(["007", "100307", None]),
            "tr": pa.array([0.72, float("nan"), 1], pa.float32()),
            "w": pa.array([0.1, 2, 1e300]),
            "n": pa.array([-3, 0, 7], pa.int16()),
            "u": pa.array([2**64 - 1, 0, None], pa.uint64()),
            "ok": pa.array([True, False, None]),
            "price": pa.array([Decimal("-1.25"), Decimal(3), None], pa.decimal128(9, 2)),
            "day": pa.array([dt.date(1969, 12, 31), MOMENT.date(), None]),
            "time": pa.array([MOMENT, None, None], pa.timestamp("us", "UTC")),
            "events": pa.array(events, pa.list_(EVENT)),
            "grid": pa.array([[[1, 2], [], None, [3]], [[4]], [[]]]),
            "map": pa.array([[(1, [2]), (3, None)], [], None], pa.map_(pa.int8(), pa.list_(pa.int8()))),
            "pair": pa.array([{"a": 1, "b": [0.5]}, {"a": None, "b": None}, None]),
            "none": pa.array([None, None, None]),
        }
    )
    pq.write_table(table, HERE / "types-snappy.parquet", store_schema=False, row_group_size=2)
    pq.write_table(table, HERE / "types-zstd.parquet", store_schema=False, compression="zstd", data_page_version="2.0")
    pq.write_table(table, HERE / "types-plain.parquet", store_schema=False, compression="none", use_dictionary=False)
    frame = pd.DataFrame({"time": [MOMENT.replace(tzinfo=None)] * 3}, index=[5, 3, 9])
    frame.to_parquet(HERE / "pandas-int96.parquet", use_deprecated_int96_timestamps=True)


if __name__ == "__main__":
    main()
