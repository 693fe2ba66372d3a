"""What guards say of each other, against trying every side of every predicate."""

import random
from itertools import combinations, product

from edited_graphs import Edited

from xdsl_ge.analysis.memory.guards import (
    Condition,
    Guard,
    any_of,
    exclude_each_other,
    overlapping_pair,
)
from xdsl_ge.analysis.memory.model import Memory

RUNS = [Guard(map(Condition, range(3), sides)) for sides in product((0, 1), repeat=3)]


def samples():
    rng = random.Random(0)
    for _ in range(500):
        runs = rng.choices(RUNS, k=rng.randint(1, 4))
        yield [Guard(rng.sample(sorted(run), rng.randint(0, 3))) for run in runs]


def live_in(guard):
    return {run for run in RUNS if guard <= run}


def test_two_guards_overlap_if_some_run_has_both_live():
    for guards in samples():
        pairs = list(combinations(range(len(guards)), 2))
        both = [(i, j) for i, j in pairs if live_in(guards[i]) & live_in(guards[j])]
        assert overlapping_pair(guards) == next(iter(both), None)
        for i, j in pairs:
            assert exclude_each_other(guards[i], guards[j]) == ((i, j) not in both)


def test_a_merges_guard_holds_when_an_input_is_live_and_if_exact_only_then():
    for guards in samples():
        guard, is_exact = any_of(guards)
        live = set().union(*map(live_in, guards))
        assert live == live_in(guard) if is_exact else live <= live_in(guard)
    assert any_of([RUNS[0], RUNS[1]])[1]
    assert any_of([RUNS[0], Guard()])[1]


SWITCHES = """
%x = ge.Data() -> F
%p = ge.Data() -> B
%q = ge.Data() -> B
%no, %yes = ge.Switch(%x, %p) -> (F, F)
%off, %on = ge.Switch(%x, %q) -> (F, F)
%always = ge.Merge(%no, %yes) -> F
%sometimes = ge.Merge(%no, %on) -> F
%a, %b = ge.Identity "copy"(%always, %sometimes) -> (F, F)
%y = ge.Neg(%a) -> F
"""


def test_a_merge_of_two_predicates_may_be_dead():
    g = Edited(SWITCHES)
    schedule = Memory(g.root).schedule(g.root)
    assert schedule.is_live_whenever(g.always, g.x)
    assert not schedule.is_live_whenever(g.sometimes, g.x)


def test_the_order_without_a_copy_leaves_the_order_with_it_alone():
    g = Edited(SWITCHES)
    schedule = Memory(g.root).schedule(g.root)
    step, weaker = schedule.step, schedule.without({g.copy.outputs[0]})
    assert weaker.predecessors[step[g.y]] == [step[g.always]]
    assert schedule.predecessors[step[g.y]] == [step[g.copy]]


def test_a_stream_switch_lets_its_successors_run_only_if_it_compares():
    g = Edited("""
        %i = ge.Data() -> I
        %known = ge.StreamSwitch(%i, %i) {switch_condition = 0} -> !ge.control
        %unknown = ge.StreamSwitch(%i, %i) -> !ge.control
        ge.NoOp() after(%known, %unknown)
    """)
    schedule = Memory(g.root).schedule(g.root)
    assert schedule.sorted_nodes() == g.root.nodes
    assert not schedule.is_live_whenever(g.known, g.i)
    assert schedule.is_live_whenever(g.unknown, g.i)


def test_only_a_merge_has_back_edges_and_no_control_edge_enters_a_loop():
    g = Edited("""
        %x = ge.Data() -> F
        %enter = ge.Enter(%x) {frame_name = "f"} -> F
        %m = ge.StreamMerge(%enter, none) {_next_iteration_node = "next"} -> F
        %next = ge.NextIteration(%m) {_next_iteration_node = "m"} -> F
        %n = ge.Neg(%next) -> F
        %exit = ge.Exit(%m) -> F
    """)
    schedule = Memory(g.root).schedule(g.root)
    assert schedule.back_edges == {g.m: [1]}
    assert schedule.is_live_whenever(g.enter, g.m.outputs[0])
    assert not schedule.is_live_whenever(g.x, g.m.outputs[0])
