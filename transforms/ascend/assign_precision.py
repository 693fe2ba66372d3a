"""
Chooses float16 or float32 for each port, as `atc --precision_mode_v2` does.

The ends of an edge may then disagree, until `insert-conversions` has run.
Inputs, outputs, constants, variables and control flow keep their types.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter
from xdsl_ge.dialects.ge.marks import INNER_STEP, KEEP_DTYPE
from xdsl_ge.dialects.ge.origins import is_part_of_an_op
from xdsl_ge.dialects.ge.signature import PortRole
from xdsl_ge.transforms.ascend import freedom
from xdsl_ge.transforms.ascend.float16_range import fit_constants
from xdsl_ge.transforms.ascend.insert_conversions import sharing_key
from xdsl_ge.transforms.ascend.keep_dtype import mark_kept, read_keep_list
from xdsl_ge.transforms.ascend.sizes import nodes_that_compute_sizes
from xdsl_ge.transforms.options import ChipOption
from xdsl_ge.transforms.pass_manager import GraphPass
from xdsl_ge.transforms.rewriting.editor import value_at
from xdsl_ge.transforms.rewriting.nodes import own_buffer
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("assign-precision")

Mode = Literal[
    "fp16",
    "origin",
    "mixed_float16",
    "force_fp16",
    "must_keep_origin_dtype",
    "allow_mix_precision",
    "allow_mix_precision_fp16",
    "allow_fp32_to_fp16",
]

_NEWER_SPELLINGS: dict[Mode, Mode] = {
    "force_fp16": "fp16",
    "must_keep_origin_dtype": "origin",
    "allow_mix_precision": "mixed_float16",
    "allow_mix_precision_fp16": "mixed_float16",
}

_HALF = ge.DataType.FLOAT16
_WIDE = ge.DataType.FLOAT, ge.DataType.BF16
_NO_FLOAT32 = "this chip has no float32 convolution"


class _Narrowing:
    """Takes the nodes of one model to float16, producers first."""

    def __init__(self, root: ge.Graph, options: PrecisionOptions) -> None:
        self._mode, self._chip = options.mode, options.chip
        self._rewriter = GraphRewriter()
        self._constants = freedom.Constants(root, self._rewriter)
        order = self._constants.order
        self._sizing = nodes_that_compute_sizes(order)
        self._spared = self._sizing if options.spare_sizes else set[ge.Node]()
        self._halved: set[SSAValue] = set()
        self._roundings: dict[tuple[SSAValue, Hashable], ge.Node] = {}
        self._narrowed: list[ge.InputPort] = []
        """The inputs that read a wider float as float16 now."""

    def run(self) -> None:
        casts: list[ge.Node] = []
        for node in self._constants.order:
            if not (ports := float_ports(node)) and not node.acts_as(ge.Cast):
                if (reason := freedom.why_undefined(node)) and _wide_outputs(node):
                    report.remark(node, f"keeps its types: {reason}")
            elif reason := self._why_kept(node):
                report.remark(node, f"keeps its types: {reason}")
                if ports and node in self._spared:
                    node.set(KEEP_DTYPE, 1)
            elif is_part_of_an_op(node) and not freedom.lacks_float32(node, self._chip):
                self._round_at_the_ends(node, ports)
            elif node.acts_as(ge.Cast):
                casts.append(node)
                if ports and node.operands[0] in self._halved:
                    self._narrow_inputs(node, ports)
            elif self._wants_float16(node, ports):
                self._narrow(node, ports)
        for cast in reversed(casts):
            self._cast_straight_to_float16(cast)
        fit_constants(self._narrowed, self._rewriter, report)

    def _why_kept(self, node: ge.Node) -> str | None:
        if freedom.lacks_float32(node, self._chip):
            if node.get(KEEP_DTYPE):
                report.warning(node, f"it cannot be kept: {_NO_FLOAT32}")
        elif node.get(KEEP_DTYPE):
            return "it is listed in keep-dtype"
        elif node in self._spared:
            return "it computes sizes or positions, which must be exact"
        elif self._mode == "mixed_float16" and node.definition.support().is_kept:
            return f"mixed precision keeps each {node.real_type}"
        return freedom.why_fixed(node, self._rewriter)

    def _wants_float16(self, node: ge.Node, ports: Sequence[int]) -> bool:
        op = node.definition
        if self._mode == "allow_fp32_to_fp16":
            is_float32 = node.input_desc(ports[0]).dtype is ge.DataType.FLOAT
            return is_float32 and issubclass(op, ge.Convolution | ge.MatrixProduct)
        inputs = [value for port in ports if (value := node.input(port))]
        computed = [value for value in inputs if value not in self._constants]
        # Rounding before such a node gains nothing, and harms a reader that is kept.
        follows = issubclass(op, ge.View | ge.Copy) or (
            op.moves_elements and all(x in self._constants for x in node.data_operands)
        )
        if not follows and (self._mode == "fp16" or op.support().is_narrowed):
            return True
        return bool(computed) and all(
            value in self._halved or ge.descriptor_of(value).dtype is _HALF
            for value in computed
        )

    def _round_at_the_ends(self, node: ge.Node, ports: Sequence[int]) -> None:
        """
        For a part of an op that the reader took apart. As any float16 op, that one
        reads float16, computes in float32, and rounds its results once.
        """
        node.set(KEEP_DTYPE, 1)  # atc would take each part for an op of its own.
        if self._mode != "fp16" or node in self._sizing:
            return
        for edge in (ge.InputPort(node, port) for port in ports):
            source = ge.producer(value := value_at(edge))
            is_exact = value in self._constants or source in self._sizing
            if not (is_exact or value in self._halved or source.is_marked(INNER_STEP)):
                self._round(value, [edge])
        if not node.is_marked(INNER_STEP):
            for value in _wide_outputs(node):
                if value not in self._constants:
                    self._round(value, ge.consumers(value))

    def _round(self, value: SSAValue, edges: Sequence[ge.InputPort]) -> None:
        """These inputs read the value by way of a Cast to float16."""
        rewriter, desc = self._rewriter, own_buffer(ge.descriptor_of(value))
        if desc.dtype is _HALF:
            return
        for edge in edges:
            graph = edge.node.graph
            key = value, sharing_key(edge, rewriter, rewriter.order_matters(graph))
            if (cast := self._roundings.get(key)) is None:
                name = rewriter.names.numbered(graph, "trans_Cast")
                half = [desc.changed(dtype=_HALF)]
                cast = ge.Cast(name, [value], half, {"dst_type": _HALF})
                self._roundings[key] = rewriter.insert_on_edges([edge], cast)
                self._halved.add(cast.results[0])
            rewriter.redirect([edge], cast.results[0])

    def _narrow(self, node: ge.Node, ports: Sequence[int]) -> None:
        dtypes = _output_types(node, ports)
        if dtypes is None:
            report.remark(node, "keeps its types: its inputs differ in type")
            return
        self._narrow_inputs(node, ports)
        for port, dtype in enumerate(dtypes):
            if dtype is _HALF and node.output_desc(port).dtype in _WIDE:
                self._narrow_output(node, port)

    def _narrow_inputs(self, node: ge.Node, ports: Sequence[int]) -> None:
        descs = {port: node.input_desc(port).changed(dtype=_HALF) for port in ports}
        node.set_input_descs(descs)
        self._narrowed += (ge.InputPort(node, port) for port in ports)

    def _narrow_output(self, node: ge.Node, port: int) -> None:
        desc = node.output_desc(port).changed(dtype=_HALF)
        node.set_output_desc(port, desc, keep_readers=True)
        self._halved.add(node.results[port])

    def _cast_straight_to_float16(self, cast: ge.Node) -> None:
        """Spares a second Cast where all readers of a Cast to float32 want float16."""
        readers = ge.consumers(cast.results[0])
        read = {node.input_desc(port).dtype for node, port in readers}
        if cast.output_desc(0).dtype is ge.DataType.FLOAT and read == {_HALF}:
            self._narrow_output(cast, 0)
            cast.set("dst_type", _HALF)
            cast.unset("DstT")


def _wide_outputs(node: ge.Node) -> list[SSAValue]:
    return [value for value in node.outputs if ge.descriptor_of(value).dtype in _WIDE]


def float_ports(node: ge.Node) -> list[int]:
    """The wider float inputs that would be float16 if the node computed in that."""
    op = node.definition
    if issubclass(op, ge.Copy):
        chosen = range(len(node.inputs))
    elif issubclass(op, ge.Compute) and not issubclass(op, ge.Bitcast):
        ports = node.signature.inputs.expand(len(node.inputs))
        chosen = [
            number
            for number, port in enumerate(ports)
            if port.role is PortRole.DATA
            or port.name in op.narrowed_inputs
            or issubclass(op, ge.ShapeQuery)
        ]
    else:
        return []
    return [i for i in chosen if node.input(i) and node.input_desc(i).dtype in _WIDE]


def _output_types(node: ge.Node, halved: Sequence[int]) -> list[ge.DataType] | None:
    """What the op gives if these inputs are float16, or None if it cannot take that."""
    narrowed = set(halved)
    infos = [
        None
        if value is None
        else ge.TensorInfo(_HALF if port in narrowed else node.input_desc(port).dtype)
        for port, value in enumerate(node.inputs)
    ]
    if node.acts_as(ge.Copy):
        return [info.dtype for info in infos if info][: node.output_count]
    try:
        found = node.unwrapped.infer_dtype(*node.signature.inputs.group(infos))
    except (ge.OpError, ge.NotKnown):
        return None
    if isinstance(found, list):
        return found[: node.output_count]
    return [found] * node.output_count


@dataclass(frozen=True)
class PrecisionOptions(ChipOption):
    precision: Mode = field(
        default="fp16",
        metadata={"help": "as atc's --precision_mode_v2 or --precision_mode"},
    )
    keep_dtype: str | None = field(
        default=None,
        metadata={"help": "a file of nodes that keep their types, as atc takes it"},
    )
    keep: tuple[str, ...] = field(
        default=(), metadata={"help": "more such nodes, each like a line of that file"}
    )

    spare_sizes: bool = field(
        default=True,
        metadata={"help": "keep arithmetic on sizes and indices exact, unlike atc"},
    )

    @property
    def mode(self) -> Mode:
        return _NEWER_SPELLINGS.get(self.precision, self.precision)

    def keep_list(self) -> tuple[str, ...]:
        in_file = () if self.keep_dtype is None else read_keep_list(self.keep_dtype)
        return *in_file, *self.keep


@dataclass(frozen=True)
class AssignPrecisionPass(GraphPass, PrecisionOptions):
    """Choose float16 or float32 for each node, as atc does."""

    name = "assign-precision"
    needs_shapes = True
    conversions = "deferred"

    @property
    def changes_types(self) -> bool:
        return self.mode != "origin"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        mark_kept(op, self.keep_list())
        chip = self.chip
        for root in ge.root_graphs(op):
            if self.soc_version:
                root.set_model_attribute("soc_version", StringAttr(self.soc_version))
            if self.changes_types:
                _Narrowing(root, self).run()
            for node in root.all_nodes():
                is_lacking = freedom.lacks_float32(node, chip)
                if is_lacking and node.output_desc(0).dtype is ge.DataType.FLOAT:
                    raise GeError(f"{_NO_FLOAT32}; choose precision=fp16", node)
