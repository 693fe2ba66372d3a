"""
PDL's patterns as rules on nodes.

xDSL's interpreter takes an op as it is stored. A rule speaks of the node as GE means
it: of its data edges alone, of its real type, and of attributes that it leaves out.
"""

from collections.abc import Iterator
from typing import Any, cast

from xdsl.dialects import pdl
from xdsl.interpreters.pdl import PDLMatcher
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, Reporter, quote
from xdsl_ge.transforms.rewriting.nodes import own_buffer
from xdsl_ge.transforms.rewriting.rewriter import GraphRewriter

report = Reporter("apply-pdl")

SUPPORTED = (
    *(pdl.PatternOp, pdl.RewriteOp, pdl.ReplaceOp, pdl.EraseOp, pdl.OperationOp),
    *(pdl.OperandOp, pdl.ResultOp, pdl.TypeOp, pdl.AttributeOp),
)


def op_type(name: str) -> str:
    """GE's name for `ge.Relu` or `ge.Op<Custom>`."""
    name = name.removeprefix("ge.")
    return name[3:-1] if name.startswith("Op<") and name.endswith(">") else name


def _is_named(node: ge.Node, name: str) -> bool:
    if name in (ge.Op.name, ge.FrameworkOp.name):
        return node.name == name
    if name == ge.Const.name:
        return node.acts_as(ge.Const)
    return node.real_type == op_type(name) and not node.is_fused


def _attribute(node: ge.Node, key: str) -> Attribute | None:
    """A declared one has its default, and one spelling for each value."""
    if key not in node.signature.attributes:
        return node.get_attr_or_prop(key)
    try:
        value = node.unwrapped.attribute(key)
    except ge.OpError:
        return None
    return None if value is None else ge.to_attribute(value)


def _value(attribute: Attribute) -> object:
    value = ge.to_python(ge.to_attribute(attribute))
    if not isinstance(value, ge.Weights):
        return value
    return value.desc.dtype, value.desc.shape, value.data.content


class _Matcher(PDLMatcher):
    def match_operation(
        self, ssa_val: SSAValue, pdl_op: pdl.OperationOp, xdsl_op: Operation
    ) -> bool:
        if ssa_val in self.matching_context:
            return self.matching_context[ssa_val] is xdsl_op
        node, name = cast(ge.Node, xdsl_op), pdl_op.opName
        if name is not None and not _is_named(node, name.data):
            return False
        inputs, types = node.data_operands, pdl_op.type_values
        # PDL cannot spell an absent input, so one between two others matches nothing.
        if None in node.inputs[: len(inputs)]:
            return False
        if (len(pdl_op.operand_values), len(types)) != (len(inputs), node.output_count):
            return False
        self.matching_context[ssa_val] = node
        attributes = (_attribute(node, key.data) for key in pdl_op.attributeValueNames)
        pairs = (
            *zip(pdl_op.attribute_values, attributes, strict=True),
            *zip(types, (y.type for y in node.outputs), strict=True),
            *zip(pdl_op.operand_values, inputs, strict=True),
        )
        return all(self._match(wanted, found) for wanted, found in pairs)

    def _match(self, wanted: SSAValue, found: Any) -> bool:
        match owner := wanted.owner:
            case pdl.OperandOp():
                return self.match_operand(wanted, owner, found)
            case pdl.ResultOp():
                is_port = found.index == owner.index.value.data
                return is_port and self.match_result(wanted, owner, found)
            case pdl.TypeOp():
                return self.match_type(wanted, owner, found)
            case pdl.AttributeOp() if found is not None:
                known = self.matching_context.setdefault(wanted, owner.value or found)
                typed = found.desc if isinstance(found, ge.Weights) else found
                return _value(cast(Attribute, known)) == _value(found) and (
                    owner.value_type is None
                    or self._match(owner.value_type, getattr(typed, "type", None))
                )
            case _:
                return False


class PdlRule:
    """A `Rule` for a verified pattern that has a root, and only `SUPPORTED` ops."""

    def __init__(self, rewrite: pdl.RewriteOp) -> None:
        self._root = cast(SSAValue, rewrite.root)
        self._steps = list(rewrite.body.ops)
        read = (x.owner for step in self._steps for x in step.operands)
        self._kept = {
            handle
            for owner in read
            if isinstance(owner, pdl.ResultOp)
            for handle in _handles_behind(owner)
        }
        """The matched ops whose work the rewrite still uses."""

    def __call__(self, node: ge.Node, rewriter: GraphRewriter) -> None:
        matcher, root = _Matcher(), cast(pdl.OperationOp, self._root.owner)
        if not matcher.match_operation(self._root, root, node):
            return
        bound: dict[SSAValue, Any] = matcher.matching_context
        matched = {key: x for key, x in bound.items() if isinstance(x, ge.Node)}
        inner = (x for key, x in matched.items() if key not in self._kept)
        absorbed = [x for x in dict.fromkeys(inner) if x is not node]
        if reason := next(_objections(node, absorbed, rewriter), None):
            report.remark(node, f"kept: {reason}")
            return
        for step in self._steps:
            result = _run(step, bound, node, absorbed, rewriter)
            bound.update(dict.fromkeys(step.results, result))


