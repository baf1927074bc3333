"""Runs commands and the code blocks of Markdown pages."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[2]


def shell(script: str, folder: Path, **env: str) -> str:
    """Runs bash in a folder and returns its output. Any failing command fails the test."""
    return _run(["bash", "-euo", "pipefail", "-c", script], folder, env)


def python(code: str, folder: Path, **env: str) -> str:
    """Runs code as a user who has copied the loader. Code for TensorFlow runs in $TENSORFLOW_PYTHON."""
    program = os.environ.get("TENSORFLOW_PYTHON") if "import tensorflow" in code else sys.executable
    if not program:
        pytest.skip("set TENSORFLOW_PYTHON to a Python that has TensorFlow")
    return _run([program, "-c", code], folder, {"PYTHONPATH": str(CHECKOUT / "scripts"), **env})


def _run(command: list[str], folder: Path, env: dict[str, str]) -> str:
    done = subprocess.run(command, cwd=folder, env=os.environ | env, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.fail(f"exit status {done.returncode} from:\n{command[-1]}\n{done.stdout}{done.stderr}", pytrace=False)
    return done.stdout


def blocks(markdown: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", markdown, re.MULTILINE | re.DOTALL)


def sections(page: str) -> dict[str, str]:
    """Returns the text under each second-level heading of a page, and what precedes them under ""."""
    parts = ["", *re.split(r"^## (.*)$", (CHECKOUT / page).read_text(), flags=re.MULTILINE)]
    return dict(zip(parts[::2], parts[1::2], strict=True))
