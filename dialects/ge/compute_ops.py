"""The op types that only compute: their outputs follow from inputs and attributes."""

from xdsl.irdl import traits_def
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.node import Node
from xdsl_ge.dialects.ge.traits import HasConversionPatterns, PureWhenFree


class Compute(Node, abstract=True, outputs="y"):
    may_be_fused = True
    traits = traits_def(PureWhenFree())


class Conversion(Compute, abstract=True, inputs="x"):
    """Changes how a tensor is stored."""

    traits = traits_def(PureWhenFree(), HasConversionPatterns())


class Cast(Conversion):
    @property
    def dst_type(self) -> DataType | None:
        """The attribute, or else the output's type. None for a type that we lack."""
        value = self.get("dst_type", self.output_desc(0).dtype)
        if type(value) is int:
            return DataType.from_code(value)
        return value if isinstance(value, DataType) else None

    def verify_node(self) -> None:
        if isinstance(self.get("dst_type"), str | bool | float | tuple):
            raise VerifyException("dst_type must be an element type, such as f16")


class TransData(Conversion):
    def verify_node(self) -> None:
        for key in ("src_format", "dst_format"):
            if not isinstance(self.get(key), str):
                raise VerifyException(f'TransData needs {key}, a string such as "NCHW"')


# One input


class Abs(Compute, inputs="x"): ...


class Bitcast(Compute, inputs="x"): ...


class Ceil(Compute, inputs="x"): ...


class Cos(Compute, inputs="x"): ...


class Erf(Compute, inputs="x"): ...


class Exp(Compute, inputs="x"): ...


class Floor(Compute, inputs="x"): ...


class InvertPermutation(Compute, inputs="x"): ...


class IsFinite(Compute, inputs="x"): ...


class IsNan(Compute, inputs="x"): ...


class LeakyRelu(Compute, inputs="x"): ...


class Log(Compute, inputs="x"): ...


class LogicalNot(Compute, inputs="x"): ...


class Neg(Compute, inputs="x"): ...


class OnesLike(Compute, inputs="x"): ...


class Rank(Compute, inputs="x"): ...


class Reciprocal(Compute, inputs="x"): ...


class ReduceSumD(Compute, inputs="x"): ...


class Relu(Compute, inputs="x"): ...


class Relu6(Compute, inputs="x"): ...


class Rint(Compute, inputs="x"): ...


class Round(Compute, inputs="x"): ...


class Rsqrt(Compute, inputs="x"): ...


class Shape(Compute, inputs="x"): ...


class Sigmoid(Compute, inputs="x"): ...


class Sign(Compute, inputs="x"): ...


class Sin(Compute, inputs="x"): ...


class Size(Compute, inputs="x"): ...


class SliceD(Compute, inputs="x"): ...


class SoftmaxV2(Compute, inputs="x"): ...


class Sqrt(Compute, inputs="x"): ...


class Square(Compute, inputs="x"): ...


class Squeeze(Compute, inputs="x"): ...


class Tanh(Compute, inputs="x"): ...


class TransposeD(Compute, inputs="x"): ...


class Unsqueeze(Compute, inputs="x"): ...


class Where(Compute, inputs="x"): ...


class ZerosLike(Compute, inputs="x"): ...


# Two inputs


class Add(Compute, inputs="x1 x2"): ...


class AddV2(Compute, inputs="x1 x2"): ...


class BitwiseAnd(Compute, inputs="x1 x2"): ...


class BitwiseOr(Compute, inputs="x1 x2"): ...


class BitwiseXor(Compute, inputs="x1 x2"): ...


class BroadcastArgs(Compute, inputs="x1 x2"): ...


class Div(Compute, inputs="x1 x2"): ...


class Equal(Compute, inputs="x1 x2"): ...


class FloorDiv(Compute, inputs="x1 x2"): ...


class FloorMod(Compute, inputs="x1 x2"): ...


class Greater(Compute, inputs="x1 x2"): ...


class GreaterEqual(Compute, inputs="x1 x2"): ...


class Less(Compute, inputs="x1 x2"): ...


class LessEqual(Compute, inputs="x1 x2"): ...


class LogicalAnd(Compute, inputs="x1 x2"): ...


