"""Element-wise ops."""

from xdsl_ge.formats.onnx.converter import same_op

same_op("Add", "Sub", "Mul", "Sqrt", "Exp", "Log", "Neg", "Abs", "Tanh", "Erf")
