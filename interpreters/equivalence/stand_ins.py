"""Takes what cannot be computed for an unknown but fixed function."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Sequence

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.bookkeeping import is_bookkeeping
from xdsl_ge.interpreters.arrays import Array, numpy_type
from xdsl_ge.interpreters.equivalence.samples import (
    OPAQUE,
    fingerprint,
    guess_shape,
    sample,
)
from xdsl_ge.interpreters.runner.evaluator import Evaluator, can_run

_UNKNOWN_DIMENSION = 2


def digest(array: Array) -> bytes:
    """A hash of the bytes alone, since an edge may read them in another shape."""
    return hashlib.sha256(array.ravel().view(np.uint8).data).digest()


class StandIns(Evaluator):
    """Never fails. Each seed gives other functions."""

    def __init__(self, seed: int, max_bytes: int) -> None:
        super().__init__(max_bytes)
        self.refusals: dict[ge.Node, str] = {}
        """The nodes of known meaning that got a stand-in all the same, and why."""
        self.calls: dict[ge.Node, bytes] = {}
        """For each op whose effect is unknown, a hash of what it was last given."""
        self._seed = seed

    def tensor(self, desc: ge.Descriptor, *identity: object) -> Array:
        """The same tensor for the same identity."""
        seed = fingerprint(self._seed, *identity)
        shape = [_UNKNOWN_DIMENSION if n == -1 else n for n in guess_shape(desc)]
        if desc.dtype.numpy_name is None or min(shape, default=0) < 0:
            return np.array(seed, OPAQUE)
        dtype = numpy_type(desc.dtype)
        if math.prod(n or 1 for n in shape) * dtype.itemsize > self.max_bytes:
            return np.array(seed, OPAQUE)
        return sample(seed, dtype, shape)

    def constant(self, node: ge.Const) -> Array:
        if (weights := node.weights) is None:
            return self.tensor(node.output_desc(0), "constant", node.node_name)
        try:
            return super().constant(node)
        except GeError as error:
            self._refused(node, error)
            content = hashlib.sha256(weights.data.content).digest()
            return np.array(fingerprint(str(weights.desc), content), OPAQUE)

    def read(self, edge: ge.InputPort, array: Array) -> Array:
        try:
            return super().read(edge, array)
        except GeError:
            return array

    def choice(self, edge: ge.InputPort, array: Array) -> int:
        if array.dtype != OPAQUE and array.size == 1:
            return super().choice(edge, array)
        self.refusals[edge.node] = f"input {edge.port} is not one known element"
        choices = len(edge.node.subgraphs) or edge.node.output_count
        return fingerprint(self._seed, digest(array))[0] % max(choices, 2)

    def compute(self, node: ge.Node, inputs: Sequence[Array | None]) -> Sequence[Array]:
        if not node.output_count or not can_run(node):
            self.calls[node] = self._call(node, inputs)
            return self._outputs(node, self.calls[node])
        try:
            return Evaluator(self.max_bytes).compute(node, inputs)
        except GeError as error:
            self._refused(node, error)
        if any(array is not None and array.dtype == OPAQUE for array in inputs):
            self.refusals[node] = "an input is too large, or of unknown rank or type"
        return self._outputs(node, self._call(node, inputs))

    def assigned(self, node: ge.Node, old: Array | None, value: Array) -> Array:
        if old is None or OPAQUE not in (old.dtype, value.dtype):
            try:
                return super().assigned(node, old, value)
            except GeError as error:
                self._refused(node, error)
        return self.tensor(node.input_desc(0), self._call(node, [old, value]))

    def _refused(self, node: ge.Node, error: GeError) -> None:
        reason = error.diagnostic.message.removeprefix(f"{node.describe()}: ")
        self.refusals.setdefault(node, reason)

    def _call(self, node: ge.Node, inputs: Sequence[Array | None]) -> bytes:
        attributes = [
            (key, node.get(key))
            for key in sorted(node.attributes)
            if not key.startswith("_") and not is_bookkeeping(key)
        ]
        arguments = [
            (port, str(desc.dtype), desc.format, read.shape, digest(read))
            for port, array in enumerate(inputs)
            if array is not None
            for desc in [node.input_desc(port)]
            for read in [self.read(ge.InputPort(node, port), array)]
        ]
        # Two sources, such as the PlaceHolders of a partition, differ only in name.
        name = None if arguments else node.node_name
        return fingerprint(node.op_type, name, attributes, arguments)

    def _outputs(self, node: ge.Node, call: bytes) -> list[Array]:
        ports = range(node.output_count)
        return [self.tensor(node.output_desc(port), call, port) for port in ports]
