"""What kernels refuse, and that they do so before they allocate."""

import re
import tracemalloc

import numpy as np
import pytest
from kernel_calls import run

from xdsl_ge.interpreters.kernels import KernelError, TooLargeError

M = [[1, 2, 3], [4, 5, 6]]
HUGE = 2**20


def case(reason, op, inputs, outputs=None, **attributes):
    return pytest.param(reason, op, inputs, outputs, attributes, id=op)


DIVISIONS = "Div FloorDiv FloorMod Mod TruncateDiv".split()
REFUSALS = [
    *(case("integer division by zero", op, [1, [2, 0]]) for op in DIVISIONS),
    case("negative power", "Pow", [2, -1]),
    # Element types
    case("x cannot be of type i32", "Sqrt", [4]),
    case("types i32 and f32 differ", "Add", [1, 1.0]),
    case("indices cannot be of type f32", "GatherNd", [M, [0.0]]),
    case("condition cannot be of type i32", "SelectV2", [1, 1, 1]),
    case("output 0 is i1, but declared as i32", "Less", [1, 2]),
    case("output 0 is f16, but declared as f32", "Exp", [np.float16(1)], ["f4"]),
    case("300 does not fit i8", "Size", [np.zeros(300)], ["i1"]),
    # Indices
    case("index -1 is out of range [0, 2)", "GatherV2", [M, -1, 0]),
    case("index -3 is out", "GatherV2", [M, -3, 0], negative_index_support=True),
    case("index 3 is out of range [0, 3)", "GatherNd", [M, [0, 3]]),
    case("index 4 is out of range", "ScatterNd", [[[4]], [1], [4]]),
    case("index 2 is out of range", "UnsortedSegmentSum", [[1], [2], 2]),
    case("index 1 is out of range", "DynamicPartition", [[1], [1]]),
    case("index -1 is out of range", "DynamicStitch", [[-1], [1]]),
    case("repeats an index", "InvertPermutation", [[0, 0]]),
    case("axis 2 is out of range", "ReduceSum", [M, 2]),
    case("axis is named twice", "ReduceSum", [M, [1, -1]]),
    case("axis is named twice", "Transpose", [M, [0, 0]]),
    case("axis 0 is empty", "ArgMin", [[], 0]),
    case("k = 4 is out of range", "TopKV2", [M, 4], ["i4"] * 2),
    case("NaN", "TopKV2", [[np.nan], 1], ["f4", "i4"]),
    case("[2, 4) is out of range for [2, 3]", "Slice", [M, [0, 2], [1, 2]]),
    case("a stride is 0", "StridedSlice", [M, [0], [1], [0]]),
    case("out of bounds", "StridedSlice", [M, [2], [3], [1]], shrink_axis_mask=1),
    # Shapes
    case("[2, 3] and [2] do not broadcast", "Add", [M, [1, 2]]),
    case("[2, 3] and [3] differ", "AddN", [M, M[0]]),
    case("cannot pick from [2, 3]", "Select", [[True] * 3, M, M], ["i4"]),
    case("[2, 3] cannot become [4, -1]", "Reshape", [M, [4, -1]]),
    case("no dimension 2 to copy", "Reshape", [M, [1, 6, 0]], allowzero=0),
    case("cannot be read as i64", "Bitcast", [M], ["i8"], keep_dim=True),
    case("cannot become", "Reshape", [M, [-1, -1]]),
    case("does not broadcast to [1, 3]", "BroadcastTo", [M, [1, 3]]),
    case("a dimension cannot be -1", "Fill", [[-1], 0]),
    case("differ in more than axis 1", "ConcatV2", [M, [[1]], 1]),
    case("cannot be multiplied", "MatMul", [M, M]),
    case("3 does not split into 2", "Split", [1, M], ["i4"] * 2),
    case("do not add up to 3", "SplitV", [M, [1, 1], 1], ["i4"] * 2),
    case("has size 2, not 1", "Squeeze", [M], axis=[0]),
    case("by 1", "MirrorPad", [[1], [[1, 0]]], mode="REFLECT"),
    case("a padding is negative", "Pad", [[1], [[-1, 0]]]),
    case("last dimension must be 2", "Bitcast", [M], ["i8"]),
    case("delta is 0", "Range", [0, 1, 0]),
    case("do not lead from 5 to 0", "Range", [5, 0, 1]),
    case("has no end", "Range", [0.0, np.inf, 1.0]),
    # Attributes and ports
    case("'WRAP' is not implemented", "MirrorPad", [[1], [[0, 0]]], mode="WRAP"),
    case("not implemented", "BiasAdd", [M, M[0]], data_format="HWCN"),
    case("not implemented", "Cast", [1.0], truncate=True),
    case("not implemented", "MatMulV2", [[[1]], [[1]]], offset_x=1),
    case("not implemented", "MatMulV2", [[[1]], [[1]], None, [1]]),
    case("base must be positive", "Exp", [1.0], base=0.0),
    case("keep_dims must be true or false", "ReduceSum", [M, 0], keep_dims="yes"),
    case("perm is missing", "TransposeD", [M]),
    case("N is 3, but should be 2", "Pack", [1, 2], N=3),
    case("transpose_a disagree", "MatMul", [[[1]], [[1]]], transpose_a=True),
    case("cannot share 3 ports", "DynamicStitch", [[0], [0], [1]]),
    case("x is absent", "AddN", [1, None, 2]),
    case("no kernel for Neg", "FrameworkOp", [1, 2], original_type="Neg"),
    case("2 results, but has 1 output", "ConcatOffset", [0, [1], [1]]),
    case("no kernel for Mystery", "Mystery", [1]),
]


