"""Matches what the user gave to a graph's inputs and variables."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from xdsl_ge.analysis.memory.buffers import variable_name
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError, did_you_mean, quote
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.arrays import Array, numpy_type
from xdsl_ge.interpreters.equivalence.samples import fingerprint, guess_shape, sample
from xdsl_ge.interpreters.runner.evaluator import describe_array, listing


def input_nodes(root: ge.Graph) -> list[ge.Node]:
    return [node for node in root.nodes if isinstance(node, ge.Data)]


def _fits(shape: Sequence[int], desc: ge.Descriptor) -> bool:
    if -2 in desc.shape:
        return len(shape) <= MAX_RANK
    return len(shape) == len(desc.shape) and all(
        wanted in (-1, found) for found, wanted in zip(shape, desc.shape, strict=True)
    )


class Inputs:
    """Checks all that it is given at once, before anything runs."""

    def __init__(
        self,
        root: ge.Graph,
        given: Mapping[str, ArrayLike],
        shapes: Mapping[str, Sequence[int]],
        seed: int | None,
        max_bytes: int,
    ) -> None:
        self._root, self._seed, self._max_bytes = root, seed, max_bytes
        self._inputs = {node.node_name: node for node in input_nodes(root)}
        self._variables = {
            variable_name(node): node
            for node in root.all_nodes()
            if isinstance(node, ge.Variable)
        }
        self._given = {name: self._checked(name, x) for name, x in given.items()}
        self._shapes = {name: tuple(shape) for name, shape in shapes.items()}
        for name, shape in self._shapes.items():
            if min(shape, default=0) < 0 or not _fits(shape, self._desc(name)):
                raise self._error(f"{quote(name)} cannot have the shape {list(shape)}")
        missing = [quote(name) for name in self._inputs if name not in given]
        if missing and seed is None:
            hint = "give --input NAME=FILE.npy, or --random-inputs SEED"
            raise self._error(f"no value for {listing(missing)} ({hint})")

    def for_run(self, number: int) -> dict[ge.Node, Array]:
        """Random inputs are new on each run, so that runs take different branches."""
        return {node: self._value(name, number) for name, node in self._inputs.items()}

    def initial(self, variable: ge.Node) -> Array:
        name = variable_name(variable)
        if name not in self._given and self._seed is None:
            raise GeError(
                "the variable is read before it is assigned; give its first value "
                f"({self._desc(name)}) as an input, or use --random-inputs SEED",
                variable,
            )
        return self._value(name, 0)

    def _error(self, problem: str) -> GeError:
        def described(nodes: Mapping[str, ge.Node]) -> list[str]:
            return [f"{quote(name)}: {n.output_desc(0)}" for name, n in nodes.items()]

        expected = ", ".join(described(self._inputs)) or "no inputs"
        if self._variables:
            expected += f", and has the variables {listing(described(self._variables))}"
        return GeError(f"{problem}; {self._root.describe()} expects {expected}")

    def _desc(self, name: str) -> ge.Descriptor:
        if (node := self._inputs.get(name) or self._variables.get(name)) is None:
            hint = did_you_mean(name, [*self._inputs, *self._variables])
            hint = hint and f" ({hint.removeprefix('; ')})"
            raise self._error(f"there is no input {quote(name)}{hint}")
        return node.output_desc(0)

    def _dtype(self, name: str) -> np.dtype[Any]:
        dtype = self._desc(name).dtype
        if dtype.numpy_name is None:
            raise GeError(f"{quote(name)} is of type {dtype}, which numpy cannot hold")
        return numpy_type(dtype)

    def _checked(self, name: str, value: ArrayLike) -> Array:
        desc, dtype = self._desc(name), self._dtype(name)
        if isinstance(value, np.ndarray | np.generic):
            array = _as_stored(np.asarray(cast(Array, value)), dtype)
        elif (array := _from_python(value, dtype)) is None:
            raise self._error(
                f"the value for {quote(name)} is no tensor of {desc.dtype}"
            )
        if array.dtype == dtype and _fits(array.shape, desc):
            return array
        try:
            found = describe_array(array)
        except ValueError:
            found = f"of numpy's type {array.dtype}"
        raise self._error(f"the value for {quote(name)} is {found}")

    def _value(self, name: str, run: int) -> Array:
        if name in self._given:
            return self._given[name]
        desc, dtype = self._desc(name), self._dtype(name)
        shape = self._shapes.get(name, guess_shape(desc))
        if min(shape, default=0) < 0:
            raise GeError(
                f"{quote(name)} is {desc}, and its shape cannot be guessed; "
                "give it with --shape NAME=2x3, or give a value"
            )
        if (
            size := math.prod(n or 1 for n in shape) * dtype.itemsize
        ) > self._max_bytes:
            raise GeError(
                f"{quote(name)} would take {size} bytes, "
                f"over the limit of {self._max_bytes}"
            )
        return sample(fingerprint(self._seed, run, name), dtype, shape)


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
