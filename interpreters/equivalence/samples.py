"""The inputs on which a graph is compared with what a pass has made of it."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from xdsl_ge.analysis.aliasing.aliases import variable_name
from xdsl_ge.analysis.gears import gears_of
from xdsl_ge.analysis.interface import default_of, input_indexes
from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import Array, numpy_type, to_array
from xdsl_ge.interpreters.equivalence.sizes import Sizes, shape_for, sizes_to_try
from xdsl_ge.interpreters.runner import samples
from xdsl_ge.interpreters.runner.inputs import Inputs, default_value
from xdsl_ge.interpreters.runner.options import RunOptions
from xdsl_ge.interpreters.runner.program import Program
from xdsl_ge.interpreters.runner.samples import OPAQUE, fingerprint

MAX_BYTES = 2**28
"""As for constant folding, so that what it computes is computed here too."""

_MAX_CONSTANT_ELEMENTS = 16
"""A larger constant is a table of weights, and hardly a threshold."""

_COUNTED_BRANCHES = 8

Key: TypeAlias = int | str
"""An input's index, or a variable's name. A pass is free to move and rename inputs."""


class Values(Enum):
    USUAL = auto()
    """Standard normal floats, and integers from 0 to 3."""
    BOUNDARY = auto()
    """The graph's own constants and their neighbours, and numbers around zero."""
    WIDE = auto()
    """Both signs, and many orders of magnitude."""
    TINY = auto()
    """Floats near 1e-3 or 1e-6, beside which an epsilon counts, and a run of zeros."""
    ZERO = auto()
    """Floats that are all zero."""


class Sample(NamedTuple):
    """The values for one run."""

    seed: int
    values: Values
    sizes: Sizes
    arrays: Mapping[Key, Array]
    aliases: Mapping[str, str] = {}
    """The first names of the random nodes that passes have renamed."""

    def usual(self, desc: ge.Descriptor, *identity: object, place: int = 0) -> Array:
        """The same tensor for the same identity, or a hash if none can be made."""
        seed = fingerprint(self.seed, *identity)
        if desc.dtype.numpy_name is not None:
            shape, dtype = shape_for(desc, self.sizes, place), numpy_type(desc.dtype)
            if samples.bytes_needed(shape, dtype) <= MAX_BYTES:
                return samples.sample(seed, dtype, shape)
        return np.array(seed, OPAQUE)


def keyed_inputs(root: ge.Graph) -> dict[Key, ge.Node]:
    """
    By index, or by position where two inputs claim one index. One with a default goes
    by its name and is not counted, since a pass may make a constant of it.
    """
    indexes = input_indexes(root)
    is_unique = len(set(indexes.values())) == len(indexes)
    keyed: dict[Key, ge.Node] = {}
    defaults = 0
    for position, (node, index) in enumerate(indexes.items()):
        if default_of(node):
            keyed[node.node_name] = node
            defaults += 1
        else:
            keyed[(index if is_unique else position) - defaults] = node
    return keyed


def _keyed_sources(root: ge.Graph) -> dict[Key, ge.Node]:
    variables = (node for node in root.all_nodes() if isinstance(node, ge.Variable))
    return {**keyed_inputs(root), **{variable_name(node): node for node in variables}}


def keyed_values(root: ge.Graph, given: Mapping[str, ArrayLike]) -> dict[Key, Array]:
    """The user's inputs. Raises `GeError` if they do not fit the graph."""
    arrays = Inputs(Program(root), RunOptions(given, random_inputs=0)).given
    return {
        key: arrays[name]
        for key, node in _keyed_sources(root).items()
        if (name := key if isinstance(key, str) else node.node_name) in given
    }


