"""Takes what cannot be computed for an unknown but fixed function."""

import zlib
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import GeError
from xdsl_ge.dialects.ge.arrays import Array, NoArrayType
from xdsl_ge.dialects.ge.bookkeeping import is_bookkeeping
from xdsl_ge.interpreters.equivalence.samples import MAX_BYTES, Sample
from xdsl_ge.interpreters.kernels import TooLargeError
from xdsl_ge.interpreters.runner.evaluator import Evaluator, can_run, is_stripped
from xdsl_ge.interpreters.runner.samples import OPAQUE, fingerprint

_OUR_LIMITS = ge.Unimplemented, TooLargeError, NoArrayType


def digest(array: Array) -> int:
    """A hash of the bytes alone, since an edge may read them in another shape."""
    if array.dtype.hasobject:
        return 0  # The bytes of a list are an address.
    return array.nbytes << 32 | zlib.crc32(array.ravel().view(np.uint8).data)


class Call(NamedTuple):
    """All that a stand-in's results depend on."""

    function: bytes
    """A hash of the op, with its attributes and the ports that it has."""
    arguments: tuple[tuple[object, ...], ...]


class Refusal(NamedTuple):
    reason: str
    is_our_limit: bool
    """Whether the kernels fall short. Otherwise the node or its inputs are at fault."""


class StandIns(Evaluator):
    """Never fails, whatever `exact` does. Each sample gives other functions."""

    def __init__(
        self, sample: Sample, exact: Evaluator, draws: Mapping[ge.Node, bytes]
    ) -> None:
        """`draws` tells apart the random nodes, whose equal calls differ in result."""
        super().__init__(MAX_BYTES)
        self.refusals: dict[ge.Node, Refusal] = {}
        """The nodes of known meaning that could not be run as they are, and why."""
        self.calls: dict[ge.Node, Call] = {}
        """The latest call of each node that has a stand-in. A reader takes it out."""
        self.arguments: Sequence[Array | None] = ()
        """The inputs of the very latest."""
        self._sample, self._exact, self._draws = sample, exact, draws

    def constant(self, node: ge.Node) -> Array:
        if is_stripped(node):
            return self._stand_in(node, ())[0]
        with self._noting_refusal(node, is_our_limit=True):
            return self._exact.constant(node)
        desc, content, _ = cast(ge.Weights, node.attributes["value"]).data
        return np.array(fingerprint(str(desc), zlib.crc32(content)), OPAQUE)

    def read(self, node: ge.Node, port: int, array: Array) -> Array:
        with self._noting_refusal(node):
            return array if _is_opaque(array) else self._exact.read(node, port, array)
        return array

    def as_declared(self, node: ge.Node, port: int, array: Array) -> Array:
        if not _is_opaque(array):
            with self._noting_refusal(node):
                return self._exact.as_declared(node, port, array)
        return array

    def choice(self, node: ge.Node, port: int, array: Array) -> int:
        if array.dtype != OPAQUE and array.size == 1:
            return super().choice(node, port, array)
        return self._guess(node, port, array)

    def holds(self, node: ge.Node, array: Array) -> bool:
        if array.dtype != OPAQUE:
            return super().holds(node, array)
        return self._guess(node, 0, array) % 2 == 1

    def _guess(self, node: ge.Node, port: int, array: Array) -> int:
        reason = f"input {port} is not one known element"
        self.refusals[node] = Refusal(reason, array.dtype == OPAQUE)
        choices = len(node.subgraphs) or node.output_count
        return fingerprint(self._sample.seed, digest(array))[0] % max(choices, 2)

    def compute(self, node: ge.Node, inputs: Sequence[Array | None]) -> Sequence[Array]:
        has_opaque = any(map(_is_opaque, inputs))
        if has_opaque and node.acts_as(ge.Copy):
            return [array for array in inputs if array is not None]
        is_known = node.output_count and can_run(node)
        if is_known and has_opaque:
            reason = "an input is too large, or of a type that numpy lacks"
            self.refusals[node] = Refusal(reason, True)
        elif is_known:
            with self._noting_refusal(node):
                return self._exact.compute(node, inputs)
        return self._stand_in(node, inputs)

    def assigned(self, node: ge.Node, old: Array | None, value: Array) -> Array:
        if old is None or OPAQUE not in (old.dtype, value.dtype):
            with self._noting_refusal(node):
                return super().assigned(node, old, value)
        return self._sample.usual(node.input_desc(0), self._call(node, [old, value]))

    @contextmanager
    def _noting_refusal(
        self, node: ge.Node, is_our_limit: bool = False
    ) -> Generator[None]:
        """An error ends only the block, so that a stand-in can follow."""
        try:
            yield
        except GeError as error:
            reason = error.diagnostic.message.removeprefix(f"{node.describe()}: ")
            cause: BaseException | None = error
            while not is_our_limit and (cause := cause and cause.__cause__):
                is_our_limit = isinstance(cause, _OUR_LIMITS)
            if can_run(node):
                self.refusals.setdefault(node, Refusal(reason, is_our_limit))

    def _call(self, node: ge.Node, inputs: Sequence[Array | None]) -> Call:
        attributes = [
            (key, node.get(key))
            for key in sorted(node.attributes)
            if not key.startswith("_") and not is_bookkeeping(key) and key != "value"
        ]
        self.arguments = [
            None if x is None else self.read(node, port, x)
            for port, x in enumerate(inputs)
        ]
        arguments = tuple(
            (str(desc.dtype), _order_of_axes(desc), array.shape, digest(array))
            for port, array in enumerate(self.arguments)
            if array is not None
            for desc in [node.input_desc(port)]
        )
        # Two sources, such as the PlaceHolders of a partition, differ only in name.
        name = None if arguments else node.node_name
        ports = [x is None for x in inputs], node.output_count
        return Call(fingerprint(node.real_type, name, attributes, ports), arguments)

    def _stand_in(self, node: ge.Node, inputs: Sequence[Array | None]) -> list[Array]:
        call = self.calls[node] = self._call(node, inputs)
        descs = map(ge.descriptor_of, node.outputs)
        identity = call, self._draws.get(node)
        return [self._sample.usual(d, identity, port) for port, d in enumerate(descs)]


def _is_opaque(array: Array | None) -> bool:
    return array is not None and array.dtype == OPAQUE


def _order_of_axes(desc: ge.Descriptor) -> ge.Format | None:
    """None for a tensor in its origin format, whose name inference may fill in."""
    return desc.format if desc.is_reformatted else None
