"""
Measures `aicpu-constant-folding` alone, in CPU time, and prints Markdown tables: how a
chain's time grows, and how folding a large weight compares with bare numpy.

usage: python benchmarks/folding.py [SHORTER_LENGTH]
"""

import gc
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from xdsl_ge.dialects.ge.arrays import Array, ge_type
from xdsl_ge.tools.api import GraphBuilder, ge
from xdsl_ge.transforms.aicpu_constant_folding import AicpuConstantFoldingPass

REPEATS = 3


def fold(module: ModuleOp) -> None:
    AicpuConstantFoldingPass().apply(Context(), module)
    (graph,) = ge.root_graphs(module)
    if len(graph.nodes) != 2:
        raise SystemExit(f"{len(graph.nodes)} nodes are left, so it did not fold")


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def chain(length: int) -> ModuleOp:
    builder = GraphBuilder()
    step = last = builder.const(np.arange(6, dtype=np.float32))
    for _ in range(length):
        last = builder.add("Add", [last, step])
    builder.output([last])
    return builder.module()


def report_chains(shorter: int) -> None:
    lengths = shorter, 10 * shorter
    short, long = (
        min(seconds(partial(fold, chain(length))) for _ in range(REPEATS))
        for length in lengths
    )
    print(f"| foldable nodes | {shorter:,} | {lengths[1]:,} | ratio (at most 12) |")
    print("|---|---|---|---|")
    print(f"| Add | {short:.2f} s | {long:.2f} s | {long / short:.1f} |\n")


def report_weight(
    title: str, weight: Array, bare: Callable[[Array], Array], format: str = "NCHW"
) -> None:
    result = bare(weight)
    desc = ge.Descriptor.plain(ge_type(result.dtype), result.shape, ge.Format(format))
    del result

    def graph() -> ModuleOp:
        builder = GraphBuilder()
        inputs = [builder.const(weight)]
        if format == "NCHW":
            node = builder.add("Cast", inputs, [desc], dst_type=desc.dtype)
        else:
            formats = {"src_format": "NCHW", "dst_format": format}
            node = builder.add("TransData", inputs, [desc], **formats)
        builder.output([node])
        return builder.module()

    numpy = min(seconds(partial(bare, weight)) for _ in range(REPEATS))
    ours = min(seconds(partial(fold, graph())) for _ in range(REPEATS))
    module = graph()
    tracemalloc.start()
    fold(module)
    peak = 1 + tracemalloc.get_traced_memory()[1] / weight.nbytes
    tracemalloc.stop()
    print(
        f"| {title} | {numpy:.3f} s | {ours:.3f} s | {ours / numpy:.1f} | {peak:.1f} |"
    )


def to_nc1hwc0(x: Array) -> Array:
    n, c, h, w = x.shape
    return x.reshape(n, c // 16, 16, h, w).transpose(0, 1, 3, 4, 2).copy()


def to_fractal_z(x: Array) -> Array:
    n, c, h, w = x.shape
    blocks = x.reshape(n, c // 16, 16, h, w).transpose(1, 3, 4, 0, 2).copy()
    return blocks.reshape(-1, n // 16, 16, 16)


def to_fractal_nz(x: Array) -> Array:
    h, w = x.shape
    return x.reshape(h // 16, 16, w // 16, 16).transpose(2, 0, 1, 3).copy()


def report_weights() -> None:
    single = np.random.default_rng(0).standard_normal((1728, 1616, 3, 3), np.float32)
    half = np.concatenate([single, single]).astype(np.float16)
    print(
        "| 100 MB weight | numpy | folding | time ratio (at most 3) "
        "| peak memory in weights, itself included (at most 5) |"
    )
    print("|---|---|---|---|---|")
    report_weight("Cast f32 to f16", single, lambda x: x.astype(np.float16))
    report_weight("Cast f16 to f32", half, lambda x: x.astype(np.float32))
    report_weight("Cast f32 to i32", single, lambda x: x.astype(np.int32))
    report_weight("TransData to NC1HWC0, f16", half, to_nc1hwc0, "NC1HWC0")
    report_weight("TransData to FRACTAL_Z, f32", single, to_fractal_z, "FRACTAL_Z")
    matrix = half.reshape(len(half), -1)
    report_weight("TransData to FRACTAL_NZ, f16", matrix, to_fractal_nz, "FRACTAL_NZ")


if __name__ == "__main__":
    # As the commands do: a graph is many live objects, which need no frequent scans.
    gc.set_threshold(1_000_000, 50, 100)
    report_chains(int(sys.argv[1]) if sys.argv[1:] else 10_000)
    report_weights()
