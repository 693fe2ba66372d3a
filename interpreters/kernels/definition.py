"""
The `@kernel` declaration, which makes a function the kernel of an op.

    @kernel(ge.Cumsum, NUMBERS)
    def cumsum(x: Array, axis: int, *, exclusive: bool, reverse: bool) -> Array: ...

Positional parameters are the op's inputs, read as `parameters.py` describes. The
keyword-only ones name its declared attributes, or one of these:

    node            the node, as an instance of the op's class
    result_shape    the shape that the op's rule gives for output 0
    result_shapes   the same for each output
    remember        calls a function of the node and of shapes, once for each arguments

One function may serve a family of ops. A positional parameter for which an op has no
input is then its attribute of that name: TransposeD's `perm` is Transpose's input. A
parameter for which it has neither keeps its default.
"""

import inspect
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from types import UnionType
from typing import (
    Any,
    Protocol,
    TypeVar,
    TypeVarTuple,
    Union,
    cast,
    get_args,
    get_origin,
)

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, written_by
from xdsl_ge.dialects.ge.node import refuse_second
from xdsl_ge.dialects.ge.tensor_info import broadcast
from xdsl_ge.interpreters.kernels.checks import reserve
from xdsl_ge.interpreters.kernels.element_types import Types
from xdsl_ge.interpreters.kernels.float16 import all_halves, look_up
from xdsl_ge.interpreters.kernels.parameters import InputParameter, Ints

_Function = TypeVar("_Function", bound=Callable[..., Any])
_T = TypeVar("_T")
_Ts = TypeVarTuple("_Ts")

SPECIAL_KEYWORDS = ("node", "result_shape", "result_shapes", "remember")

_CHUNK = 2**16
_WRAPPERS = list, Union, UnionType
"""The annotations of variadic and optional inputs."""


Ops = type[ge.Node] | tuple[type[ge.Node], ...]


@dataclass(frozen=True)
class OpFunction:
    """A function whose parameters stand for the inputs and attributes of an op."""

    op: type[ge.Node]
    function: Callable[..., Any]
    reads: str

    @cached_property
    def _parameters(self) -> list[inspect.Parameter]:
        if isinstance(self.function, np.ufunc):
            return []
        return list(inspect.signature(self.function, eval_str=True).parameters.values())

    @cached_property
    def annotations(self) -> dict[int, object]:
        """By the number of each input that it takes, in the order of its parameters."""
        names = self.op.declared_signature().inputs.names
        ports = map(names.index, self.reads.split() or names)
        if isinstance(self.function, np.ufunc):
            return dict.fromkeys(ports, Array)
        kinds = (p.annotation for p in self._parameters if p.kind is not p.KEYWORD_ONLY)
        return {
            port: get_args(kind)[0] if get_origin(kind) in _WRAPPERS else kind
            for port, kind in zip(ports, kinds, strict=False)
        }

    @cached_property
    def keywords(self) -> tuple[str, ...]:
        known = *SPECIAL_KEYWORDS, *self.op.declared_signature().attributes
        rest = self._parameters[len(self.annotations) :]
        return tuple(p.name for p in rest if p.name in known or p.default is p.empty)


@dataclass(frozen=True)
class Kernel(OpFunction):
    types: Types
    """The element types of the inputs that hold data, as against indices or sizes."""
    ignores: str
    widens: bool
    is_elementwise: bool

    @cached_property
    def inputs(self) -> list[InputParameter]:
        """Up to the last that it takes. One that it skips is for the shape rule."""
        kinds, ports = self.annotations, self.op.declared_signature().inputs.ports
        numbers = range(max(kinds, default=-1) + 1)
        return [InputParameter.of(ports[i], kinds.get(i, Ints)) for i in numbers]

    @cached_property
    def ignored(self) -> tuple[str, ...]:
        names = self.op.declared_signature().attributes
        listed = names if self.ignores == "*" else self.ignores.split()
        return tuple(n for n in names if n in listed and n not in self.keywords)

    @cached_property
    def refused(self) -> tuple[str, ...]:
        """The attributes that are implemented only for their default."""
        declared = self.op.declared_signature().attributes
        return tuple(n for n in declared if n not in (*self.keywords, *self.ignored))


