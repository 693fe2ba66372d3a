"""TensorFlow's CPU kernels under GE's op names, as `xdsl.interpreter` functions."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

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
from xdsl_ge.interpreters.kernels.definition import KERNELS as KERNELS
from xdsl_ge.interpreters.kernels.definition import Call
from xdsl_ge.interpreters.kernels.definition import elementwise as elementwise
from xdsl_ge.interpreters.kernels.definition import kernel as kernel
from xdsl_ge.interpreters.kernels.formats import run_in_origin_formats

for _family in iter_modules(__path__):
    import_module(f"{__name__}.{_family.name}")


def has_kernel(node: ge.Node) -> bool:
    return node.definition in KERNELS


def run_kernel(
    node: ge.Node, inputs: Sequence[Array | None], max_bytes: int
) -> tuple[Array, ...]:
    """
    The node's outputs, given an array for each input port and None for an absent one.
    They may be read-only, and views of the inputs. Raises only `KernelError`, and does
    so before it allocates results of more than `max_bytes`.
    """
    if (op := node.definition) not in KERNELS:
        raise KernelError(f"there is no kernel for {printable(node.real_type)}")
    operands: list[Array | None] = [x for x in inputs if x is not None]
    for x in inputs:
        # A splat takes no memory until a kernel touches it.
        if x is not None and x.nbytes > max_bytes and 0 in x.strides:
            raise TooLargeError(x.nbytes, max_bytes, "an input")
    operands += [None] * (len(node.operand_values) - len(operands))
    token = byte_limit.set(max_bytes)
    try:
        with np.errstate(all="ignore"):
            results = _interpreter(op).run_op(node.unwrapped, tuple(operands))
    except MemoryError:
        raise KernelError("the host is out of memory") from None
    except KernelError:
        raise
    except (ge.OpError, ValueError, IndexError, OverflowError) as error:
        # numpy refuses too: a bad index, or a shape past its limits.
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
    values = (x for x in operands if x is not None)
    inputs = [None if value is None else next(values) for value in node.inputs]
    given = list(map(node.input_desc, range(len(inputs))))
    wanted = list(map(node.output_desc, range(node.output_count)))
    call = Call(node, inputs, given, wanted)
    outputs = run_in_origin_formats(KERNELS[type(node)], call)
    _check_outputs(outputs, wanted)
    return (*outputs, *[None] * (len(node.results) - len(outputs)))


def _check_outputs(outputs: Sequence[Array], wanted: Sequence[ge.Descriptor]) -> None:
    if len(outputs) != len(wanted):
        raise KernelError(
            f"it gives {counted(len(outputs), 'result')}, "
            f"but has {counted(len(wanted), 'output')}"
        )
    for port, y in enumerate(outputs):
        dtype, declared = ge_type(y.dtype), wanted[port].dtype
        if dtype is not declared:
            raise KernelError(f"output {port} is {dtype}, but declared as {declared}")


@cache
def _interpreter(op: type[ge.Node]) -> Interpreter:
    """One for each op, so that another package can declare a kernel at any time."""
    impls = {op.name: impl(op)(_run_node)}
    functions = register_impls(type("KernelFunctions", (InterpreterFunctions,), impls))
    interpreter = Interpreter(ModuleOp([]))
    interpreter.register_implementations(functions())
    return interpreter
