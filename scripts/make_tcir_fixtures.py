"""Writes the fixtures under testdata/hdf5 and testdata/tfrecord with the libraries that users have.

Needs NumPy, pandas 3, PyTables, h5py and TensorFlow:

    python scripts/make_tcir_fixtures.py

pandas' file format depends on the HDF5 library under PyTables. With HDF5 1.x this writes
only the files named info-hdf5-1-*, and with HDF5 2 all the others.

The files under testdata/tcir are not written here: they need Python 2.7 and pandas 0.24.
"""

# h5py, PyTables and TensorFlow come without types.
# mypy: disable-error-code="import-untyped,import-not-found"

import gzip
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import tables

TESTDATA = Path(__file__).resolve().parent.parent / "testdata"
SHAPE = (11, 7, 5, 4)
# The Go tests compute the same values, which float16 holds exactly.
MATRIX = (np.arange(np.prod(SHAPE)) * 37 % 1009 / 4 - 20).reshape(SHAPE)
INFO = pd.DataFrame(
    {
        "data_set": ["ATLN"] * 6 + ["WPAC"] * 5,
        "ID": ["201401L"] * 4 + ["201502L"] * 2 + ["201401W"] * 4 + ["201401L"],
        "lon": np.arange(-503, -492) / 10,
        "lat": np.arange(358, 369) / 10,
        "time": pd.date_range("2014-12-31", periods=11, freq="3h").strftime("%Y%m%d%H"),
        "Vmax": np.arange(25.0, 80.0, 5.0),
        "R35_4qAVG": [np.nan, *np.arange(10) * 12.25],
        "MSLP": np.arange(1000.0, 989.0, -1.0),
    }
)

MATRICES: dict[str, dict[str, Any]] = {
    "contiguous": {},
    "big-endian": {"dtype": ">f4"},
    "float16": {"dtype": "<f2"},
    "float64": {"dtype": ">f8", "chunks": (3, 4, 5, 4), "shuffle": True, "compression": "gzip"},
    "chunked": {"chunks": (4, 3, 2, 3)},
    "deep-index": {"chunks": (1, 2, 1, 2)},
    "auto-chunks": {"chunks": True, "compression": "gzip"},
    "gzip-shuffle": {"chunks": (5, 3, 3, 1), "shuffle": True, "compression": "gzip"},
    "lzf": {"chunks": (6, 7, 5, 4), "compression": "lzf"},
    "lzf-shuffle": {"chunks": (2, 7, 5, 4), "shuffle": True, "compression": "lzf"},
    "lzf-skipped": {"chunks": (1, 1, 1, 4), "compression": "lzf"},
    "fletcher32": {"chunks": (4, 7, 5, 1), "fletcher32": True, "shuffle": True, "compression": "gzip"},
    "resizable": {"chunks": (16, 7, 5, 4), "maxshape": (None, 7, 5, 4)},
    "szip": {"compression": "szip"},
    "scaleoffset": {"scaleoffset": 2},
    "track-order": {"track_order": True},
    "int16": {"dtype": "<i2"},
    "complex": {"dtype": "<c8"},
}


