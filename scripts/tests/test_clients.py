"""Loads real outputs with the clients that users have, and compares them with the input."""

import json

import datasets
import numpy as np
import pandas as pd
import pytest
import webdataset as wds
from support import python, shell


def read_tars(folder):
    return list(wds.WebDataset(sorted(map(str, folder.glob("*.tar"))), shardshuffle=False).decode())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the demo data, and one job's output in each format."""
    folder = tmp_path_factory.mktemp("formats")
    shell(
        """fmriprep-go demo --dataset hcp --out data
        for kind in tar arrow tfrecord; do
          fmriprep-go clips --dataset hcp --root data --mode event --target trial_type \
            --shard-size 50 --format $kind --out $kind
        done""",
        folder,
    )
    return folder


@pytest.fixture(scope="module")
def index(folder):
    return pd.read_parquet(folder / "tar/train/index.parquet")


@pytest.fixture(scope="module")
def expected(folder, index):
    """The training clips, cut from the input by NumPy."""
    runs = {run["__key__"]: run["bold.npy"] for run in read_tars(folder / "data/tars")}
    return np.stack([runs[row.key][row.start : row.start + 16] for row in index.itertuples()])


def test_index(folder, index, expected):
    classes = json.loads((folder / "tar/trial_type_class_map.json").read_text())
    assert len(index) == 120
    assert index.target.tolist() == index.trial_type.map(classes).tolist()
    assert index.start.tolist() == ((index.onset + 2.88) / 0.72).astype(int).tolist()
    clips = [np.memmap(folder / "tar" / row.shard, "uint8", "r", row.offset, (16, 7202)) for row in index.itertuples()]
    np.testing.assert_array_equal(clips, expected)


def test_webdataset(folder, index, expected):
    clips = read_tars(folder / "tar/train")
    np.testing.assert_array_equal([clip["bold.npy"] for clip in clips], expected, strict=True)
    assert [clip["target.cls"] for clip in clips] == index.target.tolist()
    assert [clip["meta.json"] for clip in clips] == index.drop(columns=["target", "shard", "offset"]).to_dict("records")


@pytest.mark.parametrize("streaming", [False, True])
def test_load_dataset(streaming, folder, index, expected, tmp_path):
    splits = datasets.load_dataset(str(folder / "tar"), streaming=streaming, cache_dir=str(tmp_path))
    assert set(splits) == {"train", "test"}
    clips = list(splits["train"].with_format("numpy"))
    np.testing.assert_array_equal([clip["bold.npy"] for clip in clips], expected)
    label = splits["train"].features["target.cls"].int2str
    assert [label(int(clip["target.cls"])) for clip in clips] == index.trial_type.tolist()


def test_load_from_disk(folder, index, expected):
    splits = datasets.load_from_disk(str(folder / "arrow"))
    assert splits.num_rows == {"train": 120, "test": 30}
    train = splits["train"]
    assert train.features["bold"] == datasets.Array2D((16, 7202), "uint8")
    np.testing.assert_array_equal(train.with_format("numpy")[:]["bold"], expected)
    assert train.features["target"].int2str(list(train["target"])) == index.trial_type.tolist()
    fields = index.drop(columns=["shard", "offset"])
    assert train.select_columns(list(fields)).to_list() == fields.to_dict("records")


def test_tensorflow(folder, index, expected):
    python(
        """
import glob
import numpy as np
import tensorflow as tf

kinds = {"bold": tf.string, "key": tf.string, "target": tf.int64}
features = {name: tf.io.FixedLenFeature([], kind) for name, kind in kinds.items()}
records = tf.data.TFRecordDataset(sorted(glob.glob("tfrecord/train/*.tfrecord")))
[clips] = records.batch(1000).map(lambda batch: tf.io.parse_example(batch, features))
np.savez("read.npz", bold=tf.io.decode_raw(clips["bold"], tf.uint8), target=clips["target"],
         key=[key.decode() for key in clips["key"].numpy()])
""",
        folder,
    )
    with np.load(folder / "read.npz") as read:
        np.testing.assert_array_equal(read["bold"].reshape(expected.shape), expected, strict=True)
        assert read["target"].tolist() == index.target.tolist()
        assert read["key"].tolist() == index.key.tolist()
