"""
Times whole ge-opt processes side by side with their peers, and prints the table of
benchmarks/README.md. The ONNX peers come with `pip install '.[peers]'`.

usage: python benchmarks/compare.py [--quick] [--brief] [--dumps FOLDER]
"""

import argparse
import importlib.util
import multiprocessing
import os
import sys
import tempfile
from pathlib import Path
from statistics import fmean

from costs import run
from rich.console import Console

ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
GE_OPT, XDSL_OPT = BIN / "ge-opt", BIN / "xdsl-opt"
PIPELINE = [GE_OPT, "--pass", "ge-pipeline"]
FIVE_PASSES = [GE_OPT, "--pass", "ge-pipeline{repair=false}"]
LIBRARY_PARSE = [
    sys.executable,
    "-c",
    "import sys; from google.protobuf import text_format; "
    "from xdsl_ge.formats.ge.ge_ir_pb2 import ModelDef; "
    "text_format.Parse(open(sys.argv[1]).read(), ModelDef())",
]
ONNXRUNTIME_FOLD = [
    sys.executable,
    "-c",
    "import sys, onnxruntime as ort; options = ort.SessionOptions(); "
    "options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC; "
    "options.optimized_model_filepath = 'out.onnx'; options.intra_op_num_threads = 1; "
    "ort.InferenceSession(sys.argv[1], options)",
]
TEXT_TARGETS = {"mixed": 0.35, "fanout": 0.3, "chain": 0.45, "distinct": 1.0}

console = Console(stderr=True)


