"""Runs the code blocks of the README, the docs and the dataset cards as they stand."""

import json
import re

import pytest
from support import CHECKOUT, blocks, python, sections, shell

RECIPES = sections("docs/recipes.md")
# What must hold after each recipe's Python, on the demo data.
RESULTS = {
    "Pretraining shards": "assert x.shape[1:] == (1, 16, 72, 160) and 0.9 < x[x != 0].std() < 1.1",
    "HCP trial types": """assert x.shape == (24, 16, 7202) and len(classes) == 21 and y.max() <= classes["t"]""",
    "Trial types as in Brainmarks": """
assert x.shape == (30, 16, 7202) and labels == batch["trial_type"] and 0.5 < x.std() < 1.5
assert batch["start"].tolist() == [int(onset / 0.72) for onset in batch["onset"].tolist()]""",
    "Sex or age probes": """
assert x.shape == (24, 56 * 56) and x.isfinite().all()
assert {*zip(sex.tolist(), age.tolist())} == {(0, 22.0), (1, 29.0)}""",
    "NSD with shared1000 held out": "assert x.shape == (15, 1, 16, 72, 160) and (nsd_id % 10 == 0).all()",
    "Mixing datasets": "assert x.shape == (16, 1, 16, 72, 160) and len(loader) == 8 and epoch == 2",
    "TCIR": "assert x.shape == (len(vmax), 48, 48, 4) and 10 < vmax[0] < 200",
    "TCIR windows": 'assert x.shape[1:] == (4, 32, 32, 2) and vmax.equal(batch["intensity"][:, -1].float())',
    "A cluster run": 'assert x.shape == (16, 7202) and x.dtype == "float16" and meta["tr"] == 0.72',
}


@pytest.mark.parametrize("title", [title for title in RECIPES if title])
def test_recipe(title, tmp_path, request):
    commands = "".join(blocks(RECIPES[""] + RECIPES[title], "sh"))
    if "fmriprep-go slurm" in commands:
        request.getfixturevalue("cluster")
    shell(commands, tmp_path)
    ranks = re.search(r"--ranks (\d+)", commands)
    [code] = blocks(RECIPES[title], "python")
    python(code + RESULTS[title], tmp_path, RANK="0", WORLD_SIZE=ranks[1] if ranks else "1")


def test_recipes_share_a_folder(tmp_path):
    commands = ["".join(blocks(text, "sh")) for text in RECIPES.values()]
    shell("".join(text for text in commands if "fmriprep-go slurm" not in text), tmp_path)
    shell("fmriprep-go verify hcp-clips", tmp_path)


def test_readme(tmp_path):
    page = (CHECKOUT / "README.md").read_text()
    [demo] = [line for line in blocks(page, "sh")[0].splitlines() if "demo-clips" in line]
    shell(demo.replace("go run .", "fmriprep-go"), tmp_path)
    python(blocks(page, "python")[0] + "assert bold.shape == (16, 7202)", tmp_path)


def test_loader_page(tmp_path):
    shell(
        """fmriprep-go clips --dataset hcp --demo
        fmriprep-go clips --dataset nsd --demo --split train=rest
        fmriprep-go sample --source hcp=hcp-clips/train --source nsd=nsd-clips/train \
          --fraction hcp=0.5 --fraction nsd=0.5 --epoch-size 32 --batch-size 8 --epochs 2 --out plans""",
        tmp_path,
    )
    code = "".join(blocks((CHECKOUT / "docs/python.md").read_text(), "python"))
    python(code + "assert image.shape == (1, 16, 72, 160) and x.shape == (8, 16, 7202)", tmp_path)


@pytest.mark.parametrize(("position", "kind"), list(enumerate(["tar", "arrow", "tfrecord", "tar"])))
def test_output_page(position, kind, tmp_path):
    shell(
        f"fmriprep-go clips --dataset hcp --demo --mode event --target trial_type --format {kind} --out OUT", tmp_path
    )
    code = blocks((CHECKOUT / "docs/output.md").read_text(), "python")[position]
    python(code + "assert tuple(bold.shape) == (16, 7202)", tmp_path)


@pytest.mark.parametrize("kind", ["tar", "arrow", "tfrecord"])
@pytest.mark.parametrize(
    "options",
    [
        "--dataset hcp --mode event --target trial_type",
        "--dataset nsd --layout image --dtype float16",
        "--dataset tcir --frames 4 --target Vmax",
    ],
)
def test_card(options, kind, tmp_path):
    manifest = json.loads(shell(f"fmriprep-go clips --demo {options} --format {kind} --out . --json", tmp_path))
    [shape] = [tuple(array["shape"]) for array in manifest["arrays"].values() if array["position"] == 0]
    [code] = blocks((tmp_path / "README.md").read_text(), "python")
    decoded = "import numpy\nvalues = numpy.asarray(x, float)\nassert abs(values.mean()) < 1 and values.min() < 0"
    assert python(code + decoded, tmp_path).startswith(str(shape))
