"""Converters for the layers of neural networks."""

from xdsl_ge.formats.onnx.nn import activations as activations
from xdsl_ge.formats.onnx.nn import convolutions as convolutions
from xdsl_ge.formats.onnx.nn import norms as norms
from xdsl_ge.formats.onnx.nn import pooling as pooling
from xdsl_ge.formats.onnx.nn import recurrent as recurrent
from xdsl_ge.formats.onnx.nn import resizing as resizing
from xdsl_ge.formats.onnx.nn import sampling as sampling
