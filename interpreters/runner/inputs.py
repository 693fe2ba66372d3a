"""Matches what the user gave to a graph's inputs and variables."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from xdsl_ge.analysis.aliasing.aliases import variable_name
from xdsl_ge.analysis.gears import Gear, Gears
from xdsl_ge.analysis.interface import default_of
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, counted, did_you_mean, listing, quote
from xdsl_ge.dialects.ge.arrays import Array, from_bytes, numpy_type, to_array
from xdsl_ge.dialects.ge.edge_shapes import fits
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.runner import samples
from xdsl_ge.interpreters.runner.evaluator import describe_array
from xdsl_ge.interpreters.runner.memory import resized
from xdsl_ge.interpreters.runner.options import RunOptions
from xdsl_ge.interpreters.runner.program import Program

_GIVE_SHAPE = "give it with --shape NAME=2x3"


def default_value(node: ge.Node) -> Array | None:
    return (weights := default_of(node)) and to_array(weights)


def _fits(shape: Sequence[int], desc: ge.Descriptor) -> bool:
    return len(shape) <= MAX_RANK and fits(shape, desc.shape)


class Inputs:
    """Checks all that it is given at once, before anything runs."""

    def __init__(self, program: Program, options: RunOptions) -> None:
        given, seed = options.inputs, options.random_inputs
        self._root, self._seed, self._max_bytes = program.root, seed, options.max_bytes
        inputs = dict.fromkeys(program.inputs)
        self._inputs = {node.node_name: node for node in inputs}
        variables = (node for node in program.variables if node not in inputs)
        self._variables = {variable_name(node): node for node in variables}
        self._gears = program.gears
        self._shapes = {name: tuple(shape) for name, shape in options.shapes.items()}
        for name, shape in self._shapes.items():
            if min(shape, default=0) < 0 or not _fits(shape, self._desc(name)):
                raise self._error(f"{quote(name)} cannot have the shape {list(shape)}")
        self.given = {name: self._checked(name, x) for name, x in given.items()}
        for name, node in self._inputs.items():
            if name not in given and (default := default_value(node)) is not None:
                self.given[name] = default
        self._choices = self._fitting(self._gears) if self._gears else []
        selector = self._gears and self._gears.selector
        wanted = (name for name, node in self._inputs.items() if node is not selector)
        missing = [quote(name) for name in wanted if name not in self.given]
        if missing and seed is None:
            hint = "give --input NAME=FILE.npy, or --random-inputs SEED"
            raise self._error(f"no value for {listing(missing)} ({hint})")

    def for_run(self, number: int) -> tuple[dict[ge.Node, Array], Gear | None]:
        """Random inputs are new on each run, so that runs take different branches."""
        if self._gears is None:
            inputs = self._inputs.items()
            return {node: self._value(name, number) for name, node in inputs}, None
        gear = self._choices[(number - 1) % len(self._choices)]
        arrays: dict[ge.Node, Array] = {}
        for name, node in self._inputs.items():
            if node is self._gears.selector:
                arrays[node] = np.array(gear.sizes, self._dtype(name))
            elif (shape := gear.shapes.get(node.results[0])) is None:
                arrays[node] = self._value(name, number)
            else:
                whole = self._within_limit(name, node.output_desc(0).shape)
                arrays[node] = resized(self._value(name, number, shape), whole)
        return arrays, gear

    def _fitting(self, gears: Gears) -> list[Gear]:
        """A caller who names the gear may also give an input's whole buffer."""
        named = self.given.get(gears.selector.node_name)
        shapes = self._shapes | {name: x.shape for name, x in self.given.items()}

        def takes(gear: Gear, name: str, node: ge.Node) -> bool:
            shape = shapes.get(name)
            is_whole = named is not None and shape == node.output_desc(0).shape
            return is_whole or shape in (None, gear.shapes.get(node.results[0], shape))

        if found := [
            gear
            for gear in gears.all
            if (named is None or tuple(named.ravel().tolist()) == gear.sizes)
            and all(takes(gear, *each) for each in self._inputs.items())
        ]:
            return found
        listed = listing([str(list(gear.sizes)) for gear in gears.all])
        raise self._error(f"the inputs fit none of the model's gears, {listed}")

    def initial(self, variable: ge.Node) -> Array:
        name = variable_name(variable)
        if name not in self.given and self._seed is None:
            raise GeError(
                "the variable is read before it is assigned; give its first value "
                f"({self._desc(name)}) as an input, or use --random-inputs SEED",
                variable,
            )
        return self._value(name, 0)

    def _error(self, problem: str) -> GeError:
        def described(nodes: Mapping[str, ge.Node]) -> list[str]:
            return [f"{quote(name)}: {self._desc(name)}" for name in nodes]

        expected = ", ".join(described(self._inputs)) or "no inputs"
        if self._variables:
            expected += f", and has the variables {listing(described(self._variables))}"
        return GeError(f"{problem}; {self._root.describe()} expects {expected}")

    def _desc(self, name: str) -> ge.Descriptor:
        if (node := self._inputs.get(name) or self._variables.get(name)) is None:
            hint = did_you_mean(name, [*self._inputs, *self._variables])
            hint = hint and f" ({hint.removeprefix('; ')})"
            raise self._error(f"there is no input {quote(name)}{hint}")
        desc = node.output_desc(0)
        dims = self._gears and isinstance(node, ge.Data) and node.geared_dims
        return ge.Descriptor.plain(desc.dtype, dims) if dims else desc

    def _dtype(self, name: str) -> np.dtype[Any]:
        dtype = self._desc(name).dtype
        if dtype.numpy_name is None:
            raise GeError(f"{quote(name)} is of type {dtype}, which numpy cannot hold")
        return numpy_type(dtype)

    def _checked(self, name: str, value: ArrayLike) -> Array:
        desc, dtype = self._desc(name), self._dtype(name)
        subject = f"the value for {quote(name)}"
        if isinstance(value, bytes | memoryview):
            return self._from_raw(name, cast(bytes, value), subject)
        if isinstance(value, np.ndarray | np.generic):
            array = _as_stored(np.asarray(cast(Array, value)), dtype)
        elif (array := _from_python(value, dtype)) is None:
            raise self._error(f"{subject} is no tensor of {desc.dtype}")
        if array.shape != (shape := self._shapes.get(name, array.shape)):
            problem = f"{subject} has the shape {list(array.shape)}"
            raise GeError(f"{problem}, but --shape says {list(shape)}")
        if array.dtype == dtype and _fits(array.shape, desc):
            return array
        try:
            found = describe_array(array)
        except ValueError:
            found = f"of numpy's type {array.dtype}"
        raise self._error(f"{subject} is {found}")

    def _from_raw(self, name: str, data: bytes, subject: str) -> Array:
        """Raw bytes have no shape, but their number can tell one unknown dimension."""
        desc = self._desc(name)
        shape = self._shapes.get(name, desc.shape)
        if -2 in shape or shape.count(-1) > 1:
            problem = f"{quote(name)} is {desc}, and raw bytes do not tell its shape"
            raise GeError(f"{problem}; {_GIVE_SHAPE}")
        if -1 in shape and not 0 < len(data) <= self._max_bytes:
            limit = f"over the limit of {self._max_bytes} bytes (--max-bytes)"
            raise GeError(f"{subject} is {limit if data else 'empty'}")
        slice_bits = math.prod(n for n in shape if n >= 0) * (desc.dtype.bits or 8)
        shape = tuple(len(data) * 8 // (slice_bits or 1) if n < 0 else n for n in shape)
        needed = ge.Descriptor.plain(desc.dtype, shape)
        if len(data) != needed.byte_count:
            problem = f"{subject} has {counted(len(data), 'byte')}"
            raise self._error(f"{problem}, but {needed} takes {needed.byte_count}")
        return from_bytes(bytes(data), desc.dtype, shape)

    def _value(self, name: str, run: int, shape: ge.Ints | None = None) -> Array:
        if name in self.given:
            return self.given[name]
        shape = shape or self._shapes.get(name, samples.guess_shape(self._desc(name)))
        seed = samples.fingerprint(self._seed, run, name)
        return samples.sample(seed, self._dtype(name), self._within_limit(name, shape))

    def _within_limit(self, name: str, shape: ge.Ints) -> ge.Ints:
        desc, dtype = self._desc(name), self._dtype(name)
        if min(shape, default=0) < 0:
            problem = f"{quote(name)} is {desc}, and its shape cannot be guessed"
            raise GeError(f"{problem}; {_GIVE_SHAPE}, or give a value")
        if (size := samples.bytes_needed(shape, dtype)) > self._max_bytes:
            limit = f"over the limit of {self._max_bytes}"
            raise GeError(f"{quote(name)} would take {size} bytes, {limit}")
        return shape


def _as_stored(array: Array, dtype: np.dtype[Any]) -> Array:
    """Undoes what an .npy file does: another byte order, or bytes for bfloat16."""
    if array.dtype == np.dtype((np.void, dtype.itemsize)) and dtype.isbuiltin != 1:
        return array.view(dtype)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _from_python(value: ArrayLike, dtype: np.dtype[Any]) -> Array | None:
    """Python's numbers have no element type. Only a float type may round them."""
    try:
        exact = np.asarray(value)
        if exact.dtype.kind not in ("biufc" if dtype.kind == "c" else "biuf"):
            return None
        with np.errstate(all="ignore"):
            array = exact.astype(dtype)
    except ValueError:
        return None
    if dtype.kind == "b" or "int" in dtype.name:
        return array if np.array_equal(array, exact) else None
    return array if np.array_equal(np.isfinite(array), np.isfinite(exact)) else None
