"""
The `@lowers` declaration, which makes a function the pattern of some ops.

    @lowers(ge.Cumsum)
    def cumsum(x: Tensor, axis: int, *, exclusive: bool, reverse: bool) -> Tensor: ...

Its parameters are as a kernel's, but an input is a `Tensor`. One that must be known at
compile time is an `int`, `Ints` or an `Array`.

The op's kernel says which types and attributes are implemented, so a pattern must
implement those too. Tensors arrive in their origin format, as float32 if the kernel
`widens`, and checked by the shape rule. Results are converted to the rule's types.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, numpy_type
from xdsl_ge.dialects.ge.tensor_info import Dims, Element, require
from xdsl_ge.interpreters.kernels.definition import OpFunction
from xdsl_ge.transforms.lowering.tensors import Tensor

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Pattern(OpFunction):
    def apply(
        self, node: ge.Node, inputs: Sequence[Tensor | None], shapes: Sequence[Dims]
    ) -> Sequence[Tensor]:
        ports = node.signature.inputs
        groups, kinds = ports.group(inputs), self.annotations.items()
        arguments = [_argument(kind, ports.names[i], groups[i]) for i, kind in kinds]
        special = {"node": node, "result_shape": shapes[0], "result_shapes": shapes}
        keywords = {
            name: special[name] if name in special else node.attribute(name)
            for name in self.keywords
        }
        results = self.function(*arguments, **keywords)
        return [results] if isinstance(results, Tensor) else results


def _argument(kind: object, port: str, x: Any) -> Any:
    if not isinstance(x, Tensor) or kind is Tensor:
        return x
    elements: Sequence[Element] = x.elements or []
    if len(elements) != x.size or None in elements:
        raise ge.OpError(f"{port} is not known at compile time")
    if kind == Array:
        return np.array(elements, numpy_type(x.dtype)).reshape(x.shape)
    require(kind is not int or x.size == 1, f"{port} must have one element")
    return elements[0] if kind is int else tuple(elements)


PATTERNS: dict[type[ge.Node], Pattern] = {}


def lowers(*ops: type[ge.Node], reads: str = "") -> Callable[[_Function], _Function]:
    def declare(function: _Function) -> _Function:
        PATTERNS.update({op: Pattern(op, function, reads) for op in ops})
        return function

    return declare
