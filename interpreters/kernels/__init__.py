"""TensorFlow's CPU kernels under GE's op names, as `xdsl.interpreter` functions."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.interpreter import (
    Interpreter,
    InterpreterFunctions,
    PythonValues,
    impl,
    register_impls,
)

from xdsl_ge.dialects import ge
from xdsl_ge.dialects.diagnostics import counted, printable
from xdsl_ge.interpreters.arrays import Array, ge_type
from xdsl_ge.interpreters.kernels.checks import KernelError as KernelError
from xdsl_ge.interpreters.kernels.checks import TooLargeError as TooLargeError
from xdsl_ge.interpreters.kernels.checks import byte_limit
from xdsl_ge.interpreters.kernels.definition import KERNELS, Kernel

FAMILIES = (
    "arithmetic conversions indexing products reductions searching shapes slicing"
)
for _family in FAMILIES.split():
    import_module(f"{__name__}.{_family}")


def _op_class(node: ge.Node) -> type[ge.Node]:
    if isinstance(node, ge.FrameworkOp):
        return ge.NODE_CLASSES.get(node.original_type or "", ge.FrameworkOp)
    return type(node)


def has_kernel(node: ge.Node) -> bool:
    """Sees through a FrameworkOp to its `original_type`."""
    return _op_class(node) in KERNELS


def run_kernel(
    node: ge.Node, inputs: Sequence[Array | None], max_bytes: int
) -> tuple[Array, ...]:
    """
    The node's outputs, given an array for each input port and None for an absent one.
    They may be read-only, and views of the inputs. Raises only `KernelError`, and does
    so before it allocates results of more than `max_bytes`.
    """
    if not has_kernel(node):
        raise KernelError(f"there is no kernel for {printable(node.op_type)}")
    operands: list[Array | None] = [x for x in inputs if x is not None]
    for x in inputs:
        # A splat takes no memory until a kernel touches it.
        if x is not None and x.nbytes > max_bytes and 0 in x.strides:
            raise TooLargeError(x.nbytes, max_bytes, "an input")
    operands += [None] * (len(node.operand_values) - len(operands))
    token = byte_limit.set(max_bytes)
    try:
        with np.errstate(all="ignore"):
            results = _interpreter().run_op(node, tuple(operands))
    except MemoryError:
        raise KernelError("the host is out of memory") from None
    except (ValueError, OverflowError) as error:
        # The layouts refuse in this way, and numpy does for shapes beyond its limits.
        raise KernelError(str(error)) from error
    finally:
        byte_limit.reset(token)
    outputs = results[: node.output_count]
    if (size := sum([y.nbytes for y in outputs])) > max_bytes:
        raise TooLargeError(size, max_bytes)
    return outputs


def _run_node(
    _: InterpreterFunctions, __: Interpreter, node: ge.Node, operands: PythonValues
) -> PythonValues:
    """Runs a kernel on xDSL's terms, where a control edge is a value too: None."""
    op = _op_class(node)
    values = (x for x in operands if x is not None)
    inputs = [None if value is None else next(values) for value in node.inputs]
    count = node.output_count
    if op is not type(node) and (
        problem := op.signature.misfit(len(inputs), node.absent_ports, count)
    ):
        raise KernelError(f"{op.__name__} {problem}")
    while inputs and inputs[-1] is None:
        inputs.pop()
    _check_formats(node, KERNELS[op], inputs)
    outputs = KERNELS[op].run(node, inputs)
    _check_outputs(node, outputs)
    return (*outputs, *[None] * (len(node.results) - count))


def _is_converted(desc: ge.Descriptor) -> bool:
    """Whether the stored axes are no longer the ones that the framework meant."""
    stored, origin = desc.format.name, desc.origin_format.name
    if stored in (origin, "ND"):
        return False
    return origin != "ND" or "C0" in stored or "FRACTAL" in stored


def _check_formats(
    node: ge.Node, kernel: Kernel, inputs: Sequence[Array | None]
) -> None:
    """Axes, and so broadcasting too, refer to a tensor's original format."""
    ports = [port for port, x in enumerate(inputs) if x is not None]
    if not kernel.has_axes and len(ports) == 1:
        return
    descs = [node.input_desc(port) for port in ports]
    if (converted := next(filter(_is_converted, descs), None)) is None:
        return
    if not kernel.has_axes:
        whole = {
            (d.format, d.shape, d.origin_shape)
            for d in descs
            if d.shape not in ((), (1,))
        }
        if len(whole) <= 1 or not kernel.is_elementwise:
            return
    raise KernelError(
        f"it works on the axes of {converted.origin_format}, "
        f"but an input is stored as {converted.format}"
    )


def _check_outputs(node: ge.Node, outputs: Sequence[Array]) -> None:
    if len(outputs) != node.output_count:
        raise KernelError(
            f"it gives {counted(len(outputs), 'result')}, "
            f"but has {counted(node.output_count, 'output')}"
        )
    for port, y in enumerate(outputs):
        dtype, declared = ge_type(y.dtype), node.output_desc(port).dtype
        if dtype is not declared:
            raise KernelError(f"output {port} is {dtype}, but declared as {declared}")


@cache
def _interpreter() -> Interpreter:
    impls = {op.name: impl(op)(_run_node) for op in (*KERNELS, ge.FrameworkOp)}
    functions = register_impls(type("KernelFunctions", (InterpreterFunctions,), impls))
    interpreter = Interpreter(ModuleOp([]))
    interpreter.register_implementations(functions())
    return interpreter
