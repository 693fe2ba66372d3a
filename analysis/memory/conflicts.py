"""Finds the memory conflicts of a graph."""

from xdsl.ir import SSAValue

from xdsl_ge.analysis.aliasing.aliases import Alias, aliases_of, by_target, reachable
from xdsl_ge.analysis.memory.buffers import Buffer
from xdsl_ge.analysis.memory.findings import Conflict, make_conflict
from xdsl_ge.analysis.memory.model import Memory, may_constrain
from xdsl_ge.analysis.memory.placement import placement_conflicts
from xdsl_ge.analysis.memory.races import Races, ambiguous_merges
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import effects_of, is_plain_kernel


def find_conflicts(root: ge.Graph, *, zero_copy: bool = True) -> list[Conflict]:
    """The conflicts and warnings in a root graph and below, in the order of nodes."""
    return conflicts_in(Memory(root, zero_copy=zero_copy))


def conflicts_in(memory: Memory) -> list[Conflict]:
    found: list[Conflict] = []
    for part, reason in memory.unchecked.items():
        what = f"{reason}, so its memory is assigned at run time"
        found.append(make_conflict("unchecked", part, what))
    for buffer in memory.checked:
        found += placement_conflicts(memory, buffer)
    found += ambiguous_merges(memory)
    found += Races(memory).find([b for b in memory.checked if b.is_reused])
    return _in_order(memory, found)


def may_have_faults(root: ge.Graph) -> bool:
    """
    A look that costs far less than the model, and clears most networks. If no buffer
    is joined, placed or written in place, only a result can have a second home.
    """
    sources: list[SSAValue] = []
    handing_on: list[Alias] = []
    results: list[SSAValue] = []
    for node in root.nodes:
        if may_constrain(node) or node.regions or node.acts_as(ge.AnyMerge):
            return True
        if is_plain_kernel(node):
            continue
        if (effects := effects_of(node)).has_declared_write:
            return True
        if isinstance(node, ge.NetOutput):
            results += node.data_operands
        elif effects.forwards:
            handing_on += aliases_of(node, effects)
        elif not effects.fresh:
            sources += node.outputs
    return not reachable(results, by_target(handing_on)).keys().isdisjoint(sources)


def faults_in(memory: Memory) -> list[Conflict]:
    """Enough conflicts for a repair: at least one of each buffer that has any."""
    found: list[Conflict] = []
    reused: list[Buffer] = []
    for buffer in memory.checked:
        if first := next(placement_conflicts(memory, buffer), None):
            found.append(first)
        # The repair must know each assignment that overwrites a value in use.
        if buffer.is_reused and (not first or buffer.is_assigned):
            reused.append(buffer)
    found += (race for race in Races(memory).find(reused) if not race.is_warning)
    return _in_order(memory, found)


def _in_order(memory: Memory, found: list[Conflict]) -> list[Conflict]:
    position: dict[ge.Node | ge.Graph, int] = {
        node: index for index, node in enumerate(memory.effects if found else ())
    }
    return sorted(found, key=lambda conflict: position.get(conflict.node, -1))
