"""The functions of a model and of ONNX, and the limit on what calls may expand to."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, cast

import onnx

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.limits import BYTES_PER_EXPANDED_NODE
from xdsl_ge.formats.conversion import require_depth, require_size
from xdsl_ge.formats.onnx.nodes import all_nodes, domain_of, schema_of, type_proto
from xdsl_ge.formats.onnx.reading import Unsupported


class Functions:
    """
    Calls are counted beforehand, so that a small file cannot keep the reader busy. What
    attributes and ONNX's own functions add shows only later, and is counted by `spend`.
    """

    def __init__(self, model: onnx.ModelProto) -> None:
        self._by_name = {
            (domain_of(each.domain), each.name, each.overload): each
            for each in model.functions
        }
        self._sizes: dict[int, int] = {}
        self._spent = 0
        if model.functions:
            require_size(self._size_of_calls(model.graph.node, 1))

    def called_by(self, node: onnx.NodeProto) -> onnx.FunctionProto | None:
        return self._by_name.get((domain_of(node.domain), node.op_type, node.overload))

    def spend(self, node: onnx.NodeProto) -> None:
        """Counts a node of a function's body, with the caller's attributes in it."""
        self._spent += 1 + node.ByteSize() // BYTES_PER_EXPANDED_NODE
        require_size(self._spent)

    def _size_of_calls(self, nodes: Sequence[onnx.NodeProto], depth: int) -> int:
        called = filter(None, map(self.called_by, all_nodes(nodes)))
        return sum(self._size(function, depth) for function in called)

    def _size(self, function: onnx.FunctionProto, depth: int) -> int:
        require_depth(depth)
        if id(function) not in self._sizes:
            self._sizes[id(function)] = (
                len(list(all_nodes(function.node)))
                + function.ByteSize() // BYTES_PER_EXPANDED_NODE
                + self._size_of_calls(function.node, depth + 1)
            )
        return self._sizes[id(function)]


def standard_body(
    node: onnx.NodeProto, opset: int, inputs: Sequence[ge.TensorInfo | None]
) -> onnx.FunctionProto:
    """The function by which ONNX defines an op, with the defaults of its attributes."""
    schema = cast(Any, schema_of(node.op_type, opset))

    def best(versions: list[int]) -> int:
        return max((v for v in versions if v <= opset), default=min(versions))

    if versions := schema.function_opset_versions:
        data = schema.get_function_with_opset_version(best(versions))
    elif versions := schema.context_dependent_function_opset_versions:
        types = [type_proto(info).SerializeToString() for info in inputs]
        try:
            data = schema.get_context_dependent_function_with_opset_version(
                best(versions), node.SerializeToString(), types
            )
        except (ValueError, RuntimeError, onnx.shape_inference.InferenceError) as error:
            raise Unsupported(f"ONNX cannot expand it: {error}") from None
    else:
        raise Unsupported("the op is not supported")
    function = onnx.FunctionProto.FromString(data)
    if not function.node:
        raise Unsupported("ONNX defines no function for these inputs and attributes")
    defaults = (each.default_value for each in schema.attributes.values())
    function.attribute_proto.extend(each for each in defaults if each.name)
    return function


def bound(
    node: onnx.NodeProto, arguments: Mapping[str, onnx.AttributeProto]
) -> onnx.NodeProto:
    """A function's node, with the caller's attributes in place of references."""
    if not any(each.ref_attr_name for each in node.attribute):
        return node
    copy = deepcopy(node)
    copy.ClearField("attribute")
    for each in node.attribute:
        if not each.ref_attr_name:
            copy.attribute.append(each)
        elif each.ref_attr_name in arguments:
            copy.attribute.append(arguments[each.ref_attr_name])
            copy.attribute[-1].name = each.name
    return copy
