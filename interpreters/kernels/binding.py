"""How a node's inputs and attributes reach its kernel."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from xdsl_ge.analysis.shapes.infos import info_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import BOXES, Array, ge_type, numpy_type
from xdsl_ge.dialects.ge.storage import with_groups
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, require
from xdsl_ge.interpreters.kernels import definition
from xdsl_ge.interpreters.kernels.checks import byte_limit, reserve
from xdsl_ge.interpreters.kernels.definition import Kernel, in_chunks, remembering
from xdsl_ge.interpreters.kernels.element_types import HALVES, widened
from xdsl_ge.interpreters.kernels.float16 import converted
from xdsl_ge.interpreters.kernels.parameters import InputParameter, read_inputs


class ConstantInputs:
    """
    Remembers what is made of one node's constants. It starts at the node's second run,
    so a single run takes no memory for this.

    It goes by an array's identity. A constant's array is read-only, and where a run
    overwrites the constant's buffer, another array arrives.
    """

    def __init__(self, node: ge.Node) -> None:
        self._node = node
        self._has_run = False
        self._arrays: dict[int, Array] | None = None
        """By `id`. Holding them keeps other arrays from getting the same one."""
        self._made: dict[tuple[Hashable, int], Array] = {}

    def start_run(self, inputs: Sequence[Array | None]) -> None:
        if self._has_run and self._arrays is None:
            self._arrays = {
                id(x): x
                for x, value in zip(inputs, self._node.inputs, strict=False)
                if x is not None and not x.flags.writeable
                if value is not None and isinstance(ge.producer(value), ge.Const)
            }
        self._has_run = True

    def apply(
        self, step: Hashable, convert: Callable[[Array], Array], x: Array
    ) -> Array:
        """`convert(x)`, which must give the same whenever `step` and `x` are."""
        if not self._arrays or id(x) not in self._arrays:
            return convert(x)
        if (made := self._made.get((step, id(x)))) is None:
            made = self._made[step, id(x)] = convert(x)
            made.flags.writeable = False
            self._arrays[id(made)] = made
        return made


# A node that came from TensorFlow may hold an attribute under its name there.
_TENSORFLOW_NAMES = {
    "adj_x1": "adj_x",
    "adj_x2": "adj_y",
    "axis": "squeeze_dims",
    "negative_slope": "alpha",
    "transpose_x1": "transpose_a",
    "transpose_x2": "transpose_b",
}


class _Prepared(NamedTuple):
    forms: list[object]
    """What the checks saw of the inputs, and the limit on bytes."""
    function: Callable[..., Any]
    numbers: dict[int, Any]
    """The arguments that are read as Python numbers, by their position."""


class BoundKernel:
    """A kernel for one node, with all that does not depend on the inputs done once."""

    def __init__(self, kernel: Kernel, node: ge.Node) -> None:
        """The node must be an instance of the kernel's op."""
        self.kernel, self.node = kernel, node
        inputs = map(node.input_desc, range(len(node.inputs)))
        self.input_descs = [with_groups(desc, [node]) for desc in inputs]
        self.output_descs = [with_groups(desc, [node]) for desc in node.output_descs]
        descs = self.input_descs + self.output_descs
        self.is_reformatted = any(desc.is_reformatted for desc in descs)
        self.constants = ConstantInputs(node)
        self.may_convert_constants = self.is_reformatted or any(
            desc.dtype in HALVES for desc in descs
        )
        self._ports = node.signature.inputs
        if node.attributes:
            self._check_attributes()
        self._keywords = {
            name: node if name == "node" else node.attribute(name)
            for name in kernel.keywords
            if name == "node" or name not in definition.SPECIAL_KEYWORDS
        }
        # `in_chunks` does the same checks, and a conversion is given stored shapes.
        is_conversion = isinstance(node, ge.Conversion)
        self._needs_rule = not (kernel.is_elementwise or is_conversion)
        self._followed = self._followed_sizes(follows_data=False)
        self._last: _Prepared | None = None

    def run(self, inputs: Sequence[Array | None]) -> list[Array]:
        """The checks are repeated only when what they look at has changed."""
        forms = [*map(form_of, inputs, self._followed), byte_limit.get()]
        groups = self._ports.group(inputs)
        if (call := self._last) is None or call.forms != forms:
            followed = self._followed
            call = self._prepare(inputs, groups, forms)
            # The bytes of a list are addresses, which do not tell what lies there.
            has_list = any(x is not None and x.dtype.hasobject for x in inputs)
            self._last = None if has_list or followed is not self._followed else call
        for position, numbers in call.numbers.items():
            groups[position] = numbers
        return _as_arrays(call.function(*[groups[i] for i in self.kernel.annotations]))

    def _followed_sizes(self, follows_data: bool) -> list[int]:
        """For each input port, the most elements whose values the checks look at."""
        self._follows_data = follows_data
        given = [x and port for port, x in enumerate(self.node.inputs)]
        sizes, groups = [-1] * len(given), self._ports.group(given)
        for parameter, group in zip(self.kernel.inputs, groups, strict=False):
            for port in group if parameter.port.is_variadic else [group]:
                if port is not None:
                    sizes[port] = parameter.followed(follows_data)
        return sizes

    def _prepare(
        self, inputs: Sequence[Array | None], groups: list[Any], forms: list[object]
    ) -> _Prepared:
        """Checks the inputs, and makes the function that takes any others like them."""
        kernel, node, keywords = self.kernel, self.node, self._keywords
        arguments = read_inputs(node, kernel.inputs, kernel.types, groups)
        numbers = {
            position: argument
            for position, argument in enumerate(arguments)
            if kernel.inputs[position].gives_numbers
        }
        shapes = self._reserve_results(groups) if self._needs_rule else []
        if len(keywords) < len(kernel.keywords):
            known = dict(keywords)
            if "remember" in kernel.keywords:
                known["remember"] = remembering()
            if any(name not in known for name in kernel.keywords):
                require(shapes, "the shape of its result cannot be told")
                known |= {"result_shape": shapes[0], "result_shapes": shapes}
            keywords = {name: known[name] for name in kernel.keywords}
        function = partial(kernel.function, **keywords) if keywords else kernel.function
        if kernel.widens and any(
            x is not None and x.itemsize == 2 and ge_type(x.dtype) in HALVES
            for x in inputs
        ):
            dtypes = node.infer_dtype(*self._infos(groups))
            function = partial(_in_float32, function, dtypes, self.constants)
        if kernel.is_elementwise:
            function = in_chunks(function, arguments)
        return _Prepared(forms, function, numbers)

    def _check_attributes(self) -> None:
        node = self.node
        for name in self.kernel.refused:
            if name not in node.attributes:
                continue
            value, derived = node.attribute(name), node.derive_attribute(name)
            if derived is not None:
                require(value == derived, f"{name} is {value}, but should be {derived}")
            elif not _is_same(value, node.signature.attributes[name].default):
                raise ge.Unimplemented(f"{name} = {value!r} is not implemented")
        for name, other in _TENSORFLOW_NAMES.items():
            if other in node.attributes and name in node.signature.attributes:
                is_same = _is_same(node.get(other), node.attribute(name))
                require(is_same, f"the attributes {name} and {other} disagree")

    def _infos(self, groups: Sequence[Any]) -> list[Any]:
        """The inputs as the op's shape rule takes them."""
        formats = iter(self._formats)

        def info(parameter: InputParameter, x: Array | None) -> ge.TensorInfo | None:
            format = next(formats, "ND")
            return None if x is None else parameter.info(x, format, self._follows_data)

        infos = [
            [info(p, x) for x in group] if p.port.is_variadic else info(p, group)
            for p, group in zip(self.kernel.inputs, groups, strict=False)
        ]
        return infos + [None] * (len(groups) - len(infos))

    @cached_property
    def _formats(self) -> list[str]:
        return [info_of(desc).format for desc in self.input_descs]

    def _reserve_results(self, groups: Sequence[Any]) -> list[Dims]:
        """
        Lets the op's shape rule check the inputs, and gives the shapes it finds. Data
        changes with every run, so the rule sees its values only if it needs them.
        """
        try:
            found = self.node.infer_shape(*self._infos(groups))
        except ge.NotKnown:
            found = []
        shapes = found if isinstance(found, list) else [found] * len(self.output_descs)
        is_known = shapes and not any(min(shape, default=0) < 0 for shape in shapes)
        if not (is_known or self._follows_data):
            self._followed = self._followed_sizes(follows_data=True)
            return self._reserve_results(groups)
        for shape, desc in zip(shapes, self.output_descs, strict=False):
            if DYNAMIC not in shape and desc.dtype not in BOXES:
                reserve(shape, numpy_type(desc.dtype))
        return shapes


