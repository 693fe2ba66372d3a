"""
Shows that each pass is linear: its CPU time on 10,000 nodes over that on 1,000.

usage: python benchmarks/scaling.py [SMALLER_SIZE [PASS ...]]
"""

import gc
import sys
import time

import graphs
from xdsl.context import Context

from xdsl_ge.tools.passes import available_passes

PASSES = [
    "aicpu-constant-folding",
    "merge-input-memcpy",
    "same-transdata-breadth-fusion",
    "subgraph",
    "memcpy-addr-async",
    "ge-cse",
    "dce",
    "cse",
    "canonicalize",
]
SHAPES = ["mixed", "fanout", "chain", "wide", "casts", "subgraphs", "backwards"]
REPEATS = 7
"""Many of the times are a few hundredths of a second, which noise easily doubles."""


def seconds(name, module, copies):
    """The mean time on so many copies."""
    modules, run = [module.clone() for _ in range(copies)], available_passes()[name]()()
    gc.collect()
    gc.disable()
    start = time.process_time()
    for copy in modules:
        run.apply(Context(), copy)
    elapsed = time.process_time() - start
    gc.enable()
    return elapsed / copies


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 1000
    passes = sys.argv[2:] or PASSES
    rows = {name: [] for name in passes}
    for shape in SHAPES:
        small, large = (getattr(graphs, shape)(n) for n in (size, 10 * size))
        for name in passes:
            # Ten small graphs fill the processor's caches as one large graph does.
            runs = [
                (seconds(name, small, 10), seconds(name, large, 1))
                for _ in range(REPEATS)
            ]
            short, long = map(min, zip(*runs, strict=True))
            rows[name].append(f"{long:.2f} s, {long / short:.1f}x")
    print(f"| pass | {' | '.join(SHAPES)} |")
    print("|---" * (len(SHAPES) + 1) + "|")
    for name, cells in rows.items():
        print(f"| `{name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
