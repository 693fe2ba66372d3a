import random

import pytest
from edited_graphs import Edited

from xdsl_ge.analysis.order import Loops, topological_sort


def test_the_lowest_priority_that_is_ready_goes_first():
    waits_for = [[], [], [0], []]
    assert topological_sort(waits_for).order == [0, 1, 2, 3]
    assert topological_sort(waits_for, [2, 3, 0, 1]).order == [3, 0, 2, 1]


@pytest.mark.parametrize("seed", range(20))
def test_an_edge_leads_backwards_only_into_a_reported_cycle(seed):
    rng, steps = random.Random(seed), range(30)
    waits_for = [rng.choices(steps, k=rng.choice([0, 1, 1, 2])) for _ in steps]
    order, cycles = topological_sort(waits_for)
    assert sorted(order) == list(steps)
    early = {s for s in steps for w in waits_for[s] if order.index(w) >= order.index(s)}
    assert early == {cycle[0] for cycle in cycles}
    for cycle in cycles:
        assert all(cycle[i - 1] in waits_for[step] for i, step in enumerate(cycle))


def test_a_node_runs_in_the_innermost_loop_of_its_inputs():
    g = Edited("""
        %x = ge.Data() -> F
        %outer = ge.Enter(%x) {frame_name = "outer"} -> F
        %inner = ge.Enter(%outer) {frame_name = "inner"} -> F
        %sum = ge.Add(%inner, %x) -> F
        %left = ge.Exit(%sum) -> F
        %stray = ge.Exit(%x) -> F
        ge.NetOutput "out"(%left)
    """)
    loops = Loops(g.root.nodes)
    assert list(loops.by_name["outer"].nodes()) == [g.outer, g.inner, g.sum, g.left]
    assert [loops.frame_of[node].name for node in (g.sum, g.out)] == ["inner", ""]
    assert not loops.outside.exits


def test_a_step_that_waits_for_a_cycle_may_be_on_another():
    assert topological_sort([[1, 0], [1]]) == ([1, 0], [[1], [0]])
