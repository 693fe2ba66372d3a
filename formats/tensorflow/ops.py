"""
Which GE op a TensorFlow op becomes. As in GE's parser, each node gives one node of the
same name, and keeps the order of its inputs and outputs.
"""

from typing import Any

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.ge.ops.nn.layer import IMAGE_FORMATS
from xdsl_ge.dialects.ge.ops.nn.window import Axes
from xdsl_ge.dialects.ge.tensor_info import dynamic_dims, require

_SAME_NAME = """
    Abs Acos Acosh Add AddN AddV2 ArgMin Asin Asinh Assert Atan Atanh AvgPool AvgPool3D
    BatchMatMul BatchMatMulV2 BatchToSpaceND BiasAdd Bitcast BitwiseAnd BitwiseOr
    BitwiseXor BroadcastArgs BroadcastGradientArgs BroadcastTo Case Cast Ceil
    ClipByValue Concat ConcatOffset ConcatV2 Const Conv2D Conv2DBackpropInput Conv3D Cos
    Cosh CropAndResize Cumprod Cumsum DepthToSpace Div DivNoNan DynamicPartition
    DynamicStitch Einsum Elu EmptyTensorList EnsureShape Enter Equal Erf Erfc Exit Exp
    ExpandDims Expm1 FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
    FakeQuantWithMinMaxVarsPerChannel Fill Floor FloorDiv FloorMod Gather GatherNd
    GatherV2 Greater GreaterEqual Identity IdentityN If Invert InvertPermutation
    IsFinite IsInf IsNan LRN LeakyRelu LeftShift Less LessEqual LinSpace ListDiff Log
    Log1p LogicalAnd LogicalNot LogicalOr LoopCond MatMul MatrixBandPart
    MatrixDeterminant MaxPool MaxPool3D Maximum Merge Minimum MirrorPad Mod Mul Neg
    NextIteration NoOp NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4
    NonMaxSuppressionV5 NotEqual OneHot OnesLike Pack Pad PadV2 PartitionedCall Pow
    RandomStandardNormal RandomUniform Range Rank RealDiv Reciprocal RefEnter RefExit
    RefMerge RefNextIteration RefSwitch Relu Relu6 Reshape ReverseSequence ReverseV2
    RightShift Rint Round Rsqrt ScatterNd Select SelectV2 Selu Shape ShapeN Sigmoid Sign
    Sin Sinh Size Slice Softplus Softsign SpaceToBatchND SpaceToDepth Split SplitV Sqrt
    Square SquaredDifference Squeeze StatefulPartitionedCall StatelessCase StatelessIf
    StatelessWhile StridedSlice Sub Switch Tan Tanh TensorListConcatV2
    TensorListFromTensor TensorListGather TensorListGetItem TensorListLength
    TensorListPushBack TensorListReserve TensorListResize
    TensorListScatterIntoExistingList TensorListSetItem TensorListStack
    TensorScatterUpdate Tile TopKV2 Transpose TruncateDiv Unique UniqueWithCounts Unpack
    UnsortedSegmentSum Where While ZerosLike _If _While
""".split()

_PASSING_ON = """
    CheckNumerics DeepCopy GuaranteeConst PlaceholderWithDefault PreventGradient Print
    RefIdentity Snapshot StopGradient
""".split()

_SECOND_VERSIONS = "ArgMax LogSoftmax ResizeBilinear ResizeNearestNeighbor Softmax"

GE_TYPES = {
    **{name: name for name in _SAME_NAME},
    **dict.fromkeys(_PASSING_ON, "Identity"),
    **{name: f"{name}V2" for name in _SECOND_VERSIONS.split()},
    **{name: f"Reduce{name}" for name in "All Any Max Mean Min Prod Sum".split()},
    **{
        f"TensorArray{name}V3": f"TensorArray{name}"
        for name in ("", *"Close Concat Gather Read Scatter Size Write".split())
    },
    **{f"FusedBatchNorm{version}": "BatchNorm" for version in ("", "V2", "V3")},
    "BatchMatMulV3": "BatchMatMulV2",
    "BiasAddV1": "BiasAdd",
    "Conv3DBackpropInputV2": "Conv3DTranspose",
    "DepthwiseConv2dNative": "DepthwiseConv2D",
    "Inv": "Reciprocal",
    "MaxPoolV2": "MaxPool",
    "ParallelDynamicStitch": "DynamicStitch",
    "Placeholder": "Data",
    "PlaceholderV2": "Data",
    "TruncateMod": "Mod",
}

_RENAMED = {
    "DstT": "dst_type",
    "Truncate": "truncate",
    "adj_x": "adj_x1",
    "adj_y": "adj_x2",
    "alpha": "negative_slope",
    "index_type": "indices_dtype",
    "out_type": "dtype",
    "output_type": "dtype",
    "squeeze_dims": "axis",
    "transpose_a": "transpose_x1",
    "transpose_b": "transpose_x2",
}

