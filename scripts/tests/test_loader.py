"""Tests fmriprep_loader.py on real outputs."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
import webdataset as wds
from support import python, shell
from torch.utils.data import DataLoader

from fmriprep_loader import Clips, Plan, Stream

IDENTITY = ["key", "start"]


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    shell(
        """fmriprep-go demo --dataset hcp --out data
        hcp() { fmriprep-go clips --dataset hcp --root data "$@"; }
        hcp --mode event --target trial_type --run-stats --shard-size 50 --out trials
        hcp --mode event --target trial_type --layout image --out images
        hcp --mode event --target trial_type --run-stats --shard-size 50 --seed 1 --out reshuffled
        hcp --frames 2 --shard-size 5 --out many
        hcp --parcellate data/atlas.npy --dtype float16 --labels data/subjects.csv --target Age_in_Yrs --out parcels
        hcp --pick first --format arrow --out arrow
        fmriprep-go clips --dataset tcir --demo --frames 4 --out storms
        fmriprep-go convert --dataset tcir --demo --out records
        fmriprep-go sample --source z=trials/train --source a=parcels/test --fraction z=0.75 --fraction a=0.25 \
          --epoch-size 64 --ranks 2 --batch-size 4 --batch-by-dataset --first-epoch 3 --epochs 2 --out plans""",
        folder,
    )
    return folder


@pytest.fixture(autouse=True)
def in_outputs(outputs, monkeypatch):
    monkeypatch.chdir(outputs)


def stored(clips):
    """The samples of the same shards, as webdataset reads them."""
    return wds.WebDataset([str(clips.out / shard["path"]) for shard in clips.shards], shardshuffle=False).decode()


def identities(batches):
    return [(key, int(start)) for batch in batches for key, start in zip(batch["key"], batch["start"], strict=True)]


def rows(out):
    return list(pd.read_parquet(f"{out}/train/index.parquet")[IDENTITY].itertuples(index=False, name=None))


def test_codes_are_decoded_and_other_arrays_are_found():
    clips = Clips("trials", "train", fields=["trial_type"])
    for clip, sample in zip(clips, stored(clips), strict=True):
        assert clip.keys() == {"bold", "mean", "std", "target", "trial_type"}
        assert clip["bold"].dtype == torch.float32
        assert np.abs(clip["bold"].numpy() - (sample["bold.npy"] / 255 - 0.5) / 0.2).max() < 1e-6
        np.testing.assert_array_equal(clip["mean"].numpy(), sample["mean.npy"], strict=True)
        np.testing.assert_array_equal(clip["std"].numpy(), sample["std.npy"], strict=True)
        assert (clip["target"], clip["trial_type"]) == (sample["target.cls"], sample["meta.json"]["trial_type"])
    assert clips[-1]["bold"].equal(clips[119]["bold"])


def test_float16_is_widened_and_a_value_is_a_float():
    clips = Clips("parcels", "test")
    for clip, sample in zip(clips, stored(clips), strict=True):
        np.testing.assert_array_equal(clip["bold"].numpy(), sample["bold.npy"].astype("float32"), strict=True)
        assert clip["target"] == sample["target.npy"]


def test_generic_arrays_keep_their_types(tmp_path):
    arrays = {
        "vidéo": np.arange(120, dtype="uint8").reshape(4, 5, 2, 3),
        "long" * 30: np.arange(4 * 32, dtype="float64").reshape(4, 32),
        "seen": np.array([True, False, False, True]),
    }
    with wds.TarWriter(str(tmp_path / "0.tar")) as tar:
        tar.write({"__key__": "run"} | {f"{name}.npy": array for name, array in arrays.items()})
    names = ",".join(f"{name}.npy" for name in arrays)
    shell(f"fmriprep-go clips --dataset generic --input 0.tar --arrays {names} --frames 2 --out out", tmp_path)
    clips = Clips(tmp_path / "out", "all", fields=["start"])
    assert len(clips) == 2
    for clip in clips:
        for name, array in arrays.items():
            np.testing.assert_array_equal(clip[name].numpy(), array[clip["start"] :][:2], strict=True)


def test_unmasking_gives_the_image_layout():
    masked, images = Clips("trials", "test", unmask=True), Clips("images", "test", unmask=True)
    assert "bold" not in masked[0]
    for row in range(len(images)):
        torch.testing.assert_close(masked[row]["image"], images[row]["image"], rtol=0, atol=1e-6)


@pytest.mark.parametrize(("ranks", "workers"), [(1, 0), (2, 2), (7, 2)])
@pytest.mark.parametrize("train", [False, True])
def test_ranks_and_workers_share_a_stream(train, ranks, workers):
    clips = Clips("trials", "train", fields=IDENTITY)  # 120 clips in 3 shards
    streams = [Stream(clips, train=train, rank=rank, ranks=ranks) for rank in range(ranks)]
    batches = [list(DataLoader(stream, batch_size=8, num_workers=workers)) for stream in streams]
    assert [len(identities(own)) for own in batches] == [len(stream) for stream in streams]
    seen = [clip for own in batches for clip in identities(own)]
    assert len(seen) == len(set(seen) & set(rows("trials"))) == (120 - 120 % ranks if train else 120)
    if train:
        assert len({len(own) for own in batches}) == 1
    elif not workers:
        assert seen == rows("trials")


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_persistent_workers_follow_the_epoch(start):
    stream = Stream(Clips("trials", "train", fields=IDENTITY))
    loader = DataLoader(stream, batch_size=8, num_workers=1, persistent_workers=True, multiprocessing_context=start)
    orders = []
    for epoch in [0, 1, 0]:
        stream.set_epoch(epoch)
        orders.append(identities(loader))
    assert orders[0] == orders[2] != orders[1]
    assert sorted(orders[0]) == sorted(orders[1])
    assert orders[0] != identities(DataLoader(Stream(stream.clips, seed=1)))


def test_more_shards_than_open_files(outputs):
    python(
        """
