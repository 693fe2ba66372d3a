"""
Keeps kernels away from tensors whose stored axes are not the ones that a node means.

GE leaves axes, and so broadcasting too, in terms of a tensor's original format.
"""

from xdsl_ge.dialects import ge
from xdsl_ge.interpreters.kernels.checks import KernelError
from xdsl_ge.interpreters.kernels.definition import Kernel


def _is_converted(desc: ge.Descriptor) -> bool:
    stored, origin = desc.format.name, desc.origin_format.name
    if stored in (origin, "ND"):
        return False
    # A plain order that came from ND only puts names to the axes.
    return origin != "ND" or "C0" in stored or "FRACTAL" in stored


def _line_up(descs: list[ge.Descriptor]) -> bool:
    """Whether all but the scalars store their elements in the same places."""
    whole = [desc for desc in descs if desc.shape not in ((), (1,))]
    return len({(d.format.name, d.shape, d.origin_shape) for d in whole}) <= 1


def check_formats(node: ge.Node, kernel: Kernel) -> None:
    if not kernel.has_axes and not kernel.is_elementwise:
        return
    inputs = [node.input_desc(port) for port, _ in node.connected_inputs()]
    outputs = map(node.output_desc, range(node.output_count))
    converted = next(filter(_is_converted, (*inputs, *outputs)), None)
    if converted is not None and not (kernel.is_elementwise and _line_up(inputs)):
        raise KernelError(
            f"it works on the axes of {converted.origin_format}, "
            f"but a tensor is stored as {converted.format}"
        )
