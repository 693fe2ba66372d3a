"""Each kernel's values, above all where numpy's differ from TensorFlow's."""

import math

import numpy as np
import pytest
from kernel_calls import BF16, array, run
from numpy import float16 as f16
from numpy import float32 as f32
from numpy import inf, nan
from numpy import int8 as i8
from numpy import int64 as i64
from numpy import uint8 as u8
from numpy import uint64 as u64

from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.arrays import numpy_type
from xdsl_ge.interpreters.kernels.definition import KERNELS

T, F = True, False
M = [[1, 2, 3], [4, 5, 6]]
SIGNS = [7, -7, 7, -7], [2, 2, -2, -2]
DEEP = np.ones((1,) * 40, i8)
LOWEST = -(2**31)


def case(op, inputs, *outputs, **attributes):
    return pytest.param(op, inputs, outputs, attributes, id=op)


def empty(*shape, dtype=f32):
    return np.zeros(shape, dtype)


CASES = [
    case("Abs", [i8([-128, -3])], i8([-128, 3])),
    case("Add", [i8([[100], [-100]]), i8([100, 1])], i8([[-56, 101], [0, -99]])),
    case("Add", [empty(0, 3), [1.0, 2.0, 3.0]], empty(0, 3)),
    case("AddV2", [u64(2**64 - 1), u64(2)], u64(1)),
    case("AddN", [[1, 2], [3, 4], [5, 6]], [9, 12], N=3),
    # The last eight are summed first, and only then are they large enough to count.
    case("AddN", [f16(2048), f16(0), *[f16(1)] * 8], f16(2056)),
    case("BiasAdd", [M, [10, 20, 30]], [[11, 22, 33], [14, 25, 36]]),
    case(
        "BiasAdd", [[M], [10, 20]], [[[11, 12, 13], [24, 25, 26]]], data_format="NCHW"
    ),
    case("BitwiseAnd", [12, -2], 12),
    case("BitwiseOr", [u8(12), u8(10)], u8(14)),
    case("BitwiseXor", [12, 10], 6),
    case("Ceil", [[-1.5, 1.2]], [-1.0, 2.0]),
    case("ClipByValue", [[nan, 1.0, 9.0], 2.0, 5.0], [nan, 2.0, 5.0]),
    case("ClipByValue", [[1.0, 9.0], nan, 5.0], [1.0, 5.0]),
    case("ClipByValue", [[1, 9], 5, 2], [5, 5]),
    case("ClipByValue", [[1 + 5j, -3 + 1j], 0j, 2 + 2j], [1 + 2j, 1j]),
    case("Cos", [0.0], 1.0),
    case("Div", SIGNS, [3, -3, -3, 3]),
    case("Div", [i64(2**62 + 2), i64(3)], i64(1537228672809129302)),
    case("Div", [[1.0, 0.0], 0.0], [inf, nan]),
    case("Equal", [[nan, 0.0], [nan, -0.0]], [F, T]),
    case("Erf", [[0.5, -inf]], [math.erf(0.5), -1.0]),
    case("Exp", [1.0], math.e),
    case("Exp", [[1.0, 2.0]], [16.0, 128.0], base=2.0, scale=3.0, shift=1.0),
    case("Floor", [[-1.5, 1.2]], [-2.0, 1.0]),
    case("FloorDiv", SIGNS, [3, -4, -4, 3]),
    case("FloorDiv", [np.float64(1), np.float64(0.1)], np.float64(10)),
    case("FloorMod", SIGNS, [1, 1, -1, -1]),
    case("FloorMod", [[-7.5, 1.0], [2.0, 0.0]], [0.5, nan]),
    case("Greater", [[1, 2, 3], 2], [F, F, T]),
    case("GreaterEqual", [[1, 2, 3], 2], [F, T, T]),
    case("IsFinite", [[1.0, inf, nan]], [T, F, F]),
    case("IsNan", [[1.0, inf, nan]], [F, F, T]),
    case("LeakyRelu", [[-2.0, 3.0]], [-4.0, 3.0], negative_slope=2.0),
    case("Less", [[1, 2, 3], 2], [T, F, F]),
    case("LessEqual", [[1, 2, 3], 2], [T, T, F]),
    case("Log", [[1.0, 0.0, -1.0]], [0.0, -inf, nan]),
    case("Log", [5.0], 4.0, base=2.0, scale=3.0, shift=1.0),
    case("LogicalAnd", [[T, F], T], [T, F]),
    case("LogicalNot", [[T, F]], [F, T]),
    case("LogicalOr", [[T, F], F], [T, F]),
    case("Maximum", [[1.0, nan], 2.0], [2.0, nan]),
    case("Minimum", [[1.0, nan], 2.0], [1.0, nan]),
    case("Mod", SIGNS, [1, -1, 1, -1]),
    case("Mul", [1 + 2j, 1j], -2 + 1j),
    case("Neg", [[LOWEST, 1]], [LOWEST, -1]),
    case("NotEqual", [[T, F], T], [F, T]),
    case("OnesLike", [[F]], [T]),
    case("Pow", [[2, -3], [0, 3]], [1, -27]),
    case("Pow", [[-inf, -2.0, 4.0], 0.5], [inf, nan, 2.0]),
    case("RealDiv", [1.0, 4.0], 0.25),
    case("Reciprocal", [[4.0, 0.0]], [0.25, inf]),
    case("Relu", [[-1, 2]], [0, 2]),
    case("Relu6", [[-1.0, 2.0, 7.0, nan]], [0.0, 2.0, 6.0, nan]),
    case("Rint", [[0.5, 1.5, -2.5]], [0.0, 2.0, -2.0]),
    case("Round", [[0.5, 1.5, -2.5]], [0.0, 2.0, -2.0]),
    case("Round", [i64(2**62 + 1)], i64(2**62 + 1)),
    case("Rsqrt", [[4.0, 0.0]], [0.5, inf]),
    case("Select", [[T, F], [[1, 2], [3, 4]], [[5, 6], [7, 8]]], [[1, 2], [7, 8]]),
    case("SelectV2", [[T, F], [[1, 2], [3, 4]], 0], [[1, 0], [3, 0]]),
    case("Sigmoid", [[0.0, -1000.0, 1000.0]], [0.5, 0.0, 1.0]),
    case("Sign", [[-3.0, 0.0, nan]], [-1.0, 0.0, nan]),
    case("Sign", [3 + 4j], 0.6 + 0.8j),
    case("Sin", [1.0], math.sin(1)),
    case("Sqrt", [[4.0, -1.0]], [2.0, nan]),
    case("Square", [u8(17)], u8(33)),
    case("SquaredDifference", [4 + 5j, 1 + 1j], 25 + 0j),
    case("Sub", [u8(1), u8(2)], u8(255)),
    case("Tanh", [1.0], math.tanh(1)),
    case("TruncateDiv", SIGNS, [3, -3, -3, 3]),
    case("TruncateDiv", [-7.0, 2.0], -3.0),
    case("ZerosLike", [[nan]], [0.0]),
    # Conversions
    case("Bitcast", [1.0], 0x3F800000, type=3),
    case("Bitcast", [[0x04030201]], u8([[1, 2, 3, 4]]), type=ge.DataType.UINT8),
    case("Bitcast", [u8([[1, 2, 3, 4]])], [0x04030201]),
    case("Cast", [[-1.9, 1.9]], [-1, 1], dst_type=3),
    case("Cast", [[nan, inf, 3e9]], [LOWEST] * 3),
    case("Cast", [[-7.4, 300.7]], u8([249, 44])),
    case("Cast", [[2.0**63, -1.0]], u64([2**63, 2**64 - 1])),
    case("Cast", [[0.0, 0.1, nan]], [F, T, T]),
    case("Cast", [[1j, 0j]], [T, F]),
    case("Cast", [2 + 1j], 2.0),
    case("Cast", [[70000, 300]], f16([inf, 300])),
    case("Cast", [np.float64(1 + 2**-11 + 2**-40)], f16(1)),
    case("Cast", [257.0], np.array(256, BF16)),
    case("Cast", [[-3, 7]], np.array([-3, 7], numpy_type(ge.DataType.INT4))),
    case(
        "TransData",
        [[[M]]],
        [[[[1], [2], [3]], [[4], [5], [6]]]],
        src_format="NCHW",
        dst_format="NHWC",
    ),
    # Indexing
    case("DynamicPartition", [[5, 6, 7], [2, 0, 2]], [6], [], [5, 7], num_partitions=3),
    case("DynamicStitch", [[0, 3], [3], [1, 2], [9]], [1, 0, 0, 9], N=2),
    case("GatherNd", [M, [[1, 2], [0, 0]]], [6, 1]),
    case("GatherNd", [M, [1]], [4, 5, 6]),
    case("GatherNd", [M, empty(2, 0, dtype="i4")], [M, M]),
    case("GatherV2", [M, [[2], [0]], -1], [[[3], [1]], [[6], [4]]]),
    case("GatherV2", [M, [[2], [0]], 1], [[3], [4]], batch_dims=1),
    case("InvertPermutation", [[1, 2, 0]], [2, 0, 1]),
    case("OneHot", [[1, -1, 2], 2, 5.0, 1.0], [[1.0, 5.0], [1.0, 1.0], [1.0, 1.0]]),
    case("OneHot", [u8([1, 0, 0]), 2, T, F], [[F, T, T], [T, F, F]], axis=0),
    case("ScatterNd", [[[1], [3], [1]], [5, 6, 7], [4]], [0, 12, 0, 6]),
    case("UnsortedSegmentSum", [[5, 6, 7], [1, -1, 1], 3], [0, 12, 0]),
    case("UnsortedSegmentSum", [DEEP, [0], 1], DEEP),
    # Products
    case("BatchMatMulV2", [[[[1j]], [[2j]]], [[3 + 0j]]], [[[-3j]], [[-6j]]], adj_x1=T),
    case("MatMul", [M, M], [[14, 32], [32, 77]], transpose_x2=T),
    case("MatMul", [empty(2, 0), empty(0, 1)], [[0.0], [0.0]]),
    case(
        "MatMulV2", [[[1], [2]], M, [10, 20, 30], None], [[19, 32, 45]], transpose_x1=T
    ),
    # Reductions
    case("Cumsum", [[1, 2, 3], 0], [1, 3, 6]),
    case("Cumsum", [i8([1, 100, 100]), -1], i8([-56, 100, 0]), exclusive=T, reverse=T),
    case("ReduceAll", [[[T, F], [T, T]], 1], [F, T]),
    case("ReduceAny", [[[T, F], [F, F]], [-1]], [[T], [F]], keep_dims=T),
    case("ReduceMax", [empty(0, 1), 0], [-inf]),
    case("ReduceMean", [[-7, 2], 0], -2),
    case("ReduceMean", [i8([100, 120]), 0], i8(110)),
    case("ReduceMean", [empty(0), 0], nan),
    case("ReduceMin", [empty(0, dtype=u8), 0], u8(255)),
    case("ReduceProd", [M, [0, 1]], 720),
    case("ReduceSum", [i8([100, 100]), 0], i8(-56)),
    case("ReduceSum", [M, []], M),
    case("ReduceSum", [M, []], 21, noop_with_empty_axes=F),
    case("ReduceSum", [f16([2048, 1, 1]), 0], f16(2048)),
    case("ReduceSum", [np.ones(5000, BF16), 0], np.array(4992, BF16)),
    case("ReduceSumD", [M], [5, 7, 9], axes=[0]),
    case("SoftmaxV2", [[[1000.0, 1000.0], [-inf, 0.0]]], [[0.5, 0.5], [0.0, 1.0]]),
    case("SoftmaxV2", [[[1.0, 1.0]]], [[1.0, 1.0]], axes=[0]),
    # Searching
    case("ArgMaxV2", [[nan, 3.0, 3.0], 0], i64(1)),
    case("ArgMin", [M, -2], [0, 0, 0], dtype=3),
    case("ListDiff", [[4, 1, 4, 2], [1]], [4, 4, 2], [0, 2, 3]),
    case("TopKV2", [[LOWEST, 3, 5, 3], 3], [5, 3, 3], [2, 1, 3]),
    case("TopKV2", [M, 1], [[1, 2, 3]], [[0, 0, 0]], dim=0, largest=F),
    case("Unique", [[7, 3, 7, 1]], [7, 3, 1], [0, 1, 0, 2]),
    case("Unique", [[nan, 0.0, nan, -0.0]], [nan, 0.0, nan], [0, 1, 2, 1]),
    case(
        "UniqueWithCounts", [[7, 3, 7]], [7, 3], i64([0, 1, 0]), i64([2, 1]), out_idx=9
    ),
    case("Where", [[[F, T], [T, F]]], i64([[0, 1], [1, 0]])),
    case("Where", [T], empty(1, 0, dtype=i64)),
    # Shapes
    case("BroadcastArgs", [[2, 1, 0], [3, 1]], [2, 3, 0]),
    case("BroadcastGradientArgs", [[2, 1, 3], [4, 1]], [1], [0, 2]),
    case("BroadcastGradientArgs", [[1, 2], [1, 2]], [], []),
    case("BroadcastTo", [[[1], [2]], [2, 2]], [[1, 1], [2, 2]]),
    case("ConcatOffset", [-1, [2, 3], [2, 4], [2, 1]], [0, 0], [0, 3], [0, 7]),
    case("ExpandDims", [[1, 2], -1], [[1], [2]]),
    case("Fill", [[2], 1.5], [1.5, 1.5]),
    case("Fill", [[], [7]], 7),
    case("Range", [9, 0, -4], [9, 5, 1]),
    case("Range", [LOWEST, 2**31 - 1, 2**31 - 1], [LOWEST, -1, 2**31 - 2]),
    case("Range", [0.0, 1.0, 0.3], [0.0, 0.3, 0.6, 0.9]),
    case("Rank", [empty(0, 2)], 2),
    case("Reshape", [M, [-1, 2]], [[1, 2], [3, 4], [5, 6]]),
    case("Reshape", [M, [1, -1]], [[[1, 2, 3]], [[4, 5, 6]]], axis=1, num_axes=1),
    case("Reshape", [M], [1, 2, 3, 4, 5, 6], shape=[6]),
    case("Reshape", [empty(0, 6), [0, -1, 2]], empty(0, 3, 2)),
    case("Shape", [M], i64([2, 3]), dtype=9),
    case("ShapeN", [M, 1.0], [2, 3], []),
    case("Size", [M], 6),
    case("Squeeze", [[[[1], [2]]]], [1, 2]),
    case("Squeeze", [[[[1], [2]]]], [[1, 2]], axis=[-1]),
    case("Unsqueeze", [[1, 2]], [[[1], [2]]], axes=[0, -1]),
    # Slicing
    case("ConcatD", [[1], [2, 3]], [1, 2, 3], concat_dim=0),
    case("ConcatV2", [[[1]], [[2]], -1], [[1, 2]], N=2),
    case("MirrorPad", [[1, 2, 3], [[2, 1]]], [3, 2, 1, 2, 3, 2], mode="REFLECT"),
    case("MirrorPad", [[1, 2, 3], [[2, 1]]], [2, 1, 1, 2, 3, 3], mode="SYMMETRIC"),
    case("Pack", [[1, 2], [3, 4]], [[1, 3], [2, 4]], axis=-1),
    case("Pad", [[1], [[1, 2]]], [0, 1, 0, 0]),
    case("PadV2", [[1], [[1, 0]], 7], [7, 1]),
    case("ReverseV2", [M, [-1]], [[3, 2, 1], [6, 5, 4]]),
    case("Slice", [M, [1, 1], [1, -1]], [[5, 6]]),
    case("SliceD", [M], [[2], [5]], offsets=[0, 1], size=[-1, 1]),
    case("Split", [0, M], M[:1], M[1:], num_split=2),
    case("SplitV", [[1, 2, 3], [-1, 0, 1], 0], [1, 2], [], [3]),
    case("StridedSlice", [[1, 2, 3, 4], [9], [-9], [-2]], [4, 2]),
    case(
        "StridedSlice",
        [M, [-1, 2], [0, 0], [1, 1]],
        [6],
        shrink_axis_mask=1,
        end_mask=2,
    ),
    case(
        "StridedSlice",
        [M, [0, 0, 2], [0, 0, 1], [1, 1, 1]],
        [[[1]], [[4]]],
        ellipsis_mask=1,
        new_axis_mask=2,
        begin_mask=4,
    ),
    case("Tile", [[[1, 2]], [2, 2]], [[1, 2, 1, 2]] * 2),
    case("Transpose", [M, [1, 0]], [[1, 4], [2, 5], [3, 6]]),
    case("TransposeD", [M], [[1, 4], [2, 5], [3, 6]], perm=[1, 0]),
    case("Unpack", [M], [1, 4], [2, 5], [3, 6], axis=1, num=3),
]


