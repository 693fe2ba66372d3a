"""
Runs each node whose inputs are all constant on the AICPU, and puts constants with the
results in its place.

A graph is first evaluated in topological order, which changes nothing in it and reaches
the fixed point in one sweep. `folding_edits` then edits it.
"""

import re
import sys
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue
from xdsl.passes import ModulePass

from xdsl_ge.analysis.constants import fixed_arguments
from xdsl_ge.analysis.order import topological_order
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import Reporter, counted, printable, quote
from xdsl_ge.dialects.ge.edge_shapes import shape_as_read
from xdsl_ge.dialects.ge.edges import users
from xdsl_ge.dialects.ge.origins import is_quantization_step
from xdsl_ge.interpreters.aicpu import SimulatedAicpu
from xdsl_ge.interpreters.device import Device, DeviceError, run_on_device
from xdsl_ge.transforms.options import FoldingOptions
from xdsl_ge.transforms.rewriting.conditions import why_not_fold
from xdsl_ge.transforms.rewriting.constants import keep_buffers
from xdsl_ge.transforms.rewriting.folding_edits import apply_folds
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("aicpu-constant-folding")

DEFAULT_MAX_BYTES = FoldingOptions.max_bytes

_STATEFUL = re.compile(r"Random|TruncatedNormal|DropOutGenMask|Assign|Hcom|Variable")


class _NotFoldable(Exception):
    """Why a node with constant inputs is not folded."""


class _WeightsStripped(_NotFoldable):
    pass


_Constant = ge.Weights | _NotFoldable
"""A constant's value, or why its readers cannot have it."""


def _as_read(constant: _Constant, reader: ge.Descriptor) -> _Constant:
    """The same bytes at the other end of an edge, which may reshape them."""
    if isinstance(constant, _NotFoldable):
        return constant
    if (stored := constant.desc) is reader:
        return constant
    try:
        shape = shape_as_read(stored.dtype, stored.shape, reader)
    except ValueError as error:
        return _NotFoldable(str(error))
    if shape == stored.shape and reader.dtype is stored.dtype:
        return constant
    desc = ge.Descriptor.plain(reader.dtype, shape)
    if constant.is_splat and reader.dtype.bits != stored.dtype.bits:
        if constant.byte_count > DEFAULT_MAX_BYTES:
            return _NotFoldable(f"{stored} is too large to be read as {reader}")
        return ge.Weights.from_bytes(desc, constant.to_bytes())
    return ge.Weights(constant.data._replace(desc=desc))


def _why_never(node: ge.Node, device: Device) -> str | None:
    """Why the node stays whatever its inputs hold, if so."""
    if not device.supports(node) or node.regions:
        op_type = node.real_type
        if _STATEFUL.match(op_type):
            return f"{printable(op_type)} is stateful or random"
        if node.acts_as(ge.Copy):
            return "it is a copy, which is there for its buffer"
        if isinstance(node, ge.Op) and op_type in ge.NODE_CLASSES:
            return f"there is no kernel for a {op_type} with these ports"
        return f"there is no kernel for {printable(op_type)}"
    return why_not_fold(node)


