"""Ops that change how a tensor is stored."""

from typing import Any

from xdsl.irdl import traits_def
from xdsl.utils.exceptions import VerifyException

from xdsl_ge.dialects.ge.declarations import Input, Output, TypeAsInt
from xdsl_ge.dialects.ge.dtypes import DataType
from xdsl_ge.dialects.ge.ops.compute import Compute
from xdsl_ge.dialects.ge.tensor_info import Dims, TensorInfo
from xdsl_ge.dialects.ge.traits import HasConversionPatterns, PureWhenFree


class Conversion(Compute, abstract=True):
    """Gives the same tensor in another element type or format."""

    traits = traits_def(PureWhenFree(), HasConversionPatterns())

    def infer_shape(self, x: TensorInfo) -> Dims:
        return x.dims


class Cast(Conversion):
    """Converts each element to `dst_type`."""

    x: Input
    y: Output
    dst_type: TypeAsInt
    truncate: bool = False

    def derive_attribute(self, name: str) -> Any:
        return self.output_desc(0).dtype if name == "dst_type" else None

    def infer_dtype(self, x: TensorInfo) -> DataType:
        return self.dst_type

    def verify_node(self) -> None:
        if isinstance(self.get("dst_type"), str | bool | float | tuple):
            raise VerifyException("dst_type must be an element type, such as f16")


class TransData(Conversion):
    """Stores a tensor in another format."""

    src: Input
    dst: Output
    src_format: str
    dst_format: str
    src_subformat: int = 0
    dst_subformat: int = 0
    groups: int = 1

    def verify_node(self) -> None:
        for key in ("src_format", "dst_format"):
            if not isinstance(self.get(key), str):
                raise VerifyException(f'TransData needs {key}, a string such as "NCHW"')


class Bitcast(Compute):
    x: Input
    y: Output
    type: DataType

    def derive_attribute(self, name: str) -> Any:
        return self.output_desc(0).dtype if name == "type" else None
