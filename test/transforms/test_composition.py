"""Our passes and xDSL's, in any order, on random graphs with control flow."""

import random

import pytest
from random_graphs import random_graph

from xdsl_ge.analysis.order import is_in_order, topological_order
from xdsl_ge.tools import api
from xdsl_ge.tools.api import ge
from xdsl_ge.transforms.rewriting.ordering import reorder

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


def graphs(module):
    return [graph for root in ge.root_graphs(module) for graph in root.all_graphs()]


def copies(module):
    return {
        (graph.graph_name, node.node_name)
        for graph in graphs(module)
        for node in graph.nodes
        if isinstance(node, ge.Copy)
    }


@pytest.mark.parametrize("seed", range(60))
def test_any_order_verifies_stays_sorted_and_repeats(seed):
    order = random.Random(seed).sample(PASSES, len(PASSES))
    first, second = (random_graph(seed, vendor_ops=True, ambiguous=True) for _ in "12")
    for graph in graphs(first) + graphs(second):
        reorder(graph, topological_order(graph))
    for name in order:
        api.run_pipeline(first, name)  # It verifies.
        # Only a graph without cycles, but for its loops, can be in order.
        assert all(map(is_in_order, graphs(first))), name
    api.run_pipeline(second, order)
    assert api.to_text(first) == api.to_text(second)


@pytest.mark.parametrize("seed", range(40))
def test_clean_up_keeps_the_copies_of_subgraph(seed):
    module = random_graph(seed, vendor_ops=True)
    api.run_pipeline(module, "subgraph")
    inserted = copies(module)
    api.run_pipeline(module, "cse,ge-cse,canonicalize,dce")
    assert inserted <= copies(module)


@pytest.mark.parametrize("seed", range(30))
def test_clean_up_opens_no_memory_conflict(seed):
    module = random_graph(seed)
    said = api.run_pipeline(module, "resolve-memory-conflicts,check-memory")
    if any("unchecked" in d.message for d in said):
        pytest.skip("a loop with dynamic shapes is not repaired, and may lose them")
    said += api.run_pipeline(module, "ge-cse,canonicalize,dce,check-memory")
    assert [d.message for d in said if d.severity != "remark"] == []


@pytest.mark.parametrize(
    "name",
    ["same-transdata-breadth-fusion", "memcpy-addr-async", "ge-cse", "canonicalize"],
)
def test_a_second_run_changes_nothing(name):
    for seed in range(20):
        module = random_graph(seed, vendor_ops=True)
        api.run_pipeline(module, name)
        once = api.to_text(module)
        api.run_pipeline(module, name)
        assert api.to_text(module) == once, seed
