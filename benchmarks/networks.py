"""
Times trained networks beside onnxruntime and onnxslim, on one thread, and prints the
table of docs/performance.md. The folder holds NAME.onnx, and its inputs in NAME.npz.

usage: python benchmarks/networks.py FOLDER [NAME...] [--only run|check|simplify]
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from compare import BIN, GE_OPT, console, side_by_side

RUN_TARGETS = {"resnet50": 1.5, "minilm": 2, "ocr-cls": 12, "silero-vad": 20}
"""The most times onnxruntime that one run may take."""

CHECK_TARGETS = {"ocr-cls": 3}
"""The most CPU seconds that one pass may take with `--check-passes`."""

MEMORY_TARGET = 4

ONNXSLIM = shutil.which(BIN / "onnxslim") or shutil.which("onnxslim")


def seconds_of_one_run(model):
    """Ours and onnxruntime's: the best of several turns, after loading."""
    import numpy as np
    import onnxruntime

    from xdsl_ge.tools import api
    from xdsl_ge.tools.running import Session

    feeds = dict(np.load(model.with_suffix(".npz")))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    ours, peer = Session(api.load(model)), onnxruntime.InferenceSession(model, options)

    def timed(work):
        start = time.process_time()
        work()
        return time.process_time() - start

    turns = [
        (timed(lambda: ours.run(feeds)), timed(lambda: peer.run(None, feeds)))
        for _ in range(8)
    ]
    return [min(seconds) for seconds in zip(*turns, strict=True)]


def input_shapes(model):
    import numpy as np

    with np.load(model.with_suffix(".npz")) as feeds:
        sized = {name: x.shape for name, x in feeds.items() if x.ndim}
    return [f"{name}:{','.join(map(str, shape))}" for name, shape in sized.items()]


def row(model, work, ours, against, ratio, target):
    goal = (
        (f"{target:g}", "met" if ratio <= target else "**missed**")
        if target
        else ("", "")
    )
    cells = model.stem, work, ours, against, f"{ratio:.2f}", *goal
    print(f"| {' | '.join(cells)} |", flush=True)


def memory_row(model, work, cost, target=MEMORY_TARGET):
    """The size of the model counts its side files."""
    size = sum(f.stat().st_size for f in model.parent.glob(f"{model.name}*")) / 10**6
    ratio = cost.megabytes / size
    sizes = f"{cost.megabytes:.0f} MB", f"the file, {size:.1f} MB"
    # Python and its libraries outweigh a small model.
    row(model, work, *sizes, ratio, target if size > 50 else None)


def measure_run(model, scratch):
    # In a child, since a process's peak memory starts from its parent's.
    command = [sys.executable, __file__, model.parent, model.stem, "--only", "times"]
    with console.status(f"running {model.name}"):
        ours, peer = map(float, subprocess.check_output(command).split())
    times = f"{ours * 1000:.1f} ms", f"onnxruntime, {peer * 1000:.1f} ms"
    row(model, "one run", *times, ours / peer, RUN_TARGETS.get(model.stem))
    inputs, results = model.with_suffix(".npz"), scratch / "results.npz"
    command = [BIN / "ge-run", model, "--input", inputs, "-o", results]
    memory_row(model, "memory of `ge-run`", *side_by_side(command, repeats=1))


def measure_check(model, scratch):
    command = [GE_OPT, model, "-p", "fold-into-weights", "-o", scratch / "ours.air"]
    ours, bare = side_by_side([*command, "--check-passes"], command, repeats=5)
    work, seconds = "a pass with `--check-passes`", ours.cpu_seconds
    against = f"no check, {bare.cpu_seconds:.2f} s"
    row(model, work, f"{seconds:.2f} s", against, seconds / bare.cpu_seconds, None)
    if target := CHECK_TARGETS.get(model.stem):
        row(model, work, f"{seconds:.2f} s", f"{target} s", seconds / target, 1)


def measure_simplify(model, scratch):
    shapes = input_shapes(model)
    simplify = [GE_OPT, model, "--input-shape", ";".join(shapes), "-p", "ge-simplify"]
    slim = [ONNXSLIM, model, scratch / "out.onnx", "--input-shapes", *shapes]
    ours, peer = side_by_side([*simplify, "-o", scratch / "ours.onnx"], slim, repeats=2)
    times = f"{ours.cpu_seconds:.2f} s", f"onnxslim, {peer.cpu_seconds:.2f} s"
    ratio = ours.cpu_seconds / peer.cpu_seconds
    row(model, "`ge-simplify` to ONNX, CPU time", *times, ratio, 1)
    memory_row(model, "its memory", ours)


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--only", choices=["run", "check", "simplify", "times"])
    args = parser.parse_args()
    os.environ |= {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    models = [args.folder / f"{name}.onnx" for name in args.names]
    if not (models := models or sorted(args.folder.glob("*.onnx"))):
        parser.error(f"there is no .onnx file in {args.folder}")
    if args.only == "times":
        return print(*seconds_of_one_run(*models))
    if args.only in (None, "simplify") and not ONNXSLIM:
        parser.error(
            "onnxslim is missing: install the extra `peers`, or use --only run"
        )
    if core := os.environ.get("OPENBLAS_CORETYPE"):
        console.print(f"OPENBLAS_CORETYPE holds numpy to {core}, but not onnxruntime")
    print(
        "| network | work | here | against | ratio | at most | |\n" + "|---" * 7 + "|"
    )
    measures = {
        "run": measure_run,
        "check": measure_check,
        "simplify": measure_simplify,
    }
    with tempfile.TemporaryDirectory() as scratch:
        for model in models:
            for name, measure in measures.items():
                if args.only in (None, name):
                    measure(model, Path(scratch))


if __name__ == "__main__":
    main()
