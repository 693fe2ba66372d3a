from kernel_calls import LOWEST, M, case, empty
from numpy import int64 as i64

CASES = [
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
]
