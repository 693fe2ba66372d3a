"""
Shows that `ge-simplify` is linear: the CPU time of each of its passes on 5,000 nodes,
and how many times that on 500 it is. The first graphs are made to give them work.

usage: python benchmarks/simplify.py [SMALLER_SIZE [GRAPH ...]]
"""

import gc
import sys
import time
from collections import Counter

import graphs
import numpy as np
from graphs import MATRIX
from xdsl.context import Context

from xdsl_ge.tools.api import GraphBuilder
from xdsl_ge.transforms.pass_manager import Instrument, PassManager
from xdsl_ge.transforms.simplify.ge_simplify import GeSimplifyPass


def _chain(nodes, step, size):
    """Repeats a step of `size` nodes."""
    graph = GraphBuilder()
    value = graph.add("Relu", [graph.data(MATRIX)])
    for number in range(nodes // size):
        value = step(graph, value, number)
    graph.output([graph.add("Relu", [value])])
    return graph.module()


def moves(nodes):
    def step(graph, value, _):
        value = graph.add("Reshape", [value, graph.const(np.array([3, 2]))])
        value = graph.add("TransposeD", [value], perm=[1, 0])
        return graph.add("Identity", [graph.add("TransposeD", [value], perm=[1, 0])])

    return _chain(nodes, step, 5)


def shapes(nodes):
    def step(graph, value, _):
        shape = graph.add("Shape", [value])
        return graph.add("Relu", [graph.add("Reshape", [value, shape])])

    return _chain(nodes, step, 3)


def layers(nodes):
    """Products that share their weights, each with a scale and a bias of its own."""
    shared = []

    def step(graph, value, number):
        shared[:] = shared or [graph.const(np.eye(3, dtype=np.float32))]
        value = graph.add("MatMul", [value, *shared])
        for op_type in "Mul", "Add":
            constant = graph.const(np.arange(3, dtype=np.float32) + number)
            value = graph.add(op_type, [value, constant])
        return value

    return _chain(nodes, step, 5)


def switches(nodes):
    def step(graph, value, number):
        predicate = graph.const(np.array(number % 2 == 0))
        sides = graph.add("Switch", [value, predicate], [MATRIX] * 2).outputs
        return graph.add("Merge", [graph.add("Neg", [x]) for x in sides], [MATRIX])

    return _chain(nodes, step, 5)


def _branch(name, count):
    """It reads only the last of its arguments."""
    branch = GraphBuilder(name, is_subgraph=True)
    branch.data(graphs.FLAG)
    arguments = [branch.data(MATRIX) for _ in range(count)]
    branch.output([branch.add("Neg", arguments[-1:])])
    return branch


def branches(nodes):
    def step(graph, value, number):
        both = [_branch(f"{side}{number}", 1) for side in ("then", "else")]
        inputs = [graph.const(np.array(True)), value]
        return graph.add("If", inputs, [MATRIX], subgraphs=both)

    return _chain(nodes, step, 10)


def arguments(nodes):
    graph, count = GraphBuilder(), nodes // 3
    inputs = [graph.data(graphs.FLAG), *(graph.data(MATRIX) for _ in range(count))]
    both = [_branch(side, count) for side in ("then", "else")]
    graph.output([graph.add("If", inputs, [MATRIX], subgraphs=both)])
    return graph.module()


GRAPHS = {
    make.__name__: make
    for make in (
        *(moves, shapes, layers, switches, branches, arguments),
        *(graphs.mixed, graphs.fanout, graphs.chain, graphs.wide, graphs.casts),
        *(graphs.subgraphs, graphs.backwards),
    )
}


class Clock(Instrument):
    def __init__(self):
        self.seconds, self.runs = Counter(), Counter()

    def before(self, current, module):
        self.seconds[current.name] -= time.process_time()

    def after(self, current, module):
        self.seconds[current.name] += time.process_time()
        self.runs[current.name] += 1


def measure(module):
    clock = Clock()
    gc.collect()
    gc.disable()
    PassManager(Context(), module, instruments=[clock]).run([GeSimplifyPass()])
    gc.enable()
    return clock


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 500
    print("| graph | rounds | all passes | the slowest |\n" + "|---" * 4 + "|")
    for name in sys.argv[2:] or GRAPHS:
        _, small, large = (measure(GRAPHS[name](n)) for n in (30, size, 10 * size))
        short, long = small.seconds, large.seconds
        total = f"{long.total():.2f} s, {long.total() / short.total():.1f}x"
        slowest = ", ".join(
            f"`{step}` {seconds:.2f} s ({seconds / short[step]:.1f}x)"
            for step, seconds in long.most_common(3)
        )
        print(f"| {name} | {max(large.runs.values())} | {total} | {slowest} |")


if __name__ == "__main__":
    main()
