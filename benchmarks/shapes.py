"""
The CPU time of infer-shapes and check-ops, beside that of reading the same graph.

usage: python benchmarks/shapes.py [NODES]
"""

import gc
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import graphs
from xdsl.context import Context

from xdsl_ge.dialects.diagnostics import handle_diagnostics
from xdsl_ge.tools import api
from xdsl_ge.tools.passes import available_passes

SHAPES = ["mixed", "distinct", "fanout", "chain", "wide", "subgraphs", "backwards"]
PASSES = ["infer-shapes", "check-ops"]
REPEATS = 3


def timed(work, *arguments):
    gc.collect()
    gc.disable()
    start = time.process_time()
    result = work(*arguments)
    elapsed = time.process_time() - start
    gc.enable()
    return elapsed, result


def apply(name, module):
    # Some of the graphs are made for other passes, and check-ops finds faults in them.
    with handle_diagnostics(lambda _: None), suppress(api.GeError):
        available_passes()[name]()().apply(Context(), module)


def measure(path):
    """The seconds to read the file, and those of each pass."""
    seconds, module = timed(api.load, path)
    return [seconds, *(timed(apply, name, module)[0] for name in PASSES)]


def main():
    nodes = int(sys.argv[1]) if sys.argv[1:] else 10_000
    print(f"| graph | reading .air | {' | '.join(PASSES)} |\n|---|--:|--:|--:|")
    for shape in SHAPES:
        times = []
        for size in (nodes // 10, nodes):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder) / "graph.air"
                with handle_diagnostics(lambda _: None):
                    api.save(getattr(graphs, shape)(size), path)
                runs = [measure(path) for _ in range(REPEATS)]
            times.append([min(column) for column in zip(*runs, strict=True)])
        cells = [f"{b:.2f} s, {b / a:.1f}x" for a, b in zip(*times, strict=True)]
        print(f"| `{shape}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