def _handles_behind(op: object) -> Iterator[SSAValue]:
    if isinstance(op, pdl.ResultOp | pdl.OperationOp):
        yield from op.results
        for operand in op.operands:
            yield from _handles_behind(operand.owner)


def _objections(
    root: ge.Node, absorbed: list[ge.Node], rewriter: GraphRewriter
) -> Iterator[str]:
    for inner in absorbed:
        why = None if inner.acts_as(ge.Const) else rewriter.why_not_absorb(inner, root)
        if why:
            yield why
    for node in (root, *absorbed):
        if any(node.reshapes_input(port) for port, _ in node.connected_inputs()):
            yield f"an edge into {quote(node.node_name)} reshapes"


def _run(
    step: Operation,
    bound: dict[SSAValue, Any],
    root: ge.Node,
    absorbed: list[ge.Node],
    rewriter: GraphRewriter,
) -> object:
    """Does one step of a rewrite, and gives its result."""
    match step:
        case pdl.OperationOp():
            new = _create(step, bound, root, rewriter)
            if not new.acts_as(ge.Const):
                waits = [source for x in absorbed for source in x.control_inputs]
                rewriter.wait(new, [s for s in waits if s not in absorbed])
            return new
        case pdl.ResultOp():
            node, port = _get(step.parent_, bound), step.index.value.data
            if port >= node.output_count:
                raise GeError(f"a rule asks for output {port}, which it lacks", node)
            return node.outputs[port]
        case pdl.ReplaceOp() if (old := bound[step.op_value]).parent is not None:
            given = [_get(value, bound) for value in step.repl_values]
            values = (
                bound[step.repl_operation].outputs if step.repl_operation else given
            )
            report.remark(old, "replaced")
            values = [_safe_to_share(old, value, rewriter) for value in values]
            rewriter.replace(old, values, absorbed=absorbed if old is root else ())
        case pdl.EraseOp() if (old := bound[step.op_value]).parent is not None:
            report.remark(old, "removed")
            rewriter.move_control_successors(old, old.control_inputs)
            rewriter.erase(old)
        case _:
            pass
    return None


def _get(value: SSAValue, bound: dict[SSAValue, Any]) -> Any:
    """Matching binds only what it meets, and not constants or further results."""
    if (found := bound.get(value)) is not None:
        return found
    match owner := value.owner:
        case pdl.AttributeOp(value=Attribute() as found):
            return found
        case pdl.TypeOp(constantType=found):
            return found
        case pdl.ResultOp() if owner.parent_ in bound:
            return bound[owner.parent_].outputs[owner.index.value.data]
        case _:
            raise GeError(f"a rule uses %{value.name_hint}, which it does not match")


def _create(
    step: pdl.OperationOp,
    bound: dict[SSAValue, Any],
    root: ge.Node,
    rewriter: GraphRewriter,
) -> ge.Node:
    if step.opName is None:
        raise GeError("a rule creates an op without a name", root)
    keys = (key.data for key in step.attributeValueNames)
    values = (_get(value, bound) for value in step.attribute_values)
    attributes = dict(zip(keys, map(ge.to_attribute, values), strict=True))
    name, weights = op_type(step.opName.data), attributes.get("value")
    if name == "Const" and isinstance(weights, ge.Weights):
        return ge.producer(rewriter.constant(weights, at=root))
    types = [_get(value, bound) for value in step.type_values]
    outputs = len(types) or None
    if types and all(type is not None for type in types):
        # The root's descriptors say more than their types, such as the origin.
        like = {y.type: own_buffer(ge.descriptor_of(y)) for y in root.outputs}
        outputs = [like.get(type) or ge.Descriptor.of(type) for type in types]
    inputs = [_get(value, bound) for value in step.operand_values]
    return rewriter.add(name, inputs, outputs, attributes, at=root)


def _safe_to_share(old: ge.Node, value: SSAValue, rewriter: GraphRewriter) -> SSAValue:
    """As in `bypass`, an Identity stays where a consumer needs a buffer of its own."""
    if rewriter.is_new(ge.producer(value)) or not rewriter.why_copy(old, value):
        return value
    return rewriter.protective_copy(value, old, old.node_name).results[0]
