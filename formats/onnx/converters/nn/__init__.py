"""Converters for the layers of neural networks."""

from xdsl_ge.formats.onnx.converters.nn import activations as activations
from xdsl_ge.formats.onnx.converters.nn import convolutions as convolutions
from xdsl_ge.formats.onnx.converters.nn import norms as norms
from xdsl_ge.formats.onnx.converters.nn import pooling as pooling
from xdsl_ge.formats.onnx.converters.nn import recurrent as recurrent
from xdsl_ge.formats.onnx.converters.nn import resizing as resizing
from xdsl_ge.formats.onnx.converters.nn import sampling as sampling
