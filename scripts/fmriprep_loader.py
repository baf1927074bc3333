"""PyTorch loading for the outputs of fmriprep-go. Copy this file into your training code.

    Clips     any clip of a split, by its row in index.parquet
    Stream    a split shard by shard, shared out among ranks and DataLoader workers
    Plan      a sampler that follows the epochs planned by `fmriprep-go sample`

It needs NumPy, PyArrow and PyTorch.
"""

import json
import os
import tarfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow.parquet as pq
import torch
from numpy.typing import NDArray
from torch.utils.data import ConcatDataset, Dataset, IterableDataset, Sampler, get_worker_info

Clip = dict[str, Any]
SHUFFLE_WINDOW = 256  # Stream reorders only this many neighbours, so that reads stay close together


class Clips(Dataset[Clip]):
    """One split of a tar output of `fmriprep-go clips`.

    A clip is a dict of its decoded arrays as tensors, its `target` if it has one, and `fields`.
    With `unmask`, `bold` (T, D) becomes `image` (1, T, H, W), which is 0 outside the mask.
    """

    def __init__(self, out: str | Path, split: str, *, unmask: bool = False, fields: Sequence[str] = ()) -> None:
        self.out, self.split = Path(out), split
        self.manifest = _read_manifest(out, "clips")
        if (kind := self.manifest["format"]) != "tar":
            client = "datasets.load_from_disk" if kind == "arrow" else "tf.data"
            raise ValueError(f"{out} has {kind} shards: read them with {client}, or write them with --format tar")
        filled = {name: part["shards"] for name, part in self.manifest["splits"].items() if part["shards"]}
        if split not in filled:
            raise ValueError(f"{out} has no clips in the split {split!r}, only in {list(filled)}")
        self.shards = filled[split]
        self.bounds = np.cumsum([0, *(shard["clips"] for shard in self.shards)])
        self.arrays = sorted(self.manifest["arrays"].items(), key=lambda item: item[1]["position"])
        self.mask = self._read_mask() if unmask and "image" not in self.manifest["arrays"] else None
        self.columns = list(dict.fromkeys([*fields, "target"] if "target" in self.manifest else fields))
        with pq.ParquetFile(self.out / split / "index.parquet") as index:
            names = index.schema_arrow.names
            if unknown := [name for name in self.columns if name not in names]:
                raise ValueError(f"{out} has no fields {unknown}, only {names}")
            self.index = index.read(list({"offset", *self.columns}), use_threads=False)
        if len(self.index) != len(self):
            raise ValueError(f"{out}: the index of {split} does not fit the manifest; run fmriprep-go verify")

    def __len__(self) -> int:
        return int(self.bounds[-1])

    def __getitem__(self, row: int) -> Clip:
        [clip] = self.read([range(len(self))[row]])
        return clip

    def __iter__(self) -> Iterator[Clip]:
        return self.read(range(len(self)))

    def read(self, rows: Sequence[int]) -> Iterator[Clip]:
        """Yields the clips of these rows, with one shard open at a time."""
        for number, run in groupby(rows, lambda row: np.searchsorted(self.bounds, row, "right") - 1):
            shard = self.shards[number]
            with open(self.out / shard["path"], "rb") as file:
                if (size := os.fstat(file.fileno()).st_size) != shard["bytes"]:
                    raise ValueError(f"{file.name} has {size} bytes, not {shard['bytes']}; run fmriprep-go verify")
                for row in run:
                    yield self._read_clip(file, row)

    def _read_clip(self, file: BinaryIO, row: int) -> Clip:
        clip = {name: self.index[name][row].as_py() for name in self.columns}
        start = self.index["offset"][row].as_py()
        end = 0
        for name, array in self.arrays:
            size = int(np.prod(array["shape"])) * np.dtype(array["dtype"]).itemsize
            if end:  # the index locates only the first array; each other one ends the next member
                file.seek(end + -end % tarfile.BLOCKSIZE)
                member = next(iter(tarfile.TarFile(fileobj=file)))
                start = member.offset_data + member.size - size
            end = start + size
            clip[name] = _decode(np.memmap(file, array["dtype"], "r", start, tuple(array["shape"])), array)
        if self.mask is not None:
            bold = clip.pop("bold")
            clip["image"] = bold.new_zeros(1, len(bold), *self.mask.shape)
            clip["image"][0, :, torch.from_numpy(self.mask)] = bold
        return clip

    def _read_mask(self) -> NDArray[np.bool_]:
        if "parcels" in self.manifest:
            raise ValueError(f"cannot unmask {self.out}: it holds parcels, not pixels")
        if "mask" not in self.manifest:
            raise ValueError(f"cannot unmask {self.out}: it has no mask")
        return np.asarray(np.load(self.out / self.manifest["mask"]), dtype=np.bool_)


