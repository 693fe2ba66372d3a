"""Which pass would put a copy where a conflict needs one."""

from xdsl_ge.analysis.aliasing.aliases import Alias, AliasKind
from xdsl_ge.analysis.memory.chains import Chain
from xdsl_ge.analysis.memory.model import Constraint
from xdsl_ge.analysis.subgraphs import comes_from_constant
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.effects import VARIABLE_NAME

GENERAL_CURE = "resolve-memory-conflicts"

_INWARDS = (AliasKind.ARGUMENT, AliasKind.LOOP)


def cure_for_location(*chains: Chain) -> str:
    """Each chain starts at a fixed location. Only a copy after it keeps others out."""
    cures = (_pass_that_cuts(alias) for chain in chains for alias in chain.downstream())
    return next(filter(None, cures), GENERAL_CURE)


def cure_for_output(chain: Chain, zero_copy: bool) -> str:
    """The chain leads from an input or a constant to a root output."""
    is_wired = zero_copy and not chain.aliases
    return "memcpy-addr-async" if is_wired else cure_for_location(chain)


def cure_for_overwrite(chain: Chain) -> str:
    """The chain leads from the value that is lost to the one that is written."""
    for alias in filter(None, chain.aliases):
        # `subgraph` has a While's body give its results through a copy.
        is_copied = ge.producer(alias.source).acts_as(ge.Copy)
        is_own = alias.node.graph is ge.producer(chain.first).graph
        if alias.is_loop_result and is_own and not is_copied:
            return "subgraph"
    return cure_for_location(chain, chain.reversed())


def cure_for_constraint(constraint: Constraint, chain: Chain) -> str:
    """The chain leads to the value from the fixed location or boundary in its way."""
    node, aliases = constraint.node, chain.aliases
    if constraint.kind == "fixed address":
        is_traced = all(alias and alias.kind in _INWARDS for alias in aliases)
        is_variable = VARIABLE_NAME in ge.producer(constraint.value).attributes
        if is_traced and not is_variable and not node.acts_as(ge.StreamSwitch):
            return "memcpy-addr-async"
    elif node.graph.holder is not None:
        is_argument = isinstance(ge.producer(constraint.value), ge.Data)
        is_result = any(a and a.kind is AliasKind.RESULT for a in aliases[-1:])
        if is_result if constraint.port is None else is_argument:
            return "subgraph"
    return cure_for_location(chain)


def _pass_that_cuts(alias: Alias) -> str | None:
    source, node = ge.producer(alias.source), alias.node
    if alias.kind is AliasKind.MERGE:
        if node.acts_as(ge.StreamMerge):
            is_input = isinstance(source, ge.Data) and source.graph.holder is None
            return "memcpy-addr-async" if is_input else None
        return None if alias.is_loop_edge else "merge-input-memcpy"
    if alias.kind is AliasKind.LOOP:
        is_shared = alias.source.has_more_than_one_use()
        is_copied = is_shared and not isinstance(source, ge.Variable)
        return "subgraph" if is_copied or comes_from_constant(alias.source) else None
    if alias.kind is AliasKind.RESULT:
        is_argument = isinstance(source, ge.Data) and not alias.is_loop_result
        if is_argument or comes_from_constant(alias.source):
            return "subgraph"
    return None
