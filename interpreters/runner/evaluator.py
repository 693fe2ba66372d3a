"""What single nodes compute, and what keeps a graph from running at all."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from xdsl_ge.analysis.memory.effects import Role, role_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, printable, quote
from xdsl_ge.interpreters.arrays import Array, ge_type, read_as, to_array
from xdsl_ge.interpreters.kernels import KernelError, has_kernel, run_kernel

STREAM_SWITCHES = (ge.StreamSwitch, ge.StreamSwitchN)
_SIGNALS = (ge.NoOp, ge.Send, ge.Recv, ge.StreamActive, *STREAM_SWITCHES)
_MAX_LISTED = 4


def is_call(node: ge.Node) -> bool:
    """Whether we know when a node runs its subgraphs."""
    return node.acts_as(ge.If, ge.Case, ge.PartitionedCall)


def _is_signal(node: ge.Node) -> bool:
    return not node.output_count and node.acts_as(*_SIGNALS)


def can_run(node: ge.Node) -> bool:
    if (role := role_of(node)) is Role.CALL:
        return is_call(node)
    if role not in (Role.COMPUTE, Role.RESHAPE):
        return True
    if node.acts_as(ge.Copy, ge.LoopCond):
        return len(node.data_operands) == node.output_count
    return has_kernel(node) or _is_signal(node) or isinstance(node, ge.SwitchN)


def is_stripped(node: ge.Node) -> bool:
    return isinstance(node, ge.Const) and node.weights is None


def listing(items: Sequence[str]) -> str:
    """The first few of what may be thousands."""
    rest = len(items) - _MAX_LISTED
    return ", ".join(items[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")


def names_of(nodes: Iterable[ge.Node]) -> str:
    return listing([quote(node.node_name) for node in nodes])


def types_of(nodes: Iterable[ge.Node]) -> str:
    """Each op type once, such as `Conv2D ("conv1" and 24 more)`."""
    groups: dict[str, list[ge.Node]] = {}
    for node in nodes:
        wrapped = node.original_type if isinstance(node, ge.FrameworkOp) else None
        is_fused = type(node) is ge.Op and node.op_type in ge.NODE_CLASSES
        kind = f"fused {node.op_type}" if is_fused else wrapped or node.op_type
        groups.setdefault(printable(kind), []).append(node)
    return ", ".join(
        f"{kind} ({quote(first.node_name)}{f' and {len(rest)} more' if rest else ''})"
        for kind, (first, *rest) in groups.items()
    )


def check_runnable(root: ge.Graph) -> None:
    """Names all that has no kernel or no weights, in one error."""
    nodes, problems = root.all_nodes(), list[str]()
    if unknown := [node for node in nodes if not can_run(node)]:
        problems.append(f"there is no kernel for {types_of(unknown)}")
    if stripped := list(filter(is_stripped, nodes)):
        problems.append(
            f"the file has no weights for {counted(len(stripped), 'constant')} "
            f"({names_of(stripped)}), which GE dumps only with DUMP_GE_GRAPH=1"
        )
    if problems:
        raise GeError(f"it cannot run: {'; '.join(problems)}", root)


def describe_array(array: Array) -> str:
    """As a descriptor is written in messages: `2x3xf32`."""
    return str(ge.Descriptor.plain(ge_type(array.dtype), array.shape))


class Evaluator:
    """Computes with the kernels, and fails where they refuse."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes = max_bytes

    def constant(self, node: ge.Const) -> Array:
        weights = node.weights
        assert weights is not None
        if weights.is_splat and weights.byte_count > self.max_bytes:
            size = counted(weights.byte_count, "byte")
            raise GeError(f"it has {size}, over the limit of {self.max_bytes}", node)
        try:
            return to_array(weights)
        except ValueError as error:
            raise GeError(str(error), node) from error

    def read(self, edge: ge.InputPort, array: Array) -> Array:
        """The array as an input's descriptor reads it."""
        try:
            return read_as(array, edge.node.input_desc(edge.port))
        except ValueError as error:
            raise GeError(f"input {edge.port}: {error}", edge.node) from error

    def choice(self, edge: ge.InputPort, array: Array) -> int:
        """A predicate as 0 or 1, or an index."""
        array = self.read(edge, array)
        if array.size != 1:
            found = f"input {edge.port} is {describe_array(array)}"
            raise GeError(f"it needs one element to choose by, but {found}", edge.node)
        return int(array.item() if array.dtype.kind in "iu" else array.item() != 0)

    def compute(self, node: ge.Node, inputs: Sequence[Array | None]) -> Sequence[Array]:
        if node.acts_as(ge.Copy, ge.LoopCond):
            return [array for array in inputs if array is not None]
        return () if _is_signal(node) else self._run_kernel(node, inputs)

    def _run_kernel(
        self, node: ge.Node, inputs: Sequence[Array | None]
    ) -> Sequence[Array]:
        # numpy's rounding depends on the strides, and folding makes every value dense.
        arrays = [
            None if x is None else np.asarray(self.read(edge, x), order="C")
            for port, x in enumerate(inputs)
            for edge in [ge.InputPort(node, port)]
        ]
        size = sum(array.nbytes for array in arrays if array is not None)
        try:
            return run_kernel(node, arrays, max(self.max_bytes, size))
        except KernelError as error:
            raise GeError(str(error), node) from error

    def assigned(self, node: ge.Node, old: Array | None, value: Array) -> Array:
        """What an assignment leaves in its target. Assign has no use for `old`."""
        value = self.read(ge.InputPort(node, 1), value)
        if old is None:
            return value
        if (old.dtype, old.shape) != (value.dtype, value.shape) or old.dtype == bool:
            what = f"{describe_array(old)} by {describe_array(value)}"
            raise GeError(f"it cannot change {what}", node)
        with np.errstate(all="ignore"):
            return np.asarray(
                old + value if node.acts_as(ge.AssignAdd) else old - value
            )
