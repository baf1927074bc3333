"""Builds the command, and keeps the tests away from the network and from any real cluster."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from support import CHECKOUT, shell

# Set before any test imports datasets.
os.environ.update(HF_HUB_OFFLINE="1", HF_ENDPOINT="http://127.0.0.1:1", SLURM_CONF=os.devnull)
for name in ["RANK", "WORLD_SIZE", "HCP_FLAT_ROOT", "NSD_FLAT_ROOT"]:
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def command(tmp_path_factory):
    """Puts this checkout's fmriprep-go on PATH."""
    folder = tmp_path_factory.mktemp("bin")
    shell('go build -o "$BIN" .', CHECKOUT, BIN=str(folder))
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture
def cluster(monkeypatch):
    """Starts a Slurm on loopback."""
    if not Path("/usr/sbin/slurmctld").exists() or os.geteuid() != 0:
        pytest.skip("a local Slurm needs root, slurm-wlm and munge")
    home = tempfile.mkdtemp(prefix="slurm", dir="/tmp")  # short, for a socket, and open to munge
    monkeypatch.setenv("SLURM_CONF", f"{home}/slurm.conf")
    try:
        shell(f"scripts/local-slurm.sh start {home}", CHECKOUT, PORT="18817")
        yield
    finally:
        shell(f"scripts/local-slurm.sh stop {home}", CHECKOUT)
        shutil.rmtree(home)