class Sampler:
    """Makes samples for one graph. The first has the values that are `given`."""

    def __init__(self, root: ge.Graph, given: Mapping[Key, Array]) -> None:
        self._nodes, self._given = _keyed_sources(root), given
        self.integers = {
            k: n for k, n in self._nodes.items() if n.output_desc(0).dtype.is_integer
        }
        self._all_nodes, self._gears = root.all_nodes(), gears_of(root)
        self._constants = sorted(set(_numbers(self._all_nodes)))

    def sizes(self) -> list[Sizes]:
        """Those to try, starting with the ones of the given values."""
        descs = {key: node.output_desc(0) for key, node in self._nodes.items()}
        numbers = {*self._constants, *_integer_attributes(self._all_nodes)}
        bounds = sorted({abs(int(x)) for x in numbers if x == int(x)})
        found = sizes_to_try(list(descs.values()), bounds)
        given = {
            key: tuple(size for size, n in dims if n < 0)
            for key, array in self._given.items()
            for dims in [zip(array.shape, descs[key].shape, strict=False)]
        }
        if first := next(filter(None, given.values()), None):
            found.insert(0, tuple(given.get(key) or first for key in descs))
        return found

    def make(
        self, seed: int, values: Values, sizes: Sizes, indexes: Collection[Key] = ()
    ) -> Sample:
        """The integer inputs in `indexes` hold only 0 and 1, which few tables lack."""
        arrays: dict[Key, Array] = {}
        found, is_usual = Sample(seed, values, sizes, arrays), values is Values.USUAL
        for place, (key, node) in enumerate(self._nodes.items()):
            array = found.usual(node.output_desc(0), "input", key, place=place)
            rng = np.random.default_rng([seed, place])
            if not seed and key in self._given:
                array = self._given[key]
            elif (default := default_value(node)) is not None:
                array = default
            elif (gears := self._gears) and node is gears.selector:
                array = np.array(gears.all[seed % len(gears.all)].sizes, array.dtype)
            elif key in indexes and array.dtype != OPAQUE:
                array = rng.integers(2, size=array.shape).astype(array.dtype)
            elif array.dtype == bool and array.size == 1 and place < 3:
                # Chance would miss some branches, so predicates and indexes count up.
                array = np.full_like(array, seed >> place & 1)
            elif array.dtype.kind in "iu" and array.size == 1 and is_usual:
                array = np.full_like(array, (seed // 2 + place) % _COUNTED_BRANCHES)
            elif values in (Values.TINY, Values.ZERO):
                array = _shrunk(array, values, seed)
            elif not is_usual and _is_number(array.dtype):
                pool = self._pool(node, array.dtype, values, rng)
                picks = rng.integers(len(pool), size=array.shape, dtype=np.int32)
                array = np.asarray(pool[picks])
            arrays[key] = array
        return found

    @np.errstate(all="ignore")
    def _pool(
        self, node: ge.Node, dtype: np.dtype[Any], values: Values, rng: Generator
    ) -> Array:
        if values is Values.WIDE:
            return _wide(dtype, rng)
        # A threshold most likely stands next to what it is compared with.
        users = (edge.node for edge in ge.consumers(node.results[0]))
        near = sorted(set(_numbers(_with_producers(users))))
        return _boundaries(dtype, self._constants, near, rng)


def _is_number(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "iuf" or dtype.name == "bfloat16"


def _shrunk(usual: Array, values: Values, seed: int) -> Array:
    if not _is_number(usual.dtype) or usual.dtype.kind in "iu":
        return usual
    scale = 0 if values is Values.ZERO else 1e-3 if seed % 2 else 1e-6
    # Adding zero turns -0 into 0.
    array = np.asarray(usual.astype(float) * scale + 0).astype(usual.dtype)
    array.flat[: array.size // 2] = 0
    return array


def _integer_attributes(nodes: Iterable[ge.Node]) -> Iterator[int]:
    for node in nodes:
        for value in map(node.get, node.signature.attributes):
            items = value if isinstance(value, tuple) else [value]
            yield from (item for item in items if type(item) is int)


def _with_producers(nodes: Iterable[ge.Node]) -> Iterator[ge.Node]:
    for node in nodes:
        yield node
        yield from map(ge.producer, node.data_operands[:_MAX_CONSTANT_ELEMENTS])


def _numbers(nodes: Iterable[ge.Node]) -> Iterator[float]:
    """The elements of small constants, and float attributes such as a clip's limit."""
    for node in nodes:
        if not isinstance(node, ge.Const):
            found = (node.get(name) for name in node.signature.attributes)
            yield from (x for x in found if type(x) is float and math.isfinite(x))
        elif (weights := node.weights) is not None and (
            weights.is_splat
            or (weights.desc.element_count or 0) <= _MAX_CONSTANT_ELEMENTS
        ):
            try:
                array = to_array(weights)
            except ValueError:
                continue  # The run reports a constant that numpy cannot hold.
            if _is_number(array.dtype):
                elements = array.flat[:_MAX_CONSTANT_ELEMENTS].tolist()
                yield from filter(math.isfinite, elements)


def _boundaries(
    dtype: np.dtype[Any], anywhere: list[float], near: list[float], rng: Generator
) -> Array:
    """In equal shares: small numbers, near constants, any constants, and neighbours."""
    is_integer = dtype.kind in "iu"
    step = 1 if is_integer else 0.5
    small = [step * k for k in (0, 0, 0, 1, -1, 2, -2, 3, -3, 5, -5)]
    # A mask such as -3e38 is no value that an input would have.
    limit = _largest(dtype) if is_integer else 1e4 * _largest(dtype) ** 0.1
    groups = [
        [x for x in group if abs(x) <= limit] or small for group in (near, anywhere)
    ]
    pool: list[float] = []
    for _ in range(64):
        x, y, z = (group[rng.integers(len(group))] for group in (small, *groups))
        other = [y, z][rng.integers(2)]
        neighbours = other + step, other - step, -other, 2 * other
        pool += x, y, z, neighbours[rng.integers(4)]
    if not is_integer:
        return np.array(pool).astype(dtype)
    info = np.iinfo(dtype)
    return np.array([min(max(int(x), info.min), info.max) for x in pool], dtype)


def _largest(dtype: np.dtype[Any]) -> float:
    """For a float, the largest of which a product still fits with room to spare."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).max
    return 1e2 if dtype == np.float16 else 1e6


def _wide(dtype: np.dtype[Any], rng: Generator) -> Array:
    count, largest = 1024, _largest(dtype)
    signs = rng.choice([1] if dtype.kind == "u" else [1, -1], count)
    lowest = 1 if dtype.kind in "iu" else 1e-3
    sizes = np.exp(rng.uniform(math.log(lowest), math.log(largest), count))
    return (signs * sizes).astype(dtype)
