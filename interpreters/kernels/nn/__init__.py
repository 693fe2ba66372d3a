"""The kernels of the layers of neural networks."""

from xdsl_ge.interpreters.kernels.nn import activations as activations
from xdsl_ge.interpreters.kernels.nn import convolutions as convolutions
from xdsl_ge.interpreters.kernels.nn import norms as norms
from xdsl_ge.interpreters.kernels.nn import pooling as pooling
from xdsl_ge.interpreters.kernels.nn import recurrent as recurrent
from xdsl_ge.interpreters.kernels.nn import resizing as resizing
from xdsl_ge.interpreters.kernels.nn import sampling as sampling
