"""What single nodes compute, and what keeps a graph from running at all."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from xdsl_ge.analysis.interface import model_results
from xdsl_ge.analysis.naming import names_of, types_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted
from xdsl_ge.dialects.ge.arrays import BOXES, Array, ge_type, read_as, to_array
from xdsl_ge.dialects.ge.chips import Chip
from xdsl_ge.dialects.ge.effects import is_call
from xdsl_ge.interpreters.kernels import KernelError, has_kernel, prepare_kernel

_RUN_WITHOUT_KERNEL = (
    *(ge.Data, ge.NetOutput, ge.AnyConst, ge.Variable, ge.Assignment),
    *(ge.AnySwitch, ge.AnyMerge, ge.LoopEdge, ge.Call),
)


def _is_signal(node: ge.Node) -> bool:
    return not node.output_count and node.acts_as(ge.Signal, ge.StreamControl)


def can_run(node: ge.Node) -> bool:
    if has_kernel(node):
        return not is_call(node)
    if node.acts_as(ge.Copy, ge.LoopCond):
        return len(node.data_operands) == node.output_count
    return node.acts_as(*_RUN_WITHOUT_KERNEL) or _is_signal(node)


def is_stripped(node: ge.Node) -> bool:
    """Whether it is a constant whose value is not in the file."""
    if isinstance(node, ge.Const):
        return node.weights is None
    return isinstance(node, ge.AnyConst)


def check_runnable(root: ge.Graph) -> None:
    """Names all that has no kernel or no weights, in one error."""
    nodes, problems = root.all_nodes(), list[str]()
    if unknown := [node for node in nodes if not can_run(node)]:
        problems.append(f"there is no kernel for {types_of(unknown)}")
    if stripped := list(filter(is_stripped, nodes)):
        is_dump = any(isinstance(node, ge.Const) for node in stripped)
        why = "GE dumps only with DUMP_GE_GRAPH=1" if is_dump else "are kept outside it"
        problems.append(
            f"the file has no weights for {counted(len(stripped), 'constant')} "
            f"({names_of(stripped)}), which {why}"
        )
    results = (result.value for result in model_results(root))
    if lists := [ge.producer(y) for y in results if ge.descriptor_of(y).dtype in BOXES]:
        problems.append(
            f"a result is a list or a handle, and no tensor ({names_of(lists)}); "
            "pick others with --out-nodes"
        )
    if problems:
        raise GeError(f"it cannot run: {'; '.join(problems)}", root)


def describe_array(array: Array) -> str:
    """As a descriptor is written in messages: `2x3xf32`."""
    return str(ge.Descriptor.plain(ge_type(array.dtype), array.shape))


class _Step(NamedTuple):
    kernel: Callable[[Sequence[Array | None], int], Sequence[Array]] | None
    """None for a node that at most hands its inputs on."""
    hf32_ports: Sequence[int] = ()
    saturates: bool = False


class Evaluator:
    """
    Computes with the kernels, and fails where they refuse. It remembers what it has
    read from each node, so the nodes must not change.
    """

    is_steady = True
    """Whether a node gives the same in every run in which its inputs are the same."""

    def __init__(self, max_bytes: int, chip: Chip | None = None) -> None:
        self.max_bytes, chip = max_bytes, chip or Chip()
        self._saturates = chip.overflow == "saturate"
        self._has_hf32 = chip.float32_convolution == "hf32"
        self._input_desc = cache(ge.Node.input_desc)
        self._output_desc = cache(ge.Node.output_desc)
        self._step = cache(self._prepare)
        self._constants: dict[ge.Node, Array] = {}

    def constant(self, node: ge.Node) -> Array:
        if node not in self._constants:
            self._constants[node] = self._load(node)
        return self._constants[node]

    def _load(self, node: ge.Node) -> Array:
        weights = node.weights if isinstance(node, ge.Const) else None
        assert weights is not None
        if weights.is_splat and weights.byte_count > self.max_bytes:
            size = counted(weights.byte_count, "byte")
            raise GeError(f"it has {size}, over the limit of {self.max_bytes}", node)
        try:
            return to_array(weights)
        except ValueError as error:
            raise GeError(str(error), node) from error

    def read(self, node: ge.Node, port: int, array: Array) -> Array:
        """The array as an input's descriptor reads it."""
        try:
            return read_as(array, self._input_desc(node, port))
        except ValueError as error:
            raise GeError(f"input {port}: {error}", node) from error

    def as_declared(self, node: ge.Node, port: int, array: Array) -> Array:
        """The array as an output's descriptor reads it."""
        try:
            return read_as(array, self._output_desc(node, port))
        except ValueError as error:
            raise GeError(f"output {port}: {error}", node) from error

    def choice(self, node: ge.Node, port: int, array: Array) -> int:
        """A Switch's predicate as 0 or 1, or an index."""
        array = self.read(node, port, array)
        if array.size != 1:
            found = f"input {port} is {describe_array(array)}"
            raise GeError(f"it needs one element to choose by, but {found}", node)
        return int(array.item() if array.dtype.kind in "iu" else array.item() != 0)

    def holds(self, node: ge.Node, array: Array) -> bool:
        """The condition in input 0. To GE, one that is no scalar holds unless empty."""
        array = self.read(node, 0, array)
        return bool(array.size if array.ndim else array.item())

    def compute(self, node: ge.Node, inputs: Sequence[Array | None]) -> Sequence[Array]:
        arguments = list(inputs)
        for port, x in enumerate(inputs):
            if x is not None:
                arguments[port] = self.read(node, port, x)
        results = self.apply(node, arguments)
        return list(map(self.as_declared, repeat(node), count(), results))

    def apply(
        self, node: ge.Node, arguments: Sequence[Array | None]
    ) -> Sequence[Array]:
        """A node's results from inputs that are as it reads them."""
        try:
            kernel, hf32_ports, saturates = self._step(node)
            if kernel is None:
                return [x for x in arguments if x is not None][: node.output_count]
            arrays, size = list(arguments), 0
            for port, x in enumerate(arguments):
                if x is not None:
                    # numpy's rounding depends on strides, and folded values are dense.
                    x = np.asarray(x, order="C")
                    arrays[port] = _as_hf32(x) if port in hf32_ports else x
                    size += x.nbytes
            results = kernel(arrays, max(self.max_bytes, size))
        except KernelError as error:
            raise GeError(str(error), node) from error
        return list(map(saturated, results)) if saturates else results

    def _prepare(self, node: ge.Node) -> _Step:
        if node.acts_as(ge.Copy, ge.LoopCond) or _is_signal(node):
            return _Step(None)
        ports: Sequence[int] = ()
        if self._has_hf32 and node.acts_as(ge.Convolution):
            layer = node.as_op(ge.Convolution)
            ports = layer.image_port, layer.filter_port
        saturates = self._saturates and not node.definition.moves_elements
        return _Step(prepare_kernel(node), ports, saturates)

    def assigned(self, node: ge.Node, old: Array | None, value: Array) -> Array:
        """What an assignment leaves in its target. Assign has no use for `old`."""
        value = self.read(node, 1, value)
        if old is None:
            return value
        if (old.dtype, old.shape) != (value.dtype, value.shape) or old.dtype == bool:
            what = f"{describe_array(old)} by {describe_array(value)}"
            raise GeError(f"it cannot change {what}", node)
        with np.errstate(all="ignore"):
            new = np.asarray(old + value if node.acts_as(ge.AssignAdd) else old - value)
        return saturated(new) if self._saturates else new


def _as_hf32(array: Array) -> Array:
    """float32 has 23 bits after the leading one, and HF32 keeps 11."""
    if array.dtype != np.float32:
        return array
    rounded = (array.view(np.uint32) + 0x800 & 0xFFFFF000).view(np.float32)
    return np.where(np.isfinite(array), rounded, array)


def saturated(array: Array) -> Array:
    """As on the chips whose float16 has 65504 for infinity, and 0 for NaN."""
    if array.dtype != np.float16:
        return array
    # numpy is slow at float16, so look for an exponent that has all its bits set.
    if (array.view(np.uint16) & 0x7FFF).max(initial=0) < 0x7C00:
        return array
    return np.asarray(np.nan_to_num(array))
