"""
Counts the runs that `ge-inspect precision` needs, and prints a Markdown table.

    python benchmarks/precision.py [MODEL.onnx...]

Each MODEL takes its inputs from MODEL.npz. Without any, the networks are stacks of
layers, in every fourth of which the sum of a norm overflows. Times are CPU seconds of
whole processes, and `compare` is of the model with what `ascend-pipeline` makes of it.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

STACKS = (8, 128), (80, 128), (1000, 16)
"""The layers, of six nodes each, and their width."""

TARGETS = {"stack-1000": 30}
"""The most seconds that `precision` may take."""


def write_stack(folder: Path, layers: int, width: int) -> Path:
    body = "".join(
        f"""
        [linear{i}] h{i} = MatMul(x{i}, w{i})
        [square{i}] s{i} = Mul(h{i}, h{i})
        [sum{i}] t{i} = ReduceSum(s{i}, axes)
        [sqrt{i}] n{i} = Sqrt(t{i})
        [divide{i}] d{i} = Div(h{i}, n{i})
        [add{i}] x{i + 1} = Add(x{i}, d{i})"""
        for i in range(layers)
    )
    tensor = f"float[64, {width}]"
    model = onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["" : 21]>
        stack ({tensor} x0) => ({tensor} x{layers}) <int64[1] axes = {{1}}> {{{body}}}
    """)
    rng = np.random.default_rng(0)
    for i in range(layers):
        weights = rng.normal(0, 0.1 if i % 4 else 3, (width, width)).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(weights, f"w{i}"))
    onnx.save(model, path := folder / f"stack-{layers}.onnx")
    inputs = rng.standard_normal((64, width), np.float32)
    np.savez(path.with_suffix(".npz"), x0=inputs)
    return path


def timed(tool: str, *args: str | Path) -> tuple[str, float]:
    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    command = [Path(sys.executable).with_name(tool), *args]
    done = subprocess.run(command, capture_output=True, text=True)
    # ge-inspect exits 1 with an answer, when that is not within the tolerance.
    if done.returncode and not done.stdout:
        sys.exit(done.stderr)
    return done.stdout, spent() - before


def print_row(model: Path, folder: Path) -> None:
    inputs, compiled = ("--input", model.with_suffix(".npz")), folder / "fp16.air"
    timed("ge-opt", model, "-p", "ascend-pipeline", "-o", compiled)
    _, running = timed("ge-run", model, *inputs)
    _, comparing = timed("ge-inspect", "compare", model, compiled, *inputs)
    answer, searching = timed("ge-inspect", "precision", model, *inputs, "--json")
    found = json.loads(answer)
    counts = found["nodes"], len(found["keep"]), found["runs"]
    errors = (f"{float(found[key]):.2g}" for key in ("float16_error", "error"))
    times = (f"{seconds:.1f}" for seconds in (searching, comparing, running))
    goal = ""
    if target := TARGETS.get(model.stem):
        goal = f"{target} s, {'met' if searching <= target else '**missed**'}"
    print("|", " | ".join(map(str, (model.stem, *counts, *errors, *times, goal))), "|")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    models: list[Path] = parser.parse_args().models
    print(
        "| network | nodes | kept | runs | error in float16 | error after "
        "| `precision`, s | `compare`, s | `ge-run`, s | target |"
    )
    print("|---" + "|--:" * 9 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for model in models or [write_stack(folder, *size) for size in STACKS]:
            print_row(model, folder)


if __name__ == "__main__":
    main()