@contextmanager
def fixture(name: str) -> Iterator[Path]:
    """Yields a path to write, and stores that file gzipped."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "file.h5"
        yield path
        (TESTDATA / "hdf5" / f"{name}.h5.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))


@contextmanager
def h5_fixture(name: str, **options: Any) -> Iterator[h5py.File]:
    with fixture(name) as path, h5py.File(path, "w", **options) as file:
        yield file


def write_matrices() -> None:
    for name, options in MATRICES.items():
        with h5_fixture(name) as file:
            file.create_dataset("matrix", data=MATRIX.astype(options.get("dtype", "<f4")), **options)
    plain = MATRIX.astype("<f4")
    with h5_fixture("user-block", userblock_size=1024) as file:
        file["matrix"] = plain
    with h5_fixture("user-block-chunked", userblock_size=512) as file:
        file.create_dataset("matrix", data=plain, compression="gzip")
    for name, libver in {"many-members": "earliest", "v108-many-members": "v108"}.items():
        with h5_fixture(name, libver=(libver, "v108")) as file:
            for i in range(300):
                file[f"{'az'[i % 2]}{i}"] = h5py.SoftLink("/matrix")
            file["matrix"] = plain
            file["matrix"].attrs.update({f"note{i}": np.zeros(i * 20) for i in range(40)})
    with h5_fixture("v108", libver=("v108", "v108")) as file:
        file.create_dataset("matrix", data=plain, compression="lzf", shuffle=True, fillvalue=1, track_times=True)
    for name, link in {
        "soft-link": h5py.SoftLink("/other"),
        "external-link": h5py.ExternalLink("other.h5", "/matrix"),
    }.items():
        with h5_fixture(name) as file:
            file["matrix"] = link
    with h5_fixture("missing-chunks") as file:
        file.create_dataset("matrix", SHAPE, "<f4", chunks=(2, 4, 5, 4), fillvalue=7.5)[4:8] = plain[4:8]
    with h5_fixture("unwritten") as file:
        file.create_dataset("matrix", SHAPE, "<f4")
    with h5_fixture("latest", libver="latest") as file:
        file["matrix"] = plain
    with h5_fixture("channels-first") as file:
        file["matrix"] = plain.transpose(0, 3, 1, 2)
    with h5_fixture("external") as file:
        file.create_dataset("matrix", SHAPE, "<f4", external="matrix.raw")
    with h5_fixture("virtual") as file:
        layout = h5py.VirtualLayout(SHAPE, "<f4")
        layout[:] = h5py.VirtualSource("other.h5", "matrix", SHAPE)
        file.create_virtual_dataset("matrix", layout)
    with h5_fixture("huge-chunk") as file:
        file.create_dataset("matrix", (1000, 201, 201, 4), "<f4", chunks=(1000, 201, 201, 4))
    with h5_fixture("full-size") as file:  # h5py's own chunks for the largest published file, none of them written
        file.create_dataset("matrix", (47381, 201, 201, 4), "<f4", compression="gzip")


def write_frame(name: str, frame: Any, **options: Any) -> None:
    with fixture(f"info-{name}") as path, warnings.catch_warnings(action="ignore"):
        frame.to_hdf(path, key="info", **options)


def write_frames() -> None:
    times = pd.to_datetime(INFO["time"], format="%Y%m%d%H")
    retyped = INFO.astype({"Vmax": "int16", "MSLP": "uint64", "lon": "float32", "lat": "float32"})
    extra = INFO.assign(
        landfall=[True, False] * 5 + [True],
        count=np.arange(-5, 6),
        note=pd.Series(["é", None] + ["x"] * 9, dtype="string").array,
        mixed=np.array([None, 1, -70000, 2**40, 300, 0.5, True, "a", np.nan, b"b", "c" * 300], dtype=object),
        seen=times.where(times.dt.hour != 3),
    )
    frames: dict[str, tuple[Any, dict[str, Any]]] = {
        "default": (INFO, {}),
        "zlib": (INFO, {"complevel": 5, "complib": "zlib"}),
        "objects": (INFO.astype(dict.fromkeys(["data_set", "ID", "time", "Vmax"], object)), {}),
        "retyped": (retyped.assign(time=times), {}),
        "retyped-zlib": (retyped.assign(time=times.dt.as_unit("ns")), {"complevel": 1}),
        "time-zone": (INFO.assign(time=times.dt.tz_localize("UTC").dt.tz_convert("Asia/Taipei")), {}),
        "respelled": (
            INFO.assign(ID=" " + INFO["ID"].str.lower(), time=INFO["time"].astype(int))
            .rename(columns=str.upper)
            .iloc[:, ::-1],
            {},
        ),
        "extra": (extra, {}),
        "wide": (pd.DataFrame({f"c{i}": [f"v{i}"] for i in range(40)}), {}),
        "no-vmax": (INFO.drop(columns="Vmax"), {}),
        "empty": (INFO.iloc[:0], {}),
        "table": (INFO, {"format": "table"}),
        "blosc": (INFO, {"complevel": 5, "complib": "blosc"}),
        "series": (INFO["Vmax"], {}),
        "dates": (INFO.assign(time=times.dt.date), {}),
    }
    for name, (frame, options) in frames.items():
        write_frame(name, frame, **options)
    with fixture("info-appended") as path:  # h5py writes the earliest format, and pandas adds to it in a later one
        with h5py.File(path, "w") as file:
            file["matrix"] = MATRIX.astype("<f4")
        INFO.to_hdf(path, key="info")
    with fixture("info-fletcher32") as path, pd.HDFStore(path, complevel=5, fletcher32=True) as store:
        store["info"] = INFO
    INFO.to_csv(TESTDATA / "hdf5" / "info.csv", index=False)


def write_resaved() -> None:
    """A whole file of testdata/tcir, with its matrix saved again in compressed chunks."""
    with fixture("tcir-chunked") as path:
        path.write_bytes(gzip.decompress((TESTDATA / "tcir" / "TCIR-CPAC_IO_SH.h5.gz").read_bytes()))
        with h5py.File(path, "r+") as file:
            matrix = file.pop("matrix")[:]
            file.create_dataset("matrix", data=matrix, chunks=(7, 5, 9, 2), shuffle=True, compression="gzip")


def write_records() -> None:
    """The Go tests hold the same Examples."""
    import tensorflow as tf

    train = tf.train

    def strings(*values: bytes) -> Any:
        return train.Feature(bytes_list=train.BytesList(value=values))

    def ints(*values: int) -> Any:
        return train.Feature(int64_list=train.Int64List(value=values))

    def floats(*values: float) -> Any:
        return train.Feature(float_list=train.FloatList(value=values))

    examples = [
        {"seqlen": ints(3), "img": strings(bytes(range(256)) * 80), "intensity": strings(b"12345678")},
        {
            "sub": ints(0, -1, 2**63 - 1, -(2**63)),
            "subject": floats(1.5, -np.inf),
            "é": strings(b"", b"a"),
            "Z": ints(300),
        },
        {"bytes": strings(), "floats": floats(), "ints": ints(), "none": train.Feature()},
        {},
    ]
    with tf.io.TFRecordWriter(str(TESTDATA / "tfrecord" / "examples.tfrecord")) as writer:
        for features in examples:
            writer.write(train.Example(features=train.Features(feature=features)).SerializeToString(deterministic=True))


if __name__ == "__main__":
    if tables.hdf5_version.startswith("1."):
        write_frame("hdf5-1-default", INFO)
        write_frame("hdf5-1-zlib", INFO, complevel=5)
    else:
        write_matrices()
        write_frames()
        write_resaved()
        write_records()
