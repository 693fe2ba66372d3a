"""TensorFlow's CPU kernels under GE's op names, as `xdsl.interpreter` functions."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib import import_module
from operator import attrgetter
from pkgutil import walk_packages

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
from xdsl_ge.dialects.ge.arrays import Array, ge_type
from xdsl_ge.dialects.limits import MAX_RANK
from xdsl_ge.interpreters.kernels.binding import BoundKernel, form_of
from xdsl_ge.interpreters.kernels.checks import KernelError as KernelError
from xdsl_ge.interpreters.kernels.checks import TooLargeError as TooLargeError
from xdsl_ge.interpreters.kernels.checks import byte_limit
from xdsl_ge.interpreters.kernels.definition import KERNELS as KERNELS
from xdsl_ge.interpreters.kernels.definition import Kernel
from xdsl_ge.interpreters.kernels.definition import elementwise as elementwise
from xdsl_ge.interpreters.kernels.definition import kernel as kernel
from xdsl_ge.interpreters.kernels.formats import needs_unpacking, run_in_origin_formats

for _family in walk_packages(__path__, f"{__name__}."):
    import_module(_family.name)

_Prepared = Callable[[Sequence[Array | None], int], tuple[Array, ...]]

_BYTES = attrgetter("nbytes")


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
    return _guarded(partial(_interpret, node), inputs, max_bytes)


def prepare_kernel(node: ge.Node) -> _Prepared:
    """`run_kernel` for a node that runs many times, and is not changed meanwhile."""
    try:
        bound = _bind(node)
    except ge.OpError as error:
        raise KernelError(str(error)) from error
    run = partial(_guarded, partial(_run, bound))
    is_query = node.acts_as(ge.ShapeQuery)
    descs = bound.output_descs + ([] if is_query else bound.input_descs)
    if node.acts_as(ge.Compute) and all(map(_may_hold_a_shape, descs)):
        return _repeating(run, looks_at_values=not is_query)
    return run


def _may_hold_a_shape(desc: ge.Descriptor) -> bool:
    return desc.dtype.is_integer and 0 < (desc.element_count or 0) <= MAX_RANK


def _repeating(run: _Prepared, looks_at_values: bool) -> _Prepared:
    """For arithmetic on shapes, which is mostly asked what the last run asked."""
    most = math.inf if looks_at_values else -1
    last: tuple[object, tuple[Array, ...]] = None, ()

    def run_or_repeat(inputs: Sequence[Array | None], limit: int) -> tuple[Array, ...]:
        nonlocal last
        forms = [limit, *[form_of(x, most) for x in inputs]]
        if forms != (known := last)[0]:
            # Copies, since a result may be a view of an array that the caller changes.
            known = last = forms, tuple(map(np.array, run(inputs, limit)))
            for y in known[1]:
                y.flags.writeable = False
        return known[1]

    return run_or_repeat


@np.errstate(all="ignore")
def _guarded(
    run: Callable[[Sequence[Array | None]], Sequence[Array]],
    inputs: Sequence[Array | None],
    max_bytes: int,
) -> tuple[Array, ...]:
    for x in inputs:
        # A splat takes no memory until a kernel touches it.
        if x is not None and x.nbytes > max_bytes and 0 in x.strides:
            raise TooLargeError(x.nbytes, max_bytes, "an input")
    token = byte_limit.set(max_bytes)
    try:
        outputs = tuple(run(inputs))
    except MemoryError:
        raise KernelError("the host is out of memory") from None
    except KernelError:
        raise
    except (ge.OpError, ValueError, IndexError, OverflowError) as error:
        # numpy refuses too: a bad index, or a shape past its limits.
        raise KernelError(str(error)) from error
    finally:
        byte_limit.reset(token)
    if (size := sum(map(_BYTES, outputs))) > max_bytes:
        raise TooLargeError(size, max_bytes)
    return outputs


def _kernel_of(node: ge.Node) -> Kernel:
    if (found := KERNELS.get(node.definition)) is None:
        raise ge.Unimplemented(f"there is no kernel for {printable(node.real_type)}")
    return found


def _bind(node: ge.Node) -> BoundKernel:
    return BoundKernel(_kernel_of(node), node.unwrapped)


def _interpret(node: ge.Node, inputs: Sequence[Array | None]) -> Sequence[Array]:
    operands: list[Array | None] = [x for x in inputs if x is not None]
    operands += [None] * (len(node.operand_values) - len(operands))
    results = _interpreter(_kernel_of(node).op).run_op(node.unwrapped, tuple(operands))
    return results[: node.output_count]


def _run_node(
    _: InterpreterFunctions, __: Interpreter, node: ge.Node, operands: PythonValues
) -> PythonValues:
    """Runs a kernel on xDSL's terms, where a control edge is a value too: None."""
    values = (x for x in operands if x is not None)
    inputs = [None if value is None else next(values) for value in node.inputs]
    outputs = _run(_bind(node), inputs)
    return (*outputs, *[None] * (len(node.results) - len(outputs)))


def _run(bound: BoundKernel, inputs: Sequence[Array | None]) -> list[Array]:
    if bound.may_convert_constants:
        bound.constants.start_run(inputs)
    is_plain = not (bound.is_reformatted and needs_unpacking(bound))
    outputs = bound.run(inputs) if is_plain else run_in_origin_formats(bound, inputs)
    wanted = bound.output_descs
    if len(outputs) != len(wanted):
        raise KernelError(
            f"it gives {counted(len(outputs), 'result')}, "
            f"but has {counted(len(wanted), 'output')}"
        )
    for port, y in enumerate(outputs):
        dtype, declared = ge_type(y.dtype), wanted[port].dtype
        if dtype is not declared:
            raise KernelError(f"output {port} is {dtype}, but declared as {declared}")
    return outputs


@cache
def _interpreter(op: type[ge.Node]) -> Interpreter:
    """One for each op, so that another package can declare a kernel at any time."""
    impls = {op.name: impl(op)(_run_node)}
    functions = register_impls(type("KernelFunctions", (InterpreterFunctions,), impls))
    interpreter = Interpreter(ModuleOp([]))
    interpreter.register_implementations(functions())
    return interpreter
