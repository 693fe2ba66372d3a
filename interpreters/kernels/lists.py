"""Lists of tensors. Each travels in a box: an array that holds an object."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import BOXES, Array, numpy_type
from xdsl_ge.dialects.ge.tensor_info import DYNAMIC, Dims, require, same_shape
from xdsl_ge.interpreters.kernels.checks import in_range, reserve, zeros
from xdsl_ge.interpreters.kernels.definition import kernel
from xdsl_ge.interpreters.kernels.element_types import ANY
from xdsl_ge.interpreters.kernels.parameters import Anything, Indices, Ints


@dataclass(eq=False)
class _List:
    items: list[Array | None]
    """None is an item that was never set."""
    shape: Dims | None
    """What its maker said of the items' shape."""
    grows: bool = False

    def resize(self, length: int) -> "_List":
        reserve([length], np.dtype(object))
        self.items = self.items[:length] + [None] * (length - len(self.items))
        return self

    def write(self, indices: Ints, rows: Iterable[Array], grows: bool) -> "_List":
        if grows and max(indices, default=-1) >= len(self.items):
            self.resize(max(indices) + 1)
        in_range(np.array(indices), len(self.items))
        for index, row in zip(indices, rows, strict=True):
            self.items[index] = np.asarray(row)
        return self

    def read(
        self, indices: Sequence[int], dtype: ge.DataType, stated: Dims | None
    ) -> list[Array]:
        in_range(np.array(indices), len(self.items))
        found = [self.items[index] for index in indices]
        if all(x is not None for x in found):
            return [x for x in found if x is not None]
        unset = zeros(self.item_shape(stated), numpy_type(dtype))
        return [unset if x is None else x for x in found]

    def item_shape(self, stated: Dims | None) -> Dims:
        shapes = [shape for shape in (self.shape, stated) if shape is not None]
        if not shapes or DYNAMIC in same_shape(*shapes):
            shapes += {x.shape for x in self.items if x is not None}
        is_known = shapes and DYNAMIC not in same_shape(*shapes)
        require(is_known, "no item was set, and nothing tells their shape")
        return same_shape(*shapes)

    def stack(
        self, indices: Sequence[int], dtype: ge.DataType, stated: Dims | None
    ) -> Array:
        if not (rows := self.read(indices, dtype, stated)):
            return zeros((0, *self.item_shape(stated)), numpy_type(dtype))
        reserve((len(rows), *rows[0].shape), rows[0].dtype)
        return np.stack(rows)

    def concat(self, dtype: ge.DataType, stated: Dims | None) -> list[Array]:
        rows = self.read(range(len(self.items)), dtype, None)
        require(all(x.ndim for x in rows), "it cannot join scalars")
        lengths = np.array([len(x) for x in rows], np.int64)
        if rows:
            reserve((int(lengths.sum()), *rows[0].shape[1:]), rows[0].dtype)
            return [np.concatenate(rows), lengths]
        rest = (self.shape or stated or ())[1:]
        require(DYNAMIC not in rest, "it has no item, and nothing tells their shape")
        return [zeros((0, *rest), numpy_type(dtype)), lengths]

    def boxed(self, dtype: ge.DataType = ge.DataType.VARIANT) -> Array:
        shape = (2,) if dtype is ge.DataType.RESOURCE else ()
        return np.broadcast_to(np.array((self,), BOXES[dtype]), shape)


def _inside(box: Array) -> _List:
    if box.size and box.dtype.names and isinstance(found := box.flat[0][0], _List):
        return found
    raise ge.OpError("its input holds no list")


def _copied(box: Array) -> _List:
    found = _inside(box)
    return replace(found, items=list(found.items))


def _stated(shape: Array | Ints) -> Dims | None:
    """An unknown rank is the scalar -1 in an input, and [-2] in an attribute."""
    if isinstance(shape, tuple):
        return None if shape == (-2,) else shape
    return tuple(shape.ravel().tolist()) if shape.ndim else None


_FLOW = np.zeros((), np.float32)

# TensorArray


@kernel(ge.TensorArray, ANY, ignores="*")
def new_array(size: int, *, element_shape: Ints, dynamic_size: bool) -> list[Array]:
    made = _List([], _stated(element_shape), dynamic_size).resize(size)
    return [made.boxed(ge.DataType.RESOURCE), _FLOW]


