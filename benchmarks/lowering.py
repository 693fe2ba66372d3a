"""
Times lowering a network and printing it, beside only reading it, and prints the rows of
benchmarks/README.md. The folder holds NAME.onnx, and its inputs in NAME.npz.

usage: python benchmarks/lowering.py FOLDER [NAME...]
"""

import argparse
import sys
from pathlib import Path

from compare import GE_OPT, side_by_side
from networks import input_shapes, memory_row, row

TIME_TARGET, MEMORY_TARGET = 3, 5

_READ = """
import sys
from xdsl_ge.tools import api
api.load(sys.argv[1], input_shapes=sys.argv[2])
"""


def measure(model):
    shapes = ";".join(input_shapes(model))
    # It prints to standard output, so the disk's speed does not count.
    lower = [GE_OPT, model, "--input-shape", shapes, "-p", "convert-ge-to-linalg"]
    ours, read = side_by_side(lower, [sys.executable, "-c", _READ, model, shapes])
    ratio = ours.seconds / read.seconds
    times = f"{ours.seconds:.2f} s", f"reading it, {read.seconds:.2f} s"
    row(model, "lowering and printing", *times, ratio, TIME_TARGET)
    memory_row(model, "its memory", ours, MEMORY_TARGET)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=["resnet50"])
    args = parser.parse_args()
    print(
        "| network | work | here | against | ratio | at most | |\n" + "|---" * 7 + "|"
    )
    for name in args.names:
        measure(args.folder / f"{name}.onnx")


if __name__ == "__main__":
    main()