class Remember(Protocol):
    def __call__(self, function: Callable[[*_Ts], _T], /, *arguments: *_Ts) -> _T: ...


def remembering() -> Remember:
    return cast(Remember, cache(operator.call))


def in_chunks(
    function: Callable[..., Any], inputs: Sequence[Array]
) -> Callable[..., Any]:
    """
    An element-wise function for inputs of these types and shapes. On large ones it goes
    chunk by chunk, so that its temporaries stay in the cache.
    """
    shape = broadcast(*[x.shape for x in inputs])
    if 0 < math.prod(shape) <= _CHUNK:
        return function
    dtype = function(*[np.empty(0, x.dtype) for x in inputs]).dtype
    reserve(shape, dtype)
    large = [x for x in inputs if x.size != 1]
    if len(large) == 1 and large[0].dtype == np.float16 and large[0].size >= 2 * _CHUNK:
        write = _write_by_table
    else:
        write = _write_chunks
    return lambda *xs: written_by(partial(write, function, xs), shape, dtype)


def _write_chunks(
    function: Callable[..., Any], inputs: Sequence[Array], result: Array
) -> None:
    if isinstance(function, np.ufunc):
        function(*inputs, out=result)
        return
    # A scalar stays one, since numpy has quicker loops for that.
    with np.nditer(
        [result, *(x for x in inputs if x.size != 1)],
        ["external_loop", "buffered", "zerosize_ok"],
        [["writeonly"], *(["readonly"] for x in inputs if x.size != 1)],
        buffersize=_CHUNK,
    ) as chunks:
        for chunk, *parts in chunks:
            rest = iter(parts)
            chunk[...] = function(
                *[x.reshape(()) if x.size == 1 else next(rest) for x in inputs]
            )


def _write_by_table(
    function: Callable[..., Any], inputs: Sequence[Array], result: Array
) -> None:
    """A function of one large float16 tensor is computed once for each float16."""
    every = [x.reshape(()) if x.size == 1 else all_halves() for x in inputs]
    try:
        look_up(function(*every), max(inputs, key=np.size), result)
    except ge.OpError:
        # It refuses some value, which the tensor may well not hold.
        _write_chunks(function, inputs, result)


KERNELS: dict[type[ge.Node], Kernel] = {}


def kernel(
    op: Ops,
    types: Types,
    *,
    reads: str = "",
    ignores: str = "",
    widens: bool = False,
    is_elementwise: bool = False,
) -> Callable[[_Function], _Function]:
    """
    Declares a function as the kernel of one op or several, for data of these element
    types. It gives an array or a sequence of them, and refuses by raising `OpError`.
    The shape rule has checked the inputs before, and reserved results of known shape.

    `reads` names the inputs that it takes, if those are not the op's first in order.
    An attribute that the function does not name is refused unless it has its default.
    `ignores` lists those that have no bearing on the values, or that the op's class
    reads for the kernel, and is "*" for all. With `widens`, 16-bit floats arrive as
    float32, and the results are rounded once.
    """

    def declare(function: _Function) -> _Function:
        options = reads, types, ignores, widens, is_elementwise
        for each in op if isinstance(op, tuple) else [op]:
            first = KERNELS[each].function if each in KERNELS else None
            refuse_second(f"the kernel of {each.__name__}", first, function)
            KERNELS[each] = Kernel(each, function, *options)
        return function

    return declare


def elementwise(
    op: Ops, types: Types, *, ignores: str = "", widens: bool = False
) -> Callable[[_Function], _Function]:
    """As `kernel`, for a function or ufunc that may be applied to any part alone."""
    return kernel(op, types, ignores=ignores, widens=widens, is_elementwise=True)
