"""Joins the lowered branches of an If or a Case."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xdsl.dialects import cf, scf
from xdsl.ir import Block, Region, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter
from xdsl_ge.dialects.ge.tensor_info import require
from xdsl_ge.transforms.lowering.nodes import DynamicShape
from xdsl_ge.transforms.lowering.tensors.control import like_each
from xdsl_ge.transforms.lowering.tensors.emission import append, emitting, tensor_type
from xdsl_ge.transforms.lowering.tensors.functions import converted
from xdsl_ge.transforms.lowering.tensors.tensor import Tensor, full

Tensors: TypeAlias = Sequence[Tensor | None]
"""None is an absent input, or a value that could not be lowered."""

report = Reporter("convert-ge-to-linalg")


class Branch(NamedTuple):
    block: Block
    results: Tensors
    failures: list[tuple[ge.Node, ge.OpError]]
    """Its nodes that fail whenever they run."""


def truth(condition: Tensor) -> SSAValue:
    """To GE, a condition that is no scalar holds unless it is empty."""
    if condition.rank:
        condition = full((), condition.size, ge.DataType.BOOL)
    return converted(condition, ge.DataType.BOOL).scalar()


def choose(node: ge.Node, selector: Tensor, branches: Sequence[Branch]) -> Tensors:
    """Nested `scf.if`. The last branch is for every index that no other has."""
    require(selector.size == 1, "it needs one element to choose by")
    sound = [branch.results for branch in branches if not branch.failures]
    models: dict[int, Tensor] = {}
    for port, choices in enumerate(zip(*sound, strict=True)):
        if all(choices):
            models[port] = choices[0]
            if len({(y.dtype, y.shape) for y in choices}) > 1:
                raise DynamicShape
    regions = [_finished(branch, models) for branch in branches]
    types = [tensor_type(y.dtype, y.shape) for y in models.values()]
    if node.acts_as(ge.If):
        tests = [truth(selector)]
    else:
        index = converted(selector, ge.DataType.INT64)
        tests = [index.equals(number).scalar() for number in range(len(branches) - 1)]
    rest = regions.pop()
    for test, then in reversed([*zip(tests, regions, strict=True)][1:]):
        with emitting(block := Block()):
            append(scf.YieldOp(*append(scf.IfOp(test, types, then, rest))))
        rest = Region(block)
    values = append(scf.IfOp(tests[0], types, regions[0], rest))
    found = dict(zip(models, like_each([*models.values()], values), strict=True))
    return list(map(found.get, range(node.output_count)))


def _finished(branch: Branch, models: dict[int, Tensor]) -> Region:
    """A branch that cannot run on inputs of these sizes fails an assertion."""
    block = Block() if branch.failures else branch.block
    with emitting(block):
        if branch.failures:
            node, error = branch.failures[0]
            report.warning(
                node, f"its branch stops the program if it is taken: {error}"
            )
            message = ascii(f"{node.describe()}: {error}")[1:-1]
            append(cf.AssertOp(full((), 0, ge.DataType.BOOL).scalar(), message))
            results = [full(y.shape, 0, y.dtype) for y in models.values()]
        else:
            results = [branch.results[port] for port in models]
        append(scf.YieldOp(*[y.value for y in results if y]))
    return Region(block)
