"""
How a GE op becomes ONNX ops: by a function that `spells` registers.

    @spells("Swish")
    def swish(o: Speller, x: Tensor) -> Tensor:
        return o("Mul", x, o("Sigmoid", o("Mul", x, o["scale"])))

The parameters are the node's inputs, and then its attributes of those names, which
serves ops such as TransposeD. An attribute that the kernel reads and the function does
not must have its default. Of several spellings, the first that the opset has is taken.
"""

from collections.abc import Callable, Sequence
from functools import cache
from inspect import getfullargspec
from typing import Any, TypeVar

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.marks import OUTPUT_COUNTS
from xdsl_ge.formats.onnx import converters as converters
from xdsl_ge.formats.onnx.converter import SAME_OPS
from xdsl_ge.formats.onnx.reading import Unsupported
from xdsl_ge.formats.onnx.writing.body import Body, Tensor, constant
from xdsl_ge.interpreters.kernels import KERNELS

Spelling = Callable[..., Tensor | Sequence[Tensor]]
_S = TypeVar("_S", bound=Spelling)

SPELLINGS: dict[str, list[Spelling]] = {}

# The ports say the same, or ONNX's op serves for any value.
_IMPLIED = """
    N dtype dst_type element_dtype indices_dtype negative_index_support num_elements
    shape sorted
""".split()

_parameters = cache(getfullargspec)


class Speller(Body):
    """Adds the ops for one node to a body. `o[name]` is an attribute, or None."""

    def __init__(self, body: Body, node: ge.Node) -> None:
        super().__init__(body.opset, body.name, ops=body.ops)
        self.node: Any = node
        self.type, self.read = node.op_type, {*_IMPLIED, *OUTPUT_COUNTS}

    def __getitem__(self, name: str) -> Any:
        self.read.add(name)
        return self.node.attribute_or(name, None)

    def given(self, names: str) -> dict[str, Any]:
        """Attributes for ONNX, listed as `name`, or as `theirs=ours`."""
        pairs = (name.split("=") for name in names.split())
        return {pair[0]: v for pair in pairs if (v := self[pair[-1]]) != ()}

    def scalar(self, x: Tensor) -> Tensor:
        return x if x.info.shape == () else self.fold("Reshape", x, ())

    def vector(self, x: Tensor) -> Tensor:
        return x if len(x.info.shape or ()) == 1 else self.fold("Reshape", x, [-1])

    def along(self, x: Tensor, trailing: int) -> Tensor:
        """With so many more axes of size 1 at its end."""
        if x.weights is not None and trailing:
            return self.fold("Reshape", x, (*x.info.dims, *[1] * trailing))
        return self("Unsqueeze", x, range(-trailing, 0)) if trailing else x

    def permuted(self, x: Tensor, order: Sequence[int]) -> Tensor:
        """It undoes the transposition that the layer before has ended with."""
        if x.op and x.op.is_helper and x.op.type == "Transpose" and x.op.inputs[0]:
            x, order = x.op.inputs[0], [x.op.attributes["perm"][i] for i in order]
        is_moved = list(order) != sorted(order)
        return self.fold("Transpose", x, perm=list(order)) if is_moved else x


def spells(op_types: str) -> Callable[[_S], _S]:
    def register(function: _S) -> _S:
        for op_type in op_types.split():
            SPELLINGS.setdefault(op_type, []).append(function)
        return function

    return register


def alike(op_types: str, onnx_type: str = "", attributes: str = "") -> None:
    """Registers ops that have the inputs and outputs of ONNX's."""

    @spells(op_types)
    def _(o: Speller, *inputs: Tensor | None) -> list[Tensor]:
        count = o.node.output_count
        return o.add(onnx_type or o.type, inputs, o.given(attributes), count)


for _theirs, (_ours, _names) in SAME_OPS.items():
    alike(_ours, _theirs, " ".join(map("=".join, _names.items())))


def spell(node: ge.Node, body: Body, inputs: list[Tensor | None]) -> Sequence[Tensor]:
    """An op that takes no 16-bit floats computes in float32."""
    node, reason = node.unwrapped, Unsupported("ONNX has no such op")
    if isinstance(node, ge.Op):
        raise reason
    for is_wide in False, True:
        for function in SPELLINGS.get(node.op_type, ()):
            o, first = Speller(body, node), len(body.ops)
            given = [x and o.widened(x) for x in inputs] if is_wide else inputs
            try:
                return _apply(function, o, given)
            except Unsupported as error:
                reason = reason if is_wide else error
                del body.ops[first:]
    raise reason


def _apply(function: Spelling, o: Speller, inputs: list[Any]) -> Sequence[Tensor]:
    if not _parameters(function).varargs:
        names = _parameters(function).args[1:]
        if any(inputs[len(names) :]):
            raise Unsupported(f"it is not supported with {len(inputs)} inputs")
        rest = (o[name] for name in names[len(inputs) :])
        inputs = inputs[: len(names)] + [v if v is None else constant(v) for v in rest]
    results = function(o, *inputs)
    kernel = KERNELS.get(o.node.definition)
    for name, declared in o.node.signature.attributes.items():
        is_known = name in o.read or not kernel or name in kernel.ignored
        if not is_known and o[name] != declared.default:
            raise Unsupported(f"{name} = {o[name]!r} is not supported")
    return [results] if isinstance(results, Tensor) else results
