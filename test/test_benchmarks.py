"""Each benchmark still runs, at a small size. Its times are not judged here."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
COMMANDS = [
    "ascend.py 200 net.onnx net.npz",
    "compare.py --quick --brief",
    "folding.py 100",
    "inspection.py --megabytes 1 --nodes 100 net.onnx",
    "lowering.py . net",
    "memory.py 100",
    "networks.py . --only run",
    "networks.py . --only check",
    "precision.py net.onnx",
    "scaling.py 25 subgraph",
    "shapes.py 250",
    "simplify.py 20",
]


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_it_prints_a_table(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples" / "small_network.py")
    np.savez("net.npz", image=np.load("image.npy"))
    script, *arguments = command.split()
    words = [sys.executable, ROOT / "benchmarks" / script, *arguments]
    rows = subprocess.check_output(words, encoding="utf-8").splitlines()
    assert sum(row.startswith("| ") for row in rows) > 1