def form_of(x: Array | None, most: float) -> object:
    """The type, the shape and, with at most so many elements, the values."""
    return x if x is None else (x.dtype, x.shape, x.size <= most and x.tobytes())


def _is_same(first: object, second: object) -> bool:
    """Files hold an attribute's float in 32 bits, and a default has 64."""
    if isinstance(first, float) and isinstance(second, float):
        return bool(np.float32(first) == np.float32(second))
    return first == second


def _as_arrays(results: Any) -> list[Array]:
    if isinstance(results, (list, tuple)):
        return list(map(np.asarray, cast(Sequence[Array], results)))
    return [np.asarray(results)]


def _in_float32(
    function: Callable[..., Any],
    dtypes: ge.DataType | list[ge.DataType],
    constants: ConstantInputs,
    *arguments: Any,
) -> Any:
    """Widens 16-bit floats, and rounds the results that are to be such."""

    def widen(x: Any) -> Any:
        if isinstance(x, list):
            return list(map(widen, cast(list[Any], x)))
        if isinstance(x, np.ndarray):
            return constants.apply("widen", widened, cast(Array, x))
        return x

    results = _as_arrays(function(*map(widen, arguments)))
    for port, y in enumerate(results):
        dtype = dtypes[port] if isinstance(dtypes, list) else dtypes
        if y.dtype == np.float32 and dtype in HALVES:
            results[port] = converted(y, numpy_type(dtype))
    return results[0] if len(results) == 1 else results
