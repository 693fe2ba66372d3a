"""
What must hold on every runnable graph, tried on seeded random ones.

`GE_PROPERTY_GRAPHS=10000 pytest test/test_properties.py` tries more of them.
"""

import os

import pytest
from random_graphs import random_graph

from xdsl_ge.analysis.memory.conflicts import find_conflicts
from xdsl_ge.analysis.memory.model import Memory
from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.runner import differences, run_graph
from xdsl_ge.tools import api
from xdsl_ge.tools.universe import PASSES
from xdsl_ge.transforms.memory.copy_removal import remove_copies
from xdsl_ge.transforms.rewriter import GraphRewriter

GRAPH_COUNT = int(os.environ.get("GE_PROPERTY_GRAPHS", "60"))

SINGLE_PASSES = [
    name
    for name in (*PASSES, "canonicalize", "dce")
    if name != "ge-pipeline" and not name.startswith("check-")
]


def check_results(graph, seed, expected, after):
    """The results are the same as ever, and on a device too if the graph is clean."""
    is_clean = not find_conflicts(graph)
    memory = "device" if is_clean else "values"
    runs = run_graph(graph, random_inputs=seed, runs=2, memory=memory, seed=seed)
    assert runs[-1].faults == [], f"clean after {after}, but wrong on a device"
    assert differences(expected, runs) == [], f"{after} changed the results"
    return is_clean


def removable_outputs(graph):
    """The rule of docs/memory.md, written out apart from the pass."""
    memory = Memory(graph)
    for copy in graph.all_nodes():
        if not isinstance(copy, ge.Identity | ge.MemcpyAsync):
            continue
        if copy.control or copy.control_inputs:
            continue
        guards = set(map(memory.schedule(copy.graph).guard, copy.inputs))
        for source, output in zip(copy.inputs, copy.outputs, strict=True):
            is_variable = memory.buffers.of[source] in memory.variable_buffers
            consumers = [node for node, _ in ge.consumers(output)]
            feeds_merge = any(n.acts_as(ge.Merge, ge.StreamMerge) for n in consumers)
            if not (is_variable or feeds_merge or len(guards) > 1):
                yield output


@pytest.mark.parametrize("seed", range(GRAPH_COUNT))
def test_passes_keep_results_and_repair_leaves_no_copy_missing_or_needless(seed):
    module = random_graph(seed)
    graph = next(ge.root_graphs(module))
    expected = run_graph(graph, random_inputs=seed, runs=2)
    # Every other graph meets one pass alone before it meets the pipeline.
    alone = [SINGLE_PASSES[seed // 2 % len(SINGLE_PASSES)]] if seed % 2 else []
    for name in (*alone, "ge-pipeline", "resolve-memory-conflicts", "elide-copies"):
        api.run_pipeline(module, name)
        is_clean = check_results(graph, seed, expected, name)
    assert is_clean, [conflict.message for conflict in find_conflicts(graph)]

    for output in removable_outputs(graph):
        twins = {}
        trial = graph.clone(twins)
        remove_copies(GraphRewriter(), [twins[output]])
        assert find_conflicts(trial), f"{ge.producer(output).describe()} is needless"