@kernel(ge.TensorArrayWrite, ANY)
def write(handle: Anything, index: int, value: Array, flow: Anything) -> Array:
    return scatter(handle, (index,), value[None], flow)


@kernel(ge.TensorArrayScatter, ANY)
def scatter(handle: Anything, indices: Ints, value: Array, flow: Anything) -> Array:
    require(value.ndim, "value is a scalar")
    (array := _inside(handle)).write(indices, value, array.grows)
    return _FLOW


@kernel(ge.TensorArrayRead, ANY)
def read(handle: Anything, index: int, flow: Anything, *, dtype: ge.DataType) -> Array:
    return _inside(handle).read([index], dtype, None)[0]


@kernel(ge.TensorArrayGather, ANY)
def gather(
    handle: Anything,
    indices: Ints,
    flow: Anything,
    *,
    dtype: ge.DataType,
    element_shape: Ints,
) -> Array:
    return _inside(handle).stack(indices, dtype, _stated(element_shape))


@kernel(ge.TensorArrayConcat, ANY)
def concat(
    handle: Anything, flow: Anything, *, dtype: ge.DataType, element_shape_except0: Ints
) -> list[Array]:
    rest = _stated(element_shape_except0)
    return _inside(handle).concat(dtype, rest and (DYNAMIC, *rest))


@kernel((ge.TensorArraySize, ge.TensorListLength), ANY)
def length(handle: Anything, flow: Anything | None = None) -> Array:
    return np.array(len(_inside(handle).items), np.int32)


@kernel(ge.TensorArrayClose, ANY)
def close(handle: Anything) -> list[Array]:
    return []


# TensorList


@kernel(ge.TensorListReserve, ANY, ignores="element_dtype shape_type")
def reserved(element_shape: Indices, num_elements: int) -> Array:
    return _List([], _stated(element_shape)).resize(num_elements).boxed()


@kernel(ge.EmptyTensorList, ANY, ignores="element_dtype")
def empty(element_shape: Indices, max_num_elements: int) -> Array:
    return reserved(element_shape, 0)


@kernel(ge.TensorListFromTensor, ANY, ignores="element_dtype")
def from_tensor(tensor: Array, element_shape: Indices) -> Array:
    require(tensor.ndim, "tensor is a scalar")
    reserve(tensor.shape[:1], np.dtype(object))
    return _List(list(map(np.asarray, tensor)), tensor.shape[1:]).boxed()


@kernel(ge.TensorListSetItem, ANY, ignores="element_dtype")
def set_item(
    handle: Anything, index: int, item: Array, *, node: ge.TensorListSetItem
) -> Array:
    return _copied(handle).write((index,), [item], node.grows).boxed()


@kernel(ge.TensorListPushBack, ANY, ignores="element_dtype")
def push_back(handle: Anything, tensor: Array) -> Array:
    return scatter_into(handle, tensor[None], (len(_inside(handle).items),))


@kernel(ge.TensorListScatterIntoExistingList, ANY, ignores="element_dtype")
def scatter_into(handle: Anything, tensor: Array, indices: Ints) -> Array:
    require(tensor.ndim, "tensor is a scalar")
    return _copied(handle).write(indices, tensor, grows=True).boxed()


@kernel(ge.TensorListResize, ANY)
def resize(handle: Anything, size: int) -> Array:
    return _copied(handle).resize(size).boxed()


@kernel(ge.TensorListGetItem, ANY)
def get_item(
    handle: Anything, index: int, shape: Indices, *, element_dtype: ge.DataType
) -> Array:
    return _inside(handle).read([index], element_dtype, _stated(shape))[0]


@kernel(ge.TensorListGather, ANY)
def gather_items(
    handle: Anything, indices: Ints, shape: Indices, *, element_dtype: ge.DataType
) -> Array:
    return _inside(handle).stack(indices, element_dtype, _stated(shape))


@kernel(ge.TensorListStack, ANY, ignores="num_elements")
def stack(handle: Anything, shape: Indices, *, element_dtype: ge.DataType) -> Array:
    found = _inside(handle)
    return found.stack(range(len(found.items)), element_dtype, _stated(shape))


@kernel(ge.TensorListConcatV2, ANY)
def concat_items(
    handle: Anything, shape: Indices, leading: Indices, *, element_dtype: ge.DataType
) -> list[Array]:
    return _inside(handle).concat(element_dtype, _stated(shape))