@pytest.mark.parametrize(("reason", "op", "inputs", "outputs", "attributes"), REFUSALS)
def test_refusal(reason, op, inputs, outputs, attributes):
    with pytest.raises(KernelError, match=re.escape(reason)):
        run(op, inputs, outputs, **attributes)


COLUMN, ROW = np.zeros((HUGE, 1), "i4"), np.zeros((1, HUGE), "i4")


@pytest.mark.parametrize(
    ("op", "inputs"),
    [
        ("Add", [COLUMN, ROW]),
        ("BroadcastTo", [1, [HUGE, HUGE]]),
        ("DynamicStitch", [np.int64([2**40]), [1]]),
        ("Fill", [[HUGE, HUGE], 1]),
        ("GatherNd", [ROW, COLUMN]),
        ("GatherV2", [ROW, COLUMN, 0]),
        ("MatMul", [COLUMN, ROW]),
        ("Neg", [np.broadcast_to(np.int32(1), (HUGE, HUGE))]),
        ("OneHot", [COLUMN, HUGE, 1, 0]),
        ("Pad", [M, [[HUGE, 0], [0, HUGE]]]),
        ("Range", np.int64([0, 2**40, 1])),
        ("ReduceSum", [np.zeros((0, HUGE, HUGE), "i4"), 0]),
        ("ScatterNd", [[[0, 0]], [1], [HUGE, HUGE]]),
        ("Tile", [M, [HUGE, HUGE]]),
        ("UnsortedSegmentSum", [ROW, [0], HUGE]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_terabytes_are_refused_before_they_are_allocated(op, inputs):
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError):
            run(op, inputs, max_bytes=2**28)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("op", "others"),
    [
        ("SoftmaxV2", []),
        ("LogSoftmaxV2", []),
        ("Cumsum", [0]),
        ("Tile", [[HUGE, 2]]),
        ("Exp", []),
    ],
)
def test_an_empty_tensor_takes_no_memory_however_large_its_other_axes(op, others):
    assert run(op, [np.zeros((2**40, 0), "f4"), *others])[0].size == 0


def test_the_limit_is_on_all_results_together():
    assert len(run("Unique", [[1, 2]], ["i4"] * 2, max_bytes=16)) == 2
    with pytest.raises(TooLargeError, match="16 bytes, over the limit of 15"):
        run("Unique", [[1, 2]], ["i4"] * 2, max_bytes=15)


def test_a_product_that_would_take_minutes_is_refused():
    square = np.broadcast_to(np.int32(2**30), (4096, 4096))
    with pytest.raises(KernelError, match="68719476736 multiplications"):
        run("MatMul", [square, square], max_bytes=2**28)