class _Folder:
    """Folds a root graph and those below it."""

    def __init__(
        self, root: ge.Graph, device: Device, options: "AicpuConstantFoldingPass"
    ) -> None:
        self._device, self._options = device, options
        self._rewriter = GraphRewriter()
        self._writers = self._rewriter.sharing.overwritten(root)
        self._constants: dict[SSAValue, _Constant] = {}
        self._readers: dict[SSAValue, int] = {}
        """For each value, how many inputs of nodes that are not folded read it."""
        self._ahead: set[ge.Node] = set()
        """The nodes of the current graph that have not been visited."""
        self.lacking_weights = 0

    def fold(self, graph: ge.Graph) -> None:
        """The graph that holds it must have been folded before."""
        for value, outer in fixed_arguments(graph).items():
            self._look_through(outer, value)
        order = topological_order(graph)
        self._ahead = set(order)
        folded: set[ge.Node] = set()
        for node in order:
            if self._visit(node):
                folded.add(node)
            self._ahead.remove(node)
        if not folded:
            return
        values: dict[SSAValue, ge.Weights] = {
            value: constant
            for node in folded
            for value in node.results
            if isinstance(constant := self._constants.pop(value, None), ge.Weights)
        }
        if self._options.keep_buffers:
            for value in [y for node in order for y in node.outputs if y in values]:
                keep_buffers(self._rewriter, value, folded)
        for constants in apply_folds(order, folded, values, self._rewriter).values():
            for constant in constants:
                self._visit(constant)

    def _visit(self, node: ge.Node) -> bool:
        """Notes which outputs are constant, and tells whether the node was folded."""
        if isinstance(node, ge.Const):
            self._constants[node.results[0]] = self._value_of(node)
            return False
        values = node.data_operands
        if not values or not all(map(self._constants.__contains__, values)):
            return False
        if isinstance(node, ge.NetOutput):
            return False
        if node.is_marked("is_constant") and node.acts_as(ge.Enter):
            self._look_through(ge.InputPort(node, 0), node.results[0])
            return False
        try:
            results = self._evaluate(node)
        except (_NotFoldable, DeviceError) as reason:
            self.lacking_weights += isinstance(reason, _WeightsStripped)
            report.remark(node, f"not folded: {reason}")
            return False
        report.remark(node, "folded")
        for value, weights in zip(node.outputs, results, strict=True):
            if value.uses:
                self._constants[value] = weights
        for value in values:
            self._release(value)
        return True

    def _waits_in_a_circle(self, node: ge.Node) -> bool:
        """Such waits cannot be passed on, since there is no node to begin with."""
        for source in node.control_inputs:
            if source in self._ahead and not source.acts_as(ge.NextIteration):
                return True
        return False

    def _value_of(self, node: ge.Const) -> _Constant:
        weights, writer = node.weights, self._writers.get(node.results[0])
        if self._waits_in_a_circle(node):
            return _NotFoldable(f"{quote(node.node_name)} waits in a circle")
        if weights is None:
            whose = f"the weights of {quote(node.node_name)}"
            return _WeightsStripped(f"{whose} were stripped from the dump")
        if writer is not None:
            name = quote(node.node_name)
            return _NotFoldable(f"{writer.describe()} writes into {name}")
        if weights.desc.byte_count is None:
            return _NotFoldable(f"there is no kernel for a tensor of {weights.desc}")
        return weights

    def _look_through(self, edge: ge.InputPort, output: SSAValue) -> None:
        value = edge.node.input(edge.port)
        if value is not None and (constant := self._constants.get(value)) is not None:
            passed = _as_read(constant, edge.node.input_desc(edge.port))
            self._constants[output] = _as_read(passed, ge.descriptor_of(output))

    def _evaluate(self, node: ge.Node) -> list[ge.Weights]:
        if reason := _why_never(node, self._device):
            raise _NotFoldable(reason)
        if self._options.keep_quantized and is_quantization_step(node):
            raise _NotFoldable("it is a step of a quantized op")
        if self._waits_in_a_circle(node):
            raise _NotFoldable("it waits in a circle")
        for value in node.results:
            if (writer := self._writers.get(value)) is not None:
                raise _NotFoldable(f"{writer.describe()} would write into the constant")
        inputs = [self._input(node, port) for port in range(len(node.inputs))]
        sizes = [(x.byte_count, x.is_splat) for x in inputs if x is not None]
        # A few bytes of file can declare a splat of any size.
        spread = sum([size for size, is_splat in sizes if is_splat])
        if spread > (limit := max(self._options.max_bytes, DEFAULT_MAX_BYTES)):
            raise _NotFoldable(
                f"its inputs are too large: they repeat one value over {spread} bytes, "
                f"over the limit of {limit} (max-bytes)"
            )
        max_bytes = max(self._options.max_bytes, sum([size for size, _ in sizes]))
        try:
            return run_on_device(self._device, node, inputs, max_bytes)
        except MemoryError:
            raise _NotFoldable("the host is out of memory") from None

    def _input(self, node: ge.Node, port: int) -> ge.Weights | None:
        if (value := node.input(port)) is None:
            return None
        constant = _as_read(self._constants[value], node.input_desc(port))
        if isinstance(constant, _NotFoldable):
            raise type(constant)(f"input {port}: {constant}")
        return constant

    def _release(self, value: SSAValue) -> None:
        """Forgets a value once its last reader is folded."""
        readers = self._readers.pop(value, None) or len(users(value))
        if readers > 1:
            self._readers[value] = readers - 1
        else:
            del self._constants[value]


def fold_constants(
    module: ModuleOp, device: Device, options: "AicpuConstantFoldingPass"
) -> None:
    lacking_weights = 0
    for root in ge.root_graphs(module):
        folder = _Folder(root, device, options)
        for graph in root.all_graphs():
            folder.fold(graph)
        lacking_weights += folder.lacking_weights
    if lacking_weights:
        report.warning(
            None,
            "weights were stripped from this dump, which stops folding at "
            f"{counted(lacking_weights, 'node')}; set DUMP_GE_GRAPH=1 to dump them",
        )


def _print_step(step: str) -> None:
    print(f"aicpu: {step}", file=sys.stderr)


@dataclass(frozen=True)
class AicpuConstantFoldingPass(ModulePass, FoldingOptions):
    """Compute nodes with constant inputs on a simulated AICPU."""

    name = "aicpu-constant-folding"

    keep_quantized: bool = field(
        default=False, metadata={"help": "leave the weights of quantized ops narrow"}
    )
    keep_buffers: bool = field(
        default=False, metadata={"help": "copy a new constant where a buffer is needed"}
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        device = SimulatedAicpu(self.device_bytes, _print_step if self.trace else None)
        fold_constants(op, device, self)