class LogicalOr(Compute, inputs="x1 x2"): ...


class Maximum(Compute, inputs="x1 x2"): ...


class Minimum(Compute, inputs="x1 x2"): ...


class Mod(Compute, inputs="x1 x2"): ...


class Mul(Compute, inputs="x1 x2"): ...


class NotEqual(Compute, inputs="x1 x2"): ...


class Pow(Compute, inputs="x1 x2"): ...


class RealDiv(Compute, inputs="x1 x2"): ...


class SquaredDifference(Compute, inputs="x1 x2"): ...


class Sub(Compute, inputs="x1 x2"): ...


class TruncateDiv(Compute, inputs="x1 x2"): ...


# Reductions


class ReduceAll(Compute, inputs="x axes"): ...


class ReduceAny(Compute, inputs="x axes"): ...


class ReduceMax(Compute, inputs="x axes"): ...


class ReduceMean(Compute, inputs="x axes"): ...


class ReduceMin(Compute, inputs="x axes"): ...


class ReduceProd(Compute, inputs="x axes"): ...


class ReduceSum(Compute, inputs="x axes"): ...


# Other signatures


class AddN(Compute, inputs="*x"): ...


class ArgMaxV2(Compute, inputs="x dimension"): ...


class ArgMin(Compute, inputs="x dimension"): ...


class BatchMatMulV2(Compute, inputs="x1 x2 ?bias ?offset_w"): ...


class BiasAdd(Compute, inputs="x bias"): ...


class BroadcastGradientArgs(Compute, inputs="x1 x2", outputs="y1 y2"): ...


class BroadcastTo(Compute, inputs="x shape"): ...


class ClipByValue(Compute, inputs="x clip_value_min clip_value_max"): ...


class ConcatD(Compute, inputs="*x"): ...


class ConcatOffset(Compute, inputs="concat_dim *x", outputs="*y"): ...


class ConcatV2(Compute, inputs="*x concat_dim"): ...


class Cumsum(Compute, inputs="x axis"): ...


class DynamicPartition(Compute, inputs="x partitions", outputs="*y"): ...


class DynamicStitch(Compute, inputs="*indices *x"): ...


class ExpandDims(Compute, inputs="x axis"): ...


class Fill(Compute, inputs="dims value"): ...


class GatherNd(Compute, inputs="x indices"): ...


class GatherV2(Compute, inputs="x indices axis"): ...


class ListDiff(Compute, inputs="x y", outputs="out idx"): ...


class MatMul(Compute, inputs="x1 x2 ?bias"): ...


class MatMulV2(Compute, inputs="x1 x2 ?bias ?offset_w"): ...


class MirrorPad(Compute, inputs="x paddings"): ...


class OneHot(Compute, inputs="x depth on_value off_value"): ...


class Pack(Compute, inputs="*x"): ...


class Pad(Compute, inputs="x paddings"): ...


class PadV2(Compute, inputs="x paddings constant_values"): ...


class Range(Compute, inputs="start limit delta"): ...


class Reshape(Compute, inputs="x ?shape"): ...


class ReverseV2(Compute, inputs="x axis"): ...


class ScatterNd(Compute, inputs="indices x shape"): ...


class Select(Compute, inputs="condition x1 x2"): ...


class SelectV2(Compute, inputs="condition then else"): ...


class ShapeN(Compute, inputs="*x", outputs="*y"): ...


class Slice(Compute, inputs="x offsets size"): ...


class Split(Compute, inputs="split_dim x", outputs="*y"): ...


class SplitV(Compute, inputs="x size_splits split_dim", outputs="*y"): ...


class StridedSlice(Compute, inputs="x begin end strides"): ...


class Tile(Compute, inputs="x multiples"): ...


class TopKV2(Compute, inputs="x k", outputs="values indices"): ...


class Transpose(Compute, inputs="x perm"): ...


class Unique(Compute, inputs="x", outputs="y idx"): ...


class UniqueWithCounts(Compute, inputs="x", outputs="y idx count"): ...


class Unpack(Compute, inputs="x", outputs="*y"): ...


class UnsortedSegmentSum(Compute, inputs="x segment_ids num_segments"): ...
