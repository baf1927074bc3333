"""Builds the release archives and an install from a clone, and runs them outside the checkout."""

import hashlib
import os
import platform
import shutil
import tarfile

import pytest
from support import CHECKOUT, shell

pytestmark = pytest.mark.skipif(platform.system() != "Linux", reason="releases are made on Linux")

VERSION = "v0.0.0-test"
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
TARGETS = [f"{system}_{arch}" for system in ["linux", "darwin"] for arch in MACHINES]


def name(target):
    return f"fmriprep-go_{VERSION}_{target}"


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """Holds the archives, also unpacked."""
    folder = tmp_path_factory.mktemp("dist")
    shell(f'"$CHECKOUT/scripts/release.sh" {VERSION} .', folder, CHECKOUT=str(CHECKOUT))
    for target in TARGETS:
        with tarfile.open(folder / f"{name(target)}.tar.gz") as archive:
            archive.extractall(folder, filter="data")
    return folder


def run(dist, arch, arguments, folder):
    """Runs a Linux archive's binary. With no system libraries for its CPU, qemu runs only a static one."""
    emulator = "" if platform.machine() == MACHINES[arch] else f"qemu-{MACHINES[arch]}"
    if emulator and not shutil.which(emulator):
        pytest.skip("apt-get install qemu-user")
    return shell(f'{emulator} "$BINARY" {arguments}', folder, BINARY=str(dist / name(f"linux_{arch}") / "fmriprep-go"))


def test_checksums(dist):
    assert shell("sha256sum --check SHA256SUMS", dist).splitlines() == [f"{name(t)}.tar.gz: OK" for t in TARGETS]


@pytest.mark.parametrize("target", TARGETS)
def test_contents(target, dist):
    folder = dist / name(target)
    for path, text in {
        "LICENSE": "MIT",
        "README.md": "# fmriprep-go",
        "scripts/fmriprep_loader.py": "class Clips",
        "completions/fmriprep-go.bash": "bash completion",
        "completions/_fmriprep-go": "#compdef fmriprep-go",
        "completions/fmriprep-go.fish": "fish completion",
        "man/man1/fmriprep-go-clips.1": "--ungsr",
        "licenses/github.com/spf13/cobra/LICENSE.txt": "Apache License",
    }.items():
        assert text in (folder / path).read_text()
    assert os.access(folder / "fmriprep-go", os.X_OK)
    system, arch = target.split("_")
    settings = set(shell("go version -m fmriprep-go", folder).split())
    assert {"CGO_ENABLED=0", "-trimpath=true", f"GOOS={system}", f"GOARCH={arch}"} <= settings


@pytest.mark.parametrize("arch", MACHINES)
def test_version(arch, dist):
    assert run(dist, arch, "--version", dist).split()[-1] == VERSION


@pytest.mark.parametrize(
    "job",
    [
        "clips --dataset hcp --demo",
        "clips --dataset hcp --demo --ungsr --dtype float16 --mode event --target trial_type",
        "clips --dataset nsd --demo --normalize frame --clamp 2 --layout image --mode random --format arrow",
        "clips --dataset ukbb --demo --normalize clip --dtype float32 --format tfrecord",
        "clips --dataset hcp --root data --ungsr --parcellate data/atlas.npy",
        "clips --dataset tcir --demo --frames 4 --dtype float16 --target Vmax",
        "convert --dataset tcir --demo",
        "sample --source ages=data/subjects.csv --weight-column Age_in_Yrs --epoch-size 8 --epochs 50",
    ],
)
def test_both_cpus_write_the_same_bytes(job, dist, tmp_path):
    def checksums(arch):
        run(dist, arch, f"{job} --out {arch}", tmp_path)
        files = [path for path in (tmp_path / arch).rglob("*") if path.is_file()]
        return {str(path.relative_to(tmp_path / arch)): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}

    shell("fmriprep-go demo --dataset hcp --out data", tmp_path)
    amd64, arm64 = map(checksums, MACHINES)
    assert len(amd64) >= 4
    assert amd64 == arm64


def test_install_from_a_clone(tmp_path):
    output = shell(
        """git clone --quiet "$CHECKOUT" clone
        (cd clone && CGO_ENABLED=0 go install .)
        rm -rf clone
        bin/fmriprep-go clips --dataset hcp --demo --out o
        bin/fmriprep-go verify o""",
        tmp_path,
        CHECKOUT=str(CHECKOUT),
        GOBIN=str(tmp_path / "bin"),
    )
    assert "240 clips" in output
