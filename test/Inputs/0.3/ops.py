import numpy as np

from xdsl_ge.tools import api
from xdsl_ge.tools.api import ge
from xdsl_ge.tools.kernel_api import NUMBERS, Array, kernel


class RunningProduct(ge.Compute):
    """The running products along an axis."""

    x: ge.Input
    axis: ge.IndexInput
    y: ge.Output
    reverse: bool = False
    exclusive: bool = False

    def infer_shape(self, x: ge.TensorInfo, axis: ge.TensorInfo):
        if axis.is_constant and not -x.rank <= axis.item < x.rank:
            raise ge.OpError(f"x has no axis {axis.item}")
        return x.dims


@kernel(RunningProduct, NUMBERS, widens=True)
def running_product(x: Array, axis: int, *, reverse: bool) -> Array:
    if reverse:
        return np.flip(np.cumprod(np.flip(x, axis), axis, x.dtype), axis)
    return np.cumprod(x, axis, x.dtype)


graph = api.GraphBuilder()
x, axis = graph.const(np.float32([2, 3, 4])), graph.const(np.array(0))
node = graph.add("RunningProduct", [x, axis], reverse=True)
graph.output([node])

assert str(node.output_desc(0)) == "3xf32"
assert node.reverse and not node.exclusive
assert api.run(graph.module(), {}).outputs["output_0"].tolist() == [24, 12, 4]
