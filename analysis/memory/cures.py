"""Which pass would put a copy where a conflict needs one."""

from xdsl.ir import SSAValue

from xdsl_ge.analysis.memory.buffers import Link, Sharing
from xdsl_ge.analysis.memory.chains import Chain
from xdsl_ge.analysis.memory.model import Demand
from xdsl_ge.analysis.subgraphs import parent_input
from xdsl_ge.dialects import ge

GENERAL_CURE = "resolve-memory-conflicts"

_INWARDS = (Sharing.ARGUMENT, Sharing.LOOP)


def cure_for_home(*chains: Chain) -> str:
    """Each chain starts at a home. Only a copy downstream of that keeps others out."""
    cures = (_pass_that_cuts(link) for chain in chains for link in chain.downstream())
    return next(filter(None, cures), GENERAL_CURE)


def cure_for_output(chain: Chain, zero_copy: bool) -> str:
    """The chain leads from a home to a root output."""
    is_wired = not chain.links and zero_copy
    return "memcpy-addr-async" if is_wired else cure_for_home(chain)


def cure_for_overwrite(chain: Chain) -> str:
    """The chain leads from the value that is lost to the one that is written."""
    for link in chain.links:
        if link is not None and _is_bare_loop_result(link):
            data = ge.producer(chain.first)
            if data.graph is link.node.graph:
                return "subgraph"
    return cure_for_home(chain, chain.reversed())


def cure_for_demand(demand: Demand, chain: Chain) -> str:
    """The chain leads to the demand's value from the home or boundary in its way."""
    node, links = demand.node, chain.links
    if demand.kind == "fixed address":
        is_traced = all(link and link.why in _INWARDS for link in links)
        is_variable = "ref_var_src_var_name" in ge.producer(demand.value).attributes
        if is_traced and not is_variable and not isinstance(node, ge.StreamSwitch):
            return "memcpy-addr-async"
    elif node.graph.holder is not None:
        if demand.port is not None and isinstance(ge.producer(demand.value), ge.Data):
            return "subgraph"
        last = links[-1] if links else None
        if demand.port is None and last and last.why is Sharing.RESULT:
            return "subgraph"
    return cure_for_home(chain)


def _pass_that_cuts(link: Link) -> str | None:
    source, node = ge.producer(link.source), link.node
    if link.why is Sharing.MERGE:
        if isinstance(node, ge.StreamMerge):
            is_input = isinstance(source, ge.Data) and source.graph.holder is None
            return "memcpy-addr-async" if is_input else None
        is_loop = source.acts_as(ge.Enter, ge.NextIteration)
        return None if is_loop else "merge-input-memcpy"
    if link.why is Sharing.LOOP:
        is_shared = link.source.has_more_than_one_use()
        is_copied = is_shared and not isinstance(source, ge.Variable)
        return "subgraph" if is_copied or _is_constant(link.source) else None
    if link.why is Sharing.RESULT:
        in_loop = isinstance(node.graph.holder, ge.While)
        is_argument = isinstance(source, ge.Data)
        if _is_constant(link.source) or (is_argument and not in_loop):
            return "subgraph"
    return None


def _is_bare_loop_result(link: Link) -> bool:
    """Whether a While's body gives this result without the copies of `subgraph`."""
    return (
        link.why is Sharing.RESULT
        and isinstance(link.node.graph.holder, ge.While)
        and not isinstance(ge.producer(link.source), ge.Copy)
    )


def _is_constant(value: SSAValue) -> bool:
    node = ge.producer(value)
    if isinstance(node, ge.Data) and (edge := parent_input(node)) is not None:
        outer = edge.node.input(edge.port)
        return outer is not None and _is_constant(outer)
    return isinstance(node, ge.Const)
