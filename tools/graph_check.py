"""What `--check-passes` follows of one graph: its results, nodes and conflicts."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress

from numpy.typing import ArrayLike
from xdsl.passes import ModulePass

from xdsl_ge.analysis.snapshot import snapshot
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, did_you_mean, quote, silenced
from xdsl_ge.dialects.ge.open_op import known_types
from xdsl_ge.interpreters.equivalence.conflict_check import ConflictCheck
from xdsl_ge.interpreters.equivalence.result_check import ResultCheck
from xdsl_ge.interpreters.equivalence.verdicts import RejectedError
from xdsl_ge.transforms.ops.check_ops import find_faults
from xdsl_ge.transforms.ops.infer_shapes import copy_of, ensure_shapes


class GraphCheck:
    def __init__(self, graph: ge.Graph, inputs: Mapping[str, ArrayLike]) -> None:
        """`inputs` are the user's own, for the first sample."""
        self.graph, self._state = graph, snapshot(graph)
        self.results = ResultCheck(_copy_to_run(graph), inputs)
        self.conflicts = ConflictCheck(graph)

    def after(
        self, current: ModulePass, graph: ge.Graph, zero_copy: bool
    ) -> str | None:
        """Raises `RejectedError`, or gives the reason if there is no verdict."""
        if (state := snapshot(graph)) == self._state:
            return None
        self.graph, self._state = graph, state
        old, new = self.results.graph, _copy_to_run(graph)
        doubt = self.results.after(current, new, self.conflicts.race())
        with silenced():
            fault = _new_fault(old, new, self.results.refused)
        if fault:
            why, node = fault
            raise RejectedError(f"pass {current.name} left it faulty: {why}", node)
        self.conflicts.after(current.name, graph, zero_copy)
        return doubt


def _copy_to_run(graph: ge.Graph) -> ge.Graph:
    copy = copy_of(graph)
    # What inference has to say is for the passes to report, if they ask for it.
    with silenced(), suppress(GeError):
        ensure_shapes(copy)
    return copy


def _new_fault(
    old: ge.Graph, new: ge.Graph, refused: Collection[ge.Node]
) -> tuple[str, ge.Node] | None:
    """
    A node that the pass has brought in although no compiler would take it. `refused`
    are the old nodes that failed to run, as inference may now foresee.
    """
    known = known_types() | {node.real_type for node in old.all_nodes()}
    for node in new.all_nodes():
        if (name := node.real_type) not in known:
            hint = did_you_mean(name, known) or "; define it if it is your own"
            return f"the type {quote(name)} is unknown{hint}", node
    if not (faults := {node: why for node, why in find_faults(new).items() if why}):
        return None
    before = {*find_faults(old), *refused}
    names = {node.node_name for node in before}
    # A node that was wrong before may have got another name.
    kept = {node.node_name for node in new.all_nodes()}
    renamed = Counter(node.real_type for node in before if node.node_name not in kept)
    for node, why in faults.items():
        if node.node_name not in names:
            renamed[node.real_type] -= 1
            if renamed[node.real_type] < 0:
                return why, node
    return None
