"""The constant inputs of a node, and new ones."""

from collections.abc import Container, Sequence
from typing import cast

from xdsl.ir import SSAValue

from xdsl_ge.analysis.constants import fixed_arguments
from xdsl_ge.analysis.shapes.infos import elements_of
from xdsl_ge.dialects import ge
from xdsl_ge.transforms.rewriting.nodes import make_copy
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter


def constant_source(
    rewriter: GraphRewriter, node: ge.Node, port: int
) -> ge.Const | None:
    """The Const whose weights an input reads unchanged, also from an outer graph."""
    while (value := node.input(port)) is not None:
        read, source = node.input_desc(port), ge.producer(value)
        given = ge.descriptor_of(value)
        if node.reshapes_input(port) or read.is_converted or given.is_converted:
            break
        if isinstance(source, ge.Const):
            weights = source.weights
            is_whole = weights and weights.desc.stored[:2] == given.stored[:2]
            is_fixed = is_whole and not rewriter.sharing.may_be_assigned(value)
            return source if is_fixed else None
        if not isinstance(source, ge.Data):
            break
        outer = rewriter.analysis(fixed_arguments, source.graph).get(value)
        if outer is None or outer.node.input_desc(outer.port).shape != given.shape:
            break
        node, port = outer
    return None


def constant_input(
    rewriter: GraphRewriter, node: ge.Node, port: int
) -> ge.Weights | None:
    source = constant_source(rewriter, node, port)
    return None if source is None else source.weights


def constant_ints(
    rewriter: GraphRewriter, node: ge.Node, port: int
) -> tuple[int, ...] | None:
    """The elements of a constant shape, permutation or list of axes."""
    weights = constant_input(rewriter, node, port)
    if weights is None or not weights.desc.dtype.is_integer:
        return None
    if weights.desc.element_count == 0:
        return ()
    return cast("tuple[int, ...] | None", elements_of(weights))


def keep_buffers(
    rewriter: GraphRewriter, value: SSAValue, folded: Container[ge.Node] = ()
) -> None:
    """
    For a value that is about to become a constant. Each consumer that needs a buffer,
    as a merge or a model's output does, gets a copy, unless it is `folded` too.
    """
    sharing, source = rewriter.sharing, ge.producer(value)
    edges = [edge for edge in ge.consumers(value) if edge.node not in folded]
    for edge in list(filter(sharing.rules_out_constant, edges)):
        had_buffer = not ge.producer(sharing.origin(value)).acts_as(ge.AnyConst)
        if had_buffer and ge.descriptor_of(value).element_count != 0:
            name = rewriter.names.fresh(source.graph, f"{source.node_name}_copy")
            copy = make_copy(ge.Identity, name, [value])
            rewriter.insert_on_edges([edge], copy, at=source)


def index_vector(
    rewriter: GraphRewriter, values: Sequence[int], at: ge.Node, role: str
) -> SSAValue:
    """A new Const with a shape or a permutation, for a rewrite of `at`."""
    import numpy as np

    array = np.array(values, np.int64)
    return rewriter.constant(array, at=at, name=f"{at.node_name}_{role}")
