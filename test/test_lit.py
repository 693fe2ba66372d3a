"""Runs the lit tests, so that `pytest` is the one command for all tests."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_lit():
    command = ["lit", "--verbose", "test", "examples"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