class Stream(IterableDataset[Clip]):
    """Reads `clips` shard by shard. Each rank and worker takes its own stretch of the epoch.

    For training, the order depends on `seed` and `set_epoch`, and up to ranks - 1 clips are left
    out so that all ranks take equally many steps. With `train=False` every clip comes once.
    """

    def __init__(
        self, clips: Clips, *, train: bool = True, seed: int = 0, rank: int | None = None, ranks: int | None = None
    ) -> None:
        self.clips, self.train, self.seed = clips, train, seed
        rank, ranks = _locate(rank, ranks)
        if train and len(clips) < ranks:
            raise ValueError(f"{clips.out}: {len(clips)} clips are too few for {ranks} ranks")
        total = len(clips) - len(clips) % ranks if train else len(clips)
        self.start, self.stop = total * rank // ranks, total * (rank + 1) // ranks
        self.epoch = torch.zeros((), dtype=torch.int64)
        self.epoch.share_memory_()  # type: ignore[no-untyped-call]  # so that persistent workers see set_epoch

    def set_epoch(self, epoch: int) -> None:
        self.epoch.fill_(epoch)

    def __len__(self) -> int:
        return self.stop - self.start

    def __iter__(self) -> Iterator[Clip]:
        rows = (self._shuffled() if self.train else np.arange(len(self.clips)))[self.start : self.stop]
        if worker := get_worker_info():
            rows = np.array_split(rows, worker.num_workers)[worker.id]
        return self.clips.read(rows.tolist())

    def _shuffled(self) -> NDArray[np.int64]:
        random = np.random.default_rng([self.seed, int(self.epoch)])
        bounds = self.clips.bounds
        windows = [
            random.permutation(np.arange(first, min(first + SHUFFLE_WINDOW, bounds[shard + 1])))
            for shard in random.permutation(len(bounds) - 1)
            for first in range(bounds[shard], bounds[shard + 1], SHUFFLE_WINDOW)
        ]
        return np.concatenate(windows)


class Plan(Sampler[int]):
    """This rank's indices in each epoch of a `fmriprep-go sample` output.

    `sources` has a map-style dataset, such as Clips, for each name given to --source.
    The indices point into `dataset`, which is those laid end to end.
    """

    def __init__(
        self, out: str | Path, sources: Mapping[str, Any], *, rank: int | None = None, ranks: int | None = None
    ) -> None:
        self.out = Path(out)
        manifest = _read_manifest(out, "sample")
        options = manifest["options"]
        self.rank, ranks = _locate(rank, ranks)
        if ranks != options["ranks"]:
            raise ValueError(f"{out} is planned for {options['ranks']} ranks, not {ranks}")
        sizes = {source["name"]: source["size"] for source in manifest["sources"]}
        if (given := {name: len(source) for name, source in sources.items()}) != sizes:
            note = " (with --group-by an item is a group of rows)" if options.get("group-by") else ""
            raise ValueError(f"{out} is planned for sources of the sizes {sizes}{note}, not {given}")
        for table in manifest["inputs"]:
            name, _, path = table["name"].partition("=")
            if path.endswith("index.parquet") and _is_other_index(sources[name], table["hash"]):
                raise ValueError(f"{out} is planned for other clips than those given as {name!r}; plan again")
        self.dataset: ConcatDataset[Any] = ConcatDataset([sources[name] for name in sizes])
        self.batch_size: int = options["batch-size"]
        self.epochs = range(options["first-epoch"], options["first-epoch"] + options["epochs"])
        self.epoch = self.epochs[0]
        self.length: int = options["epoch-size"] // ranks

    def set_epoch(self, epoch: int) -> None:
        if epoch not in self.epochs:
            raise ValueError(f"{self.out} has the epochs {self.epochs[0]} to {self.epochs[-1]}, not {epoch}")
        self.epoch = epoch

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[int]:
        return map(int, np.load(self.out / f"epoch-{self.epoch:04d}.npy", mmap_mode="r")[self.rank])


def _read_manifest(out: str | Path, command: str) -> dict[str, Any]:
    path = Path(out, "manifest.json")
    if not path.is_file():
        raise FileNotFoundError(f"{out} has no manifest.json: give the local --out folder of a finished job")
    manifest: dict[str, Any] = json.loads(path.read_bytes())
    if (version := manifest.get("format_version")) != 1:
        raise ValueError(f"{path} has format_version {version}, and this loader reads only 1")
    if manifest["command"] != command:
        raise ValueError(f"{out} was written by `fmriprep-go {manifest['command']}`, not `fmriprep-go {command}`")
    return manifest


def _is_other_index(source: object, checksum: str) -> bool:
    if not isinstance(source, Clips):
        return False
    index = f"{source.split}/index.parquet"
    return any(file["path"] == index and file["xxh3"] != checksum for file in source.manifest["files"])


def _decode(stored: NDArray[Any], array: Mapping[str, Any]) -> torch.Tensor:
    """Returns a copy, since a view would keep its file open. Codes and float16 become float32."""
    coded = (array["scale"], array["offset"]) != (1, 0)
    values = torch.from_numpy(np.array(stored))
    if coded:
        return values.float().mul_(array["scale"]).add_(array["offset"])
    return values.float() if values.dtype == torch.float16 else values


def _locate(rank: int | None, ranks: int | None) -> tuple[int, int]:
    """Fills in this process's rank and the number of ranks, from torch.distributed or torchrun."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        found = torch.distributed.get_rank(), torch.distributed.get_world_size()
    else:
        found = int(os.environ.get("RANK", "0")), int(os.environ.get("WORLD_SIZE", "1"))
    rank, ranks = found[0] if rank is None else rank, found[1] if ranks is None else ranks
    if not 0 <= rank < ranks:
        raise ValueError(f"there is no rank {rank} among {ranks}")
    return rank, ranks