import resource
from fmriprep_loader import Clips, Stream
from torch.utils.data import DataLoader

resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
clips = Clips("many", "train")
assert len(clips.shards) == 308
assert len([clips[row] for row in range(len(clips))]) == 1536
for loader in DataLoader(clips, 32, shuffle=True, num_workers=2), DataLoader(Stream(clips), 32, num_workers=2):
    assert sum(len(batch["bold"]) for batch in loader) == 1536
""",
        outputs,
    )


def test_rank_comes_from_the_process_group_then_the_environment(monkeypatch):
    clips = Clips("trials", "train", fields=IDENTITY)
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert identities(DataLoader(Stream(clips, train=False))) == rows("trials")[80:]
    monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(torch.distributed, "get_rank", lambda: 0)
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 4)
    assert identities(DataLoader(Stream(clips, train=False))) == rows("trials")[:30]


def plan_of(rank=0, ranks=2, **changes):
    sources = {"a": Clips("parcels", "test", fields=IDENTITY), "z": Clips("trials", "train", fields=IDENTITY)}
    return Plan("plans", sources | changes, rank=rank, ranks=ranks)


@pytest.mark.parametrize("rank", [0, 1])
def test_plan_is_followed(rank):
    table = pd.concat(pd.read_parquet(f"{split}/index.parquet") for split in ["trials/train", "parcels/test"])
    plan = plan_of(rank)
    loader = DataLoader(plan.dataset, sampler=plan, batch_size=plan.batch_size, num_workers=2, persistent_workers=True)
    assert (list(plan.epochs), len(loader)) == ([3, 4], 8)
    for epoch in plan.epochs:
        plan.set_epoch(epoch)
        batches = list(loader)
        assert identities(batches) == identities([table.iloc[np.load(f"plans/epoch-000{epoch}.npy")[rank]]])
        assert sorted(batch["bold"].shape[-1] for batch in batches) == [56] * 2 + [7202] * 6


def test_plan_over_groups_of_a_table(tmp_path):
    (tmp_path / "rows.csv").write_text("cluster\nx\ny\nx\nz\n")
    shell("fmriprep-go sample --source t=rows.csv --group-by cluster --epoch-size 3 --out plans", tmp_path)
    plan = Plan(tmp_path / "plans", {"t": ["x", "y", "z"]})
    assert sorted(plan.dataset[item] for item in plan) == ["x", "y", "z"]
    with pytest.raises(ValueError, match="an item is a group of rows"):
        Plan(tmp_path / "plans", {"t": ["x", "y", "x", "z"]})


REFUSALS = {
    "trials/train has no manifest.json": lambda: Clips("trials/train", "train"),
    "arrow shards: read them with datasets.load_from_disk": lambda: Clips("arrow", "train"),
    "written by `fmriprep-go convert`": lambda: Clips("records", "train"),
    "no clips in the split 'val', only in .'test', 'train'": lambda: Clips("trials", "val"),
    "no fields .'age'., only .'sub'": lambda: Clips("trials", "train", fields=["age"]),
    "holds parcels": lambda: Clips("parcels", "train", unmask=True),
    "has no mask": lambda: Clips("storms", "train", unmask=True),
    "no rank 2 among 2": lambda: Stream(Clips("trials", "test"), rank=2, ranks=2),
    "30 clips are too few for 31 ranks": lambda: Stream(Clips("trials", "test"), ranks=31),
    "not `fmriprep-go sample`": lambda: Plan("trials", {}),
    "planned for 2 ranks, not 1": lambda: plan_of(ranks=None),
    "sizes .'z': 120, 'a': 48., not .'a': 48, 'z': 30": lambda: plan_of(z=Clips("trials", "test")),
    "other clips than those given as 'z'": lambda: plan_of(z=Clips("reshuffled", "train")),
    "epochs 3 to 4, not 5": lambda: plan_of().set_epoch(5),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_refusal(message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        REFUSALS[message]()


def test_damage_and_later_versions_are_named(tmp_path):
    out = tmp_path / "copy"
    shutil.copytree("parcels", out)
    (out / "test/test-000000.tar").write_bytes(b"cut")
    with pytest.raises(ValueError, match=r"test-000000\.tar has 3 bytes"):
        Clips(out, "test")[0]
    shutil.copy(out / "test/index.parquet", out / "train")
    with pytest.raises(ValueError, match="index of train does not fit"):
        Clips(out, "train")
    (out / "manifest.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ValueError, match="format_version 2"):
        Clips(out, "test")