# TensorFlow's defaults, where GE has another or none.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "AvgPool3D": {"count_include_pad": False},
    "Enter": {"is_constant": False},
    "LeakyRelu": {"negative_slope": 0.2},
    "RefEnter": {"is_constant": False},
    "UniqueWithCounts": {"out_idx": ge.DataType.INT32},
}

# GE does not declare these, but a node keeps them and they count.
_UNDECLARED = ("padding", "resize_if_index_out_of_bounds")

# Hints for speed, restatements, and ways to go on where we stop with an error.
_IGNORED = """
    N bad_indices_policy explicit_paddings grad_a grad_b grad_x grad_y
    incompatible_shape_error output_shapes parallel_iterations use_cudnn_on_gpu
""".split()

PORT_NUMBERS = {"output": 0, "r0": 0, "r1": 1}
"""The outputs that have another name in GE, of the ops that have several."""


def used_inputs(op: str, count: int) -> list[int]:
    """Which of a node's inputs GE's node reads, in its order."""
    match op:
        case "Assert" if count:
            # Its other inputs are mostly strings, which no kernel can hold.
            return [0, 0]
        case "Print" if count:
            return [0]
        case "Conv3DBackpropInputV2" if count == 3:
            return [0, 2, 1]
        case _:
            return list(range(count))


def convert(op: str, given: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """GE's type and attributes. One that we do not know refuses the node."""
    op_type = GE_TYPES[op]
    if op in _PASSING_ON:
        return op_type, {}
    if op_type == "MaxPool" and given.get("padding") == "EXPLICIT":
        op_type, given = "MaxPoolV3", {"data_format": "NHWC", **given}
    declared = ge.NODE_CLASSES[op_type].declared_signature().attributes
    attributes = dict(_DEFAULTS.get(op_type, {}))
    for key, value in given.items():
        name = key if key in declared else _RENAMED.get(key, key)
        if name in declared or name in _UNDECLARED:
            attributes[name] = value
        elif key not in _IGNORED:
            # The types of the inputs, such as `T`, follow from the edges.
            is_type = isinstance(value, ge.DataType) or key.startswith("T")
            require(is_type, f"the attribute {key} is not supported")
    if "pads" in declared:
        attributes["pads"] = _pads(op_type, given)
        if given.get("padding") == "EXPLICIT":
            del attributes["padding"]
    return op_type, attributes


def _pads(op_type: str, given: dict[str, Any]) -> tuple[int, ...]:
    """Those of SAME depend on the sizes, so `fill_in_pads` finds them later."""
    padding, pairs = given.get("padding"), given.get("explicit_paddings", ())
    known = "SAME", "VALID", "EXPLICIT"
    require(padding in known, "the attribute padding must be SAME, VALID or EXPLICIT")
    if padding != "EXPLICIT":
        is_open = padding == "SAME" and "Pool" not in op_type
        return (-1 if is_open else 0,) * (6 if "3D" in op_type else 4)
    is_whole = isinstance(pairs, tuple) and len(pairs) == 8  # pyright: ignore
    require(is_whole, "the attribute explicit_paddings must have 8 entries")
    first = 4 if given.get("data_format") == "NCHW" else 2
    return given["explicit_paddings"][first : first + 4]


def name_axes(node: ge.Layer) -> None:
    """GE takes the order of the axes from the ports, and not from `data_format`."""
    image = node.get("data_format") or IMAGE_FORMATS[node.spatial_rank][1]
    known = [name for pair in IMAGE_FORMATS.values() for name in pair]
    require(image in known, f"data_format must be one of {', '.join(known)}")
    formats = {node.image_port: str(image)}
    if isinstance(node, ge.Convolution):
        formats[node.filter_port] = "DHWCN"[3 - node.spatial_rank :]
    for port, name in formats.items():
        dtype, shape = node.input_desc(port).dtype, dynamic_dims(len(name))
        node.set_input_desc(port, ge.Descriptor.plain(dtype, shape, ge.Format(name)))


def fill_in_pads(node: ge.Convolution) -> None:
    """For a node whose shapes are inferred. They stay -1 where a size is dynamic."""
    is_forward = isinstance(node, ge.ForwardConvolution)
    image = node.input_desc(0) if is_forward else node.output_desc(0)
    shapes = image.shape, node.input_desc(node.filter_port).shape
    axes: tuple[Axes, Axes] = node.image_axes, node.filter_axes
    if all(len(shape) == node.spatial_rank + 2 for shape in shapes):
        sizes, kernel = (a.split(s)[2] for a, s in zip(axes, shapes, strict=True))
        pads = [size for pair in node.window(sizes, kernel).pads for size in pair]
        if min(pads) >= 0:
            node.pads = tuple(pads)