@pytest.mark.parametrize(("op", "inputs", "outputs", "attributes"), CASES)
def test_value(op, inputs, outputs, attributes):
    expected = [array(y) for y in outputs]
    found = run(op, inputs, [y.dtype for y in expected], **attributes)
    for got, want in zip(found, expected, strict=True):
        if want.dtype in (f32, np.complex64):
            np.testing.assert_allclose(got, want, rtol=1e-6, strict=True)
        else:
            np.testing.assert_array_equal(got, want, strict=True)


def test_every_computing_op_has_a_kernel_and_a_case():
    computing = {op for op in ge.NODE_CLASSES.values() if issubclass(op, ge.Compute)}
    assert set(KERNELS) == computing == {ge.NODE_CLASSES[case.id] for case in CASES}


PREDICATES = "Equal NotEqual Greater GreaterEqual Less LessEqual IsFinite IsNan".split()
ELEMENTWISE = [
    op.__name__
    for op, kernel in KERNELS.items()
    if kernel.is_elementwise and op is not ge.SelectV2
]


@pytest.mark.parametrize("op", ELEMENTWISE)
def test_each_type_keeps_to_itself_and_agrees_with_the_widest(op):
    cls = ge.NODE_CLASSES[op]
    operands = [np.array([1, 2, 5]), np.array([1, 1, 2])][
        : cls.declared_signature().inputs.least
    ]

    def result(dtype):
        inputs = [x.astype(dtype) for x in operands]
        (y,) = run(op, inputs, [bool if op in PREDICATES else dtype])
        return y.astype(np.complex128)

    for dtype in map(numpy_type, KERNELS[cls].types):
        widest = {"i": "i8", "u": "u8", "c": "c16", "b": "?"}.get(dtype.kind, "f8")
        np.testing.assert_allclose(result(dtype), result(widest), rtol=1e-2)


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


def test_a_framework_op_runs_as_its_original_type():
    assert run("FrameworkOp", [5, 3], original_type="Sub") == (2,)
