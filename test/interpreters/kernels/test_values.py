"""Each kernel's values, above all where numpy's differ from TensorFlow's."""

import math

import numpy as np
import pytest
from kernel_calls import M, array, build, run
from kernel_cases import CASES
from numpy import float32 as f32

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.arrays import ge_type, numpy_type
from xdsl_ge.interpreters.kernels import KernelError, prepare_kernel
from xdsl_ge.interpreters.kernels.definition import KERNELS
from xdsl_ge.transforms.rewriting.builder import GraphBuilder


@pytest.mark.parametrize(("op", "inputs", "outputs", "attributes"), CASES)
def test_value(op, inputs, outputs, attributes):
    expected = [array(y) for y in outputs]
    found = run(op, inputs, [y.dtype for y in expected], **attributes)
    for got, want in zip(found, expected, strict=True):
        if want.dtype in (f32, np.complex64):
            np.testing.assert_allclose(got, want, rtol=2e-6, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


def test_every_kernel_has_a_case():
    ours = [op for op in KERNELS if op.__module__.startswith(ge.__name__)]
    # These have no plain arrays for results, and so have tests of their own.
    ours = [op for op in ours if not issubclass(op, ge.ListOp | ge.Assert)]
    assert {op.name[3:] for op in ours} == {case.id for case in CASES}


ELEMENTWISE = [
    op.__name__
    for op, kernel in KERNELS.items()
    if kernel.is_elementwise
    and op.__module__ == ge.Add.__module__
    and issubclass(op, ge.Unary | ge.Binary | ge.Predicate)
    and op is not ge.Invert  # Its result depends on the width.
]


@pytest.mark.parametrize("op", ELEMENTWISE)
def test_each_type_keeps_to_itself_and_agrees_with_the_widest(op):
    cls = ge.NODE_CLASSES[op]
    operands = [np.array([1, 2, 5]), np.array([1, 1, 2])][
        : cls.declared_signature().inputs.least
    ]

    required = {"value": 2.0} if "value" in cls.declared_signature().attributes else {}

    def result(dtype):
        inputs = [x.astype(dtype) for x in operands]
        output = bool if issubclass(cls, ge.Predicate) else dtype
        (y,) = run(op, inputs, [output], **required)
        return y.astype(np.complex128)

    for dtype in map(numpy_type, KERNELS[cls].types):
        widest = {"i": "i8", "u": "u8", "c": "c16", "b": "?"}.get(dtype.kind, "f8")
        np.testing.assert_allclose(result(dtype), result(widest), rtol=1e-2, atol=1e-9)


@pytest.mark.parametrize("dtype", sorted(KERNELS[ge.Cast].types, key=str), ids=str)
def test_every_type_is_cast_to_every_other_and_can_be_moved(dtype):
    x = np.ones((2, 1), f32).astype(numpy_type(dtype))
    (moved,) = run("Tile", [run("Transpose", [x, [1, 0]])[0], [1, 2]])
    for target in KERNELS[ge.Cast].types:
        (y,) = run("Cast", [moved], [numpy_type(target)])
        assert (y.astype(np.complex64) == np.ones((1, 4))).all()


def test_a_large_broadcast_is_computed_in_chunks_with_the_same_result():
    rows = np.arange(-350, 350, dtype=np.int32)[:, None]
    columns = np.arange(1, 301, dtype=np.int32)[::-1]
    (y,) = run("FloorMod", [rows, columns])
    np.testing.assert_array_equal(y, rows % columns, strict=True)


def test_reshape_falls_back_on_the_output_descriptor():
    (y,) = run("Reshape", [M], [ge.Descriptor.plain(ge.DataType.INT32, [3, -1])])
    assert y.tolist() == [[1, 2], [3, 4], [5, 6]]


def test_a_prepared_kernel_follows_its_inputs_and_the_limit():
    x = np.arange(6)
    reshape = prepare_kernel(build("Reshape", [x, x]))
    for shape in [(2, 3), (2, 3), (3, 2)]:
        assert reshape([x, np.array(shape)], 48)[0].shape == shape
    with pytest.raises(KernelError, match="too large"):
        reshape([x, np.array([3, 2])], 47)
    with pytest.raises(KernelError, match="cannot become"):
        reshape([x[1:], np.array([3, 2])], 48)


def prepared_for(op, inputs, output, **attributes):
    """A node whose descriptors have the shapes of these arrays."""
    builder = GraphBuilder()
    descs = [ge.Descriptor.plain(ge_type(x.dtype), x.shape) for x in (*inputs, output)]
    sources = list(map(builder.data, descs[:-1]))
    return prepare_kernel(builder.add(op, sources, descs[-1:], **attributes))


def test_arithmetic_on_shapes_is_repeated_only_for_the_same_inputs():
    x = np.array([2, 3])
    unsqueeze = prepared_for("Unsqueeze", [x], x[None], axes=[0])
    (first,) = unsqueeze([x], 16)
    assert unsqueeze([x.copy()], 16)[0] is first
    assert not first.flags.writeable
    x[0] = 5
    assert first.tolist() == [[2, 3]]
    assert unsqueeze([x], 16)[0].tolist() == [[5, 3]]
    with pytest.raises(KernelError, match="too large"):
        unsqueeze([x], 15)


def test_a_repeated_shape_follows_the_shape_of_its_input():
    shape = prepared_for("Shape", [np.ones((2, 3))], np.int32([2, 3]))
    for sizes in [2, 3], [2, 3], [3, 2]:
        assert shape([np.ones(sizes)], 99)[0].tolist() == sizes


def test_a_framework_op_runs_as_its_original_type():
    assert run("FrameworkOp", [5, 3], original_type="Sub") == (2,)


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 4e-7), ("f8", 1e-14)])
def test_erf_is_right_but_for_the_last_bits(dtype, tolerance):
    x = np.concatenate([np.linspace(-7, 7, 5001), np.geomspace(1e-30, 1e30, 601)])
    x = np.append(x, [np.nan, np.inf]).astype(dtype)
    exact = list(map(math.erf, x.tolist()))
    np.testing.assert_allclose(run("Erf", [x])[0], exact, rtol=tolerance)


def test_a_large_function_of_a_tensor_and_a_scalar():
    x = np.arange(2**16 + 5, dtype=np.float64)
    np.testing.assert_array_equal(run("Pow", [x, np.full((1, 1), 2.0)])[0], [x * x])


def test_a_prepared_kernel_follows_data_that_decides_a_shape():
    start, step = np.array(0), np.array(1)
    counting = prepare_kernel(build("Range", [start, start, step]))
    for count in 3, 3, 3, 5:
        assert counting([start, np.array(count), step], 40)[0].tolist() == [
            *range(count)
        ]
    with pytest.raises(KernelError, match="too large"):
        counting([start, np.array(6), step], 40)