def side_by_side(*commands, repeats=3):
    """The best run of each. They take turns, so that all see the same load."""
    with console.status(" ".join(Path(word).name for word in commands[0])):
        rounds = [[run(command) for command in commands] for _ in range(repeats)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def in_cpu_time(*commands):
    """`side_by_side`, for peers on one thread: waiting for the disk does not count."""
    costs = side_by_side(*commands, repeats=5)
    return [cost._replace(seconds=cost.cpu_seconds) for cost in costs]


def growth(small_file, large_file):
    """
    The best of two rounds for each. A round's small run is the mean of ten, since one
    short run can fall in a quiet moment, and the long one cannot.
    """
    small, large = (
        [*PIPELINE, file, "-o", "out.txt"] for file in (small_file, large_file)
    )
    with console.status(large_file):
        rounds = [
            (fmean(run(small).seconds for _ in range(10)), run(large)) for _ in range(2)
        ]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def _write(shape, size, name):
    import graphs

    from xdsl_ge.tools import api

    if name.endswith(".onnx"):
        graphs.write_onnx_chain(size, name)
    elif name.endswith(".mlir"):
        module = getattr(graphs, shape)(size)
        Path(name).write_text(api.to_text(module, generic="generic" in name))
    else:
        api.save(getattr(graphs, shape)(size), name)


def make(shape, size, extension):
    """In another process, since a child's peak memory starts from its parent's."""
    name = f"{shape}{size}.{extension}"
    with console.status(f"generating {name}"):
        writer = multiprocessing.Process(target=_write, args=(shape, size, name))
        writer.start()
        writer.join()
    return name


def row(work, ours, against, ratio, target="", is_met=None):
    verdict = "" if is_met is None else "met" if is_met else "**missed**"
    cells = work, f"{ours.seconds:.2f} s", against, f"{ratio:.2f}", target, verdict
    print(f"| {' | '.join(cells)} |", flush=True)


def against_library(work, file, target=None):
    ours, peer = in_cpu_time(
        [*FIVE_PASSES, file, "-o", "out.txt"], [*LIBRARY_PARSE, file]
    )
    ratio = ours.seconds / peer.seconds
    goal = (f"at most {target}", ratio <= target) if target else ()
    row(work, ours, f"`text_format.Parse`, {peer.seconds:.2f} s", ratio, *goal)


def text_pipeline(shape, size):
    file = make(shape, size, "txt")
    against_library(
        f"five passes, `{shape}`, {size:,} nodes", file, TEXT_TARGETS[shape]
    )
    return file


def repair(size):
    """Of these graphs, only `mixed` has conflicts after the five passes."""
    for shape in ("fanout", "chain", "wide", "mixed"):
        files = make(shape, size, "txt"), "-o", "out.txt"
        ours, base = in_cpu_time([*PIPELINE, *files], [*FIVE_PASSES, *files])
        ratio = ours.seconds / base.seconds
        goal = ("at most 1.3", ratio <= 1.3) if shape != "mixed" else ()
        work = f"with the repair, `{shape}`, {size:,} nodes"
        row(work, ours, f"without it, {base.seconds:.2f} s", ratio, *goal)


def peak_memory(size):
    for shape in ("mixed", "fanout", "chain"):
        file = make(shape, size, "txt")
        (ours,) = side_by_side([*PIPELINE, file, "-o", "out.txt"], repeats=1)
        work = f"with the repair, `{shape}`, {size:,} nodes, in {ours.megabytes:.0f} MB"
        row(work, ours, "300 MB", ours.megabytes / 300, "under 1", ours.megabytes < 300)
        os.remove(file)


def against_onnxruntime(size):
    air, onnx = make("chain", size, "air"), make("chain", size, "onnx")
    ours, peer = side_by_side(
        [*PIPELINE, air, "-o", "out.air"], [*ONNXRUNTIME_FOLD, onnx]
    )
    ratio = ours.seconds / peer.seconds
    work, against = (
        f"`.air`, `chain`, {size:,} nodes",
        f"onnxruntime, {peer.seconds:.2f} s",
    )
    row(work, ours, against, ratio, "at most 1.8", ratio <= 1.8)


def tenfold(shape, small, size):
    large = make(shape, 10 * size, "txt")
    base, ours = growth(small, large)
    ratio = ours.seconds / base
    work = f"with the repair, `{shape}`, {10 * size:,} nodes, {ours.megabytes:.0f} MB"
    goal = "at most 12, under 2 GB", ratio <= 12 and ours.megabytes < 2000
    row(work, ours, f"{size:,} nodes, {base:.2f} s", ratio, *goal)
    os.remove(large)


def binary_chain(size):
    if not all(map(importlib.util.find_spec, ("onnxsim", "onnxslim"))):
        console.print("skipping onnxsim and onnxslim: install the extra `peers`")
        return
    air, onnx = make("chain", size, "air"), make("chain", size, "onnx")
    peers = {name: [BIN / name, onnx, "out.onnx"] for name in ("onnxsim", "onnxslim")}
    ours, *costs = side_by_side([*PIPELINE, air, "-o", "out.air"], *peers.values())
    for name, peer in zip(peers, costs, strict=True):
        ratio = ours.seconds / peer.seconds
        work = f"`.air`, `chain`, {size:,} nodes"
        row(work, ours, f"{name}, {peer.seconds:.2f} s", ratio, "under 1", ratio < 1)


def mlir_text(size):
    for shape in ("mixed", "fanout", "chain", "distinct"):
        custom, generic = make(shape, size, "mlir"), make(shape, size, "generic.mlir")
        ours, peer = side_by_side([GE_OPT, custom], [XDSL_OPT, generic])
        ratio = ours.seconds / peer.seconds
        goal = ("at most 0.25", ratio <= 0.25) if shape != "distinct" else ()
        work = f"`.mlir`, `{shape}`, {size:,} nodes"
        row(work, ours, f"`xdsl-opt`, generic form, {peer.seconds:.2f} s", ratio, *goal)


def start_up():
    Path("empty.mlir").write_text("builtin.module {}")
    example = ROOT / "examples" / "data_to_output.mlir"
    ours, peer = side_by_side(
        [GE_OPT, "--pass", "memcpy-addr-async", example],
        [XDSL_OPT, "empty.mlir"],
        repeats=20,
    )
    ratio = ours.seconds / peer.seconds
    against = f"`xdsl-opt`, empty module, {peer.seconds:.2f} s"
    row("a small lit test", ours, against, ratio, "at most 1.3", ratio <= 1.3)


def weights(megabytes):
    file = make("heavy", megabytes, "air")
    (ours,) = side_by_side([*PIPELINE, file, "-o", "out.air"], repeats=1)
    ratio = ours.megabytes / (os.path.getsize(file) / 10**6)
    work = f"`.air` with {megabytes} MB of weights, in {ours.megabytes:.0f} MB"
    row(work, ours, "the file's size", ratio, "under 4", ratio < 4)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a hundredth of the size")
    parser.add_argument(
        "--brief", action="store_true", help="only the five passes and the repair"
    )
    parser.add_argument("--dumps", type=Path, help="also time each ge_proto file here")
    args = parser.parse_args()
    dumps = sorted(args.dumps.resolve().glob("*ge_proto*.txt")) if args.dumps else []
    size = 100 if args.quick else 10_000
    print("| work | ge-opt | against | ratio | target | |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        files = {shape: text_pipeline(shape, size) for shape in TEXT_TARGETS}
        repair(size)
        peak_memory(5 * size)
        if args.brief:
            return
        for shape in ("mixed", "fanout", "chain"):
            tenfold(shape, files[shape], size)
        against_onnxruntime(size)
        for dump in dumps:
            kilobytes = dump.stat().st_size // 1000
            against_library(f"five passes, `{dump.stem}`, {kilobytes} kB", dump)
        binary_chain(size)
        mlir_text(size)
        start_up()
        weights(size // 20)


if __name__ == "__main__":
    main()
